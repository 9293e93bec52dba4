//! What `watch` costs on a large cluster, and on one a tenth of its size.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Watch, eventually};

use crate::samples::{Samples, table};
use crate::workload::create_many;
use crate::{Run, usage};

const JOBSET: &str = "jobset.x-k8s.io/v1alpha2";
const NAMESPACES: usize = 25;
/// For each pool.
const HOSTS: usize = 4;
const TPU_PODS: usize = 16;
const OTHER_PODS: usize = 40;

pub fn measure(run: &Run) -> String {
    let (cluster, largest) = (Cluster::start(), run.size(1250, 10));
    cluster.install_minimal_crd(JOBSET, "JobSet");
    create_many(
        &cluster,
        NAMESPACES,
        |number| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": format!("team-{number}")}}),
    );
    let rows = [0..largest / 10, largest / 10..largest].map(|new| {
        let size = objects_of(0).len();
        create_many(&cluster, new.len() * size, |number| {
            object(new.start + number / size, number % size)
        });
        observe(run, &cluster, new.end)
    });
    let head = [
        "TPU nodes",
        "TPU pods",
        "Other pods",
        "CPU to start, s",
        "Peak MiB",
        "Idle, % of a core",
        "A change is seen in, s",
    ];
    table(head, rows)
}

fn observe(run: &Run, cluster: &Cluster, pools: usize) -> [String; 7] {
    let watch = Watch::start(cluster.kubeconfig(), &["--no-events"]);
    let (pid, slices) = (watch.process.id(), (pools * TPU_PODS / HOSTS) as f64);
    while watch.sum("slices", &[]) != slices {
        assert!(watch.process.status().is_none(), "{}", watch.process.log());
        std::thread::sleep(Duration::from_millis(500));
    }
    let (start, rest) = (usage::cpu_seconds(pid), Duration::from_secs(run.size(60, 1)));
    std::thread::sleep(rest);
    let idle = (usage::cpu_seconds(pid) - start) / rest.as_secs_f64();

    let (nodes, mut seconds) = (cluster.objects("v1", "Node", ""), Samples::default());
    for _ in run.rounds() {
        for (chips, lost) in [("0", 1.0), ("4", 0.0)] {
            let changed = Instant::now();
            nodes.patch_status("node-0-0", &json!({"allocatable": {"google.com/tpu": chips}}));
            eventually("the change is seen", || {
                watch.sum("slices", &[("code", "chips-lost")]) == lost
            });
            seconds.push(changed.elapsed().as_secs_f64());
        }
    }
    let peak = usage::memory_mib(pid, "VmHWM").expect("it runs");
    let [nodes, tpu_pods, others] =
        [HOSTS, TPU_PODS, OTHER_PODS].map(|each| (each * pools).to_string());
    [
        nodes,
        tpu_pods,
        others,
        format!("{start:.2}"),
        format!("{peak:.0}"),
        format!("{:.1}", 100.0 * idle),
        seconds.to_string(),
    ]
}

/// For each pool: its nodes, a JobSet of four slices of which one has the pool, and other pods.
fn objects_of(pool: usize) -> Vec<Box<dyn Fn() -> Value>> {
    let mut all: Vec<Box<dyn Fn() -> Value>> =
        vec![Box::new(move || jobset(pool)), Box::new(move || service(pool))];
    all.extend((0..HOSTS).map(|host| Box::new(move || node(pool, host)) as _));
    all.extend((0..TPU_PODS / HOSTS).map(|slice| Box::new(move || job(pool, slice)) as _));
    all.extend(
        (0..TPU_PODS)
            .map(|index| Box::new(move || worker(pool, index / HOSTS, index % HOSTS)) as _),
    );
    all.extend((0..OTHER_PODS).map(|index| Box::new(move || other_pod(pool, index)) as _));
    all
}

fn object(pool: usize, index: usize) -> Value {
    objects_of(pool)[index]()
}

fn metadata(pool: usize, name: String) -> Value {
    let labels = json!({"jobset.sigs.k8s.io/jobset-name": format!("train-{pool}")});
    json!({"namespace": format!("team-{}", pool % NAMESPACES), "name": name, "labels": labels})
}

