//! Plays the API server: admits one object after another, and remembers those it let in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, GroupVersionKind};
use slicegate_manifests::{Manifest, ReadError};

use super::cluster::{ClusterArgs, parse_namespace};
use super::input;
use super::judgement::{Judgement, is_namespaced};
use super::policies::PolicyArgs;
use crate::admission::{Chain, Request, Stage};
use crate::context::{ClusterContext, ContextSource, FileContext, Overlay};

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

pub struct Admitter {
    chain: Chain,
    stored: Arc<FileContext>,
    namespace: Option<String>,
}

impl Admitter {
    pub async fn new(args: AdmitterArgs) -> Result<Self> {
        let stored = Arc::new(FileContext::default());
        let context: Arc<dyn ContextSource> = match args.cluster.connect().await? {
            Some(client) => Arc::new(Overlay::new(stored.clone(), ClusterContext::direct(client))),
            None => stored.clone(),
        };
        let chain = args.policies.load(context).await?;
        let admitter = Self { chain, stored, namespace: args.namespace };
        if let Some(name) = args.context.iter().find(|path| is_bare_name(path) && !path.exists()) {
            bail!(
                "--context takes files of objects, and there is none called {name:?}. To choose among a kubeconfig's contexts, run kubectl config use-context"
            );
        }
        // With part of the context missing, every answer could be wrong. So any fault ends the run.
        for input in input::files(&args.context) {
            for manifest in input?.manifests(false) {
                admitter.remember(manifest?.object);
            }
        }
        Ok(admitter)
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    pub fn remember(&self, object: Value) {
        self.stored.insert(object, self.namespace());
    }

    /// Answers the manifest if it is an AdmissionReview, and else creates it.
    pub async fn admit(&self, manifest: &Manifest<'_>) -> Result<Judgement, ReadError> {
        let judgement = match manifest.object["kind"].as_str() {
            Some("AdmissionReview") => self.answer(&manifest.object).await,
            _ => self.create(manifest.object.clone(), Value::clone).await,
        };
        judgement.map_err(|error| {
            manifest.error(&FieldPath::default(), format!("This cannot be admitted: {error:#}."))
        })
    }

    /// `kept` gives what stays of an admitted object as context.
    pub async fn create(&self, mut object: Value, kept: fn(&Value) -> Value) -> Result<Judgement> {
        // As kubectl does, so that `-o yaml` goes where it was judged to go.
        if let Some(namespace) = &self.namespace
            && is_namespaced(&GroupVersionKind::of(&object))
            && object["metadata"].is_object()
            && non_empty(&object["metadata"]["namespace"]).is_none()
        {
            object["metadata"]["namespace"] = namespace.as_str().into();
        }
        let request = Request::create(&object, self.namespace())?;
        let judgement = self.judge(request, object, FieldPath::default()).await?;
        if judgement.outcome.allowed() {
            self.remember(kept(judgement.object()));
        }
        Ok(judgement)
    }

    async fn answer(&self, review: &Value) -> Result<Judgement> {
        let request = Request::from_review(&serde_json::to_vec(review)?)?;
        let asked = &review["request"];
        let root = FieldPath::new("/request/object");
        let judgement = self.judge(request, asked["object"].clone(), root).await?;
        let is_stored = asked["dryRun"] != true && non_empty(&asked["subResource"]).is_none();
        if judgement.outcome.allowed() && is_stored {
            let namespace = judgement.namespace().unwrap_or(self.namespace());
            match asked["operation"].as_str() {
                Some("DELETE") => self.stored.remove(&asked["oldObject"], namespace),
                _ => self.stored.insert(judgement.object().clone(), namespace),
            }
        }
        Ok(judgement)
    }

    async fn judge(&self, request: Request, original: Value, root: FieldPath) -> Result<Judgement> {
        let outcome = self.chain.admit(&request, Stage::All).await;
        Judgement::new(request, outcome, original, root)
    }
}

/// Such as `prod`, which kubectl's flag of the same name would take.
fn is_bare_name(path: &Path) -> bool {
    path.extension().is_none() && path.components().count() == 1 && path != Path::new("-")
}
