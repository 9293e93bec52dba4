//! What the lines of logs mean, and whose fault they show.

use std::collections::BTreeSet;

use serde_json::json;
use slicegate_doctor::{Fault, LineClass, LogName, Report, State, examine, signatures};

use crate::hangs::{container, ended, isolate};
use crate::world::{KINDS, World, ago};

const HBM: &str =
    "XlaRuntimeError: RESOURCE_EXHAUSTED: Ran out of memory in memory space hbm. Used 40G of 31G";
const FATAL: &str =
    "Terminating process because the JAX distributed service detected fatal errors.";
const STEP: &str = "I0101 10:00:00.000000 1 logger.py:1] completed step: 7, seconds: 2.1";
const TIMER: &str =
    "UserWarning: TPU backend initialization is taking more than 60.0 seconds.\n  warnings.warn(";

/// A line for each text of each signature, and a part of its meaning.
const LINES: [(&str, &str); 44] = [
    ("TPU initialization failed: Expected 8 worker addresses, got 4.", "list of hosts"),
    ("INVALID_ARGUMENT: unexpected worker hostname 'x'", "unset or malformed"),
    ("ABORTED: The TPU is already in use by process with pid 7.", "another process"),
    (
        "open(/dev/vfio/0): Device or resource busy; Couldn't open iommu group /dev/vfio/0",
        "another process",
    ),
    ("Core halted; observed errors are: [Hardware]", "physical fault"),
    ("Core halted; observed errors are: [User, Network]", "physical fault"),
    ("Core halted; observed errors are: [Power]", "physical fault"),
    (
        "An unexpected peer shows up in the launch group with a different launch id",
        "different programs",
    ),
    (HBM, "program does not fit"),
    ("Compilation has Hbm usage 49G, exceeding available bytes (31G)", "program does not fit"),
    (
        "Attempting to allocate 8.00G. That was not possible. There are 6.43G free.",
        "while the program ran",
    ),
    (
        "A Google TPU may be present, but either a TPU-enabled jaxlib or libtpu is not installed.",
        "on the CPU",
    ),
    ("WARNING:root:Defaulting to PJRT_DEVICE=CPU", "on the CPU"),
    ("RuntimeError: Failed to recognize coordinator address first.train", "does not resolve"),
    (
        "jax.distributed.initialize() must be called before any JAX calls that might start XLA",
        "before it joined",
    ),
    ("Number of devices per slice 16 does not match the product of the ICI parallelism 32", "mesh"),
    ("Number of slices 1 does not match the product of the DCN parallelism 2", "mesh"),
    ("Unspecified value unable to be determined with the given ICI parallelism values", "mesh"),
    ("MAXTEXT CONFIG ERROR: no such key", "refuses a setting"),
    ("ValueError: Insufficient devices for 2D mesh: found 4, expected 8", "more devices"),
    ("ValueError: VLLM_PORT 'tcp://10.0.0.1:8000' appears to be a URI.", "Service named vllm"),
    ("RuntimeError: Failed to infer device type", "no accelerator"),
    ("KeyboardInterrupt: terminated", "a probe ended"),
    ("Cannot access gated repo for url https://hub.example/a", "Hugging Face"),
    ("OSError: You are trying to access a gated repo.", "Hugging Face"),
    ("Task was killed due to the node running low on memory.", "host's memory"),
    ("No available node types can fulfill resource request {'TPU': 8.0}.", "no worker group"),
    ("Bus error. This might be caused by insufficient shared memory (shm).", "/dev/shm"),
    ("OSError: [Errno 107] Transport endpoint is not connected: '/data'", "mounts the bucket"),
    ("ABORTED: 9 unexpectedly tried to connect with a different incarnation.", "again alone"),
    ("The following tasks are unhealthy (stopped sending heartbeats):", "a peer died"),
    ("DEADLINE_EXCEEDED: Barrier timed out. Id: sync", "a peer died"),
    (FATAL, "a peer died"),
    ("worker at address 192.0.2.9:8471 missed 3 health checks", "a worker of the slice"),
    ("Session master detects SLICE_FAILURE_WORKER_UNAVAILABLE", "a worker of the slice"),
    ("Megascale detects a hang that is likely caused by a bad chip", "multislice"),
    ("UNAVAILABLE: Connection to IFRT proxy server was terminated", "Pathways proxy"),
    ("UNAVAILABLE: Unable to establish connection to ifrt_proxy server", "Pathways proxy"),
    ("Failed to establish SliceBuilder grpc channel to 192.0.2.9:8471.", "peer is absent"),
    ("torch.distributed.elastic.rendezvous.api.RendezvousConnectionError: failed", "torchrun"),
    ("INTERNAL: Failed to get global TPU topology.", "did not start"),
    (TIMER, "still waits"),
    (
        "\u{1b}[31m(Worker pid=3)\u{1b}[0m RuntimeError: Failed to infer device type",
        "no accelerator",
    ),
    ("50%|█████     |\rRuntimeError: Failed to infer device type", "no accelerator"),
];