fn owner(api_version: &str, kind: &str, name: String) -> Value {
    json!([{"apiVersion": api_version, "kind": kind, "uid": name, "name": name, "controller": true}])
}

fn hardware() -> Value {
    json!({"cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice", "cloud.google.com/gke-tpu-topology": "4x4"})
}

fn node(pool: usize, host: usize) -> Value {
    let mut labels = hardware();
    labels["cloud.google.com/gke-nodepool"] = format!("pool-{pool}").into();
    (0..25).for_each(|number| {
        labels[format!("example.com/a-label-of-the-cloud-{number}")] = "its-value".into()
    });
    let room = json!({"google.com/tpu": "4", "cpu": "180", "memory": "700Gi", "pods": "110"});
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": format!("node-{pool}-{host}"), "labels": labels},
        "status": {"capacity": room, "allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]},
    })
}

fn job_spec() -> Value {
    let container = json!({"name": "main", "image": "example.com/train:1", "resources": {"limits": {"google.com/tpu": "4"}}});
    let pod =
        json!({"restartPolicy": "Never", "nodeSelector": hardware(), "containers": [container]});
    json!({"completionMode": "Indexed", "parallelism": HOSTS, "completions": HOSTS, "backoffLimit": 0, "template": {"spec": pod}})
}

fn jobset(pool: usize) -> Value {
    let mut metadata = metadata(pool, format!("train-{pool}"));
    metadata["labels"].take();
    metadata["annotations"] =
        json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": "cloud.google.com/gke-nodepool"});
    let jobs =
        json!([{"name": "tpu", "replicas": TPU_PODS / HOSTS, "template": {"spec": job_spec()}}]);
    json!({"apiVersion": JOBSET, "kind": "JobSet", "metadata": metadata, "spec": {"replicatedJobs": jobs}})
}

fn service(pool: usize) -> Value {
    let metadata = metadata(pool, format!("train-{pool}"));
    let spec = json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": metadata["labels"]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
}

fn job(pool: usize, slice: usize) -> Value {
    let mut metadata = metadata(pool, format!("train-{pool}-tpu-{slice}"));
    metadata["labels"]["jobset.sigs.k8s.io/replicatedjob-name"] = "tpu".into();
    metadata["labels"]["jobset.sigs.k8s.io/job-index"] = slice.to_string().into();
    metadata["ownerReferences"] = owner(JOBSET, "JobSet", format!("train-{pool}"));
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": job_spec()})
}

fn worker(pool: usize, slice: usize, host: usize) -> Value {
    let (mut job, name) = (job(pool, slice), format!("train-{pool}-tpu-{slice}"));
    let (mut metadata, mut spec) = (job["metadata"].take(), job["spec"]["template"]["spec"].take());
    metadata["labels"]["batch.kubernetes.io/job-name"] = name.as_str().into();
    metadata["labels"]["batch.kubernetes.io/job-completion-index"] = host.to_string().into();
    metadata["annotations"] = json!({"batch.kubernetes.io/job-completion-index": host.to_string()});
    (metadata["name"], spec["hostname"]) =
        (format!("{name}-{host}").into(), format!("{name}-{host}").into());
    metadata["ownerReferences"] = owner("batch/v1", "Job", name);
    spec["subdomain"] = format!("train-{pool}").into();
    if slice == 0 {
        spec["nodeName"] = format!("node-{pool}-{host}").into();
    }
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}

fn other_pod(pool: usize, index: usize) -> Value {
    let mut metadata = metadata(pool, format!("agent-{pool}-{index}"));
    metadata["labels"] =
        json!({"app.kubernetes.io/name": "agent", "controller-revision-hash": "6b7c9d5f8"});
    metadata["ownerReferences"] = owner("apps/v1", "DaemonSet", "agent".into());
    let container = json!({"name": "agent", "image": "example.com/agent:1", "resources": {"requests": {"cpu": "100m"}}});
    let spec =
        json!({"nodeName": format!("node-{pool}-{}", index % HOSTS), "containers": [container]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
}
