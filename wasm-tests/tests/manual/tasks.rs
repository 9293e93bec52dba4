//! Each task page, in the world that it describes.

use serde_json::{Value, json};
use slicegate_harness::{Authority, Cluster, Serve, documents, eventually, ray};

use crate::lab::Lab;
use crate::reader::PageReader;
use crate::site::POOL;
use crate::support::{example, slicegate};

const NO_CLUSTER: &str = "/dev/null";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

fn add_pool(cluster: &Cluster, name: &str, topology: &str, hosts: usize, chips: &str) {
    let labels = json!({
        POOL: name,
        "cloud.google.com/gke-tpu-accelerator": "tpu-v6e-slice",
        "cloud.google.com/gke-tpu-topology": topology,
    });
    for host in 0..hosts {
        cluster.add_node(&format!("{name}-{host}"), &labels, &json!({"google.com/tpu": chips}));
    }
}

fn add_namespace(cluster: &Cluster, name: &str) {
    cluster.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
}

fn new(arguments: &str) -> String {
    slicegate(&["new"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>()).exits(0).stdout
}

#[test]
fn the_readme_shows_what_the_commands_print() {
    // The block that builds and tests would start these very tests.
    PageReader::new("README.md", NO_CLUSTER).in_checkout().without("scripts/test").read_to_end();
}

/// No Kueue runs, so the queue admits at once. No container runs either.
#[test]
fn a_job_and_a_server_go_from_new_to_running() {
    let lab = Lab::start(&[]);
    let _deployments = lab.cluster.start_controller_manager(&["deployment", "replicaset"]);
    add_namespace(&lab.cluster, "ml");
    add_pool(&lab.cluster, "v6e-a", "4x4", 4, "4");
    add_pool(&lab.cluster, "v6e-small", "2x2", 1, "4");
    lab.run(|| PageReader::new("docs/write-a-job.md", lab.cluster.kubeconfig()).read_to_end());
}

#[test]
fn a_repository_is_checked_and_a_wrong_change_fails_the_check() {
    let cluster = Cluster::start();
    add_namespace(&cluster, "slicegate");
    let config = json!({"policies": [{"name": "workload-topology"}, {"name": "ray-topology"}]});
    cluster.create(&json!({
        "apiVersion": "v1", "kind": "ConfigMap", "data": {"config.yaml": config.to_string()},
        "metadata": {"namespace": "slicegate", "name": "slicegate-webhook"},
    }));
    let mut reader = PageReader::new("docs/ci.md", cluster.kubeconfig());
    reader.files.write("charts/train/Chart.yaml", "apiVersion: v2\nname: train\nversion: 1.0.0\n");
    reader.files.write("charts/train/templates/job.yaml", example("jobset.yaml"));
    reader.files.write("k8s/base/ray.yaml", example("ray-cluster.yaml"));
    reader.files.write("k8s/base/kustomization.yaml", "resources: [ray.yaml]\n");
    reader.files.write("k8s/dev/kustomization.yaml", "resources: [../base]\nnamespace: dev\n");
    reader.files.write("k8s/prod/kustomization.yaml", "resources: [../base]\n");
    reader.files.write("envs/dev.yaml", "{}");
    reader.read_to_end();

    let project = std::fs::read_to_string(reader.files.path().join(".slicegate.yaml")).unwrap();
    reader.files.write(".slicegate.yaml", project + "config: webhook.yaml\n");
    let (has_passed, output) = reader.shell("slicegate run .");
    assert!(has_passed, "{output}");
    reader.files.write("charts/train/templates/job.yaml", example("broken/too-few-pods.yaml"));
    let (has_passed, output) = reader.shell("slicegate run . -o github");
    assert!(
        !has_passed && output.contains("::error file=charts/train/templates/job.yaml"),
        "{output}"
    );
}

/// Runs the server with the chart's config, and has the API server call it as the chart asks.
fn serve_release(cluster: &Cluster) -> Serve {
    let config = cluster.objects("v1", "ConfigMap", "slicegate").get("slicegate-webhook").unwrap();
    let config = config["data"]["config.yaml"].as_str().unwrap();
    let server = Serve::builder().config(config).kubeconfig(cluster.kubeconfig()).start();
    let configurations = cluster.objects(ADMISSION, "ValidatingWebhookConfiguration", "");
    let mut configuration = configurations.get("slicegate-webhook").unwrap();
    for webhook in configuration["webhooks"].as_array_mut().unwrap() {
        let url = server.url(webhook["clientConfig"]["service"]["path"].as_str().unwrap());
        webhook["clientConfig"] = json!({"url": url, "caBundle": Authority::shared().bundle()});
    }
    cluster.register_configuration(&configuration);
    server
}

#[test]
fn the_webhook_is_rolled_out_until_it_denies() {
    let cluster = Cluster::start();
    ray::install_crds(&cluster);
    cluster.install_minimal_crd("jobset.x-k8s.io/v1alpha2", "JobSet");
    // These need a registry, and a kubelet. scripts/e2e has both.
    let reader = PageReader::new("docs/rollout.md", cluster.kubeconfig()).in_checkout();
    let mut reader = reader.without("scripts/image").without("kubectl -n slicegate logs");
    reader.files.write("manifests/train.yaml", example("jobset.yaml"));
    let deployments = cluster.objects("apps/v1", "Deployment", "slicegate");
    let call_ready = |deployment: &Value| {
        let replicas = &deployment["spec"]["replicas"];
        let status = json!({
            "observedGeneration": deployment["metadata"]["generation"], "replicas": replicas,
            "updatedReplicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas,
            "conditions": [
                {"type": "Available", "status": "True"},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ],
        });
        deployments.patch_status("slicegate-webhook", &status);
    };
    std::thread::scope(|scope| {
        let reading = scope.spawn(|| {
            reader.read_up_to("--dry-run=server");
            let _server = serve_release(&cluster);
            reader.read_to_end();
        });
        while !reading.is_finished() {
            deployments.list().iter().for_each(call_ready);
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
    });
}

#[test]
fn a_stuck_slice_is_found_and_freed() {
    let lab = Lab::start(&[]);
    ["ml", "lab"].iter().for_each(|name| add_namespace(&lab.cluster, name));
    add_pool(&lab.cluster, "v6e-a", "4x4", 4, "4");
    let container =
        json!({"name": "main", "image": "app", "resources": {"limits": {"google.com/tpu": 4}}});
    lab.cluster.create(&json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"namespace": "lab", "name": "notebook"},
        "spec": {"nodeName": "v6e-a-0", "containers": [container]},
    }));
    lab.run(|| {
        eventually("the notebook runs", || {
            lab.cluster.pods("lab").list()[0]["status"]["phase"] == "Running"
        });
        lab.cluster.create(&documents(&new("jobset --accelerator v6e-16 -n ml"))[0]);
        PageReader::new("docs/on-call.md", lab.cluster.kubeconfig()).read_to_end();
    });
}
