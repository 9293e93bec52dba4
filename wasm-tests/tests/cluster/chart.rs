//! The Helm chart, installed into a real API server.

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Authority, Scratch, documents, eventually, free_port, render_chart, repository, run,
};

use crate::release::{Release, all_policies, helm};
use crate::support::*;

fn only<'a>(objects: &'a [Value], kind: &str) -> &'a Value {
    let found: Vec<_> = objects.iter().filter(|object| object["kind"] == kind).collect();
    assert_eq!(found.len(), 1, "{kind}");
    found[0]
}

#[test]
fn the_chart_lints_and_the_api_server_accepts_it() {
    let (cluster, scratch) = (cluster(), Scratch::new());
    let namespace = cluster.namespace("render");
    let restricted = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let namespaces = cluster.objects("v1", "Namespace", "");
    namespaces.patch(&namespace, &json!({"metadata": {"labels": restricted}}));

    let own_secret =
        json!({"source": "secret", "secretName": "a", "caBundle": Authority::shared().pem()});
    let variants = [
        json!({}),
        json!({
            "policies": all_policies(true),
            "provisioner": {"enabled": true},
            "taskGroups": {"enabled": true, "installCRDs": true},
            "certificates": {"source": "cert-manager"},
            "monitoring": {"serviceMonitor": true, "prometheusRule": true, "labels": {"a": "b"}},
            "networkPolicy": {"enabled": true, "apiServer": [{"ipBlock": {"cidr": "10.0.0.0/28"}}]},
        }),
        json!({
            "certificates": own_secret,
            "fullnameOverride": "n".repeat(70),
            "imagePullSecrets": [{"name": "a"}],
            "webhook": {
                "nodeSelector": {"a": "true"},
                "tolerations": [{"operator": "Exists"}],
                "podLabels": {"a": "1"},
                "extraArgs": ["--v=1"],
                "extraEnv": [{"name": "A", "value": "a: b"}],
                "extraVolumes": [{"name": "a", "emptyDir": {}}],
                "extraVolumeMounts": [{"name": "a", "mountPath": "/a"}],
            },
        }),
    ];
    for values in variants {
        run(&mut helm(&["lint", "--strict"], &values, &scratch));
        let objects = render_chart(&namespace, &values);
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let apply = ["apply", "--server-side", "--dry-run=server", "--warnings-as-errors", "-f"];
        run(cluster.kubectl().args(apply).arg(scratch.write("all.json", list.to_string())));

        for deployment in objects.iter().filter(|object| object["kind"] == "Deployment") {
            let pod = json!({
                "apiVersion": "v1", "kind": "Pod",
                "metadata": {"namespace": namespace, "name": "restricted"},
                "spec": deployment["spec"]["template"]["spec"],
            });
            cluster.dry_run(&pod).unwrap();
        }
    }
}

#[test]
fn the_defaults_survive_a_drain_and_write_only_their_own_objects() {
    let objects = render_chart("a", &json!({}));
    assert_eq!(only(&objects, "Deployment")["spec"]["replicas"], 2);
    assert_eq!(only(&objects, "PodDisruptionBudget")["spec"]["maxUnavailable"], 1);
    let roles =
        ["ClusterRole", "Role"].map(|kind| only(&objects, kind)["rules"].as_array().unwrap());
    let own = ["ValidatingWebhookConfiguration", "Secret"]
        .map(|kind| json!([only(&objects, kind)["metadata"]["name"]]));
    for rule in roles.into_iter().flatten().filter(|rule| !own.contains(&rule["resourceNames"])) {
        let reads = |verb: &Value| ["get", "list", "watch"].contains(&verb.as_str().unwrap());
        assert!(rule["verbs"].as_array().unwrap().iter().all(reads), "{rule}");
    }
    assert_eq!(render_chart("a", &json!({"policies": all_policies(false)})), [Value::Null; 0]);
}

