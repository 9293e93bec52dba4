//! The walk from a pod up to the object that a Trial owns.

use serde_json::Value;
use slicegate_kit::object::non_empty;
use slicegate_kit::{Finding, GroupVersionKind};

use crate::field::{Field, Namespace, no_collector, owners_path};
use crate::settings::OwnerKind;

/// The longest stock chain is Job, JobSet, TrainJob.
const MAX_READS: usize = 16;

pub enum Search {
    Found(TrialJob),
    Skipped(Finding),
}

/// The object that a Trial owns directly. Katib gives it the Trial's name.
pub struct TrialJob {
    pub kind: String,
    pub name: String,
    /// The UID that the job expects of that Trial.
    pub trial_uid: Option<String>,
}

struct Reference<'a> {
    api_version: &'a str,
    kind: &'a str,
    name: &'a str,
    uid: Option<&'a str>,
}

pub fn find_trial_job(
    pod: &Value,
    kinds: &[OwnerKind],
    namespace: Namespace,
) -> Result<Search, Finding> {
    let mut walk = Walk { kinds, namespace, read: Vec::new(), dead_ends: Vec::new(), cycle: false };
    if let Some(job) = walk.visit("Pod", &Field::pod(pod), &mut Vec::new())? {
        return Ok(Search::Found(job));
    }
    let reason = no_collector(&format!("no Trial owns the pod, as {}", walk.dead_ends.join("; ")));
    Ok(Search::Skipped(match walk.cycle {
        true => Finding::warning(&owners_path(), reason).with_fix("Mend their ownerReferences."),
        false => Finding::note(reason),
    }))
}

/// Whether an object is the one that a reference means. Manifests on disk have no UIDs.
pub fn has_uid(object: &Value, expected: Option<&str>) -> bool {
    non_empty(&object["metadata"]["uid"])
        .zip(expected)
        .is_none_or(|(own, expected)| own == expected)
}

struct Walk<'a> {
    kinds: &'a [OwnerKind],
    namespace: Namespace<'a>,
    read: Vec<String>,
    /// Why each branch ended without a Trial.
    dead_ends: Vec<String>,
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
        let owners: Vec<_> = owners.iter().map(Reference::read).collect::<Result<_, _>>()?;
        if let Some(trial) = owners.iter().find(|owner| owner.is_trial()) {
            let name = non_empty(&object.value["metadata"]["name"]).unwrap_or(trial.name);
            let trial_uid = trial.uid.filter(|_| name == trial.name).map(Into::into);
            return Ok(Some(TrialJob { kind: kind.into(), name: name.into(), trial_uid }));
        }
        if owners.is_empty() {
            self.dead_ends.push(format!("{} has no owner", chain.last().map_or("it", |last| last)));
        }
        for owner in &owners {
            let title = format!("{} {:?}", owner.kind, owner.name);
            let Some(found) = self.fetch(owner, &title, chain)? else { continue };
            chain.push(title.clone());
            let job = self.visit(owner.kind, &Field::root(&title, &found), chain)?;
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
        owner: &Reference,
        title: &str,
        chain: &[String],
    ) -> Result<Option<Value>, Finding> {
        let Reference { api_version, kind, name, uid } = *owner;
        if !self.kinds.iter().any(|known| known.api_version == api_version && known.kind == kind) {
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
            return Err(Finding::error(&owners_path(), problem).with_fix("Give it fewer owners."));
        }
        self.read.push(identity);
        match self.namespace.get(api_version, kind, name, &["metadata"])? {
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

impl<'a> Reference<'a> {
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
