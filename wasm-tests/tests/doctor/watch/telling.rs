//! Events, lines and replicas.

use serde_json::json;
use slicegate_harness::{Cluster, Scratch, Serve, Signal, Watch, eventually, run};

use super::{add_notebook, events, now, set_crashing, waits_for_state};

#[test]
fn one_replica_speaks_and_the_next_knows_since_when_and_what_was_said() {
    let cluster = Cluster::start();
    ["broken", "loading"].iter().for_each(|name| add_notebook(&cluster, name));
    let first = Watch::start(cluster.kubeconfig(), &[]);
    waits_for_state(&first, "Pod/broken", "running");
    eventually("the first leads", || first.sum("watch_leader", &[]) == 1.0);
    let second = Watch::start(cluster.kubeconfig(), &[]);

    let broke = now();
    set_crashing(&cluster, "broken", true);
    // Its hour to become ready ends soon, and no object will change then.
    let since = jiff::Timestamp::from_second(broke as i64 - 3600 + 10).unwrap();
    let unready = json!({"type": "Ready", "status": "False", "lastTransitionTime": since});
    cluster.pods("default").patch_status("loading", &json!({"conditions": [unready]}));
    waits_for_state(&first, "Pod/loading", "stuck");
    assert!(now() >= broke + 9.0);
    first.process.wait_for_log(
        "default Pod/broken broken: running → stuck: worker-crashing: A pod has a container",
    );

    eventually("both are told of", || events(&cluster, "default", "SliceStuck").len() == 2);
    let described = run(cluster.kubectl().args(["describe", "pod/broken"]));
    assert!(
        described.contains("[worker-crashing] Slice broken is stuck. A pod has a"),
        "{described}"
    );
    assert_eq!((second.series("slices"), second.sum("watch_events_total", &[])), (vec![], 0.0));

    let stuck_since = |watch: &Watch| watch.series("slice_stuck_since_timestamp_seconds");
    let (before, said) = (stuck_since(&first), events(&cluster, "default", "SliceStuck"));
    assert!(
        before[0].1 >= broke.floor() - 2.0 && before[1].1 == since.as_second() as f64,
        "{before:?}"
    );
    second.process.kill();
    first.process.signal(Signal::TERM);
    assert!(first.process.wait().success());
    let third = Watch::start(cluster.kubeconfig(), &[]);
    waits_for_state(&third, "Pod/broken", "stuck");
    assert_eq!(stuck_since(&third), before);

    // Once this Warning is there, the earlier ones have had their time to be sent again.
    add_notebook(&cluster, "marker");
    set_crashing(&cluster, "marker", true);
    set_crashing(&cluster, "broken", false);
    let all = eventually("the third tells", || {
        Some(events(&cluster, "default", "SliceStuck")).filter(|all| all.len() == 3)
    });
    assert_eq!(all[..2], said);
    let recovered =
        eventually("the recovery is told", || events(&cluster, "default", "SliceRecovered").pop());
    assert_eq!(recovered["message"], "No slice is stuck any more: 1 slice running.");
    assert_eq!([&recovered["type"], &recovered["involvedObject"]["name"]], ["Normal", "broken"]);

    cluster
        .pods("default")
        .list()
        .iter()
        .for_each(|it| cluster.pods("default").delete_now(crate::site::name(it)));
    eventually("the series end with their workloads", || {
        let per_namespace = third.sum("chip_seconds_total", &[("namespace", "default")]);
        third.series("slices").is_empty() && stuck_since(&third).is_empty() && per_namespace == 0.0
    });
}

#[test]
fn limits_are_findings_and_follow_their_file_and_a_bad_one_is_refused() {
    let (cluster, files) = (Cluster::start(), Scratch::new());
    let limit = |chips: &str| {
        let settings = format!("{{rules: [{{namespaces: [default], maxChips: {chips}}}]}}");
        files
            .write("config.yaml", format!("policies: [{{name: tpu-limits, settings: {settings}}}]"))
    };
    let config = limit("many");
    let mut refused = Serve::command();
    refused.arg("watch").arg("--kubeconfig").arg(cluster.kubeconfig()).arg("--config").arg(&config);
    let output = refused.output().unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("maxChips"),
        "{output:?}"
    );

    limit("2");
    let container =
        json!({"name": "main", "image": "app", "resources": {"limits": {"google.com/tpu": "4"}}});
    let pod = json!({"restartPolicy": "Never", "nodeSelector": serde_json::Value::from_iter(super::ONE_HOST), "containers": [container]});
    let spec = json!({"suspend": true, "template": {"spec": pod}});
    cluster.create(&json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "big"}, "spec": spec}));
    let watch =
        Watch::start(cluster.kubeconfig(), &["--no-events", "--config", config.to_str().unwrap()]);
    let denials = || {
        watch.sum(
            "workload_findings",
            &[("workload", "Job/big"), ("policy", "tpu-limits"), ("severity", "error")],
        )
    };
    eventually("the limit is a finding", || denials() == 1.0);
    limit("many");
    watch.process.wait_for_log("the new config is refused");
    assert_eq!(denials(), 1.0);
    limit("4");
    eventually("the new limit holds", || denials() == 0.0);
    assert!(cluster.objects("coordination.k8s.io/v1", "Lease", "default").list().is_empty());
}
