//! Each cause, planted for Ray and for JobSet on the real scheduler and controller manager.

use serde_json::{Value, json};
use slicegate_harness::{Authority, Cluster, eventually, render_chart};

use crate::lab::{KINDS, Lab};
use crate::site::{POOL, Site, name};
use crate::stand_ins::container_status;
use crate::watch;

const AS_IS: &Value = &Value::Null;

/// What plants it, its code, and a part of its message.
type Cause = (fn(&Site), &'static str, &'static str);

const CAUSES: [Cause; 25] = [
    (full_quota, "quota-exceeded", "allows 0 of requests.google.com/tpu"),
    (
        |it| on_pool(it, json!({"spec": {"priorityClassName": "absent"}})),
        "pods-refused",
        "no PriorityClass with name absent",
    ),
    (
        |it| on_pool(it, json!({"spec": {"schedulingGates": [{"name": "a.io/hold"}]}})),
        "pods-gated",
        "a.io/hold",
    ),
    (failed_slice_object, "slice-not-formed", "SliceCreationFailed"),
    (wrong_host_count, "host-count", "would deny"),
    (other_pool, "no-such-pool", "No node has the label cloud.google.com/gke-spot=true"),
    (failed_scale_up, "scale-up-failed", "out of resources"),
    (|it| on_node(it, json!({"unschedulable": true})), "pool-incomplete", "a0 is cordoned"),
    (
        |it| on_node(it, json!({"taints": [{"key": "repair", "effect": "NoSchedule"}]})),
        "pool-tainted",
        "repair:NoSchedule",
    ),
    (squatter, "pool-taken", "Pod default/squatter-"),
    (
        |it| on_pool(it, json!({"container": {"resources": {"requests": {"memory": "2Ti"}}}})),
        "no-room",
        "asks for 2048Gi of memory",
    ),
    (
        |it| {
            on_pool(
                it,
                json!({"spec": {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}}),
            )
        },
        "object-missing",
        "persistentvolumeclaim \"data\" not found",
    ),
    (
        |it| on_pool(it, json!({"container": {"resources": {"limits": {"nvidia.com/gpu": "1"}}}})),
        "no-room",
        "has no nvidia.com/gpu",
    ),
    (kept_apart, "anti-affinity", "only one of them for each value of site"),
    (chips_lost, "chips-lost", "offers no TPUs any more"),
    (scattered_part, "part-scattered", "2 different parts of its pool"),
    (isolated, "network-policy", "NetworkPolicy closed selects the pods"),
    (
        |it| {
            let waiting = json!({"waiting": {"reason": "ImagePullBackOff"}});
            once_running(it, json!({"containerStatuses": [container_status(waiting)]}));
        },
        "image-unavailable",
        "the image \"app\"",
    ),
    (
        |it| {
            once_running(
                it,
                json!({"containerStatuses": [container_status(json!({"waiting": {"reason": "CrashLoopBackOff"}}))]}),
            )
        },
        "worker-crashing",
        "CrashLoopBackOff",
    ),
    (
        |it| once_running(it, json!({"phase": "Failed", "reason": "Evicted"})),
        "worker-evicted",
        "Evicted",
    ),
    (late_restart, "worker-restarted", "started again at 2099"),
    (
        |it| {
            on_pool(
                it,
                json!({"container": {"env": [{"name": "MEGASCALE_NUM_SLICES", "value": "2"}]}}),
            )
        },
        "multislice-disagrees",
        "is 2, and the job has 1 slice",
    ),
    (lost_service, "no-matching-service", "no Service has that name"),
    (spread, "slice-spans-pools", "spread over 2 node pools"),
    (deadlock, "pool-shared", "holds pods of 2 slices"),
];

/// The real operators mend these by themselves at once.
const MENDED_BY_OPERATORS: [(&str, &str); 6] = [
    ("Job", "worker-evicted"),
    ("LeaderWorkerSet", "worker-evicted"),
    ("LeaderWorkerSet", "no-matching-service"),
    ("RayCluster", "worker-evicted"),
    ("RayCluster", "no-matching-service"),
    ("JobSet", "no-matching-service"),
];

