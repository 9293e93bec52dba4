//! Pending and Creating.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::support::*;

const CREATED: &str = "TaskResourcesCreated";

fn container(name: &str, resources: Value) -> Value {
    json!({"name": name, "image": "task", "resources": resources})
}

#[test]
fn each_party_gets_a_task_resource_with_its_pods_linked() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    let mut n0 = pod(&stage.north, "n0");
    n0["metadata"]["labels"] = json!({"app": "mine"});
    n0["metadata"]["annotations"] =
        json!({key("task-resource"): "", key("task-resource-group"): "g"});
    n0["spec"]["containers"] = json!([
        container("a", json!({"requests": {"cpu": "250m"}})),
        container("b", json!({"requests": {"cpu": "1"}, "limits": {"cpu": "2"}})),
    ]);
    for pod in [n0, pod(&stage.south, "s0"), pod(&stage.south, "s1")] {
        stage.cluster.create(&pod);
    }
    let mut group = stage.two_parties();
    group["metadata"]["annotations"] = json!({key("job-id"): "job", key("task-id"): "task"});
    group["spec"]["resourceReservedSeconds"] = json!(45);
    group["spec"]["parties"][0]["role"] = json!("host");
    group["spec"]["parties"][1]["minReservedPods"] = json!(5);
    group["spec"]["parties"][1]["taskResourceName"] = json!("chosen");
    stage.cluster.create(&group);

    let group = stage.wait_for_phase("Reserving");
    for kind in ["TaskResourceGroupValidated", "TaskResourceNameGenerated", CREATED] {
        assert_eq!(condition(&group, kind), Some(("True", "")), "{kind}");
    }
    assert!(time(&group["status"]["startTime"]) <= time(&group["status"]["lastTransitionTime"]));
    let (north, south) = (stage.resource(&stage.north), stage.resource(&stage.south));
    assert_eq!(group["spec"]["parties"][0]["taskResourceName"], name(&north));
    let digits = name(&north).strip_prefix("g-").unwrap();
    assert!(digits.len() == 12 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()), "{digits}");
    assert_eq!((name(&south), &south["spec"]["minReservedPods"]), ("chosen", &json!(2)));

    let (metadata, uid) = (&north["metadata"], &group["metadata"]["uid"]);
    assert_eq!(
        metadata["ownerReferences"],
        json!([{"apiVersion": API_VERSION, "kind": "TaskResourceGroup", "name": "g", "uid": uid,
                "controller": true, "blockOwnerDeletion": true}])
    );
    assert_eq!(
        metadata["labels"],
        json!({key("task-resource-group-uid"): uid, key("interconn-protocol-type"): ""})
    );
    assert_eq!(
        metadata["annotations"],
        json!({key("initiator"): stage.north, key("task-resource-group"): "g", key("job-id"): "job",
               key("task-id"): "task", key("task-alias"): "", key("party-master-domain"): "",
               key("self-cluster-as-initiator"): ""})
    );
    let resources = json!({"requests": {"cpu": "1250m"}, "limits": {"cpu": "2"}});
    assert_eq!(
        north["spec"],
        json!({"role": "host", "initiator": stage.north, "resourceReservedSeconds": 45,
               "minReservedPods": 1, "pods": [{"name": "n0", "resources": resources}]})
    );
    let now = &north["status"]["startTime"];
    let reserving = json!({"type": "Reserving", "status": "True", "lastTransitionTime": now,
                           "reason": "Create task resource from task resource group"});
    assert_eq!(
        north["status"],
        json!({"phase": "Reserving", "startTime": now, "lastTransitionTime": now, "conditions": [reserving]})
    );
    let pods = stage.pods();
    for (pod, resource) in pods.iter().zip([&north, &south, &south]) {
        assert_linked(pod, resource, &group);
    }
    assert_eq!(pods[0]["metadata"]["labels"]["app"], "mine");
}

