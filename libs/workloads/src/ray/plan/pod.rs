//! A worker group's template into a pod. Paths in errors start at the template.

use serde_json::{Map, Value, json};
use slicegate_kit::object::{annotation, items, list_at, map_at};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys;

use super::cluster::Cluster;
use super::{probes, start};

const RAY_CONTAINER: &str = "/spec/containers/0";
const KEEP_COMMAND: &str = "ray.io/overwrite-container-cmd";
const SHELL: [&str; 3] = ["/bin/bash", "-c", "--"];

pub(super) fn worker(cluster: &Cluster, name: &str, group: &Value) -> Result<Value, Finding> {
    let template = &group["template"];
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": template["metadata"],
        "spec": template["spec"],
    });
    let ray = FieldPath::new(RAY_CONTAINER);
    let original = Value::Object(map_at(&mut pod, &ray)?.clone());
    let start = start::Command::new(cluster, group, &original["resources"]);

    set_metadata(&mut pod, cluster, name, group)?;
    add_init_container(&mut pod, cluster, &original)?;
    set_command(&mut pod, &original, &start.line());
    add_env(list_at(&mut pod, &ray.key("env"))?, cluster, &start.line());
    let ports = list_at(&mut pod, &ray.key("ports"))?;
    if !ports.iter().any(|port| port["name"] == "metrics") {
        ports.push(json!({"name": "metrics", "containerPort": 8080}));
    }
    if start.get("plasma-directory").is_none() {
        add_shared_memory(&mut pod, &original)?;
    }
    let container = map_at(&mut pod, &ray)?;
    for (key, probe) in probes::defaults(cluster, &start, &original) {
        if original[key].is_null() {
            container.insert(key.into(), probe);
        }
    }
    let spec = cluster.spec();
    if spec["enableInTreeAutoscaling"] == true && spec["autoscalerOptions"]["version"] == "v2" {
        pod["spec"]["restartPolicy"] = json!("Never");
    }
    Ok(pod)
}

fn set_metadata(
    pod: &mut Value,
    cluster: &Cluster,
    name: &str,
    group: &Value,
) -> Result<(), Finding> {
    let prefix = format!("{}-{name}", cluster.name);
    let prefix = prefix[..prefix.floor_char_boundary(50)].to_lowercase();
    let metadata = map_at(pod, &FieldPath::new("/metadata"))?;
    metadata.retain(|key, _| key != "name");
    metadata.insert("generateName".into(), json!(format!("{prefix}-worker-")));
    metadata.insert("namespace".into(), json!(cluster.namespace));
    metadata.insert("ownerReferences".into(), json!([cluster.owner_reference()]));

    let labels = map_at(pod, &FieldPath::new("/metadata/labels"))?;
    labels.extend(group["labels"].as_object().cloned().unwrap_or_default());
    let identifier = format!("{}-worker", cluster.name);
    for (key, value) in [
        ("app.kubernetes.io/created-by", "kuberay-operator"),
        ("app.kubernetes.io/name", "kuberay"),
        ("ray.io/identifier", &identifier),
        ("ray.io/is-ray-node", "yes"),
    ] {
        labels.entry(key).or_insert(json!(value));
    }
    let fixed = [
        (keys::RAY_CLUSTER, cluster.name.as_str()),
        (keys::RAY_GROUP, name),
        (keys::RAY_NODE_TYPE, "worker"),
    ];
    let serve = cluster.is_for_service.then_some(("ray.io/serve", "true"));
    labels.extend(fixed.into_iter().chain(serve).map(|(key, value)| (key.into(), json!(value))));

    if keeps_command(&cluster.object) {
        let annotations = map_at(pod, &FieldPath::new("/metadata/annotations"))?;
        annotations.insert(KEEP_COMMAND.into(), json!("true"));
    }
    Ok(())
}

