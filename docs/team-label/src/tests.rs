use serde_json::json;
use slicegate_kit::context::MemoryContext;

use super::*;

#[test]
fn a_pod_inherits_the_team_of_its_namespace() {
    let metadata = json!({"name": "default", "labels": {"team": "perception"}});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let pod = Request::create(json!({"apiVersion": "v1", "kind": "Pod"}));
    let decision = TeamLabel::admit(pod, &Settings::default(), &MemoryContext::new([namespace]));
    assert_eq!(decision.object.unwrap()["metadata"]["labels"], json!({"team": "perception"}));
}

#[test]
fn the_schema_is_current() {
    slicegate_kit::testing::assert_schema_is_current::<Settings>(env!("CARGO_MANIFEST_DIR"));
}
