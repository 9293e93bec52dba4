//! Plays the API server: admits one object after another, and remembers those it let in.

use std::cell::RefCell;
use std::future::ready;
use std::sync::Arc;

use anyhow::Result;
use serde_json::Value;
use slicegate_doctor::Capacity;
use slicegate_kit::context::Get;
use slicegate_kit::object::non_empty;
use slicegate_kit::{FieldPath, GroupVersionKind};
use slicegate_manifests::{Manifest, ReadError};

use crate::chain::Chain;
use crate::context::FileContext;
use crate::coverage;
use crate::evaluator::Evaluator;
use crate::glances::Glances;
use crate::judgement::{Judgement, is_namespaced};
use crate::request::AdmissionRequest;

/// What lies outside the objects that an [`Admitter`] was given. `()` is nothing at all.
pub trait Surroundings {
    /// Whether a Kustomization lists that file of the input as a patch.
    fn is_patch(&self, _file: &str) -> bool {
        false
    }

    /// An object of a live cluster.
    fn get(&self, _query: &Get) -> impl Future<Output = Option<Value>> {
        ready(None)
    }
}

impl Surroundings for () {}

pub struct Admitter<E, S = ()> {
    pub chain: Chain<E>,
    /// Those that exist, which the chain's policies read.
    pub objects: Arc<FileContext>,
    /// The nodes among them, and what holds those.
    pub capacity: RefCell<Capacity>,
    pub surroundings: S,
    /// As kubectl's `--namespace`.
    pub namespace: Option<String>,
}

impl<E: Evaluator, S: Surroundings> Admitter<E, S> {
    pub fn new(chain: Chain<E>, objects: Arc<FileContext>, surroundings: S) -> Self {
        Self { chain, objects, capacity: RefCell::default(), surroundings, namespace: None }
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    /// Takes an object to exist, unjudged. It replaces one of the same name.
    pub fn remember(&self, object: Value) {
        self.store(&object, self.namespace());
    }

    pub(crate) fn store(&self, object: &Value, namespace: &str) {
        self.capacity.borrow_mut().add(object, namespace);
        self.objects.insert_copy(object, namespace);
    }

    /// Answers the manifest if it is an AdmissionReview, and else creates it.
    pub async fn admit(&self, manifest: &Manifest<'_>) -> Result<Judgement, ReadError> {
        self.admit_object(manifest, manifest.object.clone()).await
    }

    /// [`Admitter::admit`], with the object taken out of its manifest. As a tree, an object can
    /// take 36 times its text, so a large one should not be held twice.
    pub async fn admit_object(
        &self,
        manifest: &Manifest<'_>,
        object: Value,
    ) -> Result<Judgement, ReadError> {
        let judgement = match object["kind"].as_str() {
            Some("AdmissionReview") => self.answer(&object).await,
            _ => self.apply(object, manifest.source().name()).await,
        };
        judgement.map_err(|error| not_admitted(manifest, &error))
    }

    /// For what is no whole object. No policy sees it, and it does not become context.
    pub fn leave_unjudged(
        &self,
        manifest: &Manifest<'_>,
        object: Value,
    ) -> Result<Judgement, ReadError> {
        self.unjudged(object).map_err(|error| not_admitted(manifest, &error))
    }

    fn unjudged(&self, object: Value) -> Result<Judgement> {
        let request = AdmissionRequest::create(&object, self.namespace())?;
        Ok(Judgement::unjudged(request, object))
    }

    /// Creates an object of the input, which may be one that no policy can judge.
    async fn apply(&self, object: Value, file: &str) -> Result<Judgement> {
        if let Some(hint) = coverage::unrendered(&object, &|| self.surroundings.is_patch(file)) {
            let mut judgement = self.unjudged(object)?;
            judgement.gap = Some(hint);
            return Ok(judgement);
        }
        let mut judgement = self.judge_new(object, &mut Glances::default()).await?;
        if judgement.outcome.allowed() {
            self.store(judgement.object(), self.namespace());
        }
        if judgement.outcome.verdicts.is_empty() {
            judgement.gap = coverage::unchecked(judgement.original());
        }
        Ok(judgement)
    }

    /// Judges the creation of an object, and does not remember it.
    pub(crate) async fn judge_new(
        &self,
        mut object: Value,
        glances: &mut Glances,
    ) -> Result<Judgement> {
        // As kubectl does, so that `-o yaml` goes where it was judged to go.
        if let Some(namespace) = &self.namespace
            && is_namespaced(&GroupVersionKind::of(&object))
            && object["metadata"].is_object()
            && non_empty(&object["metadata"]["namespace"]).is_none()
        {
            object["metadata"]["namespace"] = namespace.as_str().into();
        }
        let request = AdmissionRequest::create(&object, self.namespace())?;
        Judgement::by(&self.chain, request, object, glances).await
    }

    async fn answer(&self, review: &Value) -> Result<Judgement> {
        let request = AdmissionRequest::from_review(&serde_json::to_vec(review)?)?;
        let asked = &review["request"];
        let (object, glances) = (asked["object"].clone(), &mut Glances::default());
        let mut judgement = Judgement::by(&self.chain, request, object, glances).await?;
        judgement.root = FieldPath::new("/request/object");
        let is_stored = asked["dryRun"] != true && non_empty(&asked["subResource"]).is_none();
        if judgement.outcome.allowed() && is_stored {
            let namespace = judgement.namespace().unwrap_or(self.namespace());
            match asked["operation"].as_str() {
                Some("DELETE") => self.objects.remove(&asked["oldObject"], namespace),
                _ => self.store(judgement.object(), namespace),
            }
        }
        Ok(judgement)
    }
}

fn not_admitted(manifest: &Manifest, error: &anyhow::Error) -> ReadError {
    manifest.error(&FieldPath::default(), format!("This cannot be admitted: {error:#}."))
}