#[test]
fn network_policies_open_each_port_to_its_own_callers() {
    let (callers, scrapers) =
        (json!([{"ipBlock": {"cidr": "10.0.0.0/28"}}]), json!([{"podSelector": {}}]));
    let render = |scrapers: &Value| {
        let values = json!({
            "networkPolicy": {"enabled": true, "apiServer": callers, "monitoring": scrapers},
            "webhook": {"port": 8443, "metricsPort": 9090},
            "provisioner": {"enabled": true},
            "taskGroups": {"enabled": true},
        });
        render_chart("a", &values)
    };
    for scrapers in [scrapers, json!([])] {
        let objects = render(&scrapers);
        let of_kind = |kind: &'static str| objects.iter().filter(move |it| it["kind"] == kind);
        assert_eq!(of_kind("NetworkPolicy").count(), 3);
        for deployment in of_kind("Deployment").map(|it| &it["spec"]) {
            let mut policies = of_kind("NetworkPolicy").map(|it| &it["spec"]);
            let policy = policies.find(|it| it["podSelector"] == deployment["selector"]).unwrap();
            let ports =
                deployment["template"]["spec"]["containers"][0]["ports"].as_array().unwrap();
            let rules = ports.iter().filter_map(|port| {
                let from = match port["name"].as_str()? {
                    "https" => &callers,
                    "metrics" if scrapers != json!([]) => &scrapers,
                    _ => return None,
                };
                Some(json!({"from": from, "ports": [{"port": port["containerPort"]}]}))
            });
            assert_eq!(policy["ingress"], rules.collect::<Value>());
        }
    }
    assert!(render_chart("a", &json!({})).iter().all(|object| object["kind"] != "NetworkPolicy"));
}

#[test]
fn workload_topology_is_told_when_jobs_get_keys() {
    let job_key = |policies: Value| {
        let objects = render_chart("a", &json!({"policies": policies}));
        let config =
            documents(only(&objects, "ConfigMap")["data"]["config.yaml"].as_str().unwrap());
        let mut entries = config[0]["policies"].as_array().unwrap().iter();
        entries.find(|entry| entry["name"] == "workload-topology").unwrap()["settings"]["jobKey"]
            .as_bool()
    };
    assert_eq!(job_key(json!({})), None);
    assert_eq!(job_key(json!({"job-key": null})), None);
    assert_eq!(job_key(json!({"job-key": {"enabled": true}})), Some(true));
    assert_eq!(job_key(json!({"job-key": {"enabled": true, "mode": "monitor"}})), None);
    let own = json!({"settings": {"jobKey": false}});
    assert_eq!(
        job_key(json!({"job-key": {"enabled": true}, "workload-topology": own})),
        Some(false)
    );
}

#[test]
fn job_key_is_told_what_the_provisioner_refuses() {
    let job_key = |env: Value| {
        let values = json!({"policies": {"job-key": {"enabled": true}}, "provisioner": {"enabled": true, "env": env}});
        let objects = render_chart("a", &values);
        let config =
            documents(only(&objects, "ConfigMap")["data"]["config.yaml"].as_str().unwrap());
        config[0]["policies"][0]["settings"].clone()
    };
    assert_eq!(
        job_key(json!({"GCP_ZONE": null, "GCP_FORCE_ON_DEMAND": false})),
        json!({"nodeServiceAccounts": []})
    );
    let env = json!({
        "GCP_ZONE": " us-east5-b", "GCP_NODE_SERVICE_ACCOUNT": "a@x", "GCP_FORCE_ON_DEMAND": true,
        "GCP_NODE_SERVICE_ACCOUNT_ALLOWLIST": "b@x, c@x,", "GCP_POD_TO_NODE_LABELS": ["team"],
    });
    let expected = json!({
        "zone": "us-east5-b", "nodeServiceAccounts": ["a@x", "b@x", "c@x"], "forceOnDemand": true,
        "podToNodeLabels": ["team"],
    });
    assert_eq!(job_key(env), expected);
}

#[test]
fn a_policy_in_monitor_mode_never_blocks() {
    let policy = |values: Value| {
        let objects = render_chart("a", &json!({"policies": {"tpu-pod": values}}));
        only(&objects, "MutatingWebhookConfiguration")["webhooks"][0]["failurePolicy"].clone()
    };
    assert_eq!(policy(json!({})), "Fail");
    assert_eq!(policy(json!({"mode": "monitor"})), "Ignore");
}

