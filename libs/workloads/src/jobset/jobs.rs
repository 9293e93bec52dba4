//! The Jobs that JobSet's controller makes.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use slicegate_kit::object::{items, non_empty};
use slicegate_kit::{FieldPath, Finding};

use super::{keys, spec};
use crate::object::{Owner, editable, mark, notes, sha1};
use crate::plan::{Batch, Plan, PlanOptions, check_size};
use crate::workload::Group;

/// A replicated job among all the Jobs of the set, or of its `groupName`.
#[derive(Clone, Copy, Default)]
struct Rank {
    first: u64,
    total: u64,
}

pub(super) fn plan(set: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
    let (owner, groups) = (Owner::of(set, options.namespace)?, spec::read(set)?.groups);
    let entries = items(&set["spec"]["replicatedJobs"]);
    let group_name = |index: usize| non_empty(&entries[index]["groupName"]).unwrap_or("default");
    // For each job group, and under `None` for the whole set.
    let mut ranks = BTreeMap::<_, Rank>::new();
    for (index, group) in groups.iter().enumerate() {
        for key in [None, Some(group_name(index))] {
            ranks.entry(key).or_default().total += u64::from(group.slices.value);
        }
    }
    let (mut plan, mut planned) = (Plan::default(), 0);
    for (index, group) in groups.iter().enumerate() {
        let jobs = group.slices.checked()?;
        let pods = u64::from(jobs) * u64::from(group.pods.checked()?);
        // A Job with no pods is still made.
        check_size(planned + pods.max(jobs.into()), &group.slices.path)?;
        planned += pods;
        let [in_set, in_group] = [None, Some(group_name(index))].map(|key| {
            let next = ranks.entry(key).or_default();
            let own = *next;
            next.first += u64::from(jobs);
            own
        });
        let maker = Maker {
            job: template(set, &owner, group, &entries[index]["template"])?,
            owner: owner.clone(),
            name: group.name.clone(),
            replicas: jobs,
            group_name: group_name(index).into(),
            in_set,
            in_group,
            selects_nodes: group.exclusive.is_some() && group.is_placed_by_labels,
        };
        let path = FieldPath::new("/spec/replicatedJobs").index(index).key("template");
        plan.batches.push(Batch {
            pods,
            ..Batch::of_pods(&group.name, jobs, &path, move |job| maker.job(job).into())
        });
    }
    if spec::has_dns_hostnames(set) {
        let name = spec::subdomain(set, &owner.name);
        plan.context.push(owner.headless_service(name, json!({keys::NAME: owner.name})));
    }
    Ok(Plan { notes: notes(set, plan.pod_count()), ..plan })
}

/// What all Jobs of a replicated job share.
fn template(set: &Value, owner: &Owner, group: &Group, template: &Value) -> Result<Value, Finding> {
    let mut pod = editable(&group.template)?;
    let mut job = owner.make("batch/v1", "Job", template);
    job["spec"]["suspend"] = (set["spec"]["suspend"] == true).into();
    job["spec"]["completionMode"] =
        if spec::is_indexed(group.spec) { "Indexed" } else { "NonIndexed" }.into();
    if non_empty(&pod["spec"]["restartPolicy"]).is_none() {
        pod["spec"]["restartPolicy"] = "OnFailure".into();
    }
    if spec::has_dns_hostnames(set) {
        pod["spec"]["subdomain"] = spec::subdomain(set, &owner.name).into();
    }
    for object in [&mut job, &mut pod] {
        for map in ["labels", "annotations"] {
            mark(
                object,
                map,
                spec::coordinator(set, &owner.name).map(|host| (keys::COORDINATOR, host)),
            );
        }
        let exclusive = group.exclusive.as_ref().map(|(label, _)| (keys::EXCLUSIVE, label.clone()));
        mark(object, "annotations", exclusive);
    }
    job["spec"]["template"] = pod;
    Ok(job)
}

struct Maker {
    job: Value,
    owner: Owner,
    name: String,
    replicas: u32,
    group_name: String,
    in_set: Rank,
    in_group: Rank,
    selects_nodes: bool,
}

impl Maker {
    fn job(&self, index: u32) -> Value {
        let Self { owner, in_set, in_group, .. } = self;
        let name = format!("{}-{}-{index}", owner.name, self.name);
        let marks = [
            ("jobset-name", owner.name.clone()),
            ("jobset-uid", owner.uid.clone()),
            ("replicatedjob-name", self.name.clone()),
            ("replicatedjob-replicas", self.replicas.to_string()),
            ("restart-attempt", "0".into()),
            ("job-index", index.to_string()),
            ("job-key", sha1(&format!("{}/{name}", owner.namespace))),
            ("global-replicas", in_set.total.to_string()),
            ("job-global-index", (in_set.first + u64::from(index)).to_string()),
            ("group-name", self.group_name.clone()),
            ("group-replicas", in_group.total.to_string()),
            ("job-group-index", (in_group.first + u64::from(index)).to_string()),
        ]
        .map(|(key, value)| (format!("{}{key}", keys::PREFIX), value));

        let mut job = self.job.clone();
        for map in ["labels", "annotations"] {
            mark(&mut job, map, marks.clone());
            mark(&mut job["spec"]["template"], map, marks.clone());
        }
        if self.selects_nodes {
            job["spec"]["template"]["spec"]["nodeSelector"][keys::NAMESPACED_JOB] =
                format!("{}_{name}", owner.namespace).into();
        }
        job["metadata"]["name"] = name.into();
        job
    }
}
