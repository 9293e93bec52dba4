use serde_json::{Value, json};
use slicegate_tpu::provisioning::labels::MANAGER;

use super::declared::StaticPool;
use super::verdict::cause;
use super::*;
use crate::fixtures::settings;
use crate::verdict::DeletionCause;

const RESERVATIONS: &str = "- name: r\n  gscBlocks:\n  - name: b\n    subblocks: 0001-0002\n";
const CONFIG: &str = "machineType: tpu7x-standard-4t\ntopology: 4x4x4\n";

fn read(data: Value) -> Declared {
    Declared::of(&json!({"data": data}), &settings(&[]))
}

fn declared(reservations: &str, config: &str) -> Declared {
    read(json!({"reservations": reservations, "nodepoolConfig": config}))
}

fn first() -> StaticPool {
    declared(RESERVATIONS, CONFIG).pools.remove("b-subblock-0001").unwrap()
}

fn running(wanted: StaticPool) -> Pool {
    Pool::new(wanted.name, PoolStatus::Running, wanted.shape, wanted.labels)
}

#[test]
fn each_sub_block_is_a_pool_with_the_labels_of_googles_provisioner() {
    let pool = first();
    let path =
        "projects/project/reservations/r/reservationBlocks/b/reservationSubBlocks/b-subblock-0001";
    assert_eq!((pool.shape.reservation.as_deref(), pool.hosts), (Some(path), 16));
    assert_eq!(pool.shape.policy.as_deref(), Some("tpu-provisioner-4x4x4"));
    let labels = json!({
        MANAGER: "tpu-provisioner", "tpu-provisioner-static-nodepool": "true",
        "provisioner-nodepool-id": "b-subblock-0001", "topology": "4x4x4",
    });
    assert_eq!(json!(pool.labels), labels);
}

#[test]
fn the_second_format_overrides_its_defaults_field_by_field_and_a_reservation_may_be_shared() {
    let reservations = "- {name: r, project: other, gscSubblocks: [{block: b, subblocks: 0008, nodepoolConfig: \
                        {nodepoolPrefix: own, enableAutorepair: false}}, {block: b, subblocks: '0010'}]}";
    let defaults = format!(
        "{CONFIG}placementPolicy: p\nnodepoolPrefix: cube\nnodeLabels: {{fast: true, n: 07}}"
    );
    let found = read(json!({"reservations": reservations, "defaultNodepoolConfig": defaults}));
    assert_eq!(found.faults, [""; 0]);
    let [own, plain] = ["own-0008", "cube-0010"].map(|name| &found.pools[name]);
    assert_eq!((own.shape.options.auto_repair, plain.shape.options.auto_repair), (false, true));
    assert_eq!(
        (&*own.labels["fast"], &*own.labels["n"], own.shape.policy.as_deref()),
        ("true", "07", Some("p"))
    );
    assert!(own.shape.reservation.as_ref().unwrap().starts_with("projects/other/reservations/r/"));
}

#[test]
fn text_as_editors_save_it_gives_the_same_pools() {
    let saved: [fn(&str) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| format!("# é\n---\n{}", text.trim_end()),
        |text| text.replace('\n', "  \n\n"),
    ];
    for save in saved {
        assert_eq!(
            declared(&save(RESERVATIONS), &save(CONFIG)).pools,
            declared(RESERVATIONS, CONFIG).pools
        );
    }
}

#[test]
fn a_fault_is_named_and_no_pool_goes_while_it_lasts() {
    let listing = |from, to| declared(&RESERVATIONS.replace(from, to), CONFIG);
    let setting = |line: &str| declared(RESERVATIONS, &format!("{CONFIG}{line}"));
    let second =
        |config: &str| declared("[{name: r, gscSubblocks: [{block: b, subblocks: '1'}]}]", config);
    let unlisted = running(StaticPool { name: "old".into(), ..first() });
    assert_eq!(
        cause(&unlisted, &listing("r", "r"), &settings(&[])),
        Some(DeletionCause::Undeclared)
    );
    for (found, why) in [
        (declared("", CONFIG), "reservations is missing or empty"),
        (declared("[]", CONFIG), "reservations is missing or empty"),
        (read(Value::Null), "reservations is missing or empty"),
        (declared("[{name: r, gscBlocks: []}]", CONFIG), "has no gscBlocks"),
        (declared("[", CONFIG), "in reservations, "),
        (
            read(json!({"reservations": RESERVATIONS, "nodePoolConfig": CONFIG})),
            r#"the key "nodePoolConfig""#,
        ),
        (read(json!({"reservations": RESERVATIONS})), "machineType is not set"),
        (listing("gscBlocks", "gscblocks"), "unknown field `gscblocks`"),
        (listing("0001-0002", "0002-0001"), "a rising range"),
        (listing("name: b", "name: b/c"), "GKE takes 40 lowercase"),
        (setting("nodeLabel: {}"), "unknown field `nodeLabel`"),
        (setting("nodeCount: 8"), "nodeCount is 8, but 4x4x4 has 16 hosts"),
        (setting("accelerator: tpu-v6e-slice"), "but tpu7x-standard-4t has tpu7x"),
        (
            setting("nodeLabels: {google.com/nodepool-manager: me}"),
            "which only the provisioner sets",
        ),
        (
            setting("nodeLabels: {tpu-provisioner-static-nodepool: 'false'}"),
            "which only the provisioner sets",
        ),
        (declared(RESERVATIONS, &CONFIG.replace("-4t", "-4")), "no known TPU machine"),
        (second(CONFIG), "placementPolicy is not set"),
        (second(&CONFIG.replace("4x4x4", "4x4x8")), "up to 4x4x4"),
    ] {
        assert!(found.faults.iter().any(|fault| fault.contains(why)), "{why}: {:?}", found.faults);
        assert_eq!(
            (cause(&unlisted, &found, &settings(&[])), found.pools.len()),
            (None, 0),
            "{why}"
        );
    }
}

