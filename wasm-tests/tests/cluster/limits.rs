//! tpu-limits behind a real API server, registered as the chart does it.

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{documents, eventually, repository};

use crate::charted::{self, Charted};
use crate::support::cluster;

fn template(topology: &str, limits: Value) -> Value {
    json!({
        "metadata": {"labels": {"app": "a"}},
        "spec": {
            "nodeSelector": {
                "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice",
                "cloud.google.com/gke-tpu-topology": topology,
            },
            "containers": [{"name": "a", "image": "a", "resources": {"limits": limits}}],
        },
    })
}

/// Only the first namespace has a rule.
fn limiting(namespaces: &[&str], chips: u32) -> Charted {
    let rules = json!([{"namespaces": [format!("{}*", namespaces[0])], "maxChips": chips}]);
    let policy = json!({"enabled": true, "settings": {"rules": rules}});
    let policies = json!({"tpu-limits": policy, "tpu-pod": null, "ray-topology": null, "workload-topology": null});
    Charted::start(namespaces, policies)
}

#[test]
fn a_limit_is_not_evaded_by_an_update_the_scale_subresource_or_a_bare_pod() {
    let cluster = cluster();
    let [limited, free] = ["limited", "free"].map(|prefix| cluster.namespace(prefix));
    let (tpu, cpu) = (json!({"google.com/tpu": 4}), json!({"cpu": 1}));
    let workload = |kind: &str, name: &str, replicas: u32, limits: &Value| {
        json!({
            "apiVersion": "apps/v1", "kind": kind, "metadata": {"namespace": limited, "name": name},
            "spec": {
                "replicas": replicas,
                "selector": {"matchLabels": {"app": "a"}},
                "template": template("2x2", limits.clone()),
            },
        })
    };
    let pod = |namespace: &str, topology: &str, limits: &Value| {
        json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"namespace": namespace, "name": "bare", "ownerReferences": [
                {"apiVersion": "batch/v1", "kind": "Job", "name": "forged", "uid": "1", "controller": true},
            ]},
            "spec": template(topology, limits.clone())["spec"],
        })
    };
    cluster.create(&workload("Deployment", "older", 20, &tpu));

    let charted = limiting(&[&limited, &free], 32);
    let kubectl = |line: &str| charted::kubectl(&limited, line, None);
    let denies = |message: String, chips: &str| {
        assert!(message.contains(chips) && message.contains("rules[0] of tpu-limits"), "{message}");
    };
    denies(cluster.dry_run(&pod(&limited, "16x16", &tpu)).unwrap_err().message, "256 chips");
    cluster.dry_run(&pod(&free, "16x16", &tpu)).unwrap();
    // Namesakes, of which only the request's resource tells which one is scaled.
    cluster.create(&workload("Deployment", "twin", 1, &cpu));
    cluster.create(&workload("StatefulSet", "twin", 0, &tpu));
    kubectl("scale deployment/twin --replicas=100").unwrap();
    kubectl("scale statefulset/twin --replicas=8").unwrap();
    let said = kubectl("scale statefulset/twin --replicas=9").unwrap_err();
    let rule = format!("rules[0] of tpu-limits (for namespaces {limited}*)");
    let public = format!(
        "too-many-chips: The workload would go past {rule}. See `slicegate explain too-many-chips`."
    );
    assert_eq!(said.split_once("denied the request: ").unwrap().1.trim(), public);
    assert!(charted.server.process.log().contains("36 chips"));
    denies(
        kubectl(r#"patch statefulset/twin -p {"spec":{"replicas":10}}"#).unwrap_err(),
        "40 chips",
    );
    kubectl("label deployment/older a=b").unwrap();
    kubectl("scale deployment/older --replicas=15").unwrap();
    denies(kubectl("scale deployment/older --replicas=16").unwrap_err(), "too-many-chips");

    charted.server.process.kill();
    let refusal = cluster.dry_run(&pod(&limited, "2x2", &tpu)).unwrap_err();
    assert!(refusal.message.contains("failed calling webhook"), "{refusal}");
    cluster.dry_run(&pod(&free, "2x2", &tpu)).unwrap();
    cluster.dry_run(&pod(&limited, "2x2", &cpu)).unwrap();
    cluster.dry_run(&workload("Deployment", "web", 3, &cpu)).unwrap();
    for line in [
        "scale deployment/twin --replicas=0",
        "scale deployment/twin --replicas=2",
        "label deployment/older c=d",
    ] {
        kubectl(line).unwrap();
    }
    charted.remove();
}