fn keeps_command(object: &Value) -> bool {
    annotation(object, KEEP_COMMAND).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// KubeRay's wait loop also logs as it goes; this one only waits.
fn add_init_container(pod: &mut Value, cluster: &Cluster, ray: &Value) -> Result<(), Finding> {
    let mut container = Map::from_iter([("name".into(), json!("wait-gcs-ready"))]);
    for key in ["image", "imagePullPolicy", "env", "volumeMounts", "securityContext"] {
        container.extend(ray.get(key).map(|value| (key.into(), value.clone())));
    }
    let wait =
        format!("until ray health-check --address {}; do sleep 5; done", cluster.head_address());
    let size = json!({"cpu": "200m", "memory": "256Mi"});
    container.insert("command".into(), json!(SHELL));
    container.insert("args".into(), json!([wait]));
    container.insert("resources".into(), json!({"limits": size, "requests": size}));

    // The copy above must not be blamed for a fault of its original.
    list_at(pod, &FieldPath::new(RAY_CONTAINER).key("env"))?;
    let path = FieldPath::new("/spec/initContainers");
    let containers = list_at(pod, &path)?;
    containers.push(container.into());
    for index in 0..containers.len() {
        list_at(pod, &path.index(index).key("env"))?.extend(head_env(cluster));
    }
    Ok(())
}

fn set_command(pod: &mut Value, ray: &Value, start: &str) {
    let words = items(&ray["command"]).iter().chain(items(&ray["args"]));
    let own: String = words.filter_map(Value::as_str).map(|word| format!(" {word} ")).collect();
    if keeps_command(pod) || own.contains("ray start") {
        return;
    }
    let before = if own.is_empty() { own } else { own + " && " };
    let container = &mut pod["spec"]["containers"][0];
    container["command"] = json!(SHELL);
    container["args"] =
        json!([format!("{before}ulimit -n ${{RAY_START_ULIMIT_OPEN_FILES:-65536}}; {start}")]);
}

fn variable(name: &str, value: &str) -> Value {
    json!({"name": name, "value": value})
}

fn head_env(cluster: &Cluster) -> [Value; 2] {
    [variable("FQ_RAY_IP", &cluster.head_host()), variable("RAY_IP", &cluster.head_service())]
}

fn add_env(env: &mut Vec<Value>, cluster: &Cluster, start: &str) {
    env.extend(head_env(cluster));
    for (name, field) in [
        ("RAY_CLUSTER_NAME", "metadata.labels['ray.io/cluster']"),
        ("RAY_CLUSTER_NAMESPACE", "metadata.namespace"),
        ("RAY_CLOUD_INSTANCE_ID", "metadata.name"),
        ("RAY_NODE_TYPE_NAME", "metadata.labels['ray.io/group']"),
    ] {
        env.push(json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": field}}}));
    }
    env.push(variable("KUBERAY_GEN_RAY_START_CMD", start));

    let address = cluster.head_address();
    let mut defaults = vec![("RAY_PORT", cluster.head_port())];
    if cluster.is_for_service {
        defaults.extend([
            ("RAY_timeout_ms_task_wait_for_death_info", "0"),
            ("RAY_gcs_server_request_timeout_seconds", "5"),
            ("RAY_SERVE_KV_TIMEOUT_S", "5"),
        ]);
    }
    defaults.extend([
        ("RAY_ADDRESS", address.as_str()),
        ("RAY_USAGE_STATS_KUBERAY_IN_USE", "1"),
        ("RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE", "1"),
    ]);
    for (name, value) in defaults {
        if !env.iter().any(|entry| entry["name"] == name) {
            env.push(variable(name, value));
        }
    }
}

fn add_shared_memory(pod: &mut Value, ray: &Value) -> Result<(), Finding> {
    let mounts = list_at(pod, &FieldPath::new(RAY_CONTAINER).key("volumeMounts"))?;
    if mounts.iter().any(|mount| mount["mountPath"] == "/dev/shm") {
        return Ok(());
    }
    mounts.push(json!({"name": "shared-mem", "mountPath": "/dev/shm"}));
    let volumes = list_at(pod, &FieldPath::new("/spec/volumes"))?;
    if !volumes.iter().any(|volume| volume["name"] == "shared-mem") {
        let mut volume = json!({"name": "shared-mem", "emptyDir": {"medium": "Memory"}});
        let memory = |side: &str| ray["resources"][side].get("memory");
        if let Some(size) = memory("limits").or(memory("requests")) {
            volume["emptyDir"]["sizeLimit"] = size.clone();
        }
        volumes.push(volume);
    }
    Ok(())
}