#[test]
fn sums_count_init_containers_sidecars_and_overhead() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    stage.cluster.create(&json!({
        "apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": "sandbox"},
        "handler": "sandbox", "overhead": {"podFixed": {"cpu": "100m", "memory": "64Mi"}},
    }));
    let asks =
        |name, cpu, memory| container(name, json!({"requests": {"cpu": cpu, "memory": memory}}));
    let mut n0 = pod(&stage.north, "n0");
    n0["spec"] = json!({
        "runtimeClassName": "sandbox",
        "initContainers": [asks("sidecar", "500m", "512Mi"), asks("init", "4", "1Mi")],
        "containers": [asks("main", "1", "1Gi")],
    });
    n0["spec"]["initContainers"][0]["restartPolicy"] = json!("Always");
    eventually("the runtime class is known", || stage.cluster.try_create(&n0));
    stage.cluster.create(&group("g", &[party(&stage.north, &["n0"])]));
    assert_eq!(
        stage.resource(&stage.north)["spec"]["pods"][0]["resources"],
        json!({"requests": {"cpu": "4600m", "memory": "1600Mi"}})
    );
}

#[test]
fn a_missing_namespace_or_pod_is_shown_and_waited_for_with_no_retries() {
    let stage = Stage::new();
    let controller = stage.controller(&["--max-retries=0"]);
    let (north, late) = (&stage.north, &format!("{}-late", stage.south));
    stage.cluster.create(&group("g", &[party(north, &["n0"]), party(late, &["s0"])]));
    let waits_for = |what: String| {
        let group =
            stage.wait_for_problem(CREATED, &format!("Failed to create task resource, {what}"));
        assert_eq!(phase(&group), "Creating");
    };
    waits_for(format!("pod {north}/n0 not found; namespace {late} not found"));
    stage.cluster.create(&pod(north, "n0"));
    waits_for(format!("namespace {late} not found"));
    stage.add_namespace(late, json!({}));
    waits_for(format!("pod {late}/s0 not found"));
    stage.cluster.create(&pod(late, "s0"));
    assert_eq!(condition(&stage.wait_for_phase("Reserving"), CREATED), Some(("True", "")));
    assert_eq!(controller.passes("error"), 0);
}

#[test]
fn an_impossible_group_fails_with_the_reason_and_makes_nothing() {
    let stage = Stage::new();
    stage.add_pods(pod);
    let partner = format!("{}-partner", stage.south);
    stage.add_namespace(&partner, json!({key("role"): "partner"}));
    // Only now: a partner that its watch had yet to show would be waited for, and not refused.
    let _controller = stage.controller(&[]);
    let named =
        |pod| json!({"domainID": stage.south, "taskResourceName": "same", "pods": [{"name": pod}]});
    for (field, value, reason) in [
        (
            "minReservedMembers",
            json!(3),
            "spec.minReservedMembers is 3, but the group has only 2 parties.",
        ),
        ("initiator", json!(""), "spec.initiator is not set."),
        ("parties", json!([]), "spec.parties and spec.outOfControlledParties are both empty."),
        ("parties", json!([named("s0"), named("s1")]), r#"both name TaskResource "same""#),
        (
            "parties",
            json!([party(&stage.north, &[]), named("s0")]),
            "spec.parties[0].pods is empty",
        ),
        ("parties", json!([party("a/b?c", &["x"]), named("s0")]), "which cannot name a namespace"),
        (
            "outOfControlledParties",
            json!([party(&partner, &["p0"])]),
            "a partner's must be at least 1",
        ),
    ] {
        let mut group = stage.two_parties();
        group["spec"][field] = value;
        stage.cluster.create(&group);
        let group = stage.wait_for_end("Failed");
        let (status, found) = condition(&group, "TaskResourceGroupValidated").unwrap();
        assert!(status == "False" && found.contains(reason), "{found}");
        assert!(holds(&group, "TaskResourceGroupFailed"));
        stage.groups().delete("g");
    }
    for namespace in [&stage.north, &stage.south, &partner] {
        assert!(stage.resources(namespace).list().is_empty());
    }
}

#[test]
fn a_task_resource_of_an_earlier_group_is_neither_adopted_nor_changed() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    let mut group = group("g", &[party(&stage.north, &["n0"])]);
    group["spec"]["parties"][0]["taskResourceName"] = json!("fixed");
    stage.reserving(&group);
    let leftover = stage.resource(&stage.north);
    stage.groups().delete("g");

    let group = stage.cluster.create(&group);
    let reason = format!(
        "Failed to create task resource, TaskResource {}/fixed already exists and belongs to an \
         earlier group of this name",
        stage.north
    );
    stage.wait_for_problem(CREATED, &reason);
    assert_eq!(stage.resource(&stage.north), leftover);

    // As the garbage collector would.
    stage.resources(&stage.north).delete("fixed");
    stage.wait_for_phase("Reserving");
    assert_linked(&stage.pods()[0], &stage.resource(&stage.north), &group);
}

