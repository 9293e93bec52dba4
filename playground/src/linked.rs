//! The evaluator of the playground: policies that are linked as Rust crates.

use std::collections::BTreeMap;
use std::future::ready;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use slicegate_k8s::WebhookRule;
use slicegate_kit::context::{ContextError, Get, List, Listing, MemoryContext};
use slicegate_kit::mask::Mask;
use slicegate_kit::wire::{read_settings, validate_extended};
use slicegate_kit::{Context, Policy};
use slicegate_manifests::read_config;
use slicegate_pipeline::context::{FileContext, ListQuery, View};
use slicegate_pipeline::{
    AdmissionRequest, Chain, Evaluator, Mode, Verdict, is_applied_unasked, wire,
};

use crate::PlaygroundError;

pub struct LinkedPolicy {
    pub name: &'static str,
    metadata: LinkedMetadata,
    settings: Box<RawValue>,
    validate: fn(&str, &dyn Context) -> serde_json::Result<Vec<u8>>,
    views: Vec<Arc<View>>,
    objects: Arc<FileContext>,
}

#[derive(Deserialize)]
struct LinkedMetadata {
    mutating: bool,
    rules: Vec<WebhookRule>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

/// The built-ins that `slicegate run` would apply. `settings` are by policy name.
pub fn chain(
    settings: &BTreeMap<String, Value>,
    objects: &Arc<FileContext>,
) -> Result<Chain<LinkedPolicy>, PlaygroundError> {
    let mut policies = built_ins(settings, objects)?;
    let known: Vec<_> = policies.iter().map(|policy| policy.name).collect();
    if let Some(name) = settings.keys().find(|name| !known.contains(&name.as_str())) {
        return Err(PlaygroundError::UnknownPolicy { name: name.clone(), known });
    }
    policies.retain(|it| is_applied_unasked(it.name) || settings.contains_key(it.name));
    Ok(Chain::new(policies))
}

pub fn built_ins(
    settings: &BTreeMap<String, Value>,
    objects: &Arc<FileContext>,
) -> Result<Vec<LinkedPolicy>, PlaygroundError> {
    macro_rules! link {
        ($name:literal, $policy:ty) => {{
            let metadata = include_str!(concat!("../../policies/", $name, "/metadata.yml"));
            LinkedPolicy::new::<$policy>($name, metadata, settings.get($name), objects)?
        }};
    }
    let policies = vec![
        // <built-ins>
        // Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
        link!("job-key", job_key::JobKey),
        link!("katib-sidecar", katib_sidecar::KatibSidecar),
        link!("ray-topology", ray_topology::RayTopology),
        link!("slice-selector", slice_selector::SliceSelector),
        link!("task-group", task_group::TaskGroup),
        link!("tpu-limits", tpu_limits::TpuLimits),
        link!("tpu-pod", tpu_pod::TpuPodPolicy),
        link!("workload-topology", workload_topology::WorkloadTopology),
        // </built-ins>
    ];
    Ok(policies)
}

impl LinkedPolicy {
    fn new<P: Policy>(
        name: &'static str,
        metadata: &str,
        settings: Option<&Value>,
        objects: &Arc<FileContext>,
    ) -> Result<Self, PlaygroundError> {
        let is_given = settings.is_some();
        let settings = to_raw_value(&settings).map_err(anyhow::Error::from)?;
        // A policy that cannot do without settings is applied only where it has some.
        if is_given {
            read_settings::<P::Settings>(settings.get())
                .map_err(|fault| PlaygroundError::Settings { policy: name, fault })?;
        }
        let metadata: LinkedMetadata =
            read_config(name, metadata.as_bytes()).map_err(anyhow::Error::from)?;
        let views = View::declared_in(&metadata.annotations)?;
        let validate = validate_extended::<P>;
        Ok(Self { name, metadata, settings, validate, views, objects: objects.clone() })
    }

    fn ask(&self, request: &AdmissionRequest) -> anyhow::Result<Verdict> {
        let payload = wire::payload(request, &self.settings)?;
        let reply = (self.validate)(str::from_utf8(&payload)?, self)?;
        let blank = Verdict { policy: self.name.into(), ..Verdict::default() };
        Ok(wire::read_reply(&reply, request, self.mutates(), blank)?)
    }
}

/// What the host's callbacks are to a module.
impl Context for LinkedPolicy {
    fn get(&self, query: &Get) -> Result<Option<Value>, ContextError> {
        let mask = Mask::from_field_masks(query.field_masks.as_deref().unwrap_or_default());
        let mut found = self.objects.find(query);
        found.iter_mut().for_each(|object| mask.prune(object));
        Ok(found)
    }

    fn list(&self, call: &List) -> Result<Listing, ContextError> {
        let query = ListQuery::new(call.clone(), &self.views).map_err(ContextError::failed)?;
        Ok(Listing(query.reply(&self.objects.select(&query), false)))
    }

    fn image_config(&self, image: &str) -> Result<Value, ContextError> {
        MemoryContext::default().image_config(image)
    }

    fn lists_uncached(&self) -> bool {
        true
    }
}

impl Evaluator for LinkedPolicy {
    fn rules(&self) -> &[WebhookRule] {
        &self.metadata.rules
    }

    fn mutates(&self) -> bool {
        self.metadata.mutating
    }

    fn evaluate(&self, request: &AdmissionRequest) -> impl Future<Output = Verdict> + Send {
        ready(self.ask(request).unwrap_or_else(|cause| {
            Verdict::failure(self.name.into(), Mode::Protect, &format!("failed: {cause}"))
        }))
    }
}
