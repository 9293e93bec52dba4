//! Logs, read through the real API server.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::{Value, json};
use slicegate_harness::ray::Group;
use slicegate_harness::{Cluster, Scratch, binary, peer, repository, run, tool};

use crate::fixture::{brief, pods, surroundings};
use crate::live::{doctor, planted};
use crate::log_server::{Log, LogServer};
use crate::support::{Output, finish, inside, planned_pods, stream};

const OUT_OF_MEMORY: &str = "RuntimeError: Ran out of memory in memory space hbm. Used 40G of 31G.";
const PEER_IS_LOST: &str =
    "F0101 client.h:80] Terminating because the JAX distributed service detected fatal errors.";
/// The most bytes that are read of one log.
const BYTES: usize = 160 << 10;

/// The fixture's two slices, running.
struct Running {
    cluster: &'static Cluster,
    namespace: String,
    kubelet: Arc<LogServer>,
}

fn status(state: Value, restarts: u32) -> Value {
    let container = json!({"name": "worker", "image": "a", "imageID": "", "ready": true, "restartCount": restarts, "state": state});
    json!({"phase": "Running", "containerStatuses": [container]})
}

fn up() -> Value {
    json!({"running": {"startedAt": "2026-01-01T00:00:00Z"}})
}

fn crashed() -> Value {
    json!({"terminated": {"exitCode": 1, "finishedAt": "2026-01-01T01:00:00Z"}})
}

/// 100 MB of ordinary lines, and then this one.
fn long_log(last: &'static str) -> Log {
    let line =
        move |index| if index < 999_999 { format!("INFO step {index:>89}") } else { last.into() };
    Log(1_000_000, Arc::new(line))
}

impl Running {
    fn new() -> Self {
        let name_containers = |pods: &mut Vec<Value>| {
            pods.iter_mut().for_each(|pod| pod["spec"]["containers"][0]["name"] = "worker".into());
        };
        let namespace = planted(&[], name_containers);
        let running = Self { cluster: Cluster::shared(), namespace, kubelet: LogServer::start() };
        for index in 0..8 {
            let node = format!("{}-{index}", running.namespace);
            running
                .cluster
                .objects("v1", "Node", "")
                .patch_status(&node, &running.kubelet.node_status());
            running.set(index, up(), 0);
        }
        running
    }

    fn set(&self, worker: usize, state: Value, restarts: u32) {
        self.cluster
            .pods(&self.namespace)
            .patch_status(&format!("w{worker}"), &status(state, restarts));
    }

    fn doctor(&self, flags: &[&str]) -> Output {
        self.kubelet.asked.lock().unwrap().clear();
        doctor(self.cluster.kubeconfig(), &self.namespace, flags)
    }

    fn asked(&self) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(self.kubelet.asked.lock().unwrap().clone()))
    }
}

#[test]
fn a_sample_is_read_of_a_healthy_slice_and_all_of_one_with_an_alarming_line() {
    let it = Running::new();
    (0..8).for_each(|index| it.kubelet.set(&format!("w{index}"), false, long_log("INFO done")));
    it.doctor(&[]).exits(0);
    assert_eq!(it.asked(), ["w0", "w3", "w4", "w7"]);
    assert!(it.kubelet.bytes.load(Ordering::Relaxed) <= 4 * BYTES);

    (0..4).for_each(|index| it.kubelet.set(&format!("w{index}"), false, long_log(PEER_IS_LOST)));
    it.kubelet.set("w1", false, long_log(OUT_OF_MEMORY));
    let (files, dump) = (Scratch::new(), "dump.json");
    let path = files.path().join(dump);
    let output = it
        .doctor(&["--dump", path.to_str().unwrap()])
        .exits(1)
        .prints(OUT_OF_MEMORY.trim_end_matches('.'));
    assert_eq!(brief(&output.entries()), ["error-in-log: w1"]);
    assert_eq!(it.asked(), ["w0", "w1", "w2", "w3", "w4", "w7"]);
    assert!(!std::fs::read_to_string(path).unwrap().contains("hbm"));

    it.doctor(&["--no-logs"]).exits(0);
    assert_eq!(it.asked(), [""; 0]);
}

#[test]
fn the_end_of_a_log_with_long_lines_is_read_and_so_is_the_previous_log() {
    let it = Running::new();
    let line = |index| if index < 999 { "█".repeat(400) } else { OUT_OF_MEMORY.into() };
    it.kubelet.set("w5", true, Log(1000, Arc::new(line)));
    it.set(5, json!({"running": {"startedAt": "2026-01-01T05:00:00Z"}}), 1);
    let output = it
        .doctor(&[])
        .exits(1)
        .prints("The previous log of pod w5 says")
        .prints("Use a smaller batch");
    assert_eq!(brief(&output.entries()), ["worker-restarted: w5"]);
}

