//! What the rules say of queues, against the real Kueue and JobSet.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use slicegate_harness::{Cluster, eventually};
use slicegate_tpu::keys::{KUEUE_QUEUE, KUEUE_REQUIRED_TOPOLOGY, KUEUE_SLICE_SIZE, NODE_POOL};
use wasm_tests::queue::{self, QueueCase, VERSION};
use wasm_tests::workloads::{jobset, v6e};
use wasm_tests::{Edit, Subject};

struct Queues<'a> {
    cluster: &'a Cluster,
}

impl Queues<'_> {
    /// Gives what workload-topology says of it.
    fn submit(&self, objects: [Value; 3], workload: &Value) -> String {
        objects
            .iter()
            .for_each(|it| _ = eventually("Kueue takes it", || self.cluster.try_create(it)));
        self.cluster.create(workload);
        Subject::new("workload-topology").context(objects).create(workload).warnings.join("\n")
    }

    fn entries(&self, queue: &str) -> Vec<Value> {
        let all = self.cluster.objects(VERSION, "Workload", "default").list();
        all.into_iter().filter(|it| it["spec"]["queueName"] == queue).collect()
    }

    /// `None` once Kueue has refused it.
    fn admission(&self, queue: &str) -> Option<Value> {
        eventually(&format!("Kueue has judged the work in {queue}"), || {
            let status = self.entries(queue).pop().unwrap_or_default()["status"].take();
            match &status["admission"] {
                Value::Null
                    if status["conditions"].to_string().contains("couldn't assign flavors") =>
                {
                    Ok(None)
                }
                Value::Null => Err(status),
                admission => Ok(Some(admission.clone())),
            }
        })
    }

    /// A queue with ample quota, on two pools that have this many free hosts each.
    fn on_pools(&self, name: &str, hosts: usize) -> [Value; 3] {
        for (pool, host) in (0..2).flat_map(|pool| (0..hosts).map(move |host| (pool, host))) {
            let mut labels = v6e()["spec"]["nodeSelector"].take();
            json_patch::merge(
                &mut labels,
                &json!({"site": name, NODE_POOL: format!("{name}-{pool}")}),
            );
            self.cluster.add_node(
                &format!("{name}-{pool}-{host}"),
                &labels,
                &json!({"google.com/tpu": "4"}),
            );
        }
        let [flavor, queue, local] = queue::objects(name);
        [
            flavor.with("/spec", json!({"nodeLabels": {"site": name}, "topologyName": "pools"})),
            queue.with("/spec/resourceGroups/0/flavors/0/resources/0/nominalQuota", 1000),
            local,
        ]
    }
}

fn named(name: &str, template: Value) -> Value {
    jobset(template).with("/metadata/name", name).without("/metadata/annotations")
}

fn check_quotas(queues: &Queues) {
    let cases = queue::cases();
    for QueueCase { objects, workload, why } in &cases {
        assert_eq!(
            queues.submit(objects.clone(), workload).contains("can never admit"),
            !why.is_empty()
        );
    }
    for QueueCase { objects, why, .. } in &cases {
        let name = objects[0]["metadata"]["name"].as_str().unwrap();
        // Kueue can fail to write this cause into the status.
        if why.contains("does not cover") {
            queues.admission("queue-9");
            assert!(queues.entries(name)[0]["status"]["admission"].is_null());
        } else {
            assert_eq!(queues.admission(name).is_some(), why.is_empty(), "{name}: {why}");
        }
    }
}

