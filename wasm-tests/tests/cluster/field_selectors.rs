//! A cached list selects by field as the API server does.

use serde_json::{Value, json};
use slicegate::context::{ContextSource, FileContext, ListQuery};
use slicegate_harness::runtime;
use slicegate_kit::context::List;

use crate::support::*;

#[test]
fn an_absent_field_has_the_value_that_the_api_server_gives_it() {
    let namespace = cluster().namespace("fields");
    let pod = json!({"containers": [{"name": "a", "image": "a"}], "restartPolicy": "Never"});
    let labelled =
        json!({"metadata": {"labels": {"a": "b"}}, "spec": {"containers": pod["containers"]}});
    let event = json!({"involvedObject": {"namespace": namespace}, "source": {"component": "a"}});
    for (api_version, kind, mut object, field, values) in [
        ("v1", "Node", json!({}), "spec.unschedulable", ["false", ""]),
        ("v1", "Pod", json!({"spec": pod}), "spec.hostNetwork", ["false", ""]),
        ("v1", "Pod", json!({"spec": pod}), "spec.nodeName", ["", "false"]),
        (
            "batch/v1",
            "Job",
            json!({"spec": {"template": {"spec": pod}}}),
            "status.successful",
            ["0", ""],
        ),
        (
            "v1",
            "ReplicationController",
            json!({"spec": {"template": labelled}}),
            "status.replicas",
            ["0", ""],
        ),
        ("v1", "Event", event, "source", ["a", ""]),
    ] {
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        object["metadata"] = json!({"generateName": "a-", "namespace": namespace});
        let stored = cluster().create(&object);
        let objects = cluster().objects(api_version, kind, &namespace);
        let files = FileContext::default();
        files.insert(stored.clone(), &namespace);
        for (value, should_match) in values.into_iter().zip([true, false]) {
            let selector = format!("metadata.name={},{field}={value}", name(&stored));
            let path = format!("{}?fieldSelector={selector}", objects.path());
            let theirs =
                cluster().request("GET", &path, &Value::Null).unwrap()["items"] != json!([]);
            let (api_version, kind) = (api_version.into(), kind.into());
            let call =
                List { api_version, kind, field_selector: Some(selector), ..List::default() };
            let ours = runtime().block_on(files.list(&ListQuery::new(call, &[]).unwrap())).unwrap();
            assert_eq!([theirs, !ours.is_empty()], [should_match; 2], "{field}={value}");
        }
        objects.delete_now(name(&stored));
    }
}
