//! `shapes` and `new`.

use serde_json::{Value, json};
use slicegate_tpu::shapes::{self, Shape};
use slicegate_workloads::scaffold::{Kind, Order, Size};

use crate::support::{Output, piped, slicegate};

fn new(arguments: &str) -> Output {
    slicegate(&["new"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

/// A manifest of each kind for each of the shapes, under names of their own.
fn manifests(shapes: &[Shape], slices: u32) -> String {
    let orders = shapes.iter().enumerate().flat_map(|(index, shape)| {
        Kind::ALL.map(|kind| Order {
            kind,
            accelerator: shape.accelerator.into(),
            size: Size::Topology(shape.topology.to_string()),
            chips_per_pod: Some(shape.chips_per_pod),
            slices: if kind == Kind::Job { 1 } else { slices },
            name: format!("w{index}-{}", kind as u8),
        })
    });
    orders.map(|order| order.write().unwrap().yaml + "---\n").collect()
}

#[track_caller]
fn assert_no_finding(output: Output, workloads: usize) {
    let output = output.exits(0);
    assert_eq!(
        output.stdout.lines().filter(|line| line.starts_with("admitted ")).count(),
        workloads
    );
    let findings = output.stdout.lines().filter(|line| line.starts_with("warning"));
    let findings: Vec<_> = findings.filter(|line| !line.contains("TORCH_TPU")).collect();
    assert_eq!((findings, output.stderr.as_str()), (vec![], ""));
}

#[test]
fn what_new_writes_passes_plan() {
    let mut shapes = shapes::list(None, None).unwrap();
    shapes.retain(|shape| shape.hosts() <= 4);
    assert_no_finding(piped(manifests(&shapes, 1), &["plan"]), 5 * shapes.len());
    shapes.retain(|shape| shape.accelerator == "tpu-v6e-slice");
    assert_no_finding(piped(manifests(&shapes, 2), &["plan"]), 5 * shapes.len());
}

/// The pods of all shapes are millions. They differ only in number, so `run` stands in for `plan`.
#[test]
fn larger_shapes_pass_too() {
    let all = shapes::list(None, None).unwrap();
    let step = if std::env::var_os("SLICEGATE_ALL_SHAPES").is_some() { 1 } else { 23 };
    let shapes: Vec<_> = all.into_iter().rev().step_by(step).collect();
    assert_no_finding(piped(manifests(&shapes, 1), &["run"]), 5 * shapes.len());
}

#[test]
fn it_says_which_of_several_shapes_it_took() {
    let output = new("jobset --accelerator tpu7x --chips 256 --slices 2 --name big").exits(0);
    let output = output.complains("Took 4x8x8 on 64 hosts. Other shapes of 256 chips: 4x4x16");
    output.prints("  name: big\n").prints("replicas: 2\n").prints("parallelism: 64\n");
    assert_eq!(
        new("job --accelerator tpu7x --chips 128").exits(0).prints("kind: Service").stderr,
        ""
    );
    new("RayJob --accelerator tpu-v6e-slice --topology 2x4 --chips-per-pod 4")
        .prints("numOfHosts: 2");
    let quoted = new("job --accelerator tpu-v6e-slice --chips 16 --name no").stdout;
    piped(quoted, &["plan"]).exits(0).prints("no-3.no");
}

#[test]
fn what_cannot_be_had_gets_what_can() {
    let long = format!("jobset --accelerator tpu7x --chips 64 --name {}", "n".repeat(45));
    for (arguments, message) in [
        ("jobset --accelerator tpu7x --chips 100", "The nearest sizes are 64 and 128."),
        ("jobset --accelerator v6e --chips 16", "Did you mean tpu-v6e-slice?"),
        ("jobset --accelerator tpu7x --topology 4x4", "its topologies have 3 dimensions"),
        ("jobset --accelerator tpu7x --topology 4X4X4", "as GKE spells it 4x4x4"),
        ("jobset --accelerator tpu7x --chips 64 --chips-per-pod 8", "has 4 chips"),
        ("jobset --accelerator tpu7x --chips 64 --slices 0", "must be from 1 to 9375"),
        ("job --accelerator tpu7x --chips 64 --slices 2", "A Job has one slice."),
        ("job --accelerator tpu7x --chips 64 --name a:b", "does not fit this Job"),
        (&long, "Use at most 44 lowercase letters"),
        ("deployment --accelerator tpu7x --chips 64", "the kinds are jobset, job,"),
        ("jobset --accelerator tpu7x", "--chips <N>|--topology"),
    ] {
        assert_eq!(new(arguments).exits(2).complains(message).stdout, "");
    }
}

#[test]
fn shapes_does_the_arithmetic() {
    slicegate(&["shapes", "--accelerator", "tpu7x", "--chips", "128"]).exits(0).prints(
        "tpu7x                 4x4x8        128     32              4  tpu7x-standard-4t\n",
    );
    let entries =
        slicegate(&["shapes", "--accelerator", "tpu-v6e-slice", "--chips", "8", "-o", "json"])
            .entries();
    let layouts: Value = entries
        .iter()
        .map(|entry| json!([entry["hosts"], entry["chipsPerPod"], entry["machineType"]]))
        .collect();
    assert_eq!(layouts, json!([[1, 8, "ct6e-standard-8t"], [2, 4, "ct6e-standard-4t"]]));
    slicegate(&["shapes", "--chips", "3"]).exits(2).complains("The nearest sizes are 1 and 4.");
}