#[test]
fn logs_that_cannot_be_read_give_a_note() {
    let it = Running::new();
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]);
    let reader = it.cluster.kubeconfig_with_rules(&rules);
    doctor(&reader, &it.namespace, &[])
        .exits(0)
        .complains(&format!("may not get pods/log in {}", it.namespace));

    let node = format!("{}-0", it.namespace);
    it.cluster.objects("v1", "Node", "").patch_status(&node, &json!({"addresses": null}));
    it.doctor(&[])
        .exits(0)
        .complains(&format!("1 log could not be read, such as that of pod {}/w0", it.namespace));
}

#[test]
fn a_dump_takes_its_logs_from_files_as_people_save_them() {
    let (files, mut pods) = (Scratch::new(), pods("ml", &[]));
    pods.iter_mut().for_each(|pod| pod["status"] = json!({"phase": "Running"}));
    files.write("dump.yaml", stream(&pods));
    let text =
        format!("{}{OUT_OF_MEMORY} token=hunter2 \u{1b}[2J\n", "INFO step\n".repeat(400_000));
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), text.replace('\n', "\r\n").into_bytes(), utf16] {
        files.write("a.log", bytes);
        for pod in ["w2=a.log", "ml/w2=a.log"] {
            let output = inside(&files, "", &["doctor", "dump.yaml", "--log", pod]).exits(1);
            output.prints("error[error-in-log]").prints(r"of 31G. token=*** \u{1b}[2J");
        }
    }
    for (flag, error) in [
        ("w9=a.log", "names the pod \"w9\", and there is none"),
        ("w2=absent.log", "cannot read absent.log"),
        ("a.log", "write it as POD=FILE"),
    ] {
        inside(&files, "", &["doctor", "dump.yaml", "--log", flag]).exits(2).complains(error);
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_JAX_PYTHON"]
fn peer_the_worker_that_real_jax_loses_is_named() {
    let files = Scratch::new();
    // With only loopback, JAX can reach no metadata address.
    let mut jax = Command::new(tool("unshare"));
    jax.args(["-rn", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(peer("JAX_PYTHON"));
    jax.arg(repository().join("wasm-tests/tests/doctor/jax_faults.py")).arg(files.path());
    run(jax.env("JAX_PLATFORMS", "cpu"));
    for (fault, meaning) in
        [("absent", "did not come"), ("dies", "a peer died"), ("restarts", "started again alone")]
    {
        let it = Running::new();
        for worker in 0..4 {
            let log =
                std::fs::read(files.path().join(format!("{fault}-{worker}"))).unwrap_or_default();
            it.kubelet.set(&format!("w{worker}"), false, Log::of(&String::from_utf8_lossy(&log)));
            // All end at the same second, so only the logs can tell.
            it.set(worker, if worker == 2 && fault != "dies" { up() } else { crashed() }, 0);
        }
        let output = it.doctor(&[]).exits(1).prints("The fault is with pod w2.").prints(meaning);
        assert_eq!(brief(&output.entries()), ["worker-crashing: w2"]);
    }
}

#[test]
#[ignore = "a benchmark: it prints its figures"]
fn large_2304_crashed_pods_with_100_mb_of_log_each() {
    let (cluster, kubelet, files) = (Cluster::start(), LogServer::start(), Scratch::new());
    let namespace = cluster.namespace("large");
    let [mut node, .., service] = <[Value; 9]>::try_from(surroundings(&namespace)).unwrap();
    node["status"] = kubelet.node_status();
    [&node, &service].iter().for_each(|object| _ = cluster.create(object));
    let mut manifest = Group::new(&namespace, 64).resource("RayCluster", 36);
    manifest["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]["name"] =
        "worker".into();
    let pods = planned_pods(manifest.to_string(), &[]);
    assert_eq!(pods.len(), 2304);
    for (index, mut pod) in pods.into_iter().enumerate() {
        let name = format!("w{index}");
        (pod["metadata"]["name"], pod["spec"]["nodeName"]) =
            (name.clone().into(), node["metadata"]["name"].clone());
        cluster.create(&pod);
        cluster.pods(&namespace).patch_status(&name, &status(crashed(), 0));
        kubelet.set(
            &name,
            false,
            long_log(if index == 1000 { OUT_OF_MEMORY } else { PEER_IS_LOST }),
        );
    }
    let mut terminal = Command::new(tool("script"));
    terminal.args([
        "-qec",
        r#""$TIME_PROGRAM" -f '%M %e' -o figures "$PROGRAM" doctor --live"#,
        "/dev/null",
    ]);
    terminal.envs([
        ("PROGRAM", &*binary("slicegate")),
        ("TIME_PROGRAM", &tool("time")),
        ("KUBECONFIG", cluster.kubeconfig()),
    ]);
    terminal.envs([("SHELL", "/bin/sh"), ("TERM", "xterm")]).current_dir(files.path());
    finish(&mut terminal, "").exits(1).prints("/2,304 logs").prints("The log of pod w1000 says");
    let bytes = kubelet.bytes.load(Ordering::Relaxed);
    assert!(bytes <= 2304 * BYTES);
    println!(
        "{bytes} bytes; KiB and seconds: {}",
        std::fs::read_to_string(files.path().join("figures")).unwrap()
    );
}
