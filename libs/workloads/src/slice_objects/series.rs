//! Which templates of a workload get Slices, and how many.

use serde_json::Value;
use slicegate_kit::object::{annotation, items, label};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::catalog::is_dynamic;
use slicegate_tpu::keys::{ACCELERATOR, SLICE_TOPOLOGY, TOPOLOGY, TPU_SLICE};
use slicegate_tpu::provisioning::opts_out;
use slicegate_tpu::{Topology, catalog, requests_tpu};

use super::keys::{INJECT_SELECTOR, LONG_NAMES};
use super::{SLICE_SELECTION, names};
use crate::jobset::keys::EXCLUSIVE;
use crate::lws;
use crate::object::Owner;
use crate::workload::Template;

pub(super) const LEADER: &str = "leader";
pub(super) const WORKERS: &str = "workers";

/// The Slices of one pod template.
#[derive(Debug)]
pub(super) struct Series {
    /// Its key in the selection.
    pub key: String,
    /// The name, to which each Slice adds its index if they are numbered.
    pub stem: String,
    /// The stem that older provisioners used, if it differs, and the names that keep it.
    pub long: Option<(String, Vec<String>)>,
    pub is_numbered: bool,
    pub count: u32,
    /// Those that a rolling update adds for a while.
    pub surge: u32,
    pub topology: Result<Topology, Finding>,
    /// Where a label would tie its pods to their Slices, if nothing does.
    pub untied: Option<FieldPath>,
}

impl Series {
    pub fn name(&self, index: u32) -> String {
        let kept = self
            .long_name(index)
            .filter(|name| self.long.iter().any(|(_, kept)| kept.contains(name)));
        kept.unwrap_or_else(|| {
            if self.is_numbered { format!("{}-{index}", self.stem) } else { self.stem.clone() }
        })
    }

    pub fn long_name(&self, index: u32) -> Option<String> {
        self.long.as_ref().map(|(stem, _)| format!("{stem}-{index}"))
    }
}

/// Whether a pod or template is for the nodes that Slices are made of.
pub fn runs_on_slices(pod: &Value) -> bool {
    pod["spec"]["nodeSelector"][ACCELERATOR].as_str().is_some_and(is_dynamic) && !opts_out(pod)
}

fn stated_topology<'a>(template: &'a Template) -> Option<(&'a str, FieldPath)> {
    let places = [
        ("metadata", "annotations", TOPOLOGY),
        ("metadata", "annotations", SLICE_TOPOLOGY),
        ("spec", "nodeSelector", TOPOLOGY),
    ];
    places.into_iter().find_map(|(outer, map, key)| {
        Some((template.pod[outer][map][key].as_str()?, template.path.key(outer).key(map).key(key)))
    })
}

fn topology(template: &Template) -> Result<Topology, Finding> {
    let Some((text, path)) = stated_topology(template) else {
        let path = template.path.join("/metadata/annotations").key(TOPOLOGY);
        let problem = format!("{path} is not set, so the shape of the Slices is unknown.");
        return Err(SLICE_SELECTION.error(&path, problem).with_fix("Set it, as to 4x4x8."));
    };
    let is_offered = |topology: &Topology| {
        catalog::find("tpu7x").is_some_and(|known| known.host_sizes_for(topology) == Ok(&[4]))
    };
    text.parse().ok().filter(is_offered).ok_or_else(|| {
        SLICE_SELECTION.error(&path, format!("{path} is {text:?}, and no Slice has that shape.")).with_fix(
            "Use 2x2x1, 2x2x2, 2x2x4, 2x4x4, or multiples of 4 in rising order, up to 9216 chips.",
        )
    })
}

fn gets_slices(template: &Template) -> bool {
    runs_on_slices(&template.pod)
        && (requests_tpu(&template.pod) || stated_topology(template).is_some())
}

/// `marked` is the object that takes the label, and `at` its path.
fn untied(
    marked: &Value,
    at: &FieldPath,
    pod: &Value,
    exclusive: Option<&str>,
) -> Option<FieldPath> {
    let is_tied = label(marked, INJECT_SELECTOR) == Some("true")
        || !pod["spec"]["nodeSelector"][TPU_SLICE].is_null()
        || exclusive == Some(TPU_SLICE);
    (!is_tied).then(|| at.join("/metadata/labels").key(INJECT_SELECTOR))
}

fn number(value: &Value, default: u32) -> u32 {
    value.as_u64().map_or(default, |number| number.try_into().unwrap_or(u32::MAX))
}