#[test]
fn an_outage_of_a_policy_for_all_pods_does_not_stop_the_webhooks_own() {
    let (cluster, namespace) = (cluster(), cluster().namespace("own"));
    let policy = json!({
        "enabled": true, "module": "/all.wasm", "mutating": true,
        "rules": [{"operations": ["*"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
    });
    let objects = render_chart(&namespace, &json!({"policies": {"all": policy, "tpu-pod": null}}));
    let mut configuration = only(&objects, "MutatingWebhookConfiguration").clone();
    let nobody = format!("https://127.0.0.1:{}", free_port());
    configuration["webhooks"][0]["clientConfig"] = json!({"url": nobody});
    cluster.register_configuration(&configuration);

    let mut pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": namespace, "name": "a"},
        "spec": only(&objects, "Deployment")["spec"]["template"]["spec"],
    });
    cluster.dry_run(&pod).unwrap();
    pod["spec"]["serviceAccountName"] = "another".into();
    let refusal = cluster.dry_run(&pod).unwrap_err();
    assert!(refusal.message.contains("failed calling webhook \"all.slicegate.io\""), "{refusal}");
}

#[test]
fn bad_values_are_refused_by_name() {
    let mine = |policy: Value| json!({"policies": {"mine": policy}});
    let mut names: Vec<_> = all_policies(true).as_object().unwrap().keys().cloned().collect();
    names.sort();
    let not_built_in = format!("Give its module, or use one of: {}", names.join(", "));
    let cases = [
        (
            json!({"certificates": {"source": "certmanager"}}),
            "certificates.source is \"certmanager\"",
        ),
        (json!({"certificates": {"source": "secret", "secretName": "a"}}), "certificates.caBundle"),
        (mine(json!({"enabled": true, "module": "/m.wasm"})), "policies.mine.rules"),
        (mine(json!({"enabled": true, "module": "/m.wasm", "rules": [{}]})), "mine.mutating"),
        (mine(json!({"enabled": true})), &not_built_in),
        (
            json!({"policies": {"tpu-pods": {"mode": "monitor"}}}),
            "policies.tpu-pods is not built in",
        ),
        (mine(json!({"enabled": false})), &not_built_in),
        (mine(json!({"enabled": "false"})), "enabled"),
        (json!({"networkPolicy": {"enabled": true}}), "networkPolicy.apiServer must say"),
        (json!({"networkPolicy": {"apiServer": [{"cidr": "10.0.0.0/28"}]}}), "cidr"),
        (json!({"webhook": {"replica": 3}}), "replica"),
        (json!({"policies": {"tpu-limits": {"enabled": true}}}), "enabled with no rules"),
        (json!({"monitoring": {"serviceMonitor": {"enabled": false}}}), "serviceMonitor"),
        (json!({"policies": {"tpu-pod": {"mode": "audit"}}}), "policies.tpu-pod.mode is \"audit\""),
        (json!({"policies": {"tpu-pod": {"lookup": "fence"}}}), "policies.tpu-pod.lookup is not"),
    ];
    for (values, expected) in cases {
        let output = helm(&["template"], &values, &Scratch::new()).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && errors.contains(expected), "{values}: {errors}");
    }
}

