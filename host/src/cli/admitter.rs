//! The flags that `run` and `plan` share: the policies, and the objects that exist.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, bail};
use serde_json::Value;
use slicegate_kit::Severity;
use slicegate_kit::context::Get;
use slicegate_pipeline::{Ignoring, Surroundings};

use super::cluster::{ClusterArgs, parse_namespace};
use super::console;
use super::diagnostic::Diagnostic;
use super::gate::GateArgs;
use super::policies::PolicyArgs;
use super::project::Project;
use super::{input, kustomize};
use crate::admission::Policy;
use crate::context::{ClusterContext, ContextSource, FileContext, Overlay};
use crate::doctor::{live, settings_at};

#[derive(clap::Args)]
pub struct AdmitterArgs {
    /// The namespace of objects that name none [default: default]
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,

    /// Objects that already exist, such as `kubectl get pods -o yaml`; repeatable
    #[arg(long, value_name = "PATH")]
    context: Vec<PathBuf>,

    #[command(flatten)]
    cluster: ClusterArgs,

    #[command(flatten)]
    policies: PolicyArgs,
}

pub type Admitter = slicegate_pipeline::Admitter<Ignoring<Policy>, Outside>;

/// The files around the input, and the cluster if there is one.
pub struct Outside {
    all: Arc<dyn ContextSource>,
    pub client: Option<kube::Client>,
}

impl AdmitterArgs {
    /// Takes from the project what no flag gives, and gives its charts their namespace.
    pub fn adopt(&mut self, project: &mut Project) {
        for rendering in &mut project.render {
            let own = self.namespace.clone().or(rendering.namespace.take());
            rendering.namespace = own.or(project.namespace.clone());
        }
        self.namespace = self.namespace.take().or(project.namespace.take());
        self.policies.adopt(project.settings.take(), project.config.take());
    }

    pub fn chooses_policies(&self) -> bool {
        self.policies.chooses()
    }

    /// With `follows_cluster`, the config that is installed there applies, unless the user gives one.
    pub async fn load(mut self, gate: &GateArgs, follows_cluster: bool) -> Result<Admitter> {
        if let Some(name) = self.context.iter().find(|path| is_bare_name(path) && !path.exists()) {
            bail!(
                "--context takes files of objects, and there is none called {name:?}. To choose \
                 among a kubeconfig's contexts, pass --kube-context, or run kubectl config use-context"
            );
        }
        let files = Arc::new(FileContext::default());
        let client = self.cluster.connect().await?;
        let all: Arc<dyn ContextSource> = match client.clone() {
            Some(client) => Arc::new(Overlay::new(files.clone(), ClusterContext::direct(client))),
            None => files.clone(),
        };
        if let Some(client) =
            client.as_ref().filter(|_| follows_cluster && !self.policies.is_given())
            && let Some(config) = live::read_config(client, &settings_at(SystemTime::now())).await?
        {
            let note = self.policies.follow(config);
            console::to_stderr(&Diagnostic::new(Severity::Note, &note).render());
        }
        let chain = self.policies.load(all.clone(), &gate.ignore).await?;
        let admitter = Admitter {
            namespace: self.namespace,
            ..Admitter::new(chain, files, Outside { all, client })
        };
        // With part of the context missing, every answer could be wrong. So any fault ends the run.
        for input in input::files(&self.context) {
            for manifest in input?.manifests(false) {
                admitter.remember(manifest?.object);
            }
        }
        Ok(admitter)
    }
}

impl Surroundings for Outside {
    fn is_patch(&self, file: &str) -> bool {
        kustomize::is_patch(Path::new(file))
    }

    /// The policy that needs the object has reported a read that fails.
    async fn get(&self, query: &Get) -> Option<Value> {
        self.all.get(query).await.ok()?
    }
}

/// Such as `prod`, which kubectl's flag of the same name would take.
fn is_bare_name(path: &Path) -> bool {
    path.extension().is_none() && path.components().count() == 1 && path != Path::new("-")
}
