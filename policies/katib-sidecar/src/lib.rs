//! Adds the metrics collector to the pods of Katib trials, and never breaks their command.

mod codes;
mod command;
mod config;
mod field;
mod hugging_face;
mod metrics_path;
mod namespace;
mod owners;
mod pod;
mod resources;
mod script;
mod settings;
mod sidecar;
mod trial;

use std::ops::ControlFlow;

use slicegate_kit::code::{ALREADY_RIGHT, WRONG_TYPE};
use slicegate_kit::{Code, Context, Decision, Finding, Operation, Policy, Request};

use crate::codes::{COLLECTOR_CONFLICT, COMMAND_MISSING, NO_COLLECTOR};
use crate::field::no_collector;
use crate::namespace::TrialNamespace;
use crate::owners::{OwnerSearch, TrialJob};
use crate::pod::TrialPod;
pub use crate::settings::Settings;
use crate::trial::{CollectorKind, Trial};

const ABOUT_THE_POD: [Code; 3] = [COLLECTOR_CONFLICT, COMMAND_MISSING, WRONG_TYPE];

pub struct KatibSidecar;

slicegate_kit::export_policy!(KatibSidecar);

impl Policy for KatibSidecar {
    type Settings = Settings;

    const GLANCED_FIELDS: &'static [&'static str] = &[
        "/metadata/namespace",
        "/metadata/labels/tekton.dev~1pipelineRun",
        "/metadata/ownerReferences",
    ];

    fn glance(pod: &Request, settings: &Settings, context: &dyn Context) -> Option<Decision> {
        find_job(pod, settings, context).ok()?.break_value().map(withheld)
    }

    fn admit(request: Request, settings: &Settings, context: &dyn Context) -> Decision {
        withheld(Self::decide(request, settings, context).unwrap_or_else(Decision::from))
    }

    fn decide(
        request: Request,
        settings: &Settings,
        context: &dyn Context,
    ) -> Result<Decision, Finding> {
        let job = match find_job(&request, settings, context)? {
            ControlFlow::Continue(job) => job,
            ControlFlow::Break(decision) => return Ok(decision),
        };
        let name = request.namespace().to_owned();
        let namespace = TrialNamespace { name: &name, context };
        let trial = Trial::read(&job, namespace)?;
        if trial.collector_is_none() {
            return Ok(Decision::skip(no_collector(&format!("{trial} has the collector None"))));
        }

        let mut pod = TrialPod::new(request.object)?;
        if pod.has_collector_of(&trial) {
            return Ok(ALREADY_RIGHT
                .note(format!("The pod has the collector of {trial} already."))
                .into());
        }
        let why_not_primary = trial.why_not_primary(pod.json(), &job.kind)?;
        pod.add_labels(&trial)?;
        let primary = pod.container_named(trial.primary_container()?);
        if let Some(index) = primary {
            pod.add_trial_env(index)?;
        }
        if let Some(reason) = why_not_primary {
            return Ok(without_collector(pod, primary, &reason));
        }
        let Some(primary) = primary else { return Err(pod.lacks_primary_container(&trial)?) };
        let kind = trial.collector_kind()?;
        if kind == CollectorKind::Push {
            return Ok(without_collector(
                pod,
                Some(primary),
                &format!("{trial} pushes its metrics"),
            ));
        }

        let path = trial.metrics_path(kind)?;
        let suggestion = trial.suggestion(namespace)?;
        let container = match kind {
            CollectorKind::Custom => trial.custom_collector()?.clone(),
            _ => {
                let config = config::read(kind, settings, context)?;
                let args =
                    sidecar::args(&trial, kind, path.as_ref(), &suggestion, &config, settings)?;
                sidecar::container(
                    trial.sidecar_name(kind)?,
                    args,
                    &config,
                    pod.container(primary),
                )?
            }
        };
        let sidecar = pod.add_sidecar(container)?;
        if let Some(folder) = &suggestion.trial_dir {
            pod.add_suggestion_volume(primary, folder, &suggestion, &trial)?;
        }
        pod.share_processes()?;
        if let Some(path) = &path {
            pod.add_metrics_volume([primary, sidecar], &path.folder)?;
            if kind != CollectorKind::Custom {
                let ending = script::Ending {
                    path,
                    captures_output: kind == CollectorKind::StdOut,
                    stops_early: !trial.stop_rules()?.is_empty(),
                };
                command::wrap(&mut pod, primary, &ending, settings, context)?;
            }
        }
        let decision = Decision::mutate(pod.into_json());
        let decision = decision.with_findings(sidecar::warnings(&trial, kind)?);
        Ok(decision.with_findings(sidecar::note_on_logs(&trial, kind)?))
    }
}

/// The job of the pod's Trial, or the decision on a pod that has none.
fn find_job(
    request: &Request,
    settings: &Settings,
    context: &dyn Context,
) -> Result<ControlFlow<Decision, TrialJob>, Finding> {
    if !request.is_for("", "Pod") || request.operation != Operation::Create {
        return Ok(ControlFlow::Break(Decision::allow()));
    }
    if request.user_info.username == settings.controller_user() {
        let reason = no_collector("Katib's controller creates this pod itself");
        return Ok(ControlFlow::Break(Decision::skip(reason)));
    }
    let namespace = TrialNamespace { name: request.namespace(), context };
    Ok(match owners::find_trial_job(&request.object, &settings.owner_kinds, namespace)? {
        OwnerSearch::Found(job) => ControlFlow::Continue(job),
        OwnerSearch::Skipped(why) => ControlFlow::Break(Decision::allow().with_findings(why)),
    })
}

/// Nearly all that this policy says comes from the pod's owners, its Trial or Katib's config.
fn withheld(decision: Decision) -> Decision {
    let withhold = |finding: Finding| match &finding.code {
        Some(code) if ABOUT_THE_POD.contains(code) => finding,
        _ if finding.public.is_some() => finding,
        _ => finding.withheld(),
    };
    Decision { findings: decision.findings.into_iter().map(withhold).collect(), ..decision }
}

fn without_collector(mut pod: TrialPod, primary: Option<usize>, reason: &str) -> Decision {
    if let Some(primary) = primary {
        pod.unquote_sdk_args(primary);
    }
    Decision::mutate(pod.into_json()).with_findings([NO_COLLECTOR.note(no_collector(reason))])
}
