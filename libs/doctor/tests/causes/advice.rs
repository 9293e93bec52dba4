//! When a command is given, and what it touches.

use serde_json::{Value, json};
use slicegate_doctor::{Fault, examine};
use slicegate_kit::FieldPath;
use slicegate_tpu::env::WORKER_ID;
use slicegate_tpu::keys::{RAY_REPLICA_INDEX, RAY_REPLICA_NAME, SLICE};

use crate::world::{World, ago, manifest, set_variable, template};

const REGISTRATION: &str = "MutatingWebhookConfiguration";

/// A self-signed certificate that expires in 2126.
const AUTHORITY: &str = include_str!("authority.pem");

/// A running Ray slice, under a webhook as the chart installs it.
pub fn served() -> World {
    use base64::Engine;
    let mut world = World::running("RayCluster");
    let client = json!({
        "service": {"namespace": "system", "name": "gate"},
        "caBundle": base64::prelude::BASE64_STANDARD.encode(AUTHORITY),
    });
    let rule = json!({"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]});
    let webhook = json!({"name": "tpu-pod.slicegate.io", "clientConfig": client, "rules": [rule]});
    world.add(
        "admissionregistration.k8s.io/v1",
        REGISTRATION,
        "gate",
        json!({"webhooks": [webhook]}),
    );
    let metadata = json!({"labels": {"kubernetes.io/service-name": "gate"}});
    let endpoints = json!({"metadata": metadata, "endpoints": [{"conditions": {"ready": true}}]});
    world.add("discovery.k8s.io/v1", "EndpointSlice", "system/gate", endpoints);
    world.add(
        "v1",
        "ConfigMap",
        "system/gate",
        json!({"data": {"config.yaml": "policies: [{name: tpu-pod}]"}}),
    );
    world
}

fn with_twins() -> World {
    let mut world = served();
    set_variable(world.pods("train")[1], WORKER_ID, "0");
    world
}

fn untouched() -> World {
    let mut world = served();
    for pod in world.pods("train") {
        pod["metadata"]["labels"].as_object_mut().unwrap().remove(SLICE);
        pod["spec"]["containers"][0]["env"] = json!([]);
    }
    world
}

fn webhook(world: &mut World) -> &mut Value {
    &mut world.get(REGISTRATION, "gate")["webhooks"][0]
}

fn find(world: &World, code: &str) -> Fault {
    world.report().findings.into_iter().find(|it| it.code.as_str() == code).expect(code)
}

#[test]
fn deletion_is_advised_only_where_new_pods_would_be_right() {
    type Plant = fn(&mut World);
    let obstacles: [(Plant, &str); 6] = [
        (|it| it.quota(8, 16), "ResourceQuota ml/chips allows 8"),
        (
            |it| {
                it.get("EndpointSlice", "gate")["endpoints"][0]["conditions"]["ready"] =
                    false.into()
            },
            "has no ready pod",
        ),
        (
            |it| {
                it.get("ConfigMap", "gate")["data"]["config.yaml"] =
                    "policies: [{name: tpu-pod, mode: monitor}]".into()
            },
            "is in monitor mode",
        ),
        (
            |it| (it.remove(&["ConfigMap"]), webhook(it)["failurePolicy"] = "Ignore".into()).1,
            "may be in monitor mode",
        ),
        (|it| webhook(it)["clientConfig"]["caBundle"] = "".into(), "has a CA bundle that is empty"),
        (|it| webhook(it)["rules"] = json!([]), "no TPU webhook is registered"),
    ];
    for (mut world, code) in [(with_twins(), "duplicate-worker-id"), (untouched(), "untouched-pod")]
    {
        world.quota(16, 16);
        let fault = find(&world, code);
        assert!(fault.command.starts_with("kubectl delete --namespace=ml pod/"), "{fault:#?}");
        assert_eq!(
            fault.ends,
            "4 pods of RayCluster ml/train. The work in the 4 that run is lost."
        );
        world.remove(&["ResourceQuota"]);
        for (plant, reason) in obstacles {
            let mut world = world.clone();
            plant(&mut world);
            assert!(find(&world, code).fix.contains(reason), "{:#?}", find(&world, code));
            assert!(world.report().findings.iter().all(|it| !it.command.contains("delete")));
        }
    }
}

#[test]
fn untouched_pods_are_deleted_only_on_a_sign_that_the_webhook_works_again() {
    let mut world = untouched();
    world.remove(&["EndpointSlice", "ConfigMap"]);
    world.explains("untouched-pod", &["let them pass, so it may be down or in monitor mode"]);
    world.get(REGISTRATION, "gate")["metadata"]["creationTimestamp"] = ago(60).into();
    assert_ne!(world.finds("untouched-pod", &[]).command, "");
}

#[test]
fn pods_alone_show_enough_to_hold_back_a_deletion() {
    let mut short = World::running("RayCluster");
    short.keep_pods("train", 2);
    short.remove(&["RayCluster"]);
    short.explains("missing-worker-id", &["something stops it"]);

    let mut orphans = untouched();
    orphans.remove(&["RayCluster", "EndpointSlice"]);
    orphans.cover(&["RayCluster", REGISTRATION]);
    orphans.explains("untouched-pod", &["may be down"]);
}

#[test]
fn pods_are_not_deleted_where_nothing_shows_that_new_ones_would_come() {
    let unread = "their RayCluster was not read, and nothing shows that new ones would come";
    let is_withheld = |world: &World, reason: &str| {
        let fault = find(world, "duplicate-worker-id");
        assert!(fault.command.is_empty() && fault.fix.contains(reason), "{fault:#?}");
    };

    let mut owned = with_twins();
    owned.remove(&["RayCluster"]);
    assert!(find(&owned, "duplicate-worker-id").command.starts_with("kubectl delete"));

    let mut ownerless = owned.clone();
    ownerless.pods("train")[0]["metadata"]["ownerReferences"] = json!([]);
    is_withheld(&ownerless, unread);

    // A dump that has another RayCluster does not prove that this one is gone.
    let mut partial = owned.clone();
    partial.objects.push(manifest("RayCluster", "other/rival", &template("4x4"), 4, 1));
    is_withheld(&partial, unread);

    let mut renamed = with_twins();
    renamed.get("RayCluster", "train")["spec"]["workerGroupSpecs"][0]["groupName"] = "new".into();
    is_withheld(&renamed, "their RayCluster has no worker group \"tpu\" with TPUs");
}

#[test]
fn an_id_that_the_template_fixes_is_no_reason_to_delete() {
    let mut world = served();
    world.pods("train").into_iter().for_each(|pod| set_variable(pod, WORKER_ID, "2"));
    let mut pods_alone = world.clone();
    pods_alone.remove(&["RayCluster"]);
    let mut in_template = with_twins();
    set_variable(
        &mut in_template.get("RayCluster", "train")["spec"]["workerGroupSpecs"][0]["template"],
        WORKER_ID,
        "2",
    );
    let fault = find(&pods_alone, "duplicate-worker-id");
    assert!(fault.command.is_empty() && fault.fix.contains("template sets"), "{fault:#?}");
    // With the workload at hand, the rule's denial is the one finding.
    in_template.explains("fixed-worker-id", &["ray-topology would deny RayCluster ml/train"]);
    assert_eq!(in_template.report().slices[0].detail, "fixed-worker-id");
}

#[test]
fn of_two_slices_that_each_hold_a_part_of_a_pool_one_gives_way_for_a_reason() {
    let deadlock = |held: usize| {
        let mut world = World::pending("JobSet");
        world.submit(manifest("RayCluster", "other/rival", &template("4x4"), 4, 1));
        world.bind("train", "a", 0..held);
        world.bind("rival", "a", held..4);
        world
    };
    let mut world = deadlock(1);
    let fault = world.finds(
        "pool-shared",
        &["to tpu-0 of other/rival: it holds more of the pool", "4 pods of JobSet ml/train"],
    );
    assert_eq!(fault.command, "kubectl delete --namespace=ml --cascade=foreground job/train-tpu-0");
    world.pods("train")[0]["spec"]["priority"] = 10.into();
    assert!(
        world
            .finds("pool-shared", &["it has the higher priority"])
            .command
            .contains("--namespace=other pod/")
    );

    let mut world = deadlock(2);
    world.pods("rival")[0]["metadata"]["creationTimestamp"] = ago(9000).into();
    world.namespace = Some("ml".into());
    world.finds("pool-shared", &["other/rival: it came first"]);
}

#[test]
fn a_spread_slice_is_restarted_only_if_it_would_come_back_whole() {
    let spread = |kind, is_kept_together: bool| {
        let mut world = World::pending(kind);
        world.pool("b", "4x4");
        world.bind("train", "a", 0..2);
        world.bind("train", "b", 0..2);
        for pod in world.pods("train").into_iter().filter(|_| is_kept_together) {
            pod["spec"]["affinity"] =
                json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}});
        }
        world
    };
    spread("JobSet", false).explains("slice-spans-pools", &["exclusive-topology"]);
    assert!(
        spread("JobSet", true)
            .finds("slice-spans-pools", &[])
            .command
            .ends_with(" job/train-tpu-0")
    );
    let mut job = spread("Job", true);
    assert!(job.finds("slice-spans-pools", &[]).command.contains(" pod/"));
    job.get("Job", "train")["spec"]["backoffLimit"] = 0.into();
    job.explains("slice-spans-pools", &["could fail for good"]);
}

