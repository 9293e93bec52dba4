use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::object::label;
use slicegate_kit::{FieldPath, Finding};
use slicegate_workloads::{Child, Plan, PlanOptions, display_name, env_value};

fn cluster(overrides: Value) -> Value {
    let limits = json!({"google.com/tpu": "4", "cpu": "1500m", "memory": "1Ki"});
    let container = json!({"name": "ray", "image": "ray", "resources": {"limits": limits}});
    let mut group = json!({"groupName": "TPU", "template": {"spec": {"containers": [container]}}});
    group.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    json!({
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": {"name": "c"},
        "spec": {"workerGroupSpecs": [group]},
    })
}

fn try_plan(object: &Value, index_labels: bool) -> Result<Plan, Finding> {
    let options =
        PlanOptions { namespace: "team", index_labels, context: &MemoryContext::default() };
    slicegate_workloads::plan(object, &options).map(Option::unwrap)
}

fn plan(object: &Value) -> Plan {
    try_plan(object, true).unwrap()
}

fn pods(plan: &Plan) -> impl Iterator<Item = Child> {
    plan.batches.iter().flat_map(|batch| batch.children())
}

#[test]
fn replicas_are_clamped_and_defaulted_as_kuberay_does() {
    for (group, count) in [
        (json!({}), 0),
        (json!({"replicas": 3}), 3),
        (json!({"minReplicas": 2, "numOfHosts": 4}), 8),
        (json!({"replicas": 5, "maxReplicas": 1, "numOfHosts": 2}), 2),
        (json!({"replicas": 5, "suspend": true}), 0),
    ] {
        let plan = plan(&cluster(group.clone()));
        assert_eq!((plan.pod_count(), pods(&plan).count() as u64), (count, count), "{group}");
    }
}

#[test]
fn index_labels_count_replicas_and_hosts() {
    let plan = plan(&cluster(json!({"replicas": 2, "numOfHosts": 2})));
    let labels = |key| -> Vec<String> {
        pods(&plan).map(|pod| label(&pod.object, key).unwrap().into()).collect()
    };
    assert_eq!(labels("ray.io/worker-group-replica-index"), ["0", "0", "1", "1"]);
    assert_eq!(labels("ray.io/replica-host-index"), ["0", "1", "0", "1"]);
    let names = labels("ray.io/worker-group-replica-name");
    assert!(names[0] == names[1] && names[1] != names[2]);
    let unlabelled = try_plan(&cluster(json!({"replicas": 2, "numOfHosts": 2})), false).unwrap();
    assert!(pods(&unlabelled).all(|pod| !pod.object.to_string().contains("-index")));
    assert_eq!(plan.context[1]["metadata"]["name"], "c-headless");
}

#[test]
fn a_pod_starts_ray_with_its_resources() {
    let pod = pods(&plan(&cluster(json!({"replicas": 1})))).next().unwrap().object;
    assert_eq!(pod["metadata"]["generateName"], "c-tpu-worker-");
    assert_eq!(pod["spec"]["initContainers"][0]["name"], "wait-gcs-ready");
    assert_eq!(
        env_value(&pod["spec"]["containers"][0], "KUBERAY_GEN_RAY_START_CMD").unwrap(),
        "ray start  --address=c-head-svc.team.svc.cluster.local:6379  --block  \
         --dashboard-agent-listen-port=52365  --memory=1024  --metrics-export-port=8080  \
         --num-cpus=2  --resources='{\"TPU\":4}' "
    );
}

#[test]
fn a_service_gets_a_cluster_of_its_own_and_findings_point_into_it() {
    let mut service = cluster(json!({"replicas": 1}));
    service["kind"] = json!("RayService");
    service["spec"] = json!({"rayClusterConfig": service["spec"]});
    let plan = plan(&service);
    let name = display_name(&plan.context[0]);
    assert!(name.starts_with("c-") && name.len() == 7);
    assert_eq!(label(&pods(&plan).next().unwrap().object, "ray.io/serve"), Some("true"));
    assert_eq!(
        plan.batches[0].source_path(&FieldPath::new("/spec/nodeSelector")).to_string(),
        "spec.rayClusterConfig.workerGroupSpecs[0].template.spec.nodeSelector"
    );
}

#[test]
fn what_cannot_be_planned_is_named() {
    let containers = |list| json!({"template": {"spec": {"containers": list}}});
    for (group, expected) in [
        (json!({"replicas": "2"}), "replicas is a string, but must be a number"),
        (json!({"replicas": 2147483647, "numOfHosts": 2147483647}), "past its limit of 150000"),
        (containers(json!([])), "containers is not set"),
        (containers(json!([{"env": 1}])), "spec.containers[0].env is the number 1"),
        (containers(json!(["ray"])), "spec.containers[0] is a string"),
    ] {
        let problem = try_plan(&cluster(group), true).err().unwrap().problem;
        assert!(problem.contains(expected), "{problem}");
    }
}
