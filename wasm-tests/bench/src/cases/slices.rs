//! How long one creator takes to make whole slices through a real API server.

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Webhook, free_port, ray};

use crate::Run;
use crate::samples::{Samples, table};
use crate::servers::Contender::{self, Fence, Floor, Go, PolicyServer, Slicegate, StoredPatch};
use crate::workload::{Pods, create_many, ray_namespace, workers};

const OTHER_NAMESPACES: usize = 50;

/// One webhook in front of one namespace. Its server runs only in its own turn.
struct Entry<'a> {
    cluster: &'a Cluster,
    contender: Contender,
    port: u16,
    namespace: String,
    kind: Pods,
    pods: Vec<Value>,
    /// Created after each pod, and not timed.
    other_object: Option<Value>,
    seconds: Samples,
    /// The webhook's own, for each pod.
    cpu_millis: Samples,
    resident_mib: Samples,
    /// Refused creates, and slots that were given twice.
    faults: usize,
}

impl<'a> Entry<'a> {
    fn new(run: &Run, cluster: &'a Cluster, contender: Contender, kind: Pods) -> Self {
        let (namespace, port) = (ray_namespace(cluster, "slices"), free_port());
        let url = format!("https://127.0.0.1:{port}{}", contender.route("tpu-pod"));
        cluster.register(
            Webhook::mutating(&url).rule(&["CREATE"], "", &["pods"]).namespace(&namespace),
        );
        let mut pods = workers(run.size(64, 4), run.size(4, 2), kind);
        pods.iter_mut().for_each(|pod| pod["metadata"]["namespace"] = namespace.as_str().into());
        let (seconds, cpu_millis, resident_mib, faults) = Default::default();
        Self {
            cluster,
            contender,
            port,
            namespace,
            kind,
            pods,
            other_object: None,
            seconds,
            cpu_millis,
            resident_mib,
            faults,
        }
    }

    fn take_turn(&mut self) {
        let server = self.contender.start(self.cluster.kubeconfig(), self.port);
        let (mut stored, mut seconds, cpu_before) = (Vec::new(), 0.0, server.cpu_seconds());
        for pod in &self.pods {
            let started = Instant::now();
            stored.extend(self.cluster.try_create(pod).ok());
            seconds += started.elapsed().as_secs_f64();
            if let Some(object) = &self.other_object {
                self.cluster.create(object);
            }
        }
        match server.resident_mib() {
            Some(resident_mib) => {
                self.seconds.push(seconds);
                let cpu_millis = (server.cpu_seconds() - cpu_before) * 1000.0;
                self.cpu_millis.push(cpu_millis / self.pods.len() as f64);
                self.resident_mib.push(resident_mib);
            }
            // Its refused pods are counted, and its time is not.
            None => eprintln!("the {} crashed in this round", self.contender.name()),
        }

        let slots = || stored.iter().map(ray::slot).collect::<BTreeSet<_>>().len();
        let gives_slots = !matches!(self.contender, Floor | StoredPatch(_));
        self.faults += self.pods.len() - if gives_slots { slots() } else { stored.len() };
        assert!(
            self.faults == 0 || matches!(self.contender, Go | PolicyServer),
            "a pod was refused or a slot given twice"
        );
        drop(server);
        self.cluster.pods(&self.namespace).delete_all();
    }

    fn describe_pods(&self) -> &'static str {
        match self.kind {
            Pods::Indexed => "with index labels",
            Pods::Unindexed => "without",
            Pods::Admitted => "already mutated",
        }
    }
}

fn alternate(run: &Run, entries: &mut [Entry]) {
    for _ in run.rounds() {
        entries.iter_mut().for_each(Entry::take_turn);
    }
}

pub fn compare_webhooks(run: &Run) -> String {
    use Pods::{Admitted, Indexed, Unindexed};
    let pairs = [
        (StoredPatch(run.size(64, 4)), Indexed),
        (Floor, Indexed),
        (Floor, Admitted),
        (Slicegate, Indexed),
        (Go, Indexed),
        (Slicegate, Unindexed),
        (Fence, Unindexed),
        (Go, Unindexed),
    ];
    compare(run, &pairs, None)
}

