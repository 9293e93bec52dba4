//! The walk from a pod up to the object that a Trial owns.

use serde_json::Value;
use slicegate_kit::code::SKIPPED;
use slicegate_kit::context::Get;
use slicegate_kit::object::{label, non_empty};
use slicegate_kit::{Finding, GroupVersionKind};

use crate::codes::{OWNER_CHAIN, OWNER_NOT_FOLLOWED};
use crate::field::{Field, no_collector, owners_path};
use crate::namespace::{TrialNamespace, failure};
use crate::settings::{OPTIONAL_OWNER_KINDS, OwnerKind};

pub const API_VERSION: &str = "kubeflow.org/v1beta1";
/// On a pod of Tekton, the name of the PipelineRun above its TaskRun.
const PIPELINE_RUN: &str = "tekton.dev/pipelineRun";

/// The longest stock chain is Job, JobSet, TrainJob.
const MAX_READS: usize = 16;

pub enum OwnerSearch {
    Found(TrialJob),
    Skipped(Vec<Finding>),
}

/// The object that a Trial owns directly. Katib gives it the Trial's name.
pub struct TrialJob {
    pub kind: String,
    pub name: String,
    /// The UID that the job expects of that Trial.
    pub trial_uid: Option<String>,
}

struct OwnerReference<'a> {
    api_version: &'a str,
    kind: &'a str,
    name: &'a str,
    uid: Option<&'a str>,
}

pub fn find_trial_job(
    pod: &Value,
    kinds: &[OwnerKind],
    namespace: TrialNamespace,
) -> Result<OwnerSearch, Finding> {
    let (read, dead_ends, unread) = Default::default();
    let mut walk = Walk { kinds, namespace, read, dead_ends, unread, cycle: false };
    if let Some(job) =
        walk.visit("Pod", &Field::pod(pod).with_code(OWNER_CHAIN), &mut Vec::new())?
    {
        return Ok(OwnerSearch::Found(job));
    }
    let reason = no_collector(&format!("no Trial owns the pod, as {}", walk.dead_ends.join("; ")));
    let mut findings = vec![match walk.cycle {
        true => OWNER_CHAIN.warning(&owners_path(), reason).with_fix("Mend their ownerReferences."),
        false => SKIPPED.note(reason),
    }];
    findings.extend(walk.unread.first().and_then(|owner| owner.warning(pod, namespace)));
    Ok(OwnerSearch::Skipped(findings))
}

/// An owner at which the walk had to stop, although Katib's own webhook would have gone on.
struct Unread {
    api_version: String,
    kind: String,
    name: String,
    is_listed: bool,
}

impl Unread {
    /// Katib names what a Trial runs after the Trial. Without that sign, the pod is just a pod.
    fn warning(&self, pod: &Value, namespace: TrialNamespace) -> Option<Finding> {
        let Self { api_version, kind, name, is_listed } = self;
        let trial = label(pod, PIPELINE_RUN).unwrap_or(name);
        let query = Get::new(API_VERSION, "Trial", namespace.name, trial).masked(&["metadata"]);
        namespace.context.get(&query.optional()).ok()??;
        let problem = no_collector(&format!(
            "the pod seems to belong to Trial {trial:?}, but its owner {kind} {name:?} is not read"
        ));
        let group = GroupVersionKind::new(api_version, kind).group;
        let lists = if *is_listed { "" } else { "the setting ownerKinds and to " };
        Some(OWNER_NOT_FOLLOWED.warning(&owners_path(), problem).with_fix(format!(
            "Add {{apiVersion: {api_version}, kind: {kind}}} to {lists}the policy's \
             contextAwareResources, and let its role get that kind in the API group {group}."
        )))
    }
}

/// Whether an object is the one that a reference means. Manifests on disk have no UIDs.
pub fn has_uid(object: &Value, expected: Option<&str>) -> bool {
    non_empty(&object["metadata"]["uid"])
        .zip(expected)
        .is_none_or(|(own, expected)| own == expected)
}

struct Walk<'a> {
    kinds: &'a [OwnerKind],
    namespace: TrialNamespace<'a>,
    read: Vec<String>,
    /// Why each branch ended without a Trial.
    dead_ends: Vec<String>,
    unread: Vec<Unread>,
    cycle: bool,
}