fn check_topologies(queues: &Queues) {
    let by_slice = |size| json!({"kueue.x-k8s.io/podset-slice-required-topology": NODE_POOL, KUEUE_SLICE_SIZE: size});
    let whole = json!({KUEUE_REQUIRED_TOPOLOGY: NODE_POOL});
    let loose = json!({"kueue.x-k8s.io/podset-unconstrained-topology": "true"});
    // The annotations, the slices of 4 hosts, each pool's free hosts, the pools that it gets, and our words.
    for (number, (annotations, slices, hosts, pools, words)) in [
        (whole.clone(), 1, 4, 1, ""),
        (whole, 2, 4, 0, "one node pool that holds all 2 slices"),
        (by_slice("4"), 2, 4, 2, ""),
        (by_slice("4"), 1, 2, 0, ""),
        (by_slice("2"), 1, 2, 2, "lets Kueue split a slice of 4 hosts"),
        (loose, 1, 2, 2, "wired together"),
    ]
    .into_iter()
    .enumerate()
    {
        let name = format!("placed-{number}");
        let set = named(&name, v6e().with("/metadata/annotations", annotations))
            .labelled(KUEUE_QUEUE, name.as_str());
        let said = queues.submit(
            queues.on_pools(&name, hosts),
            &set.with("/spec/replicatedJobs/0/replicas", slices),
        );
        assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{name}: {said}");
        if pools > 0 {
            eventually("Kueue knows the nodes", || queues.admission(&name));
        }
        let assigned = queues.admission(&name).unwrap_or_default()["podSetAssignments"][0]["topologyAssignment"].to_string();
        println!("{name}: {assigned}");
        let pods = eventually("its pods are placed", || {
            let pods = queues
                .cluster
                .pods("default")
                .select(&format!("jobset.sigs.k8s.io/jobset-name={name}"));
            let hosts = pods
                .iter()
                .filter_map(|it| it["spec"]["nodeSelector"]["kubernetes.io/hostname"].as_str());
            let places: Vec<_> =
                hosts.map(|host| host.rsplit_once('-').unwrap().0.to_owned()).collect();
            (pools == 0 || places.len() == 4 * slices).then_some(places)
        });
        assert_eq!(BTreeSet::from_iter(pods).len(), pools, "{name}");
    }
}

fn check_names(queues: &Queues) {
    let submit = |name: &str, set: Value| queues.submit(queue::objects(name), &set);
    let unread = [
        (
            "prefix",
            named("prefix", v6e()).labelled("kueue.k8s.io/queue-name", "prefix"),
            "a key that nothing reads",
        ),
        (
            "noted",
            named("noted", v6e()).annotated(KUEUE_QUEUE, "noted"),
            "where Kueue does not look",
        ),
    ];
    for (name, set, words) in unread {
        assert!(submit(name, set).contains(words));
        let selector = format!("jobset.sigs.k8s.io/jobset-name={name}");
        eventually("it runs unqueued", || {
            queues.cluster.pods("default").select(&selector).len() == 4
        });
        assert_eq!(queues.entries(name), [Value::Null; 0]);
    }
    let labels = json!({KUEUE_QUEUE: "by-job"});
    assert_eq!(
        submit(
            "by-job",
            named("by-job", v6e()).with("/spec/replicatedJobs/0/template/metadata/labels", labels)
        ),
        ""
    );
    assert!(queues.admission("by-job").is_some());
    assert_eq!(queues.entries("by-job")[0]["metadata"]["ownerReferences"][0]["kind"], "Job");
}

#[test]
#[ignore = "needs SLICEGATE_PEER_… for KUEUE, KUEUE_SOURCE, JOBSET and JOBSET_SOURCE"]
fn peer_kueue_admits_and_places_what_the_rules_expect() {
    let cluster = Cluster::start();
    let _jobset = (cluster.start_jobset(), cluster.start_controller_manager(&["job"]));
    let _kueue = cluster.start_kueue(&["batch/job", "jobset.x-k8s.io/jobset"]);
    let levels = [NODE_POOL, "kubernetes.io/hostname"].map(|key| json!({"nodeLabel": key}));
    cluster.create(&json!({"apiVersion": VERSION, "kind": "Topology", "metadata": {"name": "pools"}, "spec": {"levels": levels}}));
    let queues = Queues { cluster: &cluster };
    check_quotas(&queues);
    check_names(&queues);
    check_topologies(&queues);
}