fn on_pool(site: &Site, edit: Value) {
    site.pool("a", AS_IS);
    site.submit("train", &edit);
}

fn on_node(site: &Site, spec: Value) {
    site.pool("a", &json!({"spec": spec}));
    site.submit("train", AS_IS);
}

fn kept_apart(site: &Site) {
    let term =
        json!({"topologyKey": "site", "labelSelector": {"matchLabels": {"workload": "train"}}});
    let affinity =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    on_pool(site, json!({"spec": {"affinity": affinity}}));
}

fn chips_lost(site: &Site) {
    on_pool(site, Value::Null);
    site.pods("train", "Running");
    let none = json!({"allocatable": {"google.com/tpu": "0"}});
    site.cluster.objects("v1", "Node", "").patch_status(&site.node("a", 1), &none);
}

fn scattered_part(site: &Site) {
    let (nodes, topology) =
        (site.cluster.objects("v1", "Node", ""), "cloud.google.com/gke-tpu-topology");
    site.pool("a", AS_IS);
    for host in 0..2 {
        let labels =
            json!({topology: "4x4", "cloud.google.com/gke-tpu-slice-2x4-id": format!("b{host}")});
        nodes.patch(&site.node("a", host), &json!({"metadata": {"labels": labels}}));
    }
    let part = json!({"annotations": {"cloud.google.com/gke-tpu-slice-topology": "2x4"}});
    site.submit("train", &json!({"metadata": part, "spec": {"nodeSelector": {topology: "4x4"}}}));
}

fn isolated(site: &Site) {
    site.create(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        "closed",
        json!({"spec": {"podSelector": {}}}),
    );
    site.pool("a", &json!({"metadata": {"labels": {"projectcalico.org/ds-ready": "true"}}}));
    site.submit("train", AS_IS);
}

fn once_running(site: &Site, status: Value) {
    on_pool(site, Value::Null);
    site.cluster
        .pods(&site.namespace)
        .patch_status(name(&site.pods("train", "Running")[1]), &status);
}

fn full_quota(site: &Site) {
    site.create(
        "v1",
        "ResourceQuota",
        "chips",
        json!({"spec": {"hard": {"requests.google.com/tpu": "0"}}}),
    );
    let quotas = site.cluster.objects("v1", "ResourceQuota", &site.namespace);
    eventually("the quota is counted", || {
        quotas.get("chips").unwrap()["status"]["used"].is_object()
    });
    on_pool(site, Value::Null);
}

fn failed_slice_object(site: &Site) {
    let ready = json!({"type": "Ready", "status": "False", "reason": "SliceCreationFailed"});
    site.cluster.create(&json!({
        "apiVersion": "accelerator.gke.io/v1beta1", "kind": "Slice",
        "metadata": {"name": site.namespace}, "status": {"conditions": [ready]},
    }));
    site.submit(
        "train",
        &json!({"spec": {"nodeSelector": {"cloud.google.com/gke-tpu-slice": site.namespace}}}),
    );
}

fn wrong_host_count(site: &Site) {
    site.submit(
        "train",
        &json!({"spec": {"nodeSelector": {"cloud.google.com/gke-tpu-topology": "4x4"}}}),
    );
}

/// Under exclusive placement, the real JobSet lets only the first pod be created.
fn other_pool(site: &Site) {
    site.pool("a", AS_IS);
    let mut workload = site.manifest(
        "train",
        &json!({"spec": {"nodeSelector": {"cloud.google.com/gke-spot": "true"}}}),
    );
    workload["metadata"]["annotations"] =
        json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": POOL});
    site.cluster.create(&workload);
}

fn failed_scale_up(site: &Site) {
    site.submit("train", AS_IS);
    let pod = json!({"kind": "Pod", "namespace": site.namespace, "name": name(&site.pods("train", "Pending")[0])});
    let event = json!({"involvedObject": pod, "type": "Warning", "reason": "FailedScaleUp", "message": "GCE out of resources"});
    site.create("v1", "Event", "scale-up", event);
}

