//! PathwaysJob. It makes a JobSet, in which each Job of `worker` is one slice.

use std::borrow::Cow;

use serde_json::{Value, json};
use slicegate_kit::object::{checked_items, items};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::{ACCELERATOR, NODE_POOL, TOPOLOGY, TPU_RESOURCE};
use slicegate_tpu::{Topology, catalog, hosts_in};

use crate::identity::display_name;
use crate::jobset;
use crate::kind::{Kind, Type};
use crate::object::{Owner, notes};
use crate::plan::{Batch, Plan, PlanOptions};
use crate::workload::{Count, Group, IdSource, SliceNames, Template, Workload};

pub const HEAD: &str = "pathways-head";
const WORKER: &str = "worker";

pub(crate) struct PathwaysJob;

impl Kind for PathwaysJob {
    const TYPES: &[Type] =
        &[Type::new("pathways-job.pathways.domain/v1", "PathwaysJob", "pathwaysjobs")];

    fn read<'a>(object: &'a Value, _: &dyn Context) -> Result<Workload<'a>, Finding> {
        let path = FieldPath::new("/spec/workers");
        // Its controller reads only the first entry.
        let workers = checked_items(&object["spec"]["workers"], &path)?.first();
        let groups = workers.map(|spec| group(display_name(object), spec, path.index(0)));
        Ok(Workload { object, groups: groups.into_iter().collect(), is_suspended: false })
    }

    /// The JobSet has what makes the slices. Pathways' own containers are only sketched.
    fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
        let owner = Owner::of(object, options.namespace)?;
        let Some(group) = Self::read(object, options.context)?.groups.pop() else {
            return Ok(Plan { notes: notes(object, 0), ..Plan::default() });
        };
        let job = |name, replicas: u32, pods: u32, template: &Value| {
            let spec = json!({"parallelism": pods, "completions": pods, "template": template});
            json!({"name": name, "replicas": replicas, "template": {"spec": spec}})
        };
        let mut containers = vec![json!({"name": "pathways-rm", "image": "pathways/server"})];
        containers.extend_from_slice(items(
            &object["spec"]["controller"]["template"]["spec"]["containers"],
        ));
        let (slices, hosts) = (group.slices.checked()?, group.pods.value);
        let spec = json!({
            "coordinator": {"replicatedJob": HEAD},
            "replicatedJobs": [
                job(HEAD, 1, 1, &json!({"spec": {"containers": containers}})),
                job(WORKER, slices, hosts, &group.template.pod),
            ],
        });
        let template = json!({"metadata": object["metadata"], "spec": spec});
        let mut set = owner.make(jobset::TYPE.api_version, jobset::TYPE.kind, &template);
        set["metadata"]["name"] = owner.name.as_str().into();
        let pods = 1 + u64::from(slices) * u64::from(hosts);
        let batches = vec![Batch::of_one(&owner.name, set, pods, move |_| group.path.clone())];
        Ok(Plan { batches, ..Plan::default() })
    }
}

/// The accelerator of a machine type such as `ct6e-standard-4t`, and its chips.
pub fn machine(machine_type: &str) -> Option<(&'static catalog::Accelerator, u64)> {
    catalog::ACCELERATORS.iter().find_map(|known| {
        let chips =
            known.host_sizes.iter().find(|chips| known.machine_type(**chips) == machine_type);
        chips.map(|chips| (known, *chips))
    })
}

pub fn chips_per_pod(machine_type: &str) -> u64 {
    if machine_type.ends_with("-8t") { 8 } else { 4 }
}

fn group<'a>(name: &str, spec: &'a Value, path: FieldPath) -> Group<'a> {
    let machine_type = spec["type"].as_str().unwrap_or_default();
    let chips = chips_per_pod(machine_type);
    let topology = spec["topology"].as_str().and_then(|text| text.parse::<Topology>().ok());
    let hosts = topology.and_then(|topology| hosts_in(&topology, chips).ok()).unwrap_or(1);
    let manager = format!("--resource_manager_address={name}-{HEAD}-0-0.{name}:29001");
    let mut pod = json!({
        "metadata": {"annotations": {jobset::keys::EXCLUSIVE: NODE_POOL}},
        "spec": {
            "hostNetwork": true,
            "dnsPolicy": "ClusterFirstWithHostNet",
            "nodeSelector": spec["nodeSelector"].as_object().cloned().unwrap_or_default(),
            "containers": [{
                "name": "pathways-worker",
                "image": "pathways/server",
                "args": [manager],
                "resources": {"limits": {TPU_RESOURCE: chips}},
            }],
        },
    });
    pod["spec"]["nodeSelector"][TOPOLOGY] = spec["topology"].clone();
    if let Some((accelerator, _)) = machine(machine_type) {
        pod["spec"]["nodeSelector"][ACCELERATOR] = accelerator.name.into();
    }
    let slices = Count::read(spec, &path, "numSlices", 1);
    let template = Template { pod: Cow::Owned(pod), path: path.clone() };
    let pods = Count::fixed(hosts, &path.key("topology"));
    Group {
        max_slices: Some(slices.value),
        slices,
        ids: IdSource::Gke,
        exclusive: Some((NODE_POOL.into(), path.clone())),
        names: SliceNames::numbered(format!("{name}-{WORKER}")),
        ..Group::single("replicated job", WORKER, spec, template, pods, path)
    }
}
