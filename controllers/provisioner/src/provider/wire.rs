//! Between our pools and GKE's.

use google_cloud_container_v1::model::node_pool::{self, PlacementPolicy, placement_policy};
use google_cloud_container_v1::model::{
    AdditionalNodeNetworkConfig, GcfsConfig, MaxPodsConstraint, NodeConfig, NodeKubeletConfig,
    NodeManagement, NodeNetworkConfig, NodePool, NodeTaint, Operation, ReservationAffinity,
    SecondaryBootDisk, ShieldedInstanceConfig, TopologyManager, node_taint, operation,
    reservation_affinity, secondary_boot_disk,
};
use slicegate_tpu::{Topology, keys};

use super::api::OperationProgress;
use crate::pool::{
    Network, NodeOptions, POLICY_PREFIX, Pool, PoolShape, PoolSpec, PoolStatus, default_policy,
    last_segment,
};
use crate::settings::NodeSettings;

/// GKE takes at most 20 nodes out at once, and advises 16 for the pools of Slices.
const MAX_UNAVAILABLE: u32 = 16;
const AUTO_NETWORKS: &str = "auto";

pub fn request<O>(
    spec: &PoolSpec<O>,
    zone: &str,
    node: &NodeSettings,
    auto_upgrade: bool,
) -> NodePool {
    let placement = spec.shape.placement.as_ref().map(|topology| {
        let named =
            PlacementPolicy::new().set_policy_name(spec.shape.policy.clone().unwrap_or_default());
        match default_policy(spec.accelerator, topology) {
            // A workload policy holds the topology itself.
            Some(_) => named,
            None => named.set_type(placement_policy::Type::Compact).set_tpu_topology(topology),
        }
    });
    let networks = spec.shape.networks.iter().map(|Network { network, subnetwork }| {
        AdditionalNodeNetworkConfig::new().set_network(network).set_subnetwork(subnetwork)
    });
    let networks = (!spec.shape.networks.is_empty())
        .then(|| NodeNetworkConfig::new().set_additional_node_network_configs(networks));
    let options = &spec.shape.options;
    let by_profile = options
        .auto_networks
        .then(|| NodeNetworkConfig::new().set_accelerator_network_profile(AUTO_NETWORKS));
    let upgrades = if options.upgrades_in_place {
        node_pool::UpgradeSettings::new()
            .set_max_unavailable(spec.hosts.min(MAX_UNAVAILABLE) as i32)
    } else {
        node_pool::UpgradeSettings::new().set_max_surge(1)
    };
    NodePool::new()
        .set_name(&spec.name)
        .set_initial_node_count(spec.hosts as i32)
        .set_locations([zone])
        .set_config(config(spec, node))
        .set_or_clear_placement_policy(placement)
        .set_or_clear_network_config(networks.or(by_profile))
        .set_management(
            NodeManagement::new()
                .set_auto_repair(options.auto_repair)
                .set_auto_upgrade(auto_upgrade),
        )
        .set_upgrade_settings(upgrades)
        .set_max_pods_constraint(MaxPodsConstraint::new().set_max_pods_per_node(options.max_pods))
}

fn config<O>(spec: &PoolSpec<O>, node: &NodeSettings) -> NodeConfig {
    let reservation = spec.shape.reservation.as_ref().map(|reservation| {
        ReservationAffinity::new()
            .set_consume_reservation_type(reservation_affinity::Type::SpecificReservation)
            .set_key("compute.googleapis.com/reservation-name")
            .set_values([reservation])
    });
    let any_reservation = spec.shape.any_reservation.then(|| {
        ReservationAffinity::new()
            .set_consume_reservation_type(reservation_affinity::Type::AnyReservationThenFail)
    });
    let options = &spec.shape.options;
    let kubelet = options.aligns_containers.then(|| {
        let topology = TopologyManager::new().set_policy("best-effort").set_scope("container");
        NodeKubeletConfig::new().set_cpu_manager_policy("static").set_topology_manager(topology)
    });
    let spot_taint = spec.shape.tainted.then(|| {
        let taint = NodeTaint::new().set_key(keys::SPOT).set_value("true");
        taint.set_effect(node_taint::Effect::NoSchedule)
    });
    let secondary_disk = node.secondary_disk.as_ref().map(|image| {
        let disk = SecondaryBootDisk::new().set_disk_image(image);
        disk.set_mode(secondary_boot_disk::Mode::ContainerImageCache)
    });
    let shielding = ShieldedInstanceConfig::new()
        .set_enable_integrity_monitoring(options.integrity_monitoring)
        .set_enable_secure_boot(options.secure_boot);
    NodeConfig::new()
        .set_machine_type(&spec.shape.machine_type)
        .set_labels(spec.labels.clone())
        .set_service_account(options.service_account.clone().unwrap_or_default())
        .set_spot(spec.shape.spot)
        .set_taints(spot_taint)
        .set_or_clear_reservation_affinity(reservation.or(any_reservation))
        .set_or_clear_kubelet_config(kubelet)
        .set_tags(&node.tags)
        .set_shielded_instance_config(shielding)
        .set_secondary_boot_disks(secondary_disk)
        .set_or_clear_gcfs_config(node.image_streaming.then(|| GcfsConfig::new().set_enabled(true)))
        .set_disk_type(node.disk_type.clone().unwrap_or_default())
        .set_boot_disk_kms_key(node.kms_key.clone().unwrap_or_default())
        .set_enable_confidential_storage(node.confidential_storage)
}