/// An API server that answers uncached lists from its watch cache must first let that cache catch
/// up with every write to etcd, of whatever kind. This is the worst case: one before each list.
pub fn compare_among_other_writes(run: &Run) -> String {
    let metadata = json!({"generateName": "other-", "namespace": "default"});
    let other = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
    compare(run, &[Floor, Slicegate, Fence].map(|each| (each, Pods::Unindexed)), Some(other))
}

/// Each is compared with the first pair.
fn compare(run: &Run, pairs: &[(Contender, Pods)], other_object: Option<Value>) -> String {
    let cluster = Cluster::shared();
    ray::install_crds(cluster);
    let present = pairs.iter().filter(|(contender, _)| contender.is_present());
    let entry = |&(contender, kind)| Entry {
        other_object: other_object.clone(),
        ..Entry::new(run, cluster, contender, kind)
    };
    let mut entries: Vec<_> = present.map(entry).collect();
    alternate(run, &mut entries);
    let row = |entry: &Entry| {
        let (name, ratio) =
            (entry.contender.name().into(), entry.seconds.over(&entries[0].seconds));
        [
            name,
            entry.describe_pods().into(),
            entry.seconds.to_string(),
            ratio,
            entry.cpu_millis.to_string(),
            entry.faults.to_string(),
        ]
    };
    table(
        [
            "Webhook",
            "Pods",
            "Seconds",
            &format!("Against the {}", entries[0].contender.name()),
            "Its CPU, ms a pod",
            "Refused or doubled",
        ],
        entries.iter().map(row),
    )
}

pub fn compare_clusters(run: &Run) -> String {
    let (empty, crowded, others) = (Cluster::shared(), Cluster::start(), run.size(50_000, 200));
    crowd(&crowded, others);
    let pairs =
        [(empty, Slicegate), (&crowded, Slicegate), (&crowded, Go), (&crowded, PolicyServer)];
    let present = pairs.into_iter().filter(|(_, contender)| contender.is_present());
    let mut entries: Vec<_> = present
        .map(|(cluster, contender)| Entry::new(run, cluster, contender, Pods::Unindexed))
        .collect();
    // Lets the API server finish with the crowd.
    thread::sleep(Duration::from_secs(run.size(5, 0)));
    alternate(run, &mut entries);
    let row = |entry: &Entry| {
        let others = if std::ptr::eq(entry.cluster, empty) { 0 } else { others };
        let (seconds, ratio) = (entry.seconds.to_string(), entry.seconds.over(&entries[0].seconds));
        [
            entry.contender.name().into(),
            others.to_string(),
            seconds,
            ratio,
            entry.resident_mib.to_string(),
            entry.faults.to_string(),
        ]
    };
    table(
        ["Webhook", "Other pods", "Seconds", "Against none", "Resident MiB", "Refused or doubled"],
        entries.iter().map(row),
    )
}

/// The costly sort of unrelated pod: small workers of other Ray clusters, which every watch selects.
fn crowd(cluster: &Cluster, pods: usize) {
    let namespaces: Vec<String> =
        (0..OTHER_NAMESPACES).map(|_| cluster.namespace("other")).collect();
    create_many(cluster, pods, |number| {
        let namespace = &namespaces[number / 64 % OTHER_NAMESPACES];
        let mut pod = ray::Group::new(namespace, 64).pod();
        let labels = &mut pod["metadata"]["labels"];
        labels["ray.io/cluster"] = format!("other-{}", number / 64).into();
        labels["replicaIndex"] = "tpu-0".into();
        labels["slicegate.io/host"] = (number % 64).to_string().into();
        pod["spec"] = json!({"hostname": format!("tpu-0-{}", number % 64), "containers": [{"name": "ray", "image": "ray"}]});
        pod
    });
}
