//! It never looks healthy while it is blind.

use serde_json::{Value, json};
use slicegate_harness::{Cluster, eventually};

use super::{add_notebook, events, set_crashing, start_as_charted, waits_for_state};
use crate::site::Site;

#[test]
fn nothing_recovers_while_the_api_server_is_gone_or_a_kind_is_refused_and_a_new_kind_is_seen() {
    let cluster = Cluster::start();
    add_notebook(&cluster, "broken");
    set_crashing(&cluster, "broken", true);
    let watch = start_as_charted(&cluster);
    let is_blind_to = |kind| watch.sum("watch_blind", &[("kind", kind)]) == 1.0;
    cluster.install_minimal_crd("jobset.x-k8s.io/v1alpha2", "JobSet");
    let site = Site { cluster: &cluster, kind: "JobSet", namespace: "default".into() };
    site.submit("late", &Value::Null);
    waits_for_state(&watch, "JobSet/late", "starting");
    cluster.objects("jobset.x-k8s.io/v1alpha2", "JobSet", "default").delete("late");
    eventually("it is told of", || !events(&cluster, "default", "SliceStuck").is_empty());

    let roles = cluster.objects("rbac.authorization.k8s.io/v1", "ClusterRole", "");
    let rules = roles.get("slicegate-watch").unwrap()["rules"].take();
    let fewer: Value = serde_json::from_str(&rules.to_string().replace("\"nodes\",", "")).unwrap();
    roles.patch("slicegate-watch", &json!({"rules": fewer}));
    cluster.stop_api_server();
    eventually("the outage shows", || is_blind_to("Pod") && is_blind_to("APIServer"));
    assert!(watch.probe("/readyz").is_err());
    waits_for_state(&watch, "Pod/broken", "stuck");

    cluster.start_api_server();
    set_crashing(&cluster, "broken", false);
    add_notebook(&cluster, "new");
    set_crashing(&cluster, "new", true);
    // It goes on with what it sees, for longer than a recovery would take.
    eventually("a new fault is told of", || events(&cluster, "default", "SliceStuck").len() == 2);
    assert!(is_blind_to("Node") && !is_blind_to("Pod"));
    waits_for_state(&watch, "Pod/broken", "stuck");
    assert_eq!(events(&cluster, "default", "SliceRecovered"), [Value::Null; 0]);
    watch.process.wait_for_log("Blind to ");

    roles.patch("slicegate-watch", &json!({"rules": rules}));
    waits_for_state(&watch, "Pod/broken", "running");
    eventually("the recovery is told", || events(&cluster, "default", "SliceRecovered").len() == 1);
    assert_eq!(watch.sum("watch_blind", &[]), 0.0);
}
