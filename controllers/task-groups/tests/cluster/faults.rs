//! Crashes, races, stale caches and refused requests.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::support::*;

/// All that the controller wrote, with what differs between two runs replaced by its meaning.
fn outcome(stage: &Stage) -> String {
    let (group, north, south) =
        (stage.group(), stage.resource(&stage.north), stage.resource(&stage.south));
    let mut objects = json!([group, north, south, stage.pods()]);
    drop_times_and_versions(&mut objects);
    let mut text = objects.to_string();
    for (object, meaning) in [(&north, "north"), (&south, "south")] {
        text = text.replace(name(object), &format!("name of {meaning}"));
    }
    let all = [group, north, south].into_iter().chain(stage.pods());
    for (index, object) in all.enumerate() {
        text = text.replace(object["metadata"]["uid"].as_str().unwrap(), &format!("uid {index}"));
    }
    text.replace(&stage.north, "north").replace(&stage.south, "south")
}

fn drop_times_and_versions(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.retain(|key, _| key != "managedFields" && key != "resourceVersion");
            map.values_mut().for_each(drop_times_and_versions);
        }
        Value::Array(list) => list.iter_mut().for_each(drop_times_and_versions),
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => *text = "a time".into(),
        _ => {}
    }
}

/// Runs a group to its end, killing the controller once the API server has taken `limit` writes.
/// Gives the outcome, and the number of writes.
fn run_with_crash(mode: &str, limit: Option<usize>) -> (String, usize) {
    let stage = Stage::new();
    // One for each process, so that a late request of the killed one still meets its own rule.
    let (first, second) = (Proxy::start(&stage), Proxy::start(&stage));
    stage.add_pods(gated_pod);
    stage.cluster.create(&stage.two_parties());
    if let Some(limit) = limit {
        let mut writes = 0;
        first.set_rule(move |line| {
            if line.starts_with("GET") {
                return Verdict::Pass;
            }
            writes += 1;
            match writes {
                _ if writes < limit => Verdict::Pass,
                _ if writes == limit => Verdict::LoseAnswer,
                _ => Verdict::Hang,
            }
        });
        let doomed = first.controller(&[mode]);
        doomed.0.wait_until("the writes are made", || first.answers().len() == limit);
        doomed.0.kill();
    }
    let _controller = second.controller(&[mode]);
    if mode == "--mode=gates" {
        stage.wait_for_end("Reserved");
    } else {
        stage.wait_for_phase("Reserving");
        eventually("the pods are stamped", || stage.pods().iter().all(|pod| stamp(pod).is_some()));
    }
    stage.let_controller_catch_up();
    let writes = [first.writes(), second.writes()].concat();
    for (line, body) in &writes {
        assert_ne!(body["metadata"]["labels"][key("task-resource-uid")], "", "{line}");
    }
    for (pod, domain) in stage.pods().iter().zip([&stage.north, &stage.south, &stage.south]) {
        assert_linked(pod, &stage.resource(domain), &stage.group());
    }
    (outcome(&stage), writes.len())
}

#[test]
fn killed_after_any_write_it_ends_with_the_same_objects() {
    for mode in ["--mode=kuscia", "--mode=gates"] {
        let (expected, writes) = run_with_crash(mode, None);
        assert!(writes >= 11, "two TaskResources, three pods twice, and the group: {writes}");
        for limit in 1..=writes {
            assert_eq!(
                run_with_crash(mode, Some(limit)).0,
                expected,
                "{mode}, after write {limit}"
            );
        }
    }
}

#[test]
fn after_already_exists_pods_get_the_real_uid() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    proxy.on(&["POST"], Verdict::Repeat);
    let controller = proxy.controller(&[]);
    let group = stage.reserving(&stage.two_parties());
    let creates = proxy.answers().into_iter().filter(|(line, _)| line.starts_with("POST"));
    assert_eq!(creates.map(|(_, status)| status.as_u16()).collect::<Vec<_>>(), [409, 409]);
    assert_linked(&stage.pods()[0], &stage.resource(&stage.north), &group);
    assert_eq!(controller.passes("error"), 0);
}

#[test]
fn a_cache_that_lacks_the_task_resources_does_not_fail_the_group() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    proxy.on(&["/taskresources?", "watch=true"], Verdict::Hang);
    let _controller = proxy.controller(&[]);
    stage.add_pods(pod);
    stage.cluster.create(&stage.two_parties());
    let wake =
        |why: &str| stage.groups().patch("g", &json!({"metadata": {"labels": {"woken": why}}}));
    for domain in [&stage.north, &stage.south] {
        stage.resource(domain);
    }
    wake("created");
    eventually("the pods are stamped", || stage.pods().iter().all(|pod| stamp(pod).is_some()));
    stage.let_controller_catch_up();
    assert_eq!(phase(&stage.group()), "Reserving");

    stage.mark(&stage.north, "Reserved");
    stage.mark(&stage.south, "Reserved");
    wake("reserved");
    stage.wait_for_end("Reserved");
}

#[test]
fn a_cache_that_lacks_a_task_resource_whose_name_was_dropped_does_not_double_it() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    proxy.on(&["/taskresources?", "watch=true"], Verdict::Hang);
    stage.cluster.create(&pod(&stage.north, "n0"));
    let mut named = stage.two_parties();
    named["spec"]["parties"][0]["taskResourceName"] = json!("from-the-policy");
    stage.cluster.create(&named);
    let _controller = proxy.controller(&[]);
    stage.resource(&stage.north);

    stage.groups().patch("g", &json!({"spec": stage.two_parties()["spec"]}));
    // Only a pass over the new spec can save this reason.
    stage.cluster.create(&pod(&stage.south, "s0"));
    let reason = format!("Failed to create task resource, pod {}/s1 not found", stage.south);
    stage.wait_for_problem("TaskResourcesCreated", &reason);
    assert_eq!(name(&stage.resource(&stage.north)), "from-the-policy");
}

