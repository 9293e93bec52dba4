//! Whether a rollout has this server share its work with pods of another image or config.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::PartialObjectMeta;
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client, ResourceExt};
use tokio::task::JoinSet;

/// A Deployment names each ReplicaSet after itself and this label of its pods.
const TEMPLATE_HASH: &str = "pod-template-hash";
const RETRY: Duration = Duration::from_secs(60);

pub struct Replicas {
    are_alike: Arc<AtomicBool>,
    /// Ends when this is dropped.
    _task: JoinSet<()>,
}

impl Replicas {
    /// A server that runs in no pod is taken to have no rollouts.
    pub fn follow(client: Client) -> Self {
        let is_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some();
        let are_alike = Arc::new(AtomicBool::new(!is_pod));
        let (pods, shared) = (Api::default_namespaced(client), are_alike.clone());
        let task = async move {
            loop {
                let ended = watch_other_templates(&pods, &shared).await;
                shared.store(false, Relaxed);
                let cause = ended.err().map(|error| format!("{error:#}"));
                tracing::info!(
                    cause,
                    "the other replicas are unknown, so slow lists are waited for"
                );
                tokio::time::sleep(RETRY).await;
            }
        };
        Self { are_alike, _task: is_pod.then_some(task).into_iter().collect() }
    }

    /// False for as long as it is unknown.
    pub fn are_alike(&self) -> bool {
        self.are_alike.load(Relaxed)
    }
}

async fn watch_other_templates(
    pods: &Api<PartialObjectMeta<Pod>>,
    are_alike: &AtomicBool,
) -> Result<()> {
    let own = pods.get(&std::env::var("HOSTNAME").context("HOSTNAME")?).await?;
    let (name, hash) = deployment(&own).context("this pod is no Deployment's")?;
    let config = watcher::Config::default()
        .labels(&format!("{TEMPLATE_HASH},{TEMPLATE_HASH}!={hash}"))
        .fields("status.phase!=Failed,status.phase!=Succeeded");
    let mut events = pin!(watcher::watcher(pods.clone(), config));
    let (mut others, mut is_listed) = (HashSet::new(), false);
    while let Some(event) = events.try_next().await? {
        match event {
            Event::Init => (others, is_listed) = Default::default(),
            Event::InitDone => is_listed = true,
            Event::InitApply(pod) | Event::Apply(pod) => {
                let is_ours = deployment(&pod).is_some_and(|(its, _)| its == name);
                others.extend(is_ours.then(|| pod.name_any()));
            }
            Event::Delete(pod) => _ = others.remove(&pod.name_any()),
        }
        are_alike.store(is_listed && others.is_empty(), Relaxed);
    }
    Ok(())
}

/// The name of the pod's Deployment, with a dash, and the hash of its template.
fn deployment(pod: &PartialObjectMeta<Pod>) -> Option<(&str, &str)> {
    let hash = pod.labels().get(TEMPLATE_HASH)?;
    let replica_set = pod.owner_references().iter().find(|owner| owner.kind == "ReplicaSet")?;
    Some((replica_set.name.strip_suffix(hash)?, hash))
}
