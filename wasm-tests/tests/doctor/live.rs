use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::ray::{Group, slot};
use slicegate_harness::{Cluster, free_port, run, tool};

use crate::fixture::{FAULTS, brief, pods, surroundings};
use crate::support::{Output, piped, slicegate, stream};

pub fn doctor(kubeconfig: &Path, namespace: &str, flags: &[&str]) -> Output {
    let common = ["doctor", "-o", "json", "-n", namespace, "--kubeconfig"];
    slicegate(&[&common[..], &[kubeconfig.to_str().unwrap()], flags].concat())
}

/// A new namespace that holds the fixture's pods, as `plant` left them.
pub fn planted(flags: &[&str], plant: impl FnOnce(&mut Vec<Value>)) -> String {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("doctor");
    let mut pods = pods(&namespace, flags);
    plant(&mut pods);
    for object in surroundings(&namespace).iter().chain(&pods) {
        cluster.create(object);
    }
    namespace
}

/// Runs a finding's command in a shell. No kubelet ends pods here, so kubectl must not wait.
pub fn mend(finding: &Value, folder: &Path) {
    let command = finding["command"].as_str().unwrap().replace(" delete ", " delete --wait=false ");
    let script = format!(r#"kubectl() {{ "$REAL" "$@"; }}; {command}"#);
    let mut shell = Command::new("sh");
    shell.env("REAL", tool("kubectl")).env("KUBECACHEDIR", folder).current_dir(folder);
    run(shell.args(["-c", &script]));
}

#[test]
fn each_fault_is_found_live_and_in_a_dump_and_its_command_mends_it() {
    let (cluster, files) = (Cluster::shared(), slicegate_harness::Scratch::new());
    for (plant, expected) in FAULTS {
        let namespace = planted(&[], plant);
        let findings = doctor(cluster.kubeconfig(), &namespace, &[]).exits(1).entries();
        assert_eq!(brief(&findings), expected);

        let dump =
            run(cluster.kubectl().args(["get", "pods,svc,nodes", "-oyaml", "-n", &namespace]));
        assert_eq!(brief(&piped(dump, &["doctor", "-o", "json"]).exits(1).entries()), expected);

        mend(&findings[0], files.path());
        doctor(cluster.kubeconfig(), &namespace, &[]).exits(0);
    }
}

#[test]
fn a_service_that_selects_other_pods_is_left_alone() {
    let (cluster, namespace) = (Cluster::shared(), planted(&[], |_| {}));
    let patch = json!({"spec": {"selector": {"ray.io/cluster": "other"}}});
    cluster.objects("v1", "Service", &namespace).patch("ray-headless", &patch);
    let output =
        doctor(cluster.kubeconfig(), &namespace, &[]).exits(1).prints("does not select them");
    assert_eq!(output.prints("may be another workload's").entries()[0]["command"], "");
}

#[test]
fn a_healthy_cluster_stays_healthy_while_an_old_slice_terminates() {
    let cluster = Cluster::shared();
    for flags in [&[][..], &["--no-index-labels"]] {
        let namespace = planted(flags, |_| {});
        assert_eq!(doctor(cluster.kubeconfig(), &namespace, &[]).exits(0).json(), json!([]));
        for (index, mut pod) in pods(&namespace, flags).into_iter().take(4).enumerate() {
            cluster.pods(&namespace).delete(&format!("w{index}"));
            pod["metadata"]["name"] = format!("new{index}").into();
            if flags.is_empty() {
                pod["metadata"]["labels"]["ray.io/worker-group-replica-name"] = "tpu-new".into();
            }
            cluster.create(&pod);
        }
        doctor(cluster.kubeconfig(), &namespace, &[]).exits(0).complains("4 terminating pods");
    }
}

#[test]
fn listing_pods_is_the_only_right_that_it_needs() {
    let (cluster, namespace) = (Cluster::shared(), planted(&[], FAULTS[1].0));
    let rules = |resource| json!([{"apiGroups": [""], "resources": [resource], "verbs": ["list"]}]);
    let reader = cluster.kubeconfig_with_rules(&rules("pods"));
    let output = doctor(&reader, &namespace, &[])
        .exits(1)
        .complains("may not list nodes")
        .complains("No Services were read");
    assert_eq!(brief(&output.entries()), FAULTS[1].1);
    let stranger = cluster.kubeconfig_with_rules(&rules("configmaps"));
    doctor(&stranger, &namespace, &[]).exits(2).complains("cannot list pods");
}

#[test]
fn more_pods_than_one_page_are_all_read() {
    let cluster = Cluster::shared();
    let namespace = cluster.namespace("pages");
    for _ in 0..260 {
        cluster.create(&Group::new(&namespace, 4).pod());
    }
    doctor(cluster.kubeconfig(), &namespace, &[]).exits(1).prints("touched 260 pods");
}

#[test]
fn a_cluster_out_of_reach_is_bad_input_and_no_denial() {
    let url = format!("https://127.0.0.1:{}", free_port());
    let kubeconfig = Cluster::shared().write_kubeconfig(&url, "token");
    for verb in ["doctor", "run"] {
        slicegate(&[verb, "--kubeconfig", kubeconfig.to_str().unwrap()])
            .exits(2)
            .complains("cannot reach the cluster: Connection refused");
    }
}

#[test]
fn run_takes_context_from_the_cluster_and_from_its_own_input_and_writes_nothing() {
    let cluster = Cluster::shared();
    let mut pod = Value::Null;
    let namespace = planted(&["--no-index-labels"], |pods| {
        pod = Group::new(pods[0]["metadata"]["namespace"].as_str().unwrap(), 4).pod();
        pod["metadata"]["ownerReferences"] = pods[0]["metadata"]["ownerReferences"].clone();
        pods.drain(1..3);
    });
    let arguments = ["run", "-o", "json", "--kubeconfig", cluster.kubeconfig().to_str().unwrap()];
    let entries = piped(stream([&pod, &pod, &pod]), &arguments).exits(0).entries();
    let slots: Vec<_> = entries.iter().map(|entry| slot(&entry["object"])).collect();
    assert_eq!(slots, [(0, 1), (0, 2), (2, 0)]);
    assert_eq!(cluster.pods(&namespace).list().len(), 6);
}

#[test]
fn rights_to_one_namespace_are_enough_for_it_and_one_that_does_not_exist_is_an_error() {
    let (cluster, namespace) = (Cluster::shared(), planted(&[], FAULTS[1].0));
    for command in ["serviceaccount team", "role reader --verb=list --resource=pods,services"] {
        run(cluster.kubectl().args(["create", "-n", &namespace]).args(command.split(' ')));
    }
    let binding = ["create", "rolebinding", "team", "--role=reader", "-n", &namespace];
    run(cluster.kubectl().args(binding).arg(format!("--serviceaccount={namespace}:team")));
    cluster.wait_for_right(&namespace, "team", "list", "", "pods");
    let team = cluster.kubeconfig_for_account(&namespace, "team");

    let output = doctor(&team, &namespace, &[]).exits(1).complains("may not list nodes");
    assert_eq!(
        brief(&output.complains(&format!("may list pods only in {namespace}")).entries()),
        FAULTS[1].1
    );
    slicegate(&["doctor", "--kubeconfig", team.to_str().unwrap()])
        .exits(2)
        .complains("Name a namespace with -n");
    doctor(cluster.kubeconfig(), "absent", &[]).exits(2).complains("no namespace \"absent\"");
}