fn squatter(site: &Site) {
    let container =
        json!({"name": "main", "image": "app", "resources": {"limits": {"google.com/tpu": "4"}}});
    let selector = json!({"cloud.google.com/gke-tpu-topology": "2x2"});
    site.cluster.create(&json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "squatter-"},
        "spec": {"nodeName": site.node("a", 0), "nodeSelector": selector, "containers": [container]},
    }));
    on_pool(site, Value::Null);
}

fn late_restart(site: &Site) {
    let mut status = container_status(json!({"running": {"startedAt": "2099-01-01T00:00:00Z"}}));
    status["restartCount"] = 1.into();
    once_running(site, json!({"containerStatuses": [status]}));
}

fn lost_service(site: &Site) {
    once_running(site, json!({}));
    let services = site.cluster.objects("v1", "Service", &site.namespace);
    services.list().iter().for_each(|service| services.delete(name(service)));
}

fn spread(site: &Site) {
    let together =
        json!([{"topologyKey": POOL, "labelSelector": {"matchLabels": {"workload": "train"}}}]);
    let affinity = json!({"spec": {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": together}}}});
    site.submit("train", if site.kind == "RayCluster" { AS_IS } else { &affinity });
    let pods = site.pods("train", "Pending");
    pods.iter().zip(["a", "b"]).for_each(|(pod, pool)| site.bind(pod, &site.node(pool, 0)));
    ["a", "b"].iter().for_each(|pool| site.pool(pool, AS_IS));
}

/// `train` came first, or else its name sorts first.
fn deadlock(site: &Site) {
    for (host, workload) in ["train", "upstart"].into_iter().enumerate() {
        site.submit(workload, AS_IS);
        site.bind(&site.pods(workload, "Pending")[0], &site.node("a", host));
    }
    site.pool("a", AS_IS);
}

fn install_slice_crd(cluster: &Cluster) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    cluster.create(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "slices.accelerator.gke.io"},
        "spec": {
            "group": "accelerator.gke.io", "scope": "Cluster", "names": {"kind": "Slice", "plural": "slices"},
            "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}],
        },
    }));
}

