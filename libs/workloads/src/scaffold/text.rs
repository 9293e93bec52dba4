//! The manifests, as text, since their comments are a part of them.

use slicegate_tpu::keys::{ACCELERATOR, NODE_POOL, PLACEMENT_POLICY, TOPOLOGY, TPU_RESOURCE};
use slicegate_tpu::shapes::Shape;
use slicegate_tpu::{catalog, count};

use super::order::{Kind, Order};
use crate::{jobset, lws};

pub(super) const RAY_GROUP: &str = "tpu";
const RAY_IMAGE: &str = "rayproject/ray:2.53.0-py312";
const PRINT_DEVICES: &str = "python -c 'import jax; print(jax.devices())'";
/// YAML reads these as booleans or as null.
const KEYWORDS: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];

pub(super) fn manifest(order: &Order, shape: &Shape) -> String {
    let (slices, hosts) = (order.slices, shape.hosts());
    let name = match KEYWORDS.contains(&order.name.as_str()) {
        true => format!("{:?}", order.name),
        false => order.name.clone(),
    };
    let heading = format!(
        "# {} of {} {}: {} on {} of the type {}.\n",
        count(slices, "slice"),
        shape.accelerator,
        shape.topology,
        count(shape.topology.chips(), "chip"),
        count(hosts, "host"),
        shape.machine_type
    );
    // A pool of one-host machines holds many slices, so it must not be kept for one.
    let exclusive = |key| match hosts {
        1 => String::new(),
        _ => format!(
            "  annotations:\n    # Each slice gets a node pool to itself.\n    {key}: {NODE_POOL}\n"
        ),
    };
    let jax = |then| {
        format!(
            "image: python:3.12\ncommand: [sh, -c]\nargs:\n  - pip install 'jax[tpu]' && {PRINT_DEVICES}{then}\n"
        )
    };
    let job = |pod: &str| {
        let pod = indent(&format!("restartPolicy: Never\n{pod}{}", pod_spec(shape, &jax(""))), 4);
        format!(
            "parallelism: {hosts}\ncompletions: {hosts}\ncompletionMode: Indexed\nbackoffLimit: 0\ntemplate:\n  spec:\n{pod}"
        )
    };
    let object = |api_version: &str, metadata: &str, spec: &str| {
        format!(
            "apiVersion: {api_version}\nkind: {}\nmetadata:\n  name: {name}\n{metadata}spec:\n{}",
            order.kind,
            indent(spec, 2)
        )
    };
    let body = match order.kind {
        Kind::Job if hosts == 1 => object("batch/v1", "", &job("")),
        Kind::Job => {
            service(&name) + &object("batch/v1", "", &job(&format!("subdomain: {name}\n")))
        }
        Kind::JobSet => {
            let spec = format!(
                "failurePolicy:\n  maxRestarts: 3\nreplicatedJobs:\n  - name: workers\n    replicas: {slices}\n    template:\n      spec:\n{}",
                indent(&job(""), 8)
            );
            object(jobset::TYPE.api_version, &exclusive(jobset::keys::EXCLUSIVE), &spec)
        }
        Kind::LeaderWorkerSet => {
            let spec = format!(
                "replicas: {slices}\nleaderWorkerTemplate:\n  # It counts the leader, which is made from the same template.\n  size: {hosts}\n  workerTemplate:\n    spec:\n{}",
                indent(&pod_spec(shape, &jax(" && sleep infinity")), 6)
            );
            object(lws::TYPE.api_version, &exclusive(lws::keys::EXCLUSIVE), &spec)
        }
        Kind::RayCluster => object("ray.io/v1", "", &ray_cluster(shape, slices)),
        Kind::RayJob => {
            let spec = format!(
                "entrypoint: python -c 'import ray; ray.init(); print(ray.cluster_resources())'\nshutdownAfterJobFinishes: true\nrayClusterSpec:\n{}",
                indent(&ray_cluster(shape, slices), 2)
            );
            object("ray.io/v1", "", &spec)
        }
    };
    heading + &body
}

fn indent(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{:spaces$}{line}\n", "")).collect()
}

/// `container` is the lines of the one container, but for its name and its chips.
fn pod_spec(shape: &Shape, container: &str) -> String {
    let Shape { accelerator, topology, chips_per_pod, .. } = shape;
    let placement = match catalog::find(accelerator).is_some_and(|it| it.needs_placement_policy)
        && shape.hosts() > 1
    {
        true => format!(
            "  # For GKE to create the node pool, also name your workload policy:\n  # {PLACEMENT_POLICY}: …\n"
        ),
        false => String::new(),
    };
    format!(
        "nodeSelector:\n  {ACCELERATOR}: {accelerator}\n  {TOPOLOGY}: {topology}\n{placement}containers:\n  - name: worker\n{}    resources:\n      limits:\n        {TPU_RESOURCE}: {chips_per_pod}\n",
        indent(container, 4)
    )
}

fn service(name: &str) -> String {
    format!(
        "apiVersion: v1
kind: Service
metadata:
  name: {name}
spec:
  # The hosts find each other by the names that it gives them.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    batch.kubernetes.io/job-name: {name}
---
"
    )
}

fn ray_cluster(shape: &Shape, slices: u32) -> String {
    let hosts = shape.hosts();
    let mut container = format!("image: {RAY_IMAGE}\n");
    if slices > 1 && hosts > 1 {
        container += &format!(
            "env:\n  # Remove it if the slices work apart.\n  - name: MEGASCALE_NUM_SLICES\n    value: \"{slices}\"\n"
        );
    }
    format!(
        "headGroupSpec:
  rayStartParams: {{}}
  template:
    spec:
      containers:
        - name: head
          image: {RAY_IMAGE}
workerGroupSpecs:
  - groupName: {RAY_GROUP}
    replicas: {slices}
    minReplicas: {slices}
    maxReplicas: {slices}
    numOfHosts: {hosts}
    rayStartParams: {{}}
    template:
      spec:
{}",
        indent(&pod_spec(shape, &container), 8)
    )
}
