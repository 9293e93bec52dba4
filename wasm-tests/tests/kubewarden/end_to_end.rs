//! The files in `deploy/kubewarden`, under Kubewarden's controller, policy-server and audit scanner.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use slicegate::builtin;
use slicegate_harness::ray::{self, Group};
use slicegate_harness::registry::Registry;
use slicegate_harness::{Cluster, Serve, documents, eventually, peer, repository, run};
use slicegate_kit::object::items;

use crate::install::{Install, NAMESPACE, in_own_network};
use crate::manifests::{grant, shipped_from};

fn example(file: &str, name: &str) -> Value {
    let text = fs::read_to_string(repository().join("examples").join(file)).unwrap();
    let mut object = documents(&text).remove(0);
    object["metadata"]["name"] = name.into();
    object["metadata"]["namespace"] = "default".into();
    object
}

#[test]
#[ignore = "needs SLICEGATE_UPSTREAM, and Kubewarden's three programs: see docs/kubewarden.md"]
fn peer_kubewarden_denies_gives_ids_and_audits() {
    in_own_network(|| {
        // It lacks the CRDs of every other workload.
        let (cluster, registry) = (Cluster::start(), Registry::open());
        ray::install_crds(&cluster);
        cluster.install_minimal_crd("jobset.x-k8s.io/v1alpha2", "JobSet");
        cluster.install_minimal_crd("kuscia.secretflow/v1alpha1", "TaskResourceGroup");
        cluster.create(&example("broken/too-few-pods.yaml", "old-jobset"));
        cluster.create(&example("broken/wrong-host-count.yaml", "old-ray"));
        cluster.create(&example("jobset.yaml", "right-jobset"));
        cluster.create(&json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "default"},
            "spec": {"containers": [{"name": "main", "image": "web"}]},
        }));

        let install = Install::start(&cluster, &registry.host);
        for policy in builtin::all().iter().map(|builtin| builtin.name) {
            grant(&cluster, policy);
            let objects = shipped_from(policy, &registry.host);
            let uri = objects.last().unwrap()["spec"]["module"].as_str().unwrap();
            run(Serve::command().args(["push", policy, uri, "--plain-http"]));
            objects.iter().for_each(|object| drop(cluster.apply(object)));
        }
        let set_mode = |mode| {
            let patch = json!({"spec": {"mode": mode}});
            install.policies().try_patch("slicegate-workload-topology", &patch)
        };
        set_mode("protect").unwrap();
        assert!(set_mode("monitor").unwrap_err().message.contains("cannot transition"));
        let (_server, url) = install.run_policy_server();

        let wrong = example("broken/too-few-pods.yaml", "new-jobset");
        let denial = eventually("a wrong JobSet is denied", || {
            cluster
                .dry_run(&wrong)
                .err()
                .filter(|error| error.message.contains("denied the request"))
        });
        assert!(denial.message.contains("parallelism"), "{}", denial.message);
        cluster.dry_run(&example("jobset.yaml", "new-jobset")).unwrap();

        a_slice_gets_its_ids(&cluster);
        the_audit_reports_what_is_wrong(&cluster, &url);
    });
}

fn a_slice_gets_its_ids(cluster: &Cluster) {
    let group = Group::new(&cluster.namespace("ray"), 4);
    cluster.create(&group.resource("RayCluster", 1));
    eventually("tpu-pod is called", || {
        cluster.dry_run(&group.pod()).is_ok_and(|pod| ray::env(&pod, "TPU_WORKER_ID").is_some())
    });
    let create = |_| eventually("the pod is created", || cluster.try_create(&group.pod()));
    let slots: BTreeSet<_> = (0..4).map(create).map(|pod| ray::slot(&pod)).collect();
    assert_eq!(slots, (0..4).map(|host| (0, host)).collect());
}

fn the_audit_reports_what_is_wrong(cluster: &Cluster, server: &str) {
    cluster.install_minimal_crd("wgpolicyk8s.io/v1alpha2", "PolicyReport");
    // What Kubewarden's chart gives the scanner, but for the workloads: our roles must give those.
    let (rbac, account) =
        ("rbac.authorization.k8s.io", json!({"name": "audit-scanner", "namespace": NAMESPACE}));
    let (version, metadata) = (format!("{rbac}/v1"), json!({"name": "audit-scanner"}));
    cluster.apply(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account}));
    cluster.apply(&json!({
        "apiVersion": version, "kind": "ClusterRole", "metadata": metadata,
        "rules": [
            {"apiGroups": [""], "resources": ["namespaces", "services"], "verbs": ["get", "list"]},
            {"apiGroups": ["policies.kubewarden.io", "wgpolicyk8s.io"], "resources": ["*"], "verbs": ["*"]},
        ],
    }));
    cluster.apply(&json!({
        "apiVersion": version, "kind": "ClusterRoleBinding", "metadata": metadata,
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "audit-scanner"},
        "subjects": [{"kind": "ServiceAccount", "name": "audit-scanner", "namespace": NAMESPACE}],
    }));
    cluster.wait_for_right(NAMESPACE, "audit-scanner", "list", "", "namespaces");

    let mut scanner = Command::new(peer("AUDIT_SCANNER"));
    scanner
        .env_clear()
        .env("KUBECONFIG", cluster.kubeconfig_for_account(NAMESPACE, "audit-scanner"));
    // The server's certificate is for the Service's name, which no DNS here knows.
    scanner.args(["--policy-server-url", server, "--insecure-ssl"]);
    run(scanner.args([
        "--kubewarden-namespace",
        NAMESPACE,
        "--namespace=default",
        "--loglevel=info",
    ]));

    let reports = cluster.objects("wgpolicyk8s.io/v1alpha2", "PolicyReport", "default").list();
    for (name, fault) in [
        ("old-jobset", Some("parallelism")),
        ("old-ray", Some("numOfHosts")),
        ("right-jobset", None),
        ("web", None),
    ] {
        let report = reports.iter().find(|report| report["scope"]["name"] == name).expect(name);
        let (summary, results) = (&report["summary"], items(&report["results"]));
        assert!(summary["error"] == 0 && summary["pass"] != 0, "{name}: {summary}");
        let failures: Vec<_> = results.iter().filter(|result| result["result"] == "fail").collect();
        assert_eq!(failures.len(), fault.iter().len(), "{report}");
        for (failure, fault) in failures.into_iter().zip(fault) {
            assert!(failure["message"].as_str().unwrap().contains(fault), "{failure}");
            assert!(failure["severity"] == "high" && failure["category"].is_string(), "{failure}");
        }
    }
}