const HARMLESS: [&str; 21] = [
    "E cuda_platform.cc:51] failed call to cuInit: INTERNAL: CUDA error: UNKNOWN ERROR (303)",
    "WARNING: All log messages before absl::InitializeLog() is called are written to STDERR",
    "WARNING Failed to import from vllm._C with ModuleNotFoundError(\"No module named 'vllm._C'\")",
    "Triton is installed but 0 active driver(s) found (expected 1).",
    "WARNING Pin memory is not supported on TPU.",
    "WARNING NIXL is not available",
    "Failed to get flag value for EXPERIMENTAL_ORBAX_USE_DISTRIBUTED_PROCESS_ID.",
    "WARNING Should not schedule a request that does nothing!",
    "WARNING Duplicate op registration for aten.__and__",
    "F0000 descriptor.cc:2236] Check failed: GeneratedDatabase()->Add(encoded_file_descriptor, size)",
    "ERROR 11-11 10:12:30 [tpu_info.py:40] Unable to poll TPU GCE Metadata. Got status code: 404",
    "E Unable to register cuFFT factory: one has already been registered",
    "E Unable to register cuDNN factory: one has already been registered",
    "E Unable to register cuBLAS factory: one has already been registered",
    "W computation placer already registered. Please check linkage.",
    "I Could not find cuda drivers on your machine, GPU will not be used.",
    "UserWarning: Transparent hugepages are not enabled.",
    "WARNING: The object store is using /tmp instead of /dev/shm because /dev/shm has only 67108864 bytes",
    "WARNING:root:libtpu.so and TPU device found. Setting PJRT_DEVICE=TPU.",
    "UserWarning: TPU backend initialization is taking more than 60.0 seconds.\n  warnings.warn(\nFound 16 devices",
    "Expected 3 files, got 2",
];

/// `logs` are those of the workers in order. A line with only `|` parts the previous log from the present one.
fn examined(world: &mut World, logs: &[&str]) -> Report {
    let mut snapshot = world.snapshot();
    for (pod, log) in world.pods("train").iter().zip(logs) {
        let name = snapshot.logs_of(None, pod["metadata"]["name"].as_str().unwrap()).remove(0);
        let (previous, present) =
            log.split_once("\n|\n").map_or((None, *log), |(a, b)| (Some(a), b));
        previous
            .into_iter()
            .for_each(|text| snapshot.add_log(LogName { is_previous: true, ..name.clone() }, text));
        snapshot.add_log(name, present);
    }
    examine(&snapshot, &world.settings())
}

#[track_caller]
fn finds(world: &mut World, logs: &[&str], code: &str, workers: &[usize], text: &str) -> Fault {
    let mut findings = examined(world, logs).findings;
    assert_eq!(findings.len(), 1, "{logs:?}: {findings:#?}");
    let (fault, pods) = (findings.remove(0), world.pods("train"));
    let names: BTreeSet<_> =
        workers.iter().map(|it| pods[*it]["metadata"]["name"].as_str().unwrap()).collect();
    assert_eq!((fault.code.as_str(), json!(fault.pods)), (code, json!(names)), "{fault:#?}");
    assert!(fault.message.contains(text) && fault.command.is_empty(), "no {text:?} in {fault:#?}");
    fault
}

