//! Runs the policies on one object, as the API server would.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use slicegate_kit::wire::read_settings;
use slicegate_kit::{Context, Decision, Finding, GroupVersionKind, Policy, Request};
use slicegate_manifests::read_config;

type Decide = Box<dyn Fn(Request, &dyn Context) -> Decision>;

/// Mutators by name, then validators.
pub struct Chain(Vec<Link>);

struct Link {
    name: &'static str,
    metadata: Metadata,
    decide: Decide,
}

#[derive(Deserialize)]
struct Metadata {
    mutating: bool,
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rule {
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
}

/// One object, and what the policies made of it.
pub struct Judgement {
    pub original: Value,
    changed: Option<Value>,
    decisions: Vec<(&'static str, Decision)>,
}

macro_rules! link {
    ($name:literal, $policy:ty, $settings:expr) => {{
        let metadata = include_str!(concat!("../../policies/", $name, "/metadata.yml"));
        Link::new::<$policy>($name, metadata, $settings.remove($name))?
    }};
}

impl Chain {
    /// `settings` are by policy name.
    pub fn new(mut settings: BTreeMap<String, Value>) -> Result<Self, String> {
        let mut links = vec![
            link!("job-key", job_key::JobKey, settings),
            link!("katib-sidecar", katib_sidecar::KatibSidecar, settings),
            link!("ray-topology", ray_topology::RayTopology, settings),
            link!("task-group", task_group::TaskGroup, settings),
            link!("tpu-pod", tpu_pod::TpuPodPolicy, settings),
        ];
        if let Some(unknown) = settings.keys().next() {
            let names: Vec<_> = links.iter().map(|link| link.name).collect();
            let names = names.join(", ");
            return Err(format!("The settings name {unknown:?}, which is none of {names}."));
        }
        links.sort_by_key(|link| !link.metadata.mutating);
        Ok(Self(links))
    }

    /// A mutator's denial ends the run; all validators are heard.
    pub fn admit(&self, original: Value, context: &dyn Context) -> Judgement {
        let kind = GroupVersionKind::of(&original);
        let mut judgement = Judgement { original, changed: None, decisions: Vec::new() };
        for link in self.0.iter().filter(|link| link.matches(&kind)) {
            let object = judgement.changed.as_ref().unwrap_or(&judgement.original);
            let mut decision = (link.decide)(Request::create(object.clone()), context);
            if let Some(object) = decision.object.take() {
                judgement.changed = Some(object);
            }
            judgement.decisions.push((link.name, decision));
            if link.metadata.mutating && !judgement.allowed() {
                break;
            }
        }
        judgement
    }
}

impl Link {
    fn new<P: Policy + 'static>(
        name: &'static str,
        metadata: &str,
        settings: Option<Value>,
    ) -> Result<Self, String> {
        let settings: P::Settings = read_settings(&settings.unwrap_or_default().to_string())
            .map_err(|fault| format!("The settings of {name} are not valid: {fault}."))?;
        let metadata = read_config(name, metadata.as_bytes());
        Ok(Self {
            name,
            metadata: metadata.map_err(|error| error.to_string())?,
            decide: Box::new(move |request, context| P::admit(request, &settings, context)),
        })
    }

    fn matches(&self, kind: &GroupVersionKind) -> bool {
        let resource = format!("{}s", kind.kind.to_lowercase());
        self.metadata.rules.iter().any(|rule| {
            rule.api_groups.contains(&kind.group)
                && rule.api_versions.contains(&kind.version)
                && rule.resources.contains(&resource)
        })
    }
}

impl Judgement {
    pub fn allowed(&self) -> bool {
        self.decisions.iter().all(|(_, decision)| decision.allowed())
    }

    /// Whether any policy has a rule for the object.
    pub fn checked(&self) -> bool {
        !self.decisions.is_empty()
    }

    /// After mutation. A denial discards every change.
    pub fn object(&self) -> &Value {
        self.changed.as_ref().filter(|_| self.allowed()).unwrap_or(&self.original)
    }

    pub fn message(&self) -> Option<String> {
        let denials: Vec<_> =
            self.decisions.iter().filter_map(|(_, each)| each.message()).collect();
        (!denials.is_empty()).then(|| denials.join("\n"))
    }

    pub fn warnings(&self) -> Vec<String> {
        self.decisions.iter().flat_map(|(_, decision)| decision.warnings()).collect()
    }

    /// Each with its policy's name.
    pub fn findings(&self) -> impl Iterator<Item = (&'static str, &Finding)> {
        let decisions = self.decisions.iter();
        decisions.flat_map(|(name, decision)| decision.findings.iter().map(|each| (*name, each)))
    }
}