impl Walk<'_> {
    /// `chain` holds the owners from the pod up to `object`.
    fn visit(
        &mut self,
        kind: &str,
        object: &Field,
        chain: &mut Vec<String>,
    ) -> Result<Option<TrialJob>, Finding> {
        let owners = object.at("metadata.ownerReferences")?.items()?;
        let mut owners: Vec<_> =
            owners.iter().map(OwnerReference::read).collect::<Result<_, _>>()?;
        // The patch shows much of the Trial, so a caller must know more than the name of an owner.
        let is_sent = chain.is_empty();
        for owner in owners.iter_mut().filter(|_| is_sent) {
            owner.uid.get_or_insert_default();
        }
        if let Some(trial) = owners.iter().find(|owner| owner.is_trial()) {
            let name = non_empty(&object.value["metadata"]["name"]).unwrap_or(trial.name);
            let trial_uid = trial.uid.filter(|_| is_sent || name == trial.name).map(Into::into);
            return Ok(Some(TrialJob { kind: kind.into(), name: name.into(), trial_uid }));
        }
        if owners.is_empty() {
            self.dead_ends.push(format!("{} has no owner", chain.last().map_or("it", |last| last)));
        }
        for owner in &owners {
            let title = format!("{} {:?}", owner.kind, owner.name);
            let Some(found) = self.fetch(owner, &title, chain)? else { continue };
            chain.push(title.clone());
            let job = self.visit(owner.kind, &Field::root(&title, OWNER_CHAIN, &found), chain)?;
            chain.pop();
            if job.is_some() {
                return Ok(job);
            }
        }
        Ok(None)
    }

    /// The owner, unless this branch ends at it.
    fn fetch(
        &mut self,
        owner: &OwnerReference,
        title: &str,
        chain: &[String],
    ) -> Result<Option<Value>, Finding> {
        let OwnerReference { api_version, kind, name, uid } = *owner;
        let unread = |is_listed| {
            let (api_version, kind, name) = (api_version.into(), kind.into(), name.into());
            Unread { api_version, kind, name, is_listed }
        };
        if !self.kinds.iter().any(|known| known.api_version == api_version && known.kind == kind) {
            // These own most pods, and never end, as a trial must.
            if !["v1", "apps/v1"].contains(&api_version) {
                self.unread.push(unread(false));
            }
            return self
                .end(format!("{title} is of {api_version} {kind}, which is not in ownerKinds"));
        }
        let identity = format!("{api_version} {title}");
        if self.read.contains(&identity) {
            let Some(start) = chain.iter().position(|link| link == title) else { return Ok(None) };
            self.cycle = true;
            let links = chain[start..].join(" -> ");
            return self.end(format!("the owners form a cycle: {links} -> {title}"));
        }
        if self.read.len() == MAX_READS {
            let problem = format!(
                "The pod has more than {MAX_READS} direct and indirect owners, \
                 so whether a Trial owns it is unknown."
            );
            return Err(OWNER_CHAIN
                .error(&owners_path(), problem)
                .with_fix("Give it fewer owners."));
        }
        self.read.push(identity);
        let query = Get::new(api_version, kind, self.namespace.name, name).masked(&["metadata"]);
        let found = match self.namespace.context.get(&query) {
            Err(error)
                if (error.is_refusal() || error.is_unknown_kind())
                    && OPTIONAL_OWNER_KINDS.contains(&(api_version, kind)) =>
            {
                self.unread.push(unread(true));
                return self.end(format!("{title} may not be read"));
            }
            found => found.map_err(|error| failure(&query, &error))?,
        };
        match found {
            Some(found) if has_uid(&found, uid) => Ok(Some(found)),
            Some(_) => self.end(format!("{title} was replaced by another of that name")),
            None => {
                self.end(format!("{title} is not found in namespace {:?}", self.namespace.name))
            }
        }
    }

    fn end(&mut self, reason: String) -> Result<Option<Value>, Finding> {
        self.dead_ends.push(reason);
        Ok(None)
    }
}

impl<'a> OwnerReference<'a> {
    fn read(field: &Field<'a>) -> Result<Self, Finding> {
        Ok(Self {
            api_version: field.key("apiVersion")?.required_text()?,
            kind: field.key("kind")?.required_text()?,
            name: field.key("name")?.required_text()?,
            uid: non_empty(&field.value["uid"]),
        })
    }

    fn is_trial(&self) -> bool {
        let owner = GroupVersionKind::new(self.api_version, self.kind);
        owner.group == "kubeflow.org" && owner.kind == "Trial"
    }
}
