//! What a pod template means on hardware.

use serde_json::{Value, json};
use slicegate_kit::{FieldPath, Mend};
use slicegate_tpu::keys::{
    ACCELERATOR, HOSTS_OVERRIDE, KUEUE_TOPOLOGY_GATE, SLICE_TOPOLOGY, TOPOLOGY, TPU_SLICE,
};
use slicegate_tpu::{Bounds, TpuPod, codes};

const REQUIRED: &str = "kueue.x-k8s.io/podset-required-topology";
const PARTITION: &str = "cloud.google.com/gke-tpu-partition-2x2x4-state";

fn template(selector: Value, annotations: Value) -> Value {
    let containers = json!([{"resources": {"limits": {"google.com/tpu": 4}}}]);
    json!({
        "metadata": {"annotations": annotations},
        "spec": {"nodeSelector": selector, "containers": containers},
    })
}

fn read(template: &Value) -> TpuPod<'_> {
    TpuPod::read(template, &FieldPath::default()).unwrap().unwrap()
}

#[test]
fn selectors_and_annotations_give_the_hosts_and_the_bounds() {
    let pool = || json!({TOPOLOGY: "4x4"});
    for (selector, annotations, hosts, bounds) in [
        (pool(), json!(null), Some(4), Bounds::Pool),
        (json!({}), json!({}), None, Bounds::Pool),
        (pool(), json!({SLICE_TOPOLOGY: "4x4"}), Some(4), Bounds::Pool),
        (pool(), json!({HOSTS_OVERRIDE: "4"}), Some(4), Bounds::Pool),
        (pool(), json!({SLICE_TOPOLOGY: "2x4"}), Some(2), Bounds::PartOfPool),
        (pool(), json!({SLICE_TOPOLOGY: "2x4", HOSTS_OVERRIDE: "3"}), Some(3), Bounds::PartOfPool),
        (json!({}), json!({HOSTS_OVERRIDE: "2"}), Some(2), Bounds::PartOfPool),
        (pool(), json!({REQUIRED: "block"}), Some(4), Bounds::Kueue),
        (pool(), json!({"kueue.x-k8s.io/podset-group-name": "a"}), Some(4), Bounds::Pool),
        (json!({}), json!({SLICE_TOPOLOGY: "4x4x8"}), Some(32), Bounds::Slice),
        (json!({TOPOLOGY: "4x4x8", TPU_SLICE: "mine"}), json!({}), Some(32), Bounds::Slice),
        (json!({PARTITION: "HEALTHY"}), json!({}), Some(4), Bounds::Slice),
    ] {
        let template = template(selector, annotations);
        let pod = read(&template);
        assert_eq!((pod.hosts(), pod.bounds()), (Ok(hosts), bounds), "{template}");
    }
}

#[test]
fn the_topology_gate_means_that_kueue_places_the_pod() {
    let mut pod = template(json!({TOPOLOGY: "4x4"}), json!({}));
    pod["spec"]["schedulingGates"] = json!([{"name": KUEUE_TOPOLOGY_GATE}]);
    assert_eq!(read(&pod).bounds(), Bounds::Kueue);
}

#[test]
fn a_partition_counts_only_if_every_term_of_the_affinity_demands_it() {
    let term = |operator| json!({"matchExpressions": [{"key": PARTITION, "operator": operator}]});
    for (terms, hosts) in
        [(json!([term("In"), term("Exists")]), Some(4)), (json!([term("In"), term("NotIn")]), None)]
    {
        let mut pod = template(json!({}), json!({}));
        pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
            json!({"nodeSelectorTerms": terms});
        assert_eq!(read(&pod).hosts(), Ok(hosts));
    }
}

#[test]
fn an_annotation_must_fit_the_pool_unless_the_slice_is_dynamic() {
    let check = |selector, annotations| {
        read(&template(selector, annotations)).check_slice_annotation().map_err(|f| f.problem)
    };
    let part = |topology| check(json!({TOPOLOGY: "4x4"}), json!({SLICE_TOPOLOGY: topology}));
    assert_eq!(part("2x4"), Ok(()));
    assert!(part("2x8").unwrap_err().ends_with("8 is more than 4."));
    assert!(part("2x2x2").unwrap_err().ends_with("it has 3 dimensions, not 2."));

    let cube = || json!({ACCELERATOR: "tpu7x", TOPOLOGY: "4x4x4"});
    assert!(check(cube(), json!({SLICE_TOPOLOGY: "4x4x8"})).is_err());
    assert_eq!(check(cube(), json!({SLICE_TOPOLOGY: "4x4x8", REQUIRED: "block"})), Ok(()));
}

#[test]
fn a_misspelled_topology_can_be_mended() {
    let pod = template(json!({TOPOLOGY: "4X4"}), json!({SLICE_TOPOLOGY: "2x4"}));
    let finding = read(&pod).hosts().unwrap_err();
    assert_eq!(finding.code, Some(codes::TOPOLOGY_SPELLING));
    assert_eq!(finding.mend.as_deref(), Some(&Mend::set(&finding.path, "4x4")));
}

#[test]
fn a_placeholder_is_called_one_wherever_it_stands() {
    let mut chips = template(json!({}), json!({}));
    chips["spec"]["containers"][0]["resources"]["limits"]["google.com/tpu"] = json!("${CHIPS}");
    for pod in [
        template(json!({TOPOLOGY: "<TOPOLOGY>"}), json!({})),
        template(json!({}), json!({SLICE_TOPOLOGY: "{{ shape }}"})),
        template(json!({}), json!({HOSTS_OVERRIDE: "$HOSTS"})),
        chips,
    ] {
        let hosts = TpuPod::read(&pod, &FieldPath::default()).and_then(|pod| pod.unwrap().hosts());
        let finding = hosts.unwrap_err();
        assert_eq!(finding.code, Some(codes::PLACEHOLDER));
        assert!(finding.problem.ends_with("a placeholder that was never filled in."));
    }
}
