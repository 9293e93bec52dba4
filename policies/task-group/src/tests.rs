use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::names::is_dns_subdomain;

use super::*;

fn group() -> Value {
    json!({
        "apiVersion": "kuscia.secretflow/v1alpha1", "kind": "TaskResourceGroup",
        "metadata": {"name": "g"},
        "spec": {"initiator": "north", "minReservedMembers": 2, "parties": [
            {"domainID": "north", "pods": [{"name": "n0"}]},
            {"domainID": "south", "pods": [{"name": "s0"}, {"name": "s1"}]},
        ]},
    })
}

fn pod() -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": "n0", "annotations": {keys::GROUP: "g"}},
        "spec": {"schedulingGates": [{"name": "example.com/quota"}]},
    })
}

/// `object` with the value at a JSON Pointer set. The pointer's last step is a key.
fn with(mut object: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    object.pointer_mut(parent).unwrap()[key] = value;
    object
}

fn admit(request: Request, mode: Mode) -> Decision {
    TaskGroup::admit(request, &Settings { mode }, &MemoryContext::default())
}

fn create(object: Value) -> Decision {
    admit(Request::create(object), Mode::Gates)
}

fn update(stored: Value, object: Value) -> Decision {
    admit(Request::update(stored, object), Mode::Gates)
}

fn names(group: &Value) -> Vec<String> {
    TaskResourceGroup::read(group)
        .unwrap()
        .parties
        .into_iter()
        .map(|party| party.resource_name)
        .collect()
}

#[test]
fn an_impossible_group_is_refused_with_the_reason() {
    let partner =
        |extra: Value| json!([with(json!({"domainID": "east"}), "/minReservedPods", extra)]);
    let cases = [
        (
            "/spec/minReservedMembers",
            json!(3),
            "spec.minReservedMembers is 3, but the group has only 2 parties. Set it to 2 to wait for every party.",
        ),
        (
            "/spec/minReservedMembers",
            json!(0),
            "spec.minReservedMembers is 0, but must be at least 1.",
        ),
        (
            "/spec/minReservedMembers",
            json!("2"),
            "spec.minReservedMembers is a string, but must be a whole number.",
        ),
        ("/spec/initiator", json!(""), "spec.initiator is not set."),
        (
            "/spec/parties",
            json!([]),
            "spec.parties and spec.outOfControlledParties are both empty.",
        ),
        ("/spec/parties", json!({}), "spec.parties is a map, but must be a list."),
        (
            "/spec/lifecycleSeconds",
            json!(-1),
            "spec.lifecycleSeconds is -1, but must be at least 1.",
        ),
        (
            "/spec/lifecycleSeconds",
            json!(1.5),
            "spec.lifecycleSeconds is the number 1.5, but must be a whole number.",
        ),
        (
            "/spec/parties/0/domainID",
            json!("North"),
            r#"spec.parties[0].domainID is "North", which cannot name a namespace."#,
        ),
        ("/spec/parties/0/domainID", json!(null), "spec.parties[0].domainID is not set."),
        (
            "/spec/parties/0/taskResourceName",
            json!("a/b"),
            r#"spec.parties[0].taskResourceName is "a/b", which cannot name a TaskResource."#,
        ),
        (
            "/spec/parties/0/pods",
            json!([]),
            "spec.parties[0].pods is empty, so the party has nothing to reserve.",
        ),
        (
            "/spec/parties/0/pods",
            json!(["n0"]),
            "spec.parties[0].pods[0] is a string, but must be a map.",
        ),
        (
            "/spec/parties/0/pods/0/name",
            json!("../x"),
            r#"spec.parties[0].pods[0].name is "../x", which cannot name a pod."#,
        ),
        (
            "/spec/parties/1/pods/1/name",
            json!("s0"),
            r#"spec.parties[1].pods[1].name and spec.parties[1].pods[0].name both name pod "s0" in namespace "south"."#,
        ),
        (
            "/spec/outOfControlledParties",
            partner(json!(null)),
            "spec.outOfControlledParties[0].minReservedPods is not set, but a partner's must be at least 1.",
        ),
        (
            "/spec/outOfControlledParties",
            partner(json!(0)),
            "spec.outOfControlledParties[0].minReservedPods is 0, but a partner's must be at least 1.",
        ),
        ("/spec", json!([]), "spec is a list, but must be a map."),
    ];
    for (pointer, value, expected) in cases {
        let message = create(with(group(), pointer, value)).message().unwrap_or_default();
        assert!(message.starts_with(expected) && !message.contains('\n'), "{pointer}: {message}");
    }
}

#[test]
fn parties_without_a_domain_are_not_said_to_share_a_pod() {
    let party = json!({"domainId": "north", "pods": [{"name": "trainer"}]});
    let message = create(with(group(), "/spec/parties", json!([party, party]))).message().unwrap();
    assert!(message.contains("parties[1].domainID") && !message.contains("both"), "{message}");
}

#[test]
fn a_task_resource_name_may_repeat_only_across_namespaces() {
    let mut group = group();
    for party in 0..2 {
        group["spec"]["parties"][party]["taskResourceName"] = json!("same");
    }
    assert_eq!(create(group.clone()).findings, []);
    assert_eq!(
        create(with(group, "/spec/parties/1/domainID", json!("north"))).message().unwrap(),
        "spec.parties[1].taskResourceName and spec.parties[0].taskResourceName both name \
         TaskResource \"same\" in namespace \"north\". Give each party its own name, or leave the \
         names out."
    );
}

