//! Gives each Ray TPU pod its place in a slice: worker ID, hostname, peers and placement.

mod affinity;
mod codes;
mod domain;
mod edit;
mod env;
mod nodes;
mod numbered;
mod placement;
mod reads;
mod service;
mod settings;
mod shape;
mod slot;
mod torch;
mod worker;

use slicegate_kit::{Context, Decision, Finding, Operation, Policy, Request};
use slicegate_tpu::class::ComputeClass;

use numbered::Numbered;
use placement::Placement;
pub use settings::{HeadlessService, Lookup, Settings};
use worker::{RayWorker, Reading};

pub struct TpuPodPolicy;

slicegate_kit::export_policy!(TpuPodPolicy);

impl Policy for TpuPodPolicy {
    type Settings = Settings;

    const FIELDS: &'static [&'static str] = &[
        "/metadata/name",
        "/metadata/generateName",
        "/metadata/namespace",
        "/metadata/labels",
        "/metadata/annotations",
        "/metadata/ownerReferences",
        "/spec/affinity",
        "/spec/containers/env",
        "/spec/containers/resources/limits/google.com~1tpu",
        "/spec/containers/resources/requests/google.com~1tpu",
        "/spec/hostname",
        "/spec/nodeSelector",
        "/spec/schedulingGates",
        "/spec/subdomain",
    ];

    fn decide(
        request: Request,
        settings: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        if !request.is_for("", "Pod") || request.operation != Operation::Create {
            return Ok(Decision::skip("Only a new pod is edited."));
        }
        // The class's shape only counts the hosts. GKE may refuse a pod that selects both.
        let class = ComputeClass::of(&request.object, context);
        let shaped = class.as_ref().and_then(|it| Some(it.only_shape()?.given_to(&request.object)));
        let worker =
            match RayWorker::read(shaped.as_ref().unwrap_or(&request.object), request.namespace())?
            {
                Reading::Worker(worker) => worker,
                Reading::Other(reason) => return Ok(reason.into()),
            };
        let numbered = Numbered::read(&worker);
        let choice = slot::choose(&worker, numbered, settings.lookup, context)?;
        let service = service::name(&worker, choice.source, settings.headless_service, context)?;
        let is_mixed = numbered.conflicts_with(&worker, choice.slot, &service);
        let erased = is_mixed.then(|| numbered::erased(&worker));
        let worker = match &erased {
            Some(pod) => worker.with_pod(pod)?,
            None => worker,
        };
        let (domain, loosely_placed) = domain::choose(&worker, context);
        let placement = Placement::new(&worker, &choice, service, domain)?;
        let left_out = placement.torch.warning(&worker.tpu, worker.hosts);

        let mut pod = match erased {
            Some(mut pod) if shaped.is_some() => {
                pod["spec"]["nodeSelector"] = request.object["spec"]["nodeSelector"].clone();
                pod
            }
            erased => erased.unwrap_or(request.object),
        };
        let overridden = edit::write(&mut pod, &placement)?;
        let mut decision = Decision::mutate(pod)
            .with_findings(choice.warnings)
            .with_findings(overridden)
            .with_findings(loosely_placed)
            .with_findings(left_out);
        if choice.found_taken > 0 {
            decision.counters.push(("slots_found_taken", choice.found_taken));
        }
        Ok(decision)
    }
}