/// The chart's own objects, with no pod behind its Service at first. The API server never calls it.
fn check_webhook_health(lab: &Lab, broken: &Site) {
    let system = lab.site("RayCluster");
    let chart =
        render_chart(&system.namespace, &json!({"policies": {"tpu-pod": {"mode": "monitor"}}}));
    let of_kind = |kind: &str| chart.iter().find(|each| each["kind"] == kind).unwrap().clone();
    let mut registration = of_kind("MutatingWebhookConfiguration");
    registration["webhooks"][0]["clientConfig"]["caBundle"] = Authority::shared().bundle().into();
    registration["webhooks"][0]["matchConditions"] =
        json!([{"name": "never", "expression": "false"}]);
    [of_kind("Service"), of_kind("ConfigMap"), registration.clone()]
        .iter()
        .for_each(|it| _ = lab.cluster.create(it));
    let findings = || {
        lab.doctor(&["-n", &broken.namespace, "--webhook", name(&registration)]).exits(1).json()["findings"].take()
    };
    let is_withheld = |finding: &Value, why: &str| {
        finding["command"] == "" && finding["fix"].as_str().unwrap().contains(why)
    };

    let down = findings();
    assert!(
        down[0]["code"] == "webhook-down" && is_withheld(&down[1], "has no ready pod"),
        "{down:#}"
    );
    system.create("discovery.k8s.io/v1", "EndpointSlice", "pods", json!({
        "metadata": {"labels": {"kubernetes.io/service-name": name(&of_kind("Service"))}},
        "addressType": "FQDN", "endpoints": [{"addresses": ["pod.example.invalid"], "conditions": {"ready": true}}],
    }));
    let monitoring = findings();
    assert!(is_withheld(&monitoring[0], "is in monitor mode"), "{monitoring:#}");
    lab.cluster
        .objects("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "")
        .delete(name(&registration));
}

fn check_all_causes(lab: &Lab, kinds: &[&'static str]) {
    install_slice_crd(&lab.cluster);
    let all = kinds.iter().copied().flat_map(|kind| CAUSES.map(|cause| (kind, cause)));
    let all = all.filter(|(kind, cause)| {
        !(lab.operators.contains(kind) && MENDED_BY_OPERATORS.contains(&(kind, cause.1)))
    });
    let planted: Vec<_> = all.map(|(kind, cause)| (lab.site(kind), cause)).collect();
    let healthy: Vec<_> = kinds.iter().map(|kind| lab.site(kind)).collect();
    let watch = watch::start_as_charted(&lab.cluster);
    lab.run(|| {
        healthy.iter().for_each(|site| on_pool(site, Value::Null));
        std::thread::scope(|scope| {
            planted.iter().for_each(|(site, (plant, ..))| _ = scope.spawn(move || plant(site)));
        });
        let report = lab.report_when("each cause is named", |report| {
            planted.iter().try_for_each(|(site, (_, code, text))| site.has(report, code, text))?;
            healthy.iter().try_for_each(|site| site.is(report, "train", "running", ""))
        });
        assert_eq!(
            report["findings"].as_array().unwrap().len(),
            planted.len(),
            "{:#}",
            report["findings"]
        );

        watch::agrees_with_doctor(&watch, lab.cluster.kubeconfig());
        watch::tells_of(&lab.cluster, planted.iter().map(|(site, cause)| (site, cause.1)));
        let (taken, _) = planted.iter().find(|(_, cause)| cause.1 == "pool-taken").unwrap();
        let told = watch::events(&lab.cluster, &taken.namespace, "SliceStuck")[0].to_string();
        assert!(told.contains("other work holds 1 node") && !told.contains("squatter"), "{told}");
        let narrow = lab.doctor(&["-n", &taken.namespace]).exits(1).json();
        assert_eq!(narrow["findings"], json!(taken.share(&report, "findings")));

        let (spread, _) = planted.iter().find(|(_, cause)| cause.1 == "slice-spans-pools").unwrap();
        if spread.kind == "RayCluster" {
            check_webhook_health(lab, spread);
        }

        let has_command = |site: &&Site| site.share(&report, "findings")[0]["command"] != "";
        let advised: Vec<_> = planted.iter().map(|(site, _)| site).filter(has_command).collect();
        let mendable = ["no-matching-service", "slice-spans-pools", "pool-shared"];
        assert_eq!(
            advised.len(),
            planted.iter().filter(|(_, cause)| mendable.contains(&cause.1)).count()
        );
        advised.iter().for_each(|site| lab.follow(site.share(&report, "findings")[0]));
        lab.report_when("each command has ended its fault", |report| {
            advised.iter().try_for_each(|site| site.is(report, "train", "running", ""))
        });
        eventually("each recovery is told", || {
            advised
                .iter()
                .all(|it| !watch::events(&lab.cluster, &it.namespace, "SliceRecovered").is_empty())
        });
        watch::agrees_with_doctor(&watch, lab.cluster.kubeconfig());
        for site in &healthy {
            assert_eq!(
                watch::events(&lab.cluster, &site.namespace, "SliceStuck"),
                [Value::Null; 0]
            );
        }
    });
}

#[test]
fn each_cause_is_named_from_the_cluster_and_from_its_dump_and_each_command_ends_its_fault() {
    check_all_causes(&Lab::start(&[]), &KINDS);
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM and SLICEGATE_PEER_KUBERAY"]
fn peer_each_cause_is_named_under_the_real_kuberay() {
    check_all_causes(&Lab::start(&["RayCluster"]), &["RayCluster"]);
}

#[test]
#[ignore = "needs SLICEGATE_PEER_… for JOBSET, JOBSET_SOURCE, LWS and LWS_SOURCE"]
fn peer_each_cause_is_named_under_the_real_jobset_and_leaderworkerset_and_for_a_job() {
    let kinds = &["JobSet", "LeaderWorkerSet", "Job"];
    check_all_causes(&Lab::start(kinds), kinds);
}