fn crashed(kind: &str) -> World {
    let mut world = World::running(kind);
    world.pods("train").into_iter().for_each(|pod| container(pod)["state"] = ended(1, 60, 600));
    world
}

#[test]
fn each_signature_is_quoted_with_its_fix_in_a_slice_that_runs_or_has_crashed() {
    let mut unseen: BTreeSet<_> = signatures().iter().map(|it| &it.meaning).collect();
    for (line, meaning) in LINES {
        let signature = signatures().iter().find(|it| it.meaning.contains(meaning)).unwrap();
        let is_cause = matches!(signature.class, LineClass::Cause | LineClass::Lasting);
        let running = if is_cause { "error-in-log" } else { "peer-lost" };
        for (mut world, code) in
            [(World::running("Job"), running), (crashed("Job"), "worker-crashing")]
        {
            let pod = world.pods("train").remove(1);
            pod["metadata"]["annotations"]["gke-gcsfuse/volumes"] = "true".into();
            let pod = pod.clone();
            world.event(&pod, "Unhealthy", "Startup probe failed", 7200);
            let (logs, worker) =
                if is_cause { (["", line, "", ""], 1) } else { ([line, line, "", line], 2) };
            let fault = finds(&mut world, &logs, code, &[worker], meaning);
            let end = line.lines().next().unwrap().trim_end_matches('.');
            assert!(
                fault.message.contains(&end[end.len() - 20..]) && fault.fix == signature.fix,
                "{fault:#?}"
            );
        }
        assert!(!signature.source.is_empty());
        unseen.remove(&signature.meaning);
    }
    assert_eq!(unseen, BTreeSet::new());
    assert_eq!(signatures().iter().map(|it| it.texts.len()).sum::<usize>(), LINES.len() - 3);
}

#[test]
fn harmless_lines_old_errors_and_lines_out_of_their_circumstance_give_no_finding() {
    let recovered = [
        format!("{HBM}\n{STEP}"),
        format!("{HBM}\n{{'loss': 2.31, 'epoch': 1}}"),
        format!("{FATAL}\n{}", "INFO going on\n".repeat(5)),
        format!("{HBM}\n{}", "a line\n".repeat(200)),
        format!("2026-01-01T00:00:00Z {HBM}\n2026-01-01T00:30:00Z idle"),
        format!("{HBM}\n|\n{STEP}"),
        format!("{HBM}\n|\n"),
    ];
    let unrelated = ["KeyboardInterrupt: terminated", "Transport endpoint is not connected"];
    for log in HARMLESS.into_iter().chain(unrelated).chain(recovered.iter().map(String::as_str)) {
        let report = examined(&mut World::running("JobSet"), &[log; 4]);
        assert_eq!(
            (report.findings, &*report.slices[0].seen),
            (vec![], "pods are up, no known fault in 4 logs"),
            "{log}"
        );
    }
    let on_cpu = format!("Defaulting to PJRT_DEVICE=CPU\n{STEP}");
    finds(&mut World::running("Job"), &[&*on_cpu; 4], "error-in-log", &[0, 1, 2, 3], "on the CPU");
}

#[test]
fn an_error_is_no_older_for_the_time_of_the_line_before_it() {
    for before in
        ["I0000 00:00:1793697245.204230 41 pjrt_api.cc:79] ready", "2026-01-01 09:00:00 compiling"]
    {
        let log = format!("{before}\n{HBM}\n2026-01-01 09:30:00 INFO closing");
        finds(&mut World::running("Job"), &[&log], "error-in-log", &[0], "memory space hbm");
    }
}

#[test]
fn workers_may_wait_for_each_other_while_they_start() {
    for line in [TIMER, "Failed to establish SliceBuilder grpc channel to 192.0.2.9:8471"] {
        let mut world = World::running("Job");
        container(world.pods("train")[3])["state"]["running"]["startedAt"] = ago(60).into();
        let report = examined(&mut world, &[line; 3]);
        assert_eq!((report.findings, report.slices[0].state), (vec![], State::Starting));
    }
}

