//! `shapes` and `new`.

use serde_json::{Value, json};
use slicegate_harness::documents;
use slicegate_tpu::shapes::{self, Shape};
use slicegate_workloads::scaffold::{Extras, Order, ScaffoldKind, Size};

use crate::support::{Output, piped, slicegate};

fn new(arguments: &str) -> Output {
    slicegate(&["new"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

fn kinds_for(shape: &Shape) -> impl Iterator<Item = ScaffoldKind> {
    ScaffoldKind::ALL
        .into_iter()
        .filter(|kind| *kind != ScaffoldKind::Deployment || shape.hosts() == 1)
}

/// A manifest of each kind for each of the shapes, under names of their own.
fn manifests(shapes: &[Shape], slices: u32) -> String {
    let orders = shapes.iter().enumerate().flat_map(|(index, shape)| {
        kinds_for(shape).map(move |kind| Order {
            kind,
            accelerator: shape.accelerator.into(),
            size: Some(Size::Topology(shape.topology.to_string())),
            chips_per_pod: Some(shape.chips_per_pod),
            slices: if kind == ScaffoldKind::Job { 1 } else { slices },
            name: format!("w{index}-{}", kind as u8),
            extras: Extras::default(),
        })
    });
    orders.map(|order| order.write().unwrap().yaml + "---\n").collect()
}

#[track_caller]
fn assert_no_finding(output: Output, shapes: &[Shape]) {
    let workloads = shapes.iter().flat_map(kinds_for).count();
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
    assert_no_finding(piped(manifests(&shapes, 1), &["plan"]), &shapes);
    shapes.retain(|shape| shape.accelerator == "tpu-v6e-slice");
    assert_no_finding(piped(manifests(&shapes, 2), &["plan"]), &shapes);
}

/// The pods of all shapes are millions. They differ only in number, so `run` stands in for `plan`.
#[test]
fn larger_shapes_pass_too() {
    let all = shapes::list(None, None).unwrap();
    let step = if std::env::var_os("SLICEGATE_ALL_SHAPES").is_some() { 1 } else { 23 };
    let shapes: Vec<_> = all.into_iter().rev().step_by(step).collect();
    assert_no_finding(piped(manifests(&shapes, 1), &["run"]), &shapes);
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
fn the_names_that_people_know_give_the_accelerator_and_the_size() {
    for (name, shape) in [
        ("v6e --chips 16", "tpu-v6e-slice 4x4"),
        ("v6e-256", "tpu-v6e-slice 16x16"),
        ("v5litepod-16", "tpu-v5-lite-podslice 4x4"),
        // These numbers count cores, of which a chip has two.
        ("v4-32", "tpu-v4-podslice 2x2x4"),
        ("v5p-128", "tpu-v5p-slice 4x4x4"),
        ("tpu7x-512 --topology 4x4x16", "tpu7x 4x4x16"),
    ] {
        new(&format!("jobset --accelerator {name}"))
            .exits(0)
            .prints(&format!("# 1 slice of {shape}:"));
    }
}

#[test]
fn every_pod_gets_the_namespace_the_nodes_and_the_image() {
    for kind in ScaffoldKind::ALL {
        let size = if kind == ScaffoldKind::Deployment { 4 } else { 16 };
        for (flag, selectors) in [
            ("--spot", json!({"gke-spot": "true"})),
            (
                "--reservation projects/p/reservations/7",
                json!({"reservation-name": "7", "reservation-project": "p"}),
            ),
        ] {
            let flags = format!("--accelerator v6e-{size} --queue no -n 1 --image my/app:1 {flag}");
            let manifest = new(&format!("{kind} {flags}")).exits(0).stdout;
            assert!(documents(&manifest).iter().all(|it| it["metadata"]["namespace"] == "1"));
            let entries =
                piped(manifest, &["plan", "-ojson", "--deny-warnings"]).exits(0).entries();
            assert_eq!(
                entries[0]["object"]["metadata"]["labels"]["kueue.x-k8s.io/queue-name"],
                "no"
            );
            let pod = &entries.last().unwrap()["object"]["spec"];
            assert_eq!(pod["containers"][0]["image"], "my/app:1", "{kind}");
            for (key, value) in selectors.as_object().unwrap() {
                assert_eq!(
                    &pod["nodeSelector"][format!("cloud.google.com/{key}")],
                    value,
                    "{kind}"
                );
            }
        }
    }
}

#[test]
fn a_command_stays_the_words_that_were_given() {
    let words = ["sh", "-c", "a: 'b' #\"\\\n\u{2028}é", "", "1e3", "No", "--x=1", "--", "a:"];
    let written = |kind| {
        let arguments = [&["new", kind, "--accelerator=v6e-4", "--"], &words[..]].concat();
        documents(&slicegate(&arguments).exits(0).stdout).remove(0)["spec"].take()
    };
    assert_eq!(written("job")["template"]["spec"]["containers"][0]["command"], json!(words));
    let line = "sh -c 'a: '\\''b'\\'' #\"\\\n\u{2028}é' '' 1e3 No --x=1 -- a:";
    assert_eq!(written("rayjob")["entrypoint"], line);
}

#[test]
fn a_deployment_has_its_port_its_probes_and_a_rollout_that_can_end() {
    let manifest = new("deployment --accelerator v6e-8 --port 9000 --slices 2").exits(0).stdout;
    let [service, deployment] = &documents(&manifest)[..] else { panic!("{manifest}") };
    let (spec, template) = (&deployment["spec"], &deployment["spec"]["template"]);
    let container = &template["spec"]["containers"][0];
    assert_eq!(service["spec"]["selector"], template["metadata"]["labels"]);
    assert_eq!(container["ports"], json!([{"name": "http", "containerPort": 9000}]));
    assert_eq!(
        container["command"].as_array().unwrap()[3..],
        ["--port=9000", "--tensor-parallel-size=8"]
    );
    for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
        assert_eq!(container[probe]["httpGet"]["port"], "http");
    }
    assert_eq!([&spec["replicas"], &spec["strategy"]["rollingUpdate"]["maxSurge"]], [2, 0]);
}

#[test]
fn what_cannot_be_had_gets_what_can() {
    let long = format!("jobset --accelerator tpu7x --chips 64 --name {}", "n".repeat(45));
    for (arguments, message) in [
        ("jobset --accelerator tpu7x --chips 100", "The nearest sizes are 64 and 128."),
        ("jobset --accelerator tpu-v6e-slise --chips 16", "Did you mean tpu-v6e-slice?"),
        ("jobset --accelerator v6e-12", "The nearest sizes are 8 and 16."),
        ("jobset --accelerator v6e-16 --chips 32", "v6e-16 is 16 chips, but the size"),
        ("job --accelerator v6e-4 --spot --reservation r", "both spot and reserved"),
        ("job --accelerator v6e-4 --reservation a/b", "projects/PROJECT/reservations/NAME"),
        ("job --accelerator v6e-4 --queue Team", "\"Team\" is no queue"),
        ("job --accelerator v6e-4 -n a.b", "\"a.b\" is no namespace"),
        ("job --accelerator v6e-4 --image a\nb", "is no image"),
        ("job --accelerator v6e-4 --port 80", "Only a Deployment takes a port"),
        ("raycluster --accelerator v6e-4 -- python", "Use a RayJob."),
        ("deployment --accelerator v6e-16", "or use a LeaderWorkerSet."),
        ("jobset --accelerator tpu7x --topology 4x4", "its topologies have 3 dimensions"),
        ("jobset --accelerator tpu7x --topology 4X4X4", "as GKE spells it 4x4x4"),
        ("jobset --accelerator tpu7x --chips 64 --chips-per-pod 8", "has 4 chips"),
        ("jobset --accelerator tpu7x --chips 64 --slices 0", "must be from 1 to 9375"),
        ("job --accelerator tpu7x --chips 64 --slices 2", "A Job has one slice."),
        ("job --accelerator tpu7x --chips 64 --name a:b", "does not fit this Job"),
        (&long, "Use at most 44 lowercase letters"),
        ("pod --accelerator tpu7x --chips 64", "the kinds are jobset, job,"),
        ("jobset --accelerator tpu7x", "Give either chips or a topology"),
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
