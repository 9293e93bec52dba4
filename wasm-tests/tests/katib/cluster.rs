//! `serve` behind a real API server, with the chart's config, role and registration.

use std::sync::LazyLock;

use serde_json::{Value, json};
use slicegate_harness::{
    Authority, Cluster, Scratch, Serve, call_in_time, output_in_time, render_chart,
};

use crate::lab::{COLLECTOR_IMAGE, Lab, primary, reference, sidecar};

const INJECTION_LABEL: &str = "katib.kubeflow.org/metrics-collector-injection";

fn chart_object(kind: &str, settings: Value) -> Value {
    let policies = json!({
        "tpu-pod": {"enabled": false},
        "ray-topology": {"enabled": false},
        "katib-sidecar": {"enabled": true, "settings": settings},
    });
    let objects = render_chart("slicegate", &json!({"policies": policies}));
    objects.into_iter().find(|object| object["kind"] == kind).unwrap()
}

fn cluster() -> &'static Cluster {
    static SERVER: LazyLock<Serve> = LazyLock::new(|| {
        let cluster = Cluster::shared();
        cluster.install_crd("kubeflow.org/v1beta1", "Trial", "katib/trial.yaml");
        cluster.install_crd("kubeflow.org/v1beta1", "Suggestion", "katib/suggestion.yaml");
        cluster.install_minimal_crd("kubeflow.org/v1", "PyTorchJob");
        cluster.create(
            &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kubeflow"}}),
        );
        cluster.create(&Lab::new().config_map().unwrap());

        let account =
            cluster.kubeconfig_with_rules(&chart_object("ClusterRole", json!({}))["rules"]);
        let config = chart_object("ConfigMap", json!({}))["data"]["config.yaml"].take();
        let server = Serve::builder().kubeconfig(account).config(config.as_str().unwrap()).start();
        let mut registration = chart_object("MutatingWebhookConfiguration", json!({}));
        let client = &mut registration["webhooks"][0]["clientConfig"];
        let url = server.url(client["service"]["path"].as_str().unwrap());
        *client = json!({"url": url, "caBundle": Authority::shared().bundle()});
        registration["webhooks"][0]["timeoutSeconds"] = json!(30);
        cluster.register_configuration(&registration);
        server
    });
    LazyLock::force(&SERVER);
    Cluster::shared()
}

/// A namespace that holds a lab's Suggestion, Trial and job.
struct Stored {
    namespace: String,
    job: Value,
    /// Not yet created.
    pod: Value,
}

fn store(mut lab: Lab, injection: &str) -> Stored {
    let cluster = cluster();
    let namespace = format!("lab-{:x}", rand::random::<u64>());
    let metadata = json!({"name": namespace, "labels": {INJECTION_LABEL: injection}});
    cluster.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    lab.pod["spec"]["restartPolicy"] = json!("Never");
    lab.job["spec"] = json!({"template": {"spec": lab.pod["spec"]}});
    let place = |mut object: Value, owners: &[&Value]| {
        object["metadata"]["namespace"] = json!(namespace);
        object["metadata"]["uid"] = json!(null);
        object["metadata"]["ownerReferences"] =
            owners.iter().map(|owner| reference(owner)).collect();
        object
    };
    cluster.create(&place(lab.suggestion, &[]));
    let trial = cluster.create(&place(lab.trial, &[]));
    let job = cluster.create(&place(lab.job, &[&trial]));
    let pod = place(lab.pod, &[&job]);
    Stored { namespace, job, pod }
}

#[track_caller]
fn assert_untouched(pod: &Value) {
    let stored = cluster().create(pod);
    assert_eq!(stored["metadata"]["labels"], json!(null));
    assert_eq!(stored["spec"]["containers"].as_array().unwrap().len(), 1);
    assert_eq!(primary(&stored)["command"], primary(pod)["command"]);
    assert_eq!(primary(&stored)["env"], json!(null));
}

#[test]
fn the_pod_of_a_job_is_injected_and_accepted() {
    let lab = Lab::new().stopping_early().sharing_with_the_algorithm("/ckpt");
    let Stored { pod, namespace, .. } = store(lab, "enabled");
    let stored = cluster().create(&pod);
    assert_eq!(sidecar(&stored)["image"], COLLECTOR_IMAGE);
    assert_eq!(sidecar(&stored)["args"][15], format!("tune-tpe.{namespace}:6788"));
    assert_eq!(primary(&stored)["args"], json!(["python", "fit.py", "--tag=a b"]));
    assert_eq!(primary(&stored)["volumeMounts"][0]["subPath"], "tune/tune-a1");
    assert_eq!(stored["spec"]["shareProcessNamespace"], true);
}