#[test]
fn a_repeated_or_overlong_name_and_a_repeated_sub_block_stop_only_their_own_pools() {
    for (block, why, left) in [
        (
            "{name: c, subblocks: '2', nodepoolPrefix: b-subblock}",
            "the name b-subblock-0002 comes twice",
            1,
        ),
        ("{name: b, subblocks: '2', nodepoolPrefix: other}", "b-subblock-0002 comes twice", 1),
        ("{name: a-block-with-a-very-long-name, subblocks: '1'}", "set another nodepoolPrefix", 2),
    ] {
        let found = declared(&format!("{RESERVATIONS}  - {block}"), CONFIG);
        assert!(found.faults[0].contains(why) && found.pools.len() == left, "{found:?}");
    }
}

#[test]
fn a_pool_of_googles_provisioner_is_adopted_whatever_its_hash_and_its_own_labels() {
    let mut pool = running(first());
    pool.labels.extend([
        ("google.com/tpu-provisioner-nodepool-hash".into(), "1".into()),
        ("new".into(), "x".into()),
    ]);
    pool.shape.reservation = Some(first().owner.subblock);
    pool.shape.options.max_pods = 16;
    pool.shape.options.upgrades_in_place = false;
    assert_eq!(cause(&pool, &declared(RESERVATIONS, CONFIG), &settings(&[])), None);
}

#[test]
fn a_pool_is_replaced_for_its_networks_account_repair_and_labels_too() {
    let data = json!({"data": {"reservations": RESERVATIONS, "nodepoolConfig": CONFIG}});
    let by_setting = |name, value| Declared::of(&data, &settings(&[(name, value)]));
    let by_line = |line: &str| declared(RESERVATIONS, &format!("{CONFIG}{line}"));
    for (found, why) in [
        (by_setting("GCP_NODE_ADDITIONAL_NETWORKS", "a:b"), "list of networks is [], but [a:b]"),
        (by_setting("GCP_NODE_SERVICE_ACCOUNT", "nodes"), "service account is none, but nodes"),
        (by_line("enableAutorepair: false"), "auto-repair is true"),
        (by_line("maxPodsPerNode: 32"), "limit of pods is 15"),
        (by_line("nodeLabels: {team: a}"), "label team is none"),
        (by_line("placementPolicy: p"), "but p is declared"),
    ] {
        let cause = cause(&running(first()), &found, &settings(&[])).unwrap().to_string();
        assert!(cause.contains(why), "{cause}");
    }
}

#[test]
fn a_pool_in_error_is_replaced_only_if_it_is_ours_and_may_be_made_again() {
    let broken = Pool { status: PoolStatus::Error, ..running(first()) };
    let (plain, paused) = (settings(&[]), settings(&[("PAUSE_CREATION", "true")]));
    let found = declared(RESERVATIONS, CONFIG);
    assert_eq!(cause(&broken, &found, &plain), Some(DeletionCause::Broken));
    assert_eq!(cause(&broken, &found, &paused), None);
    assert_eq!(
        cause(
            &broken,
            &declared(RESERVATIONS, &format!("{CONFIG}lifecycle: {{recreateOnError: false}}")),
            &plain
        ),
        None
    );
    for label in [MANAGER, "tpu-provisioner-static-nodepool"] {
        let mut foreign = broken.clone();
        foreign.labels.remove(label);
        assert_eq!(cause(&foreign, &found, &plain), None);
    }
}
