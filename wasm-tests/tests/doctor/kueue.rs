//! On the Workloads that the real Kueue writes.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::lab::{KINDS, Lab};
use crate::site::{Site, name};

const KUEUE: &str = "kueue.x-k8s.io/v1beta2";

/// What plants it, the code of its finding or else its state, and a part of the text.
type Row = (fn(&Site), &'static str, &'static str);

const ROWS: [Row; 10] = [
    (|it| submit(it, "train", None), "queue-unavailable", "LocalQueue team doesn't exist"),
    (|it| in_queue(it, 8, json!({"stopPolicy": "Hold"})), "queue-unavailable", "is inactive"),
    (|it| in_queue(it, 4, json!({})), "queue-never-fits", "insufficient quota for google.com/tpu"),
    (without_cpu, "queue-never-fits", "cpu"),
    (tainted_flavor, "queue-never-fits", "untolerated taint"),
    (behind_another, "queued", "in queue team, behind"),
    (pending_check, "admission-check-waits", "is Pending"),
    (preempted, "queue-evicted", "Preempted"),
    (deactivated, "queue-evicted", "Deactivated"),
    (|it| in_queue(it, 8, json!({})), "running", ""),
];

/// Creates an object of Kueue's that has no namespace, under the site's name.
fn create(site: &Site, kind: &str, mut object: Value) {
    (object["apiVersion"], object["kind"]) = (KUEUE.into(), kind.into());
    object["metadata"] = json!({"name": site.namespace});
    site.cluster.apply(&object);
}

fn queue(site: &Site, chips: u32, mut spec: Value) {
    site.pool("a", &Value::Null);
    create(site, "ResourceFlavor", json!({}));
    let flavor = json!({"name": site.namespace, "resources": [{"name": "google.com/tpu", "nominalQuota": chips}]});
    spec["namespaceSelector"] = json!({});
    spec["resourceGroups"] = json!([{"coveredResources": ["google.com/tpu"], "flavors": [flavor]}]);
    create(site, "ClusterQueue", json!({"spec": spec}));
    site.create(KUEUE, "LocalQueue", "team", json!({"spec": {"clusterQueue": site.namespace}}));
}

fn submit(site: &Site, name: &str, edit: Option<Value>) {
    let mut workload = site.manifest(name, &edit.unwrap_or_default());
    workload["metadata"]["labels"] = json!({"kueue.x-k8s.io/queue-name": "team"});
    if name == "urgent" {
        workload["metadata"]["labels"]["kueue.x-k8s.io/priority-class"] =
            site.namespace.as_str().into();
    }
    site.cluster.create(&workload);
}

fn in_queue(site: &Site, chips: u32, spec: Value) {
    queue(site, chips, spec);
    submit(site, "train", None);
}

fn without_cpu(site: &Site) {
    queue(site, 8, json!({}));
    submit(site, "train", Some(json!({"container": {"resources": {"requests": {"cpu": "1"}}}})));
}

fn tainted_flavor(site: &Site) {
    queue(site, 8, json!({}));
    create(
        site,
        "ResourceFlavor",
        json!({"spec": {"nodeTaints": [{"key": "spot", "effect": "NoSchedule"}]}}),
    );
    submit(site, "train", None);
}

fn behind_another(site: &Site) {
    queue(site, 8, json!({}));
    submit(site, "ahead", None);
    site.pods("ahead", "Running");
    submit(site, "train", None);
}

fn pending_check(site: &Site) {
    create(site, "AdmissionCheck", json!({"spec": {"controllerName": "example.com/capacity"}}));
    let active = json!({"type": "Active", "status": "True", "reason": "Active", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    site.cluster
        .objects(KUEUE, "AdmissionCheck", "")
        .patch_status(&site.namespace, &json!({"conditions": [active]}));
    in_queue(
        site,
        8,
        json!({"admissionChecksStrategy": {"admissionChecks": [{"name": site.namespace}]}}),
    );
}

fn preempted(site: &Site) {
    create(site, "WorkloadPriorityClass", json!({"value": 100}));
    in_queue(site, 8, json!({"preemption": {"withinClusterQueue": "LowerPriority"}}));
    site.pods("train", "Running");
    submit(site, "urgent", None);
    site.pods("urgent", "Running");
}

fn deactivated(site: &Site) {
    in_queue(site, 8, json!({}));
    site.pods("train", "Running");
    let entries = site.cluster.objects(KUEUE, "Workload", &site.namespace);
    let entry = eventually("Kueue has made a Workload", || entries.list().pop());
    entries.patch(name(&entry), &json!({"spec": {"active": false}}));
}

#[test]
#[ignore = "needs SLICEGATE_PEER_… for JOBSET, JOBSET_SOURCE, KUEUE and KUEUE_SOURCE"]
fn peer_what_the_real_kueue_says_is_named() {
    let lab = Lab::start(&["JobSet"]);
    let _kueue = lab.cluster.start_kueue(&["jobset.x-k8s.io/jobset", "ray.io/raycluster"]);
    let planted: Vec<_> =
        KINDS.into_iter().flat_map(|kind| ROWS.map(|row| (lab.site(kind), row))).collect();
    lab.run(|| {
        std::thread::scope(|scope| {
            planted.iter().for_each(|(site, (plant, ..))| _ = scope.spawn(move || plant(site)));
        });
        let report = lab.report_when("each row is named", |report| {
            planted.iter().try_for_each(|(site, (_, name, text))| match name.contains('-') {
                true => site.has(report, name, text),
                false => site.is(report, "train", name, text),
            })
        });
        println!("{:#}", report["findings"]);
        let faults = planted.iter().filter(|(_, row)| row.1.contains('-'));
        assert_eq!(report["findings"].as_array().unwrap().len(), faults.count());
    });
}
