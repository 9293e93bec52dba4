//! PathwaysJob. It makes a JobSet, in which each Job of `worker` is one slice.

use serde_json::{Value, json};
use slicegate_kit::object::{checked_items, items, text_in};
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::keys::{ACCELERATOR, NODE_POOL, TOPOLOGY, TPU_RESOURCE};
use slicegate_tpu::{Topology, catalog, check_filled_in, hosts_in};

use crate::codes::MISSING_FIELD;
use crate::count::Count;
use crate::identity::display_name;
use crate::jobset;
use crate::kind::{ReadFields, WorkloadType};
use crate::wrapper::{Derivation, Origin, Part, Parts, Wrapper, merge};

const HEAD: &str = "pathways-head";
const WORKER: &str = "worker";
/// Its controller reads only the first entry.
const WORKERS: &str = "/spec/workers/0";

pub(crate) struct PathwaysJob;

impl Wrapper for PathwaysJob {
    const TYPE: WorkloadType = WorkloadType {
        fields: &[ReadFields {
            values: "workers/type workers/topology workers/numSlices workers/nodeSelector",
            templates: "controller/template",
            ..ReadFields::SPEC
        }],
        makes: &[(jobset::TYPE.kind, "")],
        has_default_images: true,
        runs_to_completion: true,
        ..WorkloadType::new("pathways-job.pathways.domain/v1", "PathwaysJob", "pathwaysjobs")
    };

    /// The JobSet has what makes the slices. Pathways' own containers are only sketched.
    fn parts(object: &Value, _: &str, _: &dyn Context) -> Result<Parts, Finding> {
        let workers = checked_items(&object["spec"]["workers"], &FieldPath::new("/spec/workers"))?;
        let Some(spec) = workers.first() else { return Ok(Parts::Known(Vec::new())) };
        let (machine_type, topology) = (field(spec, "type")?, field(spec, "topology")?);
        let slices = Count::read(spec, &FieldPath::new(WORKERS), "numSlices", 1);
        let chips = if machine_type.ends_with("-8t") { 8 } else { 4 };
        let hosts = topology.parse::<Topology>().ok().and_then(|it| hosts_in(&it, chips).ok());

        let name = display_name(object);
        let manager = format!("--resource_manager_address={name}-{HEAD}-0-0.{name}:29001");
        let mut selector = spec["nodeSelector"].as_object().cloned().unwrap_or_default();
        let accelerator =
            catalog::of_machine_type(machine_type).map_or(machine_type, |(it, _)| it.name);
        selector
            .extend([(ACCELERATOR.into(), accelerator.into()), (TOPOLOGY.into(), topology.into())]);
        let worker = json!({
            "metadata": {"annotations": {jobset::keys::EXCLUSIVE: NODE_POOL}},
            "spec": {
                "hostNetwork": true,
                "dnsPolicy": "ClusterFirstWithHostNet",
                "nodeSelector": selector,
                "containers": [{
                    "name": "pathways-worker",
                    "image": "pathways/server",
                    "args": [manager],
                    "resources": {"limits": {TPU_RESOURCE: chips}},
                }],
            },
        });
        let mut containers = vec![json!({"name": "pathways-rm", "image": "pathways/server"})];
        containers.extend_from_slice(items(
            &object["spec"]["controller"]["template"]["spec"]["containers"],
        ));
        let job = |name, replicas: u32, pods: u32, template: Value| {
            let spec = json!({"parallelism": pods, "completions": pods, "template": template});
            json!({"name": name, "replicas": replicas, "template": {"spec": spec}})
        };
        let jobs = [
            job(HEAD, 1, 1, json!({"spec": {"containers": containers}})),
            job(WORKER, slices.checked()?, hosts.unwrap_or(1), worker),
        ];
        let metadata = &object["metadata"];
        let mut set = Part::object_for(object, &jobset::TYPE, "");
        merge(
            &mut set,
            &json!({
                "metadata": {"labels": metadata["labels"], "annotations": metadata["annotations"]},
                "spec": {"coordinator": {"replicatedJob": HEAD}, "replicatedJobs": jobs},
            }),
        );
        Ok(Parts::Known(vec![Part {
            object: set,
            origins: origins(),
            counts: vec![(FieldPath::new("/spec/replicatedJobs/1/replicas"), slices)],
            max_replicas: None,
            read: jobset::read,
            noun: Self::TYPE.kind,
        }]))
    }
}

fn field<'a>(spec: &'a Value, key: &str) -> Result<&'a str, Finding> {
    let path = FieldPath::new(WORKERS).key(key);
    let text = text_in(spec, &FieldPath::new(WORKERS), key)?;
    let text = text.ok_or_else(|| MISSING_FIELD.error(&path, format!("{path} is not set.")))?;
    check_filled_in(&path, text).map(|()| text)
}

fn origins() -> Vec<Origin> {
    let (workers, job) = (FieldPath::new(WORKERS), FieldPath::new("/spec/replicatedJobs/1"));
    let pod = job.join("/template/spec/template/spec");
    let selector = pod.key("nodeSelector");
    let computed = |from, to, fix| Origin { from, to, how: Derivation::Computed { fix } };
    let other_type = "Use a machine type whose chips fit the topology, or change the topology.";
    vec![
        computed(selector.key(TOPOLOGY), workers.key("topology"), None),
        computed(
            selector.key(ACCELERATOR),
            workers.key("type"),
            Some("Use a machine type that `slicegate shapes` lists."),
        ),
        Origin { from: selector, to: workers.key("nodeSelector"), how: Derivation::Copied },
        computed(pod.key("containers"), workers.key("type"), Some(other_type)),
        computed(job, workers, None),
        computed(
            FieldPath::new("/spec/replicatedJobs/0"),
            FieldPath::new("/spec/controller"),
            None,
        ),
    ]
}