#[test]
fn of_the_twins_that_an_upgrade_of_kuberay_leaves_only_the_old_go() {
    let mut world = served();
    let old = world.pods("train").into_iter().enumerate().map(|(index, pod)| {
        let mut old = pod.clone();
        old["metadata"]["name"] = format!("old{index}").into();
        old["metadata"]["labels"]
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != RAY_REPLICA_NAME && key != RAY_REPLICA_INDEX);
        old
    });
    let old: Vec<_> = old.collect();
    world.pods("train")[0]["status"]["phase"] = "Pending".into();
    let mut started = served();
    for world in [&mut world, &mut started] {
        world.objects.extend(old.clone());
    }
    for world in [&world, &started] {
        world.explains("duplicate-worker-id", &["exists twice", "may still work"]);
    }
    started.objects.pop();
    let command = started.finds("duplicate-worker-id", &[]).command;
    assert_eq!(command, "kubectl delete --namespace=ml pod/old0 pod/old1 pod/old2");
}

#[test]
fn a_registration_keeps_the_exemptions_of_others() {
    let names = |names: &[&str]| json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": names});
    let opt_out = json!({"key": "skip", "operator": "DoesNotExist"});
    let mut world = served();
    webhook(&mut world)["namespaceSelector"] =
        json!({"matchExpressions": [names(&["a", "ml", "b"]), opt_out]});
    let kept = json!({"matchExpressions": [names(&["a", "b"]), opt_out]}).to_string();
    assert!(world.finds("webhook-misses-pods", &[]).command.contains(&kept));

    world.get(REGISTRATION, "gate")["metadata"]["annotations"] =
        json!({"meta.helm.sh/release-name": "prod"});
    world.explains(
        "webhook-misses-pods",
        &["Helm release prod", &format!("policies.tpu-pod.namespaceSelector to {kept}")],
    );

    let mut world = served();
    webhook(&mut world)["objectSelector"] =
        json!({"matchLabels": {"app": "ray"}, "matchExpressions": [opt_out]});
    assert!(world.finds("webhook-misses-pods", &[]).command.contains(&opt_out.to_string()));
    world
        .pods("train")
        .into_iter()
        .for_each(|pod| pod["metadata"]["labels"]["skip"] = "yes".into());
    world.explains("webhook-misses-pods", &["The label \"skip\" exempts the pods"]);
}

#[test]
fn a_service_that_others_use_is_not_replaced() {
    let mut world = served();
    world.get("Service", "train-headless")["spec"]["selector"] = json!({"app": "shop"});
    // Its own workload may be scaled to zero.
    world.explains(
        "no-matching-service",
        &["may be another workload's", "select ray.io/cluster: train"],
    );
}

#[test]
fn a_denial_without_a_code_gets_one() {
    let mut world = World::running("JobSet");
    let mut snapshot = world.snapshot();
    let workloads: Vec<_> = snapshot.workloads().cloned().collect();
    assert_eq!(workloads, [world.get("JobSet", "train").clone()]);
    snapshot.set_denials([slicegate_doctor::Denial::new(
        &workloads[0],
        "ours",
        slicegate_kit::Finding {
            code: None,
            ..slicegate_kit::code::WRONG_TYPE.error(&FieldPath::default(), "No.")
        },
    )]);
    let report = examine(&snapshot, &world.settings());
    assert_eq!(report.findings[0].code.as_str(), "would-be-denied");
    assert_eq!(report.slices[0].state, slicegate_doctor::State::Running);
}
