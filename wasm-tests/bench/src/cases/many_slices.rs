//! How the time to admit a pod without index labels grows with the slices of its group.

use std::time::Instant;

use slicegate_harness::{Cluster, Webhook, free_port, ray};

use crate::Run;
use crate::samples::{Samples, table};
use crate::servers::Contender::Slicegate;
use crate::workload::{create_many, ray_namespace};

const HOSTS: usize = 4;

pub fn measure(run: &Run) -> String {
    let cluster = Cluster::start();
    ray::install_crds(&cluster);
    let slices = run.size(2000, 20);
    let rows = [slices / 10, slices].map(|slices| add_slices(run, &cluster, slices));
    table(["Pods in the group", "A pod that opens a slice, ms", "One that joins it, ms"], rows)
}

/// Every pod must be admitted, and get the next slot.
fn add_slices(run: &Run, cluster: &Cluster, slices: usize) -> [String; 3] {
    let group = ray::Group::new(&ray_namespace(cluster, "many"), HOSTS);
    let mut resource = group.resource("RayCluster", 2 * slices);
    resource["spec"]["workerGroupSpecs"][0]["maxReplicas"] = (2 * slices).into();
    let owner = cluster.create(&resource)["metadata"]["uid"].as_str().expect("a UID").to_owned();
    let group = ray::Group { owner, ..group };
    create_many(cluster, slices * HOSTS, |number| {
        let (mut pod, slice, host) = (group.pod(), number / HOSTS, number % HOSTS);
        pod["metadata"]["labels"]["replicaIndex"] = format!("tpu-{slice}").into();
        pod["metadata"]["labels"]["slicegate.io/host"] = host.to_string().into();
        pod["spec"]["hostname"] = format!("tpu-{slice}-{host}").into();
        pod
    });

    let server = Slicegate.start(cluster.kubeconfig(), free_port());
    let webhook = Webhook::mutating(&server.url("tpu-pod"));
    cluster.register(webhook.rule(&["CREATE"], "", &["pods"]).namespace(&group.namespace));
    let [mut opening, mut joining] = <[Samples; 2]>::default();
    // The first slice meets an empty cache, as after a restart, and is the greatest figure.
    for number in slices * HOSTS..(slices + run.size(25, 2)) * HOSTS {
        let started = Instant::now();
        let pod = cluster.create(&group.pod());
        let samples = if number % HOSTS == 0 { &mut opening } else { &mut joining };
        samples.push(started.elapsed().as_secs_f64() * 1000.0);
        assert_eq!(ray::slot(&pod), (number / HOSTS, number % HOSTS));
    }
    [(slices * HOSTS).to_string(), opening.to_string(), joining.to_string()]
}