#[test]
fn an_overloaded_api_server_is_named_and_uses_no_retries() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    proxy.on(&["PATCH", "/pods/n0"], Verdict::Throttle);
    let controller = proxy.controller(&["--max-retries=0"]);
    stage.add_pods(pod);
    stage.cluster.create(&stage.two_parties());
    let reason = format!(
        "Failed to create task resource, cannot patch Pod {}/n0: throttled by the test",
        stage.north
    );
    stage.wait_for_problem("TaskResourcesCreated", &reason);
    eventually("it has tried again", || controller.passes("error") >= 3);
    assert_eq!(phase(&stage.group()), "Creating");
    proxy.pass_all();
    stage.wait_for_phase("Reserving");
}

#[test]
fn a_refused_request_is_shown_while_the_phase_stays_and_is_tried_again() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    // How many passes fail while the test looks depends on the machine.
    let _controller = proxy.controller(&["--max-retries=1000"]);
    let mut group = group("g", &[party(&stage.north, &["n0"])]);
    group["spec"]["parties"][0]["taskResourceName"] = json!("n");
    let refused =
        |what: &str| format!("cannot {}: refused by the test", what.replace("NS", &stage.north));
    let shows = |kind, reason: String, wanted: &str| {
        assert_eq!(phase(&stage.wait_for_problem(kind, &reason)), wanted);
    };

    proxy.on(&["POST"], Verdict::Refuse);
    stage.cluster.create(&pod(&stage.north, "n0"));
    stage.cluster.create(&group);
    let reason = format!("Failed to create task resource, {}", refused("create TaskResource NS/n"));
    shows("TaskResourcesCreated", reason, "Creating");
    proxy.pass_all();
    eventually("the pod is stamped", || stamp(&stage.pods()[0]).is_some());

    proxy.on(&["PATCH", "/pods/"], Verdict::Refuse);
    let unstamp =
        json!({"metadata": {"annotations": {key("taskresource-reserving-timestamp"): null}}});
    stage.cluster.pods(&stage.north).patch("n0", &unstamp);
    shows("PodAnnotationUpdated", refused("patch Pod NS/n0"), "Reserving");
    // The patch stays refused: a pass that is already past its reads would leave nothing to retry.
    proxy.set_rule(|line| {
        let is = |method, path| line.starts_with(method) && line.contains(path);
        let refuse = is("GET", "/taskresources/n") || is("PATCH", "/pods/");
        if refuse { Verdict::Refuse } else { Verdict::Pass }
    });
    shows("TaskResourcesListed", refused("get TaskResource NS/n"), "Reserving");
    proxy.on(&["PATCH", "/taskresources/n"], Verdict::Refuse);
    stage.mark(&stage.north, "Reserved");
    shows("TaskResourcesScheduled", refused("patch TaskResource NS/n"), "Reserved");

    proxy.pass_all();
    let group = stage.wait_for_end("Reserved");
    let conditions = group["status"]["conditions"].as_array().unwrap();
    assert!(conditions.iter().all(|condition| condition["status"] == "True"), "{conditions:?}");
}

#[test]
fn giving_up_fails_the_task_resources_too() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    proxy.on(&["PATCH", "/pods/s1"], Verdict::Refuse);
    let controller = proxy.controller(&["--max-retries=4"]);
    stage.add_pods(pod);
    stage.cluster.create(&stage.two_parties());
    let group = stage.wait_for_end("Failed");
    assert!(
        condition(&group, "TaskResourcesCreated").unwrap().1.ends_with("s1: refused by the test")
    );
    assert!(holds(&group, "TaskResourceGroupFailed"));
    for resource in [stage.resource(&stage.north), stage.resource(&stage.south)] {
        assert!(phase(&resource) == "Failed" && is_complete(&resource), "{resource}");
    }
    assert_eq!(controller.passes("error"), 5);
}

#[test]
fn a_settled_group_causes_no_further_write() {
    let stage = Stage::new();
    let proxy = Proxy::start(&stage);
    let controller = proxy.controller(&["--mode=gates"]);
    stage.add_pods(gated_pod);
    stage.cluster.create(&stage.two_parties());
    stage.wait_for_end("Reserved");
    stage.let_controller_catch_up();
    let writes = proxy.writes();

    let touch = json!({"metadata": {"labels": {"touched": "yes"}}});
    stage.groups().patch("g", &touch);
    stage.cluster.pods(&stage.north).patch("n0", &touch);
    stage.cluster.pods(&stage.south).delete_now("s0");
    stage.let_controller_catch_up();
    drop(controller);
    let _controller = proxy.controller(&["--mode=gates"]);
    stage.let_controller_catch_up();
    assert_eq!(proxy.writes(), writes);
}

#[test]
fn a_group_goes_on_after_the_api_server_restarts() {
    let stage = Stage::new();
    let controller = stage.controller(&["--mode=gates"]);
    stage.cluster.create(&stage.two_parties());
    stage.wait_for_phase("Creating");
    stage.cluster.start_api_server();
    stage.add_pods(gated_pod);
    stage.wait_for_end("Reserved");
    assert!(controller.metric("slicegate_task_groups_watch_errors_total") > 0);
}