#[test]
fn the_server_works_with_exactly_what_the_chart_gives_it() {
    let cluster = cluster();
    for lookup in ["auto", "fence"] {
        let (release, server) = Release::running(lookup);
        let group = Group::new(&release.namespace, 4);
        let mut bad = group.resource("RayCluster", 2);
        bad["spec"]["workerGroupSpecs"][0]["numOfHosts"] = 3.into();
        eventually("both configurations are in force", || {
            let refusal =
                cluster.dry_run(&bad).err().filter(|e| e.message.contains("numOfHosts is 3"));
            refusal.ok_or("the RayCluster is not denied".to_owned())?;
            cluster.dry_run(&group.pod()).map_err(|error| error.message)
        });

        // Only a role that reads Services can find the older name.
        let legacy = "ray-headless-worker-svc";
        cluster.create(&json!({
            "apiVersion": "v1", "kind": "Service",
            "metadata": {"namespace": group.namespace, "name": legacy},
            "spec": {"clusterIP": "None"},
        }));
        eventually("the Service is seen", || {
            cluster.dry_run(&group.pod()).is_ok_and(|pod| pod["spec"]["subdomain"] == legacy)
        });
        let group = with_ray_cluster(cluster, group, 2);
        let pods: Vec<_> = (0..8).map(|_| cluster.create(&group.pod())).collect();
        assert_whole_slices(&pods, 2, 4);
        assert!(!server.log().to_lowercase().contains("forbidden"), "{}", server.log());

        // An outage stops TPU workers, and nothing else.
        server.kill();
        let refusal = cluster.dry_run(&group.pod()).unwrap_err();
        assert!(
            refusal.message.contains("failed calling webhook \"tpu-pod.slicegate.io\""),
            "{refusal}"
        );
        let mut cpu_worker = group.pod();
        cpu_worker["spec"]["containers"][0]["resources"] = json!({"limits": {"cpu": "1"}});
        assert_eq!(ray::env(&cluster.create(&cpu_worker), "TPU_WORKER_ID"), None);
        let mut not_ray = group.pod();
        not_ray["metadata"]["labels"] = json!({});
        cluster.create(&not_ray);
        cluster.create(&group.resource("RayJob", 1));
    }
}

#[test]
fn a_resumed_job_stays_on_demand_and_other_updates_skip_the_webhook() {
    let (cluster, (release, server)) = (cluster(), Release::running("auto"));
    let example = std::fs::read_to_string(repository().join("examples/jobset-job.yaml")).unwrap();
    let mut job = documents(&example).remove(0);
    job["metadata"]["namespace"] = release.namespace.as_str().into();
    job["spec"]["suspend"] = true.into();
    let selector = |job: &Value| job["spec"]["template"]["spec"]["nodeSelector"].clone();
    let on_demand = eventually("the webhook is in force", || {
        let admitted = cluster.dry_run(&job).ok().map(|job| selector(&job));
        admitted.filter(|selector| selector["job-key"].is_string())
    });
    assert!(on_demand["cloud.google.com/gke-spot"].is_null());
    cluster.create(&job);

    // As JobSet resumes a Job: with its template's selectors merged in again.
    let jobs = cluster.objects("batch/v1", "Job", &release.namespace);
    let resume =
        json!({"spec": {"suspend": false, "template": {"spec": {"nodeSelector": selector(&job)}}}});
    assert_eq!(selector(&jobs.patch("train-workers-0", &resume)), on_demand);

    server.kill();
    assert_eq!(
        jobs.patch("train-workers-0", &json!({"spec": {"suspend": true}}))["spec"]["suspend"],
        true
    );
}

#[test]
fn only_a_job_that_asks_for_its_slice_waits_for_slice_selector() {
    let (cluster, namespace) = (cluster(), cluster().namespace("slices"));
    let charted =
        crate::charted::Charted::start(&[&namespace], json!({"slice-selector": {"enabled": true}}));
    let example = std::fs::read_to_string(repository().join("examples/jobset-job.yaml")).unwrap();
    let mut plain = documents(&example).remove(0);
    plain["metadata"]["namespace"] = namespace.as_str().into();
    plain["spec"]["template"]["spec"]["nodeSelector"] =
        json!({"cloud.google.com/gke-tpu-accelerator": "tpu7x"});
    let mut asking = plain.clone();
    asking["metadata"]["labels"] = json!({
        "tpu-provisioner.cloud.google.com/inject-slice-selector": "true",
        "jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/jobset-uid": "01234567-89ab",
        "jobset.sigs.k8s.io/replicatedjob-name": "coordinators", "jobset.sigs.k8s.io/job-index": "0",
    });
    eventually("it gets the selector", || {
        let selector = cluster
            .dry_run(&asking)
            .map(|job| job["spec"]["template"]["spec"]["nodeSelector"].clone());
        selector
            .is_ok_and(|it| it["cloud.google.com/gke-tpu-slice"] == "js-train-01234567-coordina-0")
    });

    charted.server.process.kill();
    assert!(cluster.dry_run(&asking).unwrap_err().message.contains("slice-selector"));
    cluster.dry_run(&plain).unwrap();
    charted.remove();
}
