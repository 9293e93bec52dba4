//! How tpu-pod chooses a slot, where the list of pods is current.

use serde_json::{Value, json};
use slicegate_harness::ray::slot;
use wasm_tests::Subject;

use crate::fixtures::*;

const LOOKUPS: [&str; 3] = ["auto", "confirm", "fence"];
const DELETED: &str = "/metadata/deletionTimestamp";
const WORKERS_TO_DELETE: &str = "/spec/workerGroupSpecs/0/scaleStrategy/workersToDelete";

fn subject(lookup: &str) -> Subject {
    Subject::new("tpu-pod").settings(json!({"lookup": lookup}))
}

fn holder(replica: usize, host: usize) -> Value {
    let pod = group(4).pod().with("/metadata/name", format!("w-{replica}-{host}"));
    pod.labelled("replicaIndex", format!("tpu-{replica}"))
        .labelled("slicegate.io/host", host.to_string())
}

fn full(replica: usize) -> Vec<Value> {
    (0..4).map(|host| holder(replica, host)).collect()
}

#[track_caller]
fn assert_next(existing: &[Value], expected: (usize, usize)) {
    for lookup in LOOKUPS {
        let answer = subject(lookup).context(existing.to_vec()).create(&group(4).pod());
        assert_eq!(slot(answer.admitted()), expected, "{lookup}");
    }
}

fn name(pod: &Value) -> &str {
    pod["metadata"]["name"].as_str().unwrap()
}

fn fenced(existing: impl IntoIterator<Item = Value>, hosts: usize) -> Value {
    subject("fence").context(existing).create(&group(hosts).pod()).admitted().clone()
}

#[test]
fn the_lowest_gap_is_filled_before_a_slice_is_opened() {
    assert_next(&[], (0, 0));
    assert_next(&[holder(0, 0), holder(0, 2)], (0, 1));
    assert_next(&[full(0), vec![holder(2, 1), holder(5, 1)]].concat(), (2, 0));
    assert_next(&[full(0), full(2)].concat(), (1, 0));
}

#[test]
fn only_live_pods_of_this_group_and_cluster_hold_a_slot() {
    for other in [
        holder(0, 0).with(DELETED, "2026-01-01T00:00:00Z"),
        holder(0, 0).with("/metadata/ownerReferences/0/uid", "an-earlier-cluster"),
        holder(0, 0).with("/status/phase", "Failed"),
        holder(0, 0).labelled("ray.io/group", "other"),
        holder(0, 0).labelled("ray.io/cluster", "other"),
        holder(0, 0).with("/metadata/namespace", "other"),
    ] {
        assert_next(&[other, holder(0, 1)], (0, 0));
    }
}

#[test]
fn pods_of_the_go_webhook_hold_their_slots() {
    let by_go = |host| {
        holder(3, host)
            .labelled("slicegate.io/host", Value::Null)
            .with("/spec/hostname", format!("tpu-3-{host}"))
    };
    assert_next(&[by_go(0), by_go(1), holder(3, 2)], (3, 3));
    assert_next(&[by_go(0), by_go(1), by_go(2), by_go(3)], (0, 0));
    assert_next(&[group(4).indexed_pod(0, 0).with("/metadata/name", "indexed")], (0, 1));

    let single = holder(0, 0).labelled("slicegate.io/host", Value::Null);
    for lookup in LOOKUPS {
        assert_eq!(
            slot(subject(lookup).context([single.clone()]).create(&group(1).pod()).admitted()),
            (1, 0)
        );
    }
}

#[test]
fn index_labels_win_with_no_host_call_and_no_new_name() {
    for lookup in LOOKUPS {
        let blind = subject(lookup).may_read(&[]).context([holder(1, 2)]);
        let answer = blind.create(&group(4).indexed_pod(1, 2));
        assert_eq!(slot(answer.admitted()), (1, 2));
        assert!(answer.object["metadata"]["name"].is_null());
        let head = blind.create(&group(1).pod().labelled("ray.io/node-type", "head"));
        assert_eq!(slot(head.admitted()), (0, 0));
    }
}

#[test]
fn a_pod_never_joins_a_slice_of_another_shape() {
    for lookup in LOOKUPS {
        let answer = subject(lookup).context(full(0)).create(&group(4).pod().with(TOPOLOGY, "4x8"));
        assert_eq!((slot(answer.admitted()), answer.warnings.len()), ((1, 0), 0));
    }
    let larger = (1..8).map(|host| holder(0, host).with(TOPOLOGY, "4x8"));
    assert_next(&larger.collect::<Vec<_>>(), (1, 0));
}