#[test]
fn of_a_pytorchjob_only_the_master_gets_the_sidecar() {
    let role = "training.kubeflow.org/job-role";
    for primary_labels in [json!({role: "master"}), json!({})] {
        let mut lab = Lab::new().run_by("kubeflow.org/v1", "PyTorchJob");
        lab.trial["spec"]["primaryPodLabels"] = primary_labels;
        let mut pod = store(lab, "enabled").pod;
        for (value, containers) in [("master", 2), ("worker", 1)] {
            pod["metadata"]["labels"][role] = json!(value);
            let stored = cluster().create(&pod);
            assert_eq!(stored["spec"]["containers"].as_array().unwrap().len(), containers);
            assert_eq!(stored["metadata"]["labels"]["katib.kubeflow.org/trial"], "tune-a1");
            assert_eq!(primary(&stored)["env"][0]["name"], "KATIB_TRIAL_NAME");
        }
    }
}

#[test]
fn other_pods_are_untouched() {
    assert_untouched(&store(Lab::new(), "disabled").pod);

    let Stored { mut pod, namespace, .. } = store(Lab::new(), "enabled");
    let jobs = cluster().objects("batch/v1", "Job", &namespace);
    jobs.patch("tune-a1", &json!({"metadata": {"ownerReferences": null}}));
    assert_untouched(&pod);
    jobs.delete("tune-a1");
    assert_untouched(&pod);
    pod["metadata"]["ownerReferences"][0]["kind"] = json!("CronJob");
    assert_untouched(&pod);
    pod["metadata"]["ownerReferences"] = json!([]);
    assert_untouched(&pod);
}

#[test]
fn a_deleted_trial_denies_its_pods() {
    let Stored { pod, namespace, .. } = store(Lab::new(), "enabled");
    cluster().objects("kubeflow.org/v1beta1", "Trial", &namespace).delete("tune-a1");
    let error = call_in_time(|| cluster().try_create(&pod)).unwrap_err();
    assert!(error.message.contains("trial-missing: The details come from"), "{error}");
}

#[test]
fn a_cycle_of_owners_admits_the_pod_and_kubectl_shows_why() {
    let Stored { mut pod, job, namespace } = store(Lab::new(), "enabled");
    let mut other = json!({"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob"});
    other["metadata"] =
        json!({"name": "other", "namespace": namespace, "ownerReferences": [reference(&job)]});
    let owners = json!({"metadata": {"ownerReferences": [reference(&cluster().create(&other))]}});
    cluster().objects("batch/v1", "Job", &namespace).patch("tune-a1", &owners);
    assert_untouched(&pod);

    pod["metadata"]["name"] = json!("named");
    let files = Scratch::new();
    let mut create = cluster().kubectl();
    create.args(["create", "--validate=false", "-f"]).arg(files.write("pod", pod.to_string()));
    let output = output_in_time(|| create.output());
    let warning = String::from_utf8(output.stderr).unwrap();
    let quotes_no_owner =
        warning.starts_with("Warning: owner-chain: ") && !warning.contains("other\"");
    assert!(output.status.success() && quotes_no_owner, "{warning}");
}

#[test]
fn a_role_that_may_not_read_the_owner_denies() {
    let pod = store(Lab::new(), "enabled").pod;
    let rules = json!([{"apiGroups": ["kubeflow.org"], "resources": ["trials"], "verbs": ["get"]}]);
    let server = Serve::builder().kubeconfig(cluster().kubeconfig_with_rules(&rules));
    let server = server.config(json!({"policies": [{"name": "katib-sidecar"}]})).start();
    let response = server.admit("/validate/katib-sidecar", &pod);
    let message = response["status"]["message"].as_str().unwrap();
    assert!(message.contains("Let the policy katib-sidecar get batch/v1 Job"), "{message}");
}

#[test]
fn collectors_in_the_settings_take_config_maps_out_of_the_role() {
    let resources = |settings| chart_object("ClusterRole", settings)["rules"].to_string();
    assert!(resources(json!({})).contains(r#""resourceNames":["katib-config"]"#));
    let own = resources(json!({"collectors": [{"kind": "StdOut", "image": "c"}]}));
    assert!(own.contains("trials") && !own.contains("configmaps"), "{own}");
}