#[test]
fn a_pod_is_not_taken_from_another_unfinished_group() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    stage.cluster.create(&pod(&stage.north, "n0"));
    let parties = [party(&stage.north, &["n0"])];
    stage.cluster.create(&group("first", &parties));
    eventually("the pod is linked and stamped", || stamp(&stage.pods()[0]).is_some());
    stage.cluster.create(&group("g", &parties));
    let reason = format!(
        "Failed to create task resource, pod {}/n0 belongs to group \"first\"",
        stage.north
    );
    stage.wait_for_problem(CREATED, &reason);
    stage.groups().delete("first");
    let group = stage.wait_for_phase("Reserving");
    assert_eq!(
        stage.pods()[0]["metadata"]["labels"][key("task-resource-group-uid")],
        group["metadata"]["uid"]
    );
}

#[test]
fn a_group_that_loses_its_names_keeps_its_task_resources() {
    let stage = Stage::new();
    let _controller = stage.controller(&[]);
    stage.cluster.create(&pod(&stage.north, "n0"));
    let mut named = stage.two_parties();
    named["spec"]["parties"][0]["taskResourceName"] = json!("from-the-policy");
    stage.cluster.create(&named);
    stage.resource(&stage.north);
    stage.groups().patch("g", &json!({"spec": stage.two_parties()["spec"]}));
    for name in ["s0", "s1"] {
        stage.cluster.create(&pod(&stage.south, name));
    }
    stage.wait_for_phase("Reserving");
    assert_eq!(name(&stage.resource(&stage.north)), "from-the-policy");
    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Reserved");
    stage.wait_for_end("Reserved");
}

#[test]
fn fields_of_a_later_kuscia_survive_every_write() {
    let stage = Stage::new();
    let crds = stage.cluster.objects("apiextensions.k8s.io/v1", "CustomResourceDefinition", "");
    for (plural, in_spec) in
        [("taskresourcegroups", "/properties/parties/items"), ("taskresources", "")]
    {
        let name = format!("{plural}.kuscia.secretflow");
        let mut versions = crds.get(&name).unwrap()["spec"]["versions"].take();
        for place in [&format!("spec{in_spec}"), "status", "status/properties/conditions/items"] {
            let pointer = format!("/0/schema/openAPIV3Schema/properties/{place}/properties");
            versions.pointer_mut(&pointer).unwrap()["future"] = json!({"type": "string"});
        }
        crds.patch(&name, &json!({"spec": {"versions": versions}}));
    }
    let mut group = group("g", &[party(&stage.north, &["n0"])]);
    group["spec"]["parties"][0]["future"] = json!("kept");
    eventually("the new schema is served", || {
        stage.cluster.dry_run(&group).is_ok_and(|stored| stored["spec"] == group["spec"])
    });
    let foreign = json!({"type": "Foreign", "status": "Unknown", "future": "kept"});
    let status = |phase| json!({"phase": phase, "future": "kept", "conditions": [foreign]});
    stage.add_pods(pod);
    stage.cluster.create(&group);
    stage.groups().patch_status("g", &status("Pending"));

    let _controller = stage.controller(&[]);
    let resource = stage.resource(&stage.north);
    let patch = |phase| {
        let patch = json!({"spec": {"future": "kept"}, "status": status(phase)});
        stage.resources(&stage.north).patch(name(&resource), &patch)
    };
    eventually("the new schema is served", || patch("Reserving")["spec"]["future"] == "kept");
    patch("Reserved");
    let (group, resource) = (stage.wait_for_end("Reserved"), stage.resource(&stage.north));
    assert_eq!(phase(&resource), "Schedulable");
    assert_eq!([&group["spec"]["parties"][0]["future"], &resource["spec"]["future"]], ["kept"; 2]);
    for status in [&group["status"], &resource["status"]] {
        assert_eq!((&status["future"], &status["conditions"][0]), (&json!("kept"), &foreign));
    }
}