#[test]
fn the_worker_that_failed_first_is_told_from_its_peers() {
    for kind in KINDS {
        let world = &mut crashed(kind);
        let crash = |world: &mut World, logs: &[&str], worker, text| {
            finds(world, logs, "worker-crashing", &[worker], text)
        };
        crash(world, &[FATAL, FATAL, FATAL, HBM], 3, "Its peers only report its loss");
        crash(world, &[FATAL, "KeyError: 'a'", FATAL, FATAL], 1, "is “KeyError: 'a'”");
        for task in ["2", "/job:jax_worker/replica:0/task:2"] {
            let log = format!(
                "tasks are unhealthy (stopped sending heartbeats):\n{task}\nThe tasks have crashed."
            );
            crash(world, &[&*log; 4], 2, "The fault is with pod");
            let log = format!(
                "ABORTED: {task} unexpectedly tried to connect with a different incarnation."
            );
            crash(world, &[&*log; 4], 2, "started again alone");
        }
        world.pods("train")[1]["status"]["podIP"] = "192.0.2.1".into();
        crash(
            world,
            &["worker at address 192.0.2.1:8471 missed 3 health checks"; 4],
            1,
            "The fault is with",
        );
        let host = world.pods("train")[3]["spec"]["hostname"].as_str().unwrap().to_owned();
        let log = format!("Failed to establish SliceBuilder grpc channel to {host}.train:8471.");
        crash(world, &[&log, &log, &log], 3, "The fault is with");

        let [first, second] = ["E0101 10:00:00.1", "2026-01-01 10:00:09,000"];
        let (early, late) =
            (format!("{first} {HBM}"), format!("{second} Couldn't open iommu group"));
        crash(world, &[&late, &late, &early, &late], 2, "memory space hbm");
        finds(world, &[FATAL; 4], "worker-crashing", &[0, 1, 2, 3], "The logs do not tell which");
    }
}

#[test]
fn megascales_suspects_are_quoted() {
    let log = "Megascale detects a hang\n  that is likely caused by an input stall\n  Potential culprit workers: w9";
    let text = "likely caused by an input stall Potential culprit workers: w9";
    finds(&mut World::running("JobSet"), &[log; 4], "peer-lost", &[0, 1, 2, 3], text);
}

#[test]
fn a_log_that_waits_shows_that_a_network_policy_is_enforced() {
    let mut world = World::running("JobSet");
    isolate(&mut world, json!({"podSelector": {}}));
    finds(
        &mut world,
        &[TIMER; 4],
        "network-policy",
        &[0, 1, 2, 3],
        "taking more than 60.0 seconds",
    );
}

#[test]
fn a_quoted_line_is_short_inert_and_without_credentials() {
    for secret in [
        "hf_abcdefghijSEKRETklmnopq",
        "Authorization: Bearer SEKRET",
        "HF_TOKEN=SEKRET",
        "{'api_key': 'SEKRET'}",
        "--password SEKRET",
        "https://user:SEKRET@host.example/a",
        "https://host.example/a?X-Goog-Signature=SEKRET&b=1",
        "ya29.a0SEKRETabcdefghijk",
        "eyJhbGciOiJI.SEKRETeyJzdWIi.SflKxwRJ",
        "0123456789abcdefSEKRET0123456789abcdef",
    ] {
        for line in [format!("{secret} {HBM}"), format!("{HBM} {secret} {}", "é".repeat(100_000))]
        {
            let fault = finds(&mut crashed("Job"), &[&line], "worker-crashing", &[0], "***");
            assert!(
                !fault.message.contains("SEKRET") && fault.message.len() < 800,
                "{}",
                fault.message
            );
        }
    }
    let line = format!("{HBM} \u{1b}]0;x\u{7}\u{202e}");
    finds(&mut crashed("Job"), &[&line], "worker-crashing", &[0], r"\u{1b}]0;x\u{7}\u{202e}");
}
