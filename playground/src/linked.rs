//! The evaluator of the playground: policies that are linked as Rust crates.

use std::collections::BTreeMap;
use std::future::ready;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use slicegate_k8s::WebhookRule;
use slicegate_kit::wire::{read_settings, validate_extended};
use slicegate_kit::{Context, Policy};
use slicegate_manifests::read_config;
use slicegate_pipeline::{Chain, Evaluator, Mode, Request, Verdict, wire};

use crate::store::Objects;

pub struct Linked {
    pub name: &'static str,
    metadata: Metadata,
    settings: Box<RawValue>,
    validate: fn(&str, &dyn Context) -> serde_json::Result<Vec<u8>>,
    objects: Objects,
}

#[derive(Deserialize)]
struct Metadata {
    mutating: bool,
    rules: Vec<WebhookRule>,
}

/// `settings` are by policy name.
pub fn chain(
    mut settings: BTreeMap<String, Value>,
    objects: &Objects,
) -> Result<Chain<Linked>, String> {
    macro_rules! link {
        ($name:literal, $policy:ty) => {{
            let metadata = include_str!(concat!("../../policies/", $name, "/metadata.yml"));
            Linked::new::<$policy>($name, metadata, settings.remove($name), objects)?
        }};
    }
    let policies = vec![
        // <built-ins>
        // Generated from policies/ by `cargo run -p xtask generate`. Do not edit.
        link!("job-key", job_key::JobKey),
        link!("katib-sidecar", katib_sidecar::KatibSidecar),
        link!("ray-topology", ray_topology::RayTopology),
        link!("task-group", task_group::TaskGroup),
        link!("tpu-limits", tpu_limits::TpuLimits),
        link!("tpu-pod", tpu_pod::TpuPodPolicy),
        link!("workload-topology", workload_topology::WorkloadTopology),
        // </built-ins>
    ];
    if let Some(unknown) = settings.keys().next() {
        let names: Vec<_> = policies.iter().map(|policy| policy.name).collect();
        let names = names.join(", ");
        return Err(format!("The settings name {unknown:?}, which is none of {names}."));
    }
    Ok(Chain::new(policies))
}

impl Linked {
    fn new<P: Policy>(
        name: &'static str,
        metadata: &str,
        settings: Option<Value>,
        objects: &Objects,
    ) -> Result<Self, String> {
        let settings = to_raw_value(&settings).map_err(|error| error.to_string())?;
        read_settings::<P::Settings>(settings.get())
            .map_err(|fault| format!("The settings of {name} are not valid: {fault}."))?;
        Ok(Self {
            name,
            metadata: read_config(name, metadata.as_bytes()).map_err(|error| error.to_string())?,
            settings,
            validate: validate_extended::<P>,
            objects: objects.clone(),
        })
    }

    fn ask(&self, request: &Request) -> Result<Verdict, String> {
        let payload = wire::payload(request, &self.settings)?;
        let payload = str::from_utf8(&payload).map_err(|error| error.to_string())?;
        let reply = (self.validate)(payload, &self.objects);
        let blank = Verdict { policy: self.name.into(), ..Verdict::default() };
        wire::read_reply(&reply.map_err(|error| error.to_string())?, request, self.mutates(), blank)
    }
}

impl Evaluator for Linked {
    fn rules(&self) -> &[WebhookRule] {
        &self.metadata.rules
    }

    fn mutates(&self) -> bool {
        self.metadata.mutating
    }

    fn evaluate(&self, request: &Request) -> impl Future<Output = Verdict> + Send {
        ready(self.ask(request).unwrap_or_else(|cause| {
            Verdict::failure(self.name.into(), Mode::Protect, &format!("failed: {cause}"))
        }))
    }
}