#[test]
fn a_gap_and_a_twin_are_found_among_many_full_slices() {
    let mut pods: Vec<_> = (0..80).flat_map(full).collect();
    assert_next(&pods, (80, 0));
    pods[4 * 31 + 2] = holder(50, 1).with("/metadata/name", "twin");
    assert_next(&pods, (31, 2));
    let answer = subject("confirm").context(pods).create(&group(4).pod());
    answer.assert_warned("Pods twin and w-50-1 have a duplicate worker ID");
    assert!(answer.public.1[0].starts_with("duplicate-worker-id: Two pods of this group"));
}

#[test]
fn a_single_host_index_gives_way_to_a_pod_from_before_index_labels() {
    let older = || Subject::new("tpu-pod").context([holder(0, 0).with(TOPOLOGY, "2x2")]);
    let moved = older().create(&group(1).indexed_pod(0, 0)).admitted().clone();
    assert_eq!((slot(&moved), &moved["metadata"]["name"]), ((1, 0), &Value::Null));
    let both = older().context([moved.clone()]);
    assert!(!both.create(&moved).changed);
    assert_eq!(slot(both.create(&group(1).indexed_pod(1, 0)).admitted()), (2, 0));
    assert_eq!(slot(both.create(&group(1).indexed_pod(5, 0)).admitted()), (5, 0));

    let blind = older().may_read(&[]).create(&group(1).indexed_pod(0, 0));
    blind.assert_warned("did not check that no older pod is slice tpu-0 too");
}

#[test]
fn a_damaged_group_gives_warnings_and_no_denial() {
    let twin = holder(0, 0).with("/metadata/name", "twin");
    let untouched = group(4).pod().with("/metadata/name", "bare");
    for lookup in LOOKUPS {
        let create = |other: &Value| {
            subject(lookup).context([holder(0, 0), other.clone()]).create(&group(4).pod())
        };
        create(&twin).assert_warned(
            "Pods twin and w-0-0 have a duplicate worker ID: both are host 0 of slice tpu-0.",
        );
        create(&untouched)
            .assert_warned("1 pod with a missing or impossible worker ID, such as bare");
    }
}

#[test]
fn labels_copied_into_a_template_are_not_taken_for_our_result() {
    let copied = holder(0, 0).without("/metadata/name");
    assert_eq!(slot(subject("confirm").context([holder(0, 0)]).create(&copied).admitted()), (0, 1));
}

#[test]
fn each_host_has_its_own_default_and_confirm_needs_ours() {
    let pod = group(4).pod();
    assert_eq!(Subject::new("tpu-pod").create(&pod).admitted(), &fenced([], 4));
    assert!(subject("confirm").create(&pod).admitted()["metadata"]["name"].is_null());
    assert_eq!(Subject::new("tpu-pod").create_as_kubewarden(&pod).admitted(), &fenced([], 4));
    subject("confirm")
        .create_as_kubewarden(&pod)
        .assert_denied("lookup: confirm needs uncached lists");
}

#[test]
fn by_default_a_pod_gets_no_name_where_one_could_do_harm() {
    let (pod, cluster) = (group(4).pod(), group(4).resource("RayCluster", 1));
    let name_of = |subject: Subject, pod: &Value| {
        let answer = subject.create(pod);
        assert_eq!((slot(answer.admitted()), answer.warnings.len()), ((0, 0), 0));
        answer.object["metadata"]["name"].clone()
    };
    let auto = || Subject::new("tpu-pod");
    assert_eq!(name_of(auto().context([cluster.clone()]), &pod), name(&fenced([], 4)));
    let autoscaled = cluster.with("/spec/enableInTreeAutoscaling", true);
    assert_eq!(name_of(auto().context([autoscaled]), &pod), Value::Null);
    assert_eq!(name_of(auto().may_read(&[("v1", "Pod")]), &pod), Value::Null);
    assert_eq!(name_of(auto(), &pod.with("/metadata/name", "mine")), "mine");
}

#[test]
fn by_default_no_earlier_pod_holds_up_its_replacement() {
    let create = |others: &[Value]| {
        let answer = Subject::new("tpu-pod").context(others.to_vec()).create(&group(4).pod());
        assert_eq!(slot(answer.admitted()), (0, 0));
        assert!(
            others.iter().all(|it| it["metadata"]["name"] != answer.object["metadata"]["name"])
        );
        answer.object
    };
    let mut stuck = Vec::new();
    for (field, value) in [
        (DELETED, "2026-01-01T00:00:00Z"),
        ("/status/phase", "Failed"),
        ("/metadata/labels/ray.io~1cluster", "taken-out"),
        (DELETED, "2026-01-01T00:00:00Z"),
    ] {
        stuck.push(create(&stuck).with(field, value));
    }
    assert!(create(&stuck)["metadata"]["name"].is_null());

    let listed =
        group(4).resource("RayCluster", 1).with(WORKERS_TO_DELETE, json!([name(&stuck[0])]));
    assert_eq!(name(&create(&[listed])), name(&stuck[1]));
}