pub(super) fn of_jobset(set: &Value, owner: &Owner) -> Vec<Series> {
    let entries = items(&set["spec"]["replicatedJobs"]).iter().enumerate().map(|(index, entry)| {
        let path = FieldPath::new("/spec/replicatedJobs").index(index).key("template");
        let template =
            Template::new(&entry["template"]["spec"]["template"], path.join("/spec/template"));
        (entry["name"].as_str().unwrap_or_default(), entry, path, template)
    });
    let entries: Vec<_> =
        entries.filter(|it| gets_slices(&it.3) && !opts_out(&it.1["template"])).collect();
    let all: Vec<_> = entries.iter().map(|(name, ..)| *name).collect();
    let kept =
        || annotation(set, LONG_NAMES).unwrap_or_default().split(',').map(String::from).collect();
    let series = entries.iter().map(|(name, entry, path, template)| {
        let job = &entry["template"];
        let exclusive = annotation(job, EXCLUSIVE).or(annotation(set, EXCLUSIVE));
        let [stem, long] = [false, true]
            .map(|it| names::of_replicated_job(&owner.name, &owner.uid, name, &all, it));
        Series {
            key: (*name).into(),
            long: (long != stem).then(|| (long, kept())),
            stem,
            is_numbered: true,
            count: number(&entry["replicas"], 1),
            surge: 0,
            topology: topology(template),
            untied: untied(job, path, &template.pod, exclusive),
        }
    });
    series.collect()
}

/// How the pods of a LeaderWorkerSet's group lie on Slices.
#[derive(Clone, Copy, Debug)]
pub(super) struct GroupLayout {
    /// The leader is one of the hosts of its workers' slice.
    pub leader_is_host: bool,
    hosts: u32,
    slices: u32,
}

impl GroupLayout {
    pub fn of(spec: &lws::Spec) -> Self {
        let chips = spec.worker.tpu().ok().flatten().map_or(4, |pod| pod.chips());
        let hosts =
            topology(&spec.worker).map_or(1, |topology| topology.chips() / chips).max(1) as u32;
        let slices = if spec.subgroup_size.is_some() { (spec.members() / hosts).max(1) } else { 1 };
        let has_room = spec.size.value <= hosts.saturating_mul(slices);
        Self {
            leader_is_host: spec.leader_has_tpus() && spec.workers_have_tpus() && has_room,
            hosts,
            slices,
        }
    }

    /// The index of the Slice of a pod. Worker 0 is the leader.
    pub fn index(self, group: u32, worker: u32) -> u32 {
        let position = worker.saturating_sub(u32::from(!self.leader_is_host));
        group
            .saturating_mul(self.slices)
            .saturating_add((position / self.hosts).min(self.slices - 1))
    }
}

/// The leaders get a Slice of their own only if the selection has partitions for one.
pub(super) fn of_lws(spec: &lws::Spec, owner: &Owner, selects_leader: bool) -> Vec<Series> {
    let (layout, replicas) = (GroupLayout::of(spec), spec.replicas.value);
    let exclusive = annotation(spec.set, lws::keys::EXCLUSIVE);
    let untied = |it: &Template| untied(&it.pod, &it.path, &it.pod, exclusive);
    let mut all = Vec::new();
    if gets_slices(&spec.worker) {
        // A rolling update adds groups, and those of a scale-down take a while to stop.
        let groups = replicas.max(number(&spec.set["status"]["replicas"], 0));
        let surge = &spec.set["spec"]["rolloutStrategy"]["rollingUpdateConfiguration"]["maxSurge"];
        let percent = surge.as_str().and_then(|text| text.strip_suffix('%')?.parse::<u32>().ok());
        let surge =
            percent.map_or(number(surge, 0), |it| it.saturating_mul(replicas).div_ceil(100));
        let surge = replicas.saturating_add(surge.min(replicas)).saturating_sub(groups);
        all.push(Series {
            key: WORKERS.into(),
            stem: names::of_role(&owner.name, &owner.uid, "worker"),
            long: None,
            is_numbered: true,
            count: groups.saturating_mul(layout.slices),
            surge: surge.saturating_mul(layout.slices),
            topology: topology(&spec.worker),
            untied: untied(&spec.worker)
                .or_else(|| untied(&spec.leader).filter(|_| layout.leader_is_host)),
        });
    }
    if selects_leader && spec.has_own_leader() && runs_on_slices(&spec.leader.pod) {
        all.push(Series {
            key: LEADER.into(),
            stem: names::of_role(&owner.name, &owner.uid, LEADER),
            long: None,
            is_numbered: false,
            count: all.first().map_or(replicas, |workers| workers.count).min(1),
            surge: 0,
            topology: topology(&spec.leader),
            untied: untied(&spec.leader),
        });
    }
    all
}