#[test]
fn a_minimum_above_the_pod_count_is_a_warning() {
    let decision = create(with(group(), "/spec/parties/1/minReservedPods", json!(5)));
    assert!(decision.allowed());
    assert_eq!(
        decision.warnings(),
        [
            "spec.parties[1].minReservedPods is 5, which is not from 1 to the party's pod count, so 2 is used. Set it to 2."
        ]
    );
}

#[test]
fn a_misspelt_initiator_is_a_warning() {
    let decision = create(with(group(), "/spec/initiator", json!("North")));
    assert!(decision.allowed());
    let expected = r#"spec.initiator is "North", which is none of the parties."#;
    assert!(decision.warnings()[0].starts_with(expected), "{decision:?}");
}

#[test]
fn defaults_add_to_what_was_written_and_a_second_pass_changes_nothing() {
    let mut written = group();
    written["spec"]["minReservedMembers"].take();
    written["spec"]["retryIntervalSeconds"] = json!(5.0);
    written["spec"]["parties"][0]["future"] = json!({"field": 1});
    written["spec"]["parties"][0]["taskResourceName"] = json!("mine");
    let admitted = create(written.clone()).object.unwrap();

    let generated = names(&admitted).remove(1);
    let digits = generated.strip_prefix("g-").unwrap();
    assert!(digits.len() == 12 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()), "{digits}");
    written["spec"]["parties"][1]["taskResourceName"] = json!(generated);
    written["spec"]["minReservedMembers"] = json!(2);
    written["spec"]["lifecycleSeconds"] = json!(300);
    written["spec"]["resourceReservedSeconds"] = json!(30);
    assert_eq!(admitted, written);
    assert_eq!(create(admitted.clone()), Decision::mutate(admitted));
}

#[test]
fn a_duration_of_zero_is_replaced_with_a_warning() {
    let decision = create(with(group(), "/spec/retryIntervalSeconds", json!(0)));
    assert!(
        decision.warnings()[0].starts_with("spec.retryIntervalSeconds is 0, which means unset")
    );
    assert_eq!(decision.object.unwrap()["spec"]["retryIntervalSeconds"], 30);
}

#[test]
fn generated_names_are_valid_and_distinct_for_the_longest_group_name() {
    let twin = json!({"domainID": "east", "minReservedPods": 1});
    let group = with(group(), "/spec/outOfControlledParties", json!([twin, twin]));
    let name = format!("{}.{}", "a".repeat(239), "b".repeat(13));
    let names = names(&create(with(group, "/metadata/name", json!(name))).object.unwrap());
    assert!(names.iter().all(|name| is_dns_subdomain(name)), "{names:?}");
    assert_eq!(names.iter().collect::<std::collections::BTreeSet<_>>().len(), 4);
}

#[test]
fn a_group_with_generate_name_is_left_for_the_controller_to_name() {
    let admitted = create(with(group(), "/metadata", json!({"generateName": "g-"})));
    assert_eq!(names(&admitted.object.unwrap()), ["", ""]);
}

#[test]
fn applying_a_running_group_again_keeps_its_names() {
    let running = |group| with(group, "/status", json!({"phase": "Reserving"}));
    let stored = running(create(group()).object.unwrap());
    let again = running(with(group(), "/metadata/uid", json!("assigned-since")));
    let decision = update(stored.clone(), again.clone());
    assert_eq!(decision.findings, []);
    assert_eq!(names(&decision.object.unwrap()), names(&stored));

    let decision = update(stored.clone(), with(again, "/spec/parties/1/pods/1/name", json!("s2")));
    assert!(
        decision.warnings()[0].starts_with("The parties of this group changed after it started")
    );
    assert_eq!(names(&decision.object.unwrap()), names(&stored));
}

#[test]
fn an_update_is_judged_only_if_it_changes_the_spec() {
    let impossible = with(group(), "/spec/minReservedMembers", json!(3));
    let relabelled = with(impossible.clone(), "/metadata/labels", json!({"a": "b"}));
    let decision = update(impossible.clone(), relabelled);
    assert!(decision.allowed() && decision.object.is_none());
    assert!(update(group(), impossible).message().unwrap().contains("only 2 parties"));
}

#[test]
fn a_new_pod_of_a_group_gains_the_gate_once() {
    let gated = create(pod()).object.unwrap();
    let gates = json!([{"name": "example.com/quota"}, {"name": "slicegate.io/task-group"}]);
    assert_eq!(gated, with(pod(), "/spec/schedulingGates", gates));
    assert_eq!(create(gated.clone()).object, Some(gated));
}

#[test]
fn other_pods_are_left_alone() {
    for decision in [
        admit(Request::create(pod()), Mode::Kuscia),
        update(pod(), pod()),
        create(with(pod(), "/metadata/annotations", json!(null))),
        create(with(pod(), "/metadata/annotations", json!({keys::GROUP: ""}))),
    ] {
        assert!(decision.allowed() && decision.object.is_none(), "{decision:?}");
    }
}

#[test]
fn a_pod_of_no_group_does_not_count_as_checked() {
    let decision = create(with(pod(), "/metadata/annotations", json!(null)));
    assert_eq!(decision.findings[0].code, Some(slicegate_kit::code::SKIPPED));
}

#[test]
fn a_pod_that_names_its_node_is_told_that_it_will_not_wait() {
    let decision = create(with(pod(), "/spec/nodeName", json!("node-1")));
    assert!(decision.allowed() && decision.object.is_none());
    assert_eq!(
        decision.warnings(),
        [
            r#"spec.nodeName is "node-1", so the pod will not wait for group "g". Use a nodeSelector instead."#
        ]
    );
}