#[test]
fn by_default_a_name_changes_once_the_cluster_is_made_and_not_when_a_create_fails() {
    let name_at = |status: Value| {
        let cluster = group(4).resource("RayCluster", 1).with("/status", status);
        name(Subject::new("tpu-pod").context([cluster]).create(&group(4).pod()).admitted())
            .to_owned()
    };
    let failing = |status: &Value| {
        let failure = json!([{"type": "ReplicaFailure", "status": "True"}]);
        status.clone().with("/conditions", failure).with("/lastUpdateTime", "later")
    };
    let made = json!({"lastUpdateTime": "now"});
    let ready = made.clone().with("/stateTransitionTimes/ready", "now");
    let [first, second, third] = [json!({}), made, ready.clone()].map(name_at);
    assert!(first != second && second != third && first != third);
    assert_eq!([name_at(failing(&json!({}))), name_at(failing(&ready))], [first, third]);
}

/// What the Go webhook does to a pod: it overwrites all but the variables that are set.
fn numbered_elsewhere(mut pod: Value, (replica, host): (usize, usize), hosts: usize) -> Value {
    let slice = format!("tpu-{replica}");
    let peers: Vec<_> = (0..hosts).map(|host| format!("{slice}-{host}.ray-headless")).collect();
    let env = pod["spec"]["containers"][0]["env"].as_array_mut().unwrap();
    for (name, value) in [
        ("TPU_WORKER_HOSTNAMES", peers.join(",")),
        ("TPU_WORKER_ID", host.to_string()),
        ("TPU_NAME", slice.clone()),
    ] {
        let last = env.iter().rfind(|entry| entry["name"] == name);
        if last.is_none_or(|entry| entry["value"] == "0" && value != "0") {
            env.push(json!({"name": name, "value": value}));
        }
    }
    let terms = |operator| {
        let expressions = json!([
            {"key": "replicaIndex", "operator": operator, "values": [slice]},
            {"key": "ray.io/cluster", "operator": "In", "values": ["ray"]},
        ]);
        json!({"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": "cloud.google.com/gke-nodepool", "labelSelector": {"matchExpressions": expressions}},
        ]})
    };
    pod.with(
        "/spec/affinity",
        json!({"podAffinity": terms("In"), "podAntiAffinity": terms("NotIn")}),
    )
    .with("/spec/hostname", format!("{slice}-{host}"))
    .with("/spec/subdomain", "ray-headless")
    .labelled("replicaIndex", slice)
}

/// The pod with its variables in one order.
fn sorted(pod: &Value) -> Value {
    let mut pod = pod.clone();
    let env = pod["spec"]["containers"][0]["env"].as_array_mut().unwrap();
    env.sort_by_key(|entry| entry["name"].to_string());
    pod
}

#[test]
fn a_slot_that_another_webhook_gave_is_kept_while_it_is_free() {
    for lookup in LOOKUPS {
        let theirs = numbered_elsewhere(group(4).pod(), (1, 2), 4);
        let before = [full(0), vec![holder(1, 0), holder(1, 1)]].concat();
        let ours = subject(lookup).context(before).create(&group(4).pod());
        let kept = subject(lookup).create(&theirs);
        assert_eq!((sorted(kept.admitted()), kept.warnings.len()), (sorted(&ours.object), 0));
        assert!(!subject(lookup).create(&kept.object).changed, "{lookup}");

        let taken = subject(lookup).context([holder(1, 2)]);
        assert_eq!(
            sorted(taken.create(&theirs).admitted()),
            sorted(&taken.create(&group(4).pod()).object)
        );
    }
}

#[test]
fn two_slots_are_never_mixed() {
    for lookup in LOOKUPS {
        let subject = subject(lookup).context([holder(0, 0)]);
        let ours = subject.create(&group(4).pod()).object;
        for mixed in [
            numbered_elsewhere(ours.clone(), (0, 3), 4),
            numbered_elsewhere(ours.clone(), (2, 1), 4),
            numbered_elsewhere(group(4).pod(), (0, 6), 8),
            numbered_elsewhere(numbered_elsewhere(group(4).pod(), (1, 1), 4), (2, 2), 4),
        ] {
            let answer = subject.create(&mixed);
            assert_eq!(
                (sorted(answer.admitted()), answer.warnings.len()),
                (sorted(&ours), 0),
                "{lookup}"
            );
        }
    }
}