pub fn pool(found: NodePool) -> Pool {
    let status = match found.status {
        node_pool::Status::Provisioning => PoolStatus::Provisioning,
        node_pool::Status::Stopping => PoolStatus::Stopping,
        node_pool::Status::Error | node_pool::Status::RunningWithError => PoolStatus::Error,
        _ => PoolStatus::Running,
    };
    let config = found.config.unwrap_or_default();
    let placement = found.placement_policy.unwrap_or_default();
    let policy = Some(last_segment(&placement.policy_name)).filter(|name| !name.is_empty());
    let in_name = policy.and_then(|name| name.strip_prefix(POLICY_PREFIX));
    let topology = Some(placement.tpu_topology.as_str()).filter(|it| !it.is_empty());
    let topology = topology.or(in_name.filter(|text| text.parse::<Topology>().is_ok()));
    let network = found.network_config.unwrap_or_default();
    let (shielding, reservation) = (
        config.shielded_instance_config.unwrap_or_default(),
        config.reservation_affinity.unwrap_or_default(),
    );
    let options = NodeOptions {
        service_account: Some(config.service_account)
            .filter(|name| !["", "default"].contains(&name.as_str())),
        max_pods: found
            .max_pods_constraint
            .and_then(|it| it.max_pods_per_node.try_into().ok())
            .unwrap_or_default(),
        secure_boot: shielding.enable_secure_boot,
        integrity_monitoring: shielding.enable_integrity_monitoring,
        auto_repair: found.management.is_some_and(|it| it.auto_repair),
        upgrades_in_place: found.upgrade_settings.is_some_and(|it| it.max_surge == 0),
        aligns_containers: config.kubelet_config.is_some_and(|it| it.topology_manager.is_some()),
        auto_networks: network.accelerator_network_profile == AUTO_NETWORKS,
    };
    // Those that GKE has made for the profile were not asked for.
    let networks =
        if options.auto_networks { Vec::new() } else { network.additional_node_network_configs };
    let networks =
        networks.into_iter().map(|it| Network { network: it.network, subnetwork: it.subnetwork });
    let shape = PoolShape {
        machine_type: config.machine_type,
        placement: topology.map(String::from),
        policy: policy.map(String::from),
        spot: config.spot,
        tainted: config.taints.iter().any(|taint| taint.key == keys::SPOT),
        any_reservation: reservation.consume_reservation_type
            == reservation_affinity::Type::AnyReservationThenFail,
        reservation: reservation.values.into_iter().next(),
        networks: networks.collect(),
        options,
    };
    let problems: Vec<_> =
        found.conditions.into_iter().map(|condition| condition.message).collect();
    let labels = config.labels.into_iter().collect();
    Pool { problem: problems.join("; "), ..Pool::new(found.name, status, shape, labels) }
}

pub fn progress(found: Operation) -> OperationProgress {
    match (found.status, found.error.filter(|error| error.code != 0 || !error.message.is_empty())) {
        (operation::Status::Done, None) => OperationProgress::Done,
        (operation::Status::Done, Some(error)) if error.message.is_empty() => {
            OperationProgress::Failed(format!(
                "operation {} ended with code {}",
                found.name, error.code
            ))
        }
        (operation::Status::Done, Some(error)) => OperationProgress::Failed(error.message),
        _ => OperationProgress::Running,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{pod, pod_with, settings};
    use crate::plan::plan;

    #[test]
    fn a_pool_reads_back_as_what_was_asked_for() {
        let settings = settings(&[("GCP_NODE_ADDITIONAL_NETWORKS", "a:b,c:d")]);
        let reserved = json!({keys::RESERVATION_NAME: "r", keys::RESERVATION_PROJECT: "p"});
        for pod in [
            pod("tpu7x", "4x4x4", 4),
            pod("tpu7x", "2x2x1", 4),
            pod_with("/spec/nodeSelector", reserved),
            pod_with("/spec/nodeSelector", json!({keys::SPOT: "true"})),
        ] {
            let spec = plan(&pod, &settings).unwrap();
            let found = pool(request(&spec, "zone", &settings.node, true));
            assert_eq!((found.difference(&spec), &found.shape), (None, &spec.shape));
            assert_eq!(found.owner, Some(spec.owner));
        }
    }

    #[test]
    fn a_pool_with_a_named_policy_is_the_one_that_its_pod_needs() {
        let settings = settings(&[]);
        for (accelerator, topology) in [("tpu7x", "4x4x4"), ("tpu-v6e-slice", "4x4")] {
            for name in ["mine", "tpu-provisioner-mine"] {
                let mut pod = pod(accelerator, topology, 4);
                pod["spec"]["nodeSelector"][keys::PLACEMENT_POLICY] = name.into();
                let spec = plan(&pod, &settings).unwrap();
                let found = pool(request(&spec, "zone", &settings.node, true));
                assert_eq!((found.difference(&spec), found.suspicion(&spec)), (None, None));
            }
        }
    }
}