#[test]
fn an_outage_blocks_only_what_is_known_to_ask_for_tpus() {
    let (cluster, namespace) = (cluster(), cluster().namespace("outage"));
    let rules = json!({"enabled": true, "settings": {"rules": [{"maxChips": 4096}]}});
    let charted =
        Charted::start(&[&namespace], json!({"tpu-limits": rules, "job-key": {"enabled": true}}));
    charted.server.process.kill();

    let example = |name: &str| {
        let file = repository().join(format!("examples/{name}.yaml"));
        documents(&std::fs::read_to_string(file).unwrap()).remove(0)
    };
    let group = Group::new(&namespace, 4);
    let mut pod = template("2x2", json!({"google.com/tpu": 4}));
    pod["spec"]["restartPolicy"] = "Never".into();
    let nightly = json!({"schedule": "@daily", "jobTemplate": {"spec": {"template": pod}}});
    let trainer = json!({"trainer": {"resourcesPerNode": {"limits": {"google.com/tpu": 4}}}});
    let object = |version, kind, spec| {
        let metadata = json!({"name": "a"});
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
    };
    let others = [
        object("batch/v1", "CronJob", nightly),
        object("trainer.kubeflow.org/v1alpha1", "TrainJob", trainer),
    ];
    let ray = ["RayCluster", "RayJob", "RayService"].map(|kind| group.resource(kind, 1));
    for mut workload in ["jobset", "jobset-job", "leaderworkerset"]
        .map(example)
        .into_iter()
        .chain(ray)
        .chain(others)
    {
        workload["metadata"]["namespace"] = namespace.as_str().into();
        let refusal = cluster.dry_run(&workload).unwrap_err();
        assert!(
            refusal.message.contains("failed calling webhook"),
            "{}: {refusal}",
            workload["kind"]
        );
        let on_cpus = workload.to_string().replace("google.com/tpu", "cpu");
        cluster.dry_run(&serde_json::from_str(&on_cpus).unwrap()).unwrap();
    }
    charted.remove();
}

#[test]
fn the_controller_of_an_older_job_makes_its_pods_and_nobody_else_does() {
    let (cluster, namespace) = (cluster(), cluster().namespace("older"));
    let mut template = template("8x8", json!({"google.com/tpu": 4}));
    template["spec"]["restartPolicy"] = "Never".into();
    let job = cluster.create(&json!({
        "apiVersion": "batch/v1", "kind": "Job", "metadata": {"namespace": namespace, "name": "older"},
        "spec": {"parallelism": 16, "template": template},
    }));
    let charted = limiting(&[&namespace], 32);

    let owner = json!({
        "apiVersion": "batch/v1", "kind": "Job", "name": "older", "controller": true,
        "uid": job["metadata"]["uid"],
    });
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "ownerReferences": [owner]},
        "spec": template["spec"],
    });
    let create_as = |user: &str| {
        charted::kubectl(
            &namespace,
            &format!("create --dry-run=server --validate=false --as={user}"),
            Some(&pod),
        )
    };
    let account = |rules: &[(&str, &str, &str)]| {
        let rule = |it: &(&str, &str, &str)| json!({"verbs": [it.0], "apiGroups": [it.1], "resources": [it.2]});
        format!(
            "system:serviceaccount:default:{}",
            cluster.account_with_rules(&rules.iter().map(rule).collect())
        )
    };
    let operator = account(&[("create", "", "pods"), ("update", "batch", "jobs/status")]);
    for controller in ["system:serviceaccount:kube-system:job-controller", &operator] {
        eventually("the controller's pod is admitted", || create_as(controller));
    }
    for forger in
        [account(&[("create", "", "pods"), ("*", "batch", "jobs")]), account(&[("*", "*", "*")])]
    {
        let said = create_as(&forger).unwrap_err();
        assert!(said.contains("64 chips") && said.contains("setting controllers"), "{said}");
    }
    let said = charted::kubectl(&namespace, "create --dry-run=server", Some(&pod)).unwrap_err();
    assert!(said.contains("64 chips"), "{said}");
    charted.remove();
}