/// The Go webhook counts no single host by its index label, and from a stale cache can make it host 1.
#[test]
fn a_single_host_keeps_kuberays_index_and_the_id_0() {
    let (subject, pod) = (Subject::new("tpu-pod"), group(1).indexed_pod(1, 0));
    let ours = subject.create(&pod).object;
    for (before, theirs) in [(&pod, (0, 0)), (&pod, (1, 1)), (&ours, (0, 0)), (&ours, (1, 1))] {
        let mut mixed = numbered_elsewhere(before.clone(), theirs, 1);
        mixed["spec"].as_object_mut().unwrap().retain(|key, _| ours["spec"].get(key).is_some());
        assert_eq!(sorted(subject.create(&mixed).admitted()), sorted(&ours), "{theirs:?}");
    }
}

#[test]
fn a_missing_permission_is_named() {
    let pod = group(4).pod();
    subject("confirm").may_read(&[]).create(&pod).assert_denied("Allow the webhook to list pods");
    let pods_only = |lookup| subject(lookup).may_read(&[("v1", "Pod")]).create(&pod);
    pods_only("fence").assert_denied("Allow the webhook to get rayclusters.ray.io");
    assert_eq!(slot(pods_only("confirm").admitted()), (0, 0));
}

/// Live pods carry these names: a release that changed them could give a slot twice.
#[test]
fn fenced_names_follow_a_fixed_recipe() {
    assert_eq!(name(&fenced([], 4)), "ray-tpu-worker-3644f2bd-0-0");
    let long = group(4).pod().with("/metadata/generateName", "p".repeat(58));
    let answer = subject("fence").create(&long);
    assert_eq!(name(answer.admitted()), "p".repeat(51) + "3644f2bd-0-0");
}

#[test]
fn a_pod_with_its_own_name_keeps_it() {
    let answer = subject("fence").create(&group(4).pod().with("/metadata/name", "mine"));
    answer.assert_warned(r#"metadata.name is "mine" and is kept"#);
    assert_eq!(name(&answer.object), "mine");
}

#[test]
fn a_name_in_workers_to_delete_is_never_picked() {
    let cluster = |names: &[String]| {
        group(4).resource("RayCluster", 1).with(WORKERS_TO_DELETE, names.to_vec())
    };
    let mut listed = Vec::new();
    for _ in 0..4 {
        let pod = fenced([cluster(&listed)], 4);
        assert!(slot(&pod) == (0, 0) && !listed.iter().any(|listed| listed == name(&pod)));
        listed.push(name(&pod).to_owned());
    }
    let answer = subject("fence").context([cluster(&listed)]).create(&group(4).pod());
    answer.assert_denied("Every name of host 0 of slice tpu-0 is in the group's workersToDelete");
}

#[test]
fn a_terminating_pod_blocks_its_name() {
    let terminating = |hosts| fenced([], hosts).with(DELETED, "2026-01-01T00:00:00Z");
    assert_eq!(slot(&fenced([terminating(4)], 4)), (0, 1));

    let old = terminating(1);
    let answer = subject("fence").context([old.clone()]).create(&group(1).pod());
    answer.assert_denied(&format!("Pod {} is still terminating", name(&old)));

    let failed = fenced([], 1).with("/status/phase", "Failed");
    subject("fence")
        .context([failed])
        .create(&group(1).pod())
        .assert_denied("has ended, and holds");

    let cluster = group(1).resource("RayCluster", 1).with(WORKERS_TO_DELETE, json!([name(&old)]));
    assert_eq!(slot(&fenced([old, cluster], 1)), (0, 0));
}

#[test]
fn fence_opens_no_more_slices_than_the_cluster_wants() {
    let create = |cluster: Value| {
        subject("fence").context(full(0)).context([cluster]).create(&group(4).pod())
    };
    let cluster = |replicas| group(4).resource("RayCluster", replicas);
    create(cluster(1)).assert_denied("already has all its slices (1 slice wanted, 1 full)");
    create(cluster(5).with("/spec/workerGroupSpecs/0/maxReplicas", 1))
        .assert_denied("KubeRay will retry");
    assert_eq!(slot(create(cluster(2)).admitted()), (1, 0));
    assert_eq!(slot(create(cluster(1).with("/metadata/uid", "another")).admitted()), (1, 0));
    create(cluster(2).with("/spec/enableInTreeAutoscaling", true)).assert_warned("autoscaler v2");
}
