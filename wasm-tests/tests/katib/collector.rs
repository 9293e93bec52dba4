//! Katib's own file collector, beside a wrapped program in one process namespace.
//!
//! The collector only watches processes whose parent is outside its namespace, as a container's
//! first process is. `unshare` stands in for the pod's sandbox, and `nsenter` for the runtime.

use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Response, Uri};
use http_body_util::{BodyExt, Full};
use serde_json::json;
use slicegate_harness::{Process, Scratch, block_on, peer, runtime};

use crate::kubelet;
use crate::lab::{Lab, primary, sidecar};

/// Katib's database manager and early-stopping service: it takes any gRPC call, and keeps it.
struct Services {
    address: String,
    calls: Arc<Mutex<String>>,
}

impl Services {
    fn start() -> Self {
        let calls = Arc::new(Mutex::new(String::new()));
        let log = Arc::clone(&calls);
        let router = Router::new().fallback(async move |uri: Uri, message: Bytes| {
            *log.lock().unwrap() += &format!("{} {}\n", uri.path(), message.escape_ascii());
            let ok = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 0.into())]);
            let empty =
                Full::new(Bytes::from_static(&[0; 5])).with_trailers(async { Some(Ok(ok)) });
            let reply = Response::builder().header("content-type", "application/grpc");
            reply.body(Body::new(empty)).unwrap()
        });
        let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap().to_string();
        runtime().spawn(async { axum::serve(listener, router).await });
        Self { address, calls }
    }

    #[track_caller]
    fn assert_called(&self, method: &str, texts: &[&str]) {
        let calls = self.calls.lock().unwrap().clone();
        let mut matching = calls.lines().filter(|call| call.contains(method));
        assert!(matching.any(|call| texts.iter().all(|text| call.contains(text))), "{calls}");
    }
}

struct RunningPod {
    program: Process,
    collector: Process,
    services: Services,
    _others: [Process; 2],
    _files: Scratch,
}

/// Runs `script` as the trial. It gets past [`WAIT`] once the collector watches.
fn start(lab: Lab, script: &str) -> RunningPod {
    let (services, files) = (Services::start(), Scratch::new());
    let go = files.path().join("go");
    let mut lab = lab.running(&["sh", "-c", &format!("echo started >> \"$METRICS\"; {script}")]);
    lab.settings = json!({"dbManagerAddress": services.address});
    let pod = lab.injected();
    let folder = primary(&pod)["volumeMounts"][0]["mountPath"].as_str().unwrap();

    let mut unshare = Command::new("unshare");
    unshare.args(["--map-root-user", "--pid", "--mount-proc", "--kill-child", "sh", "-c"]);
    unshare.args([
        "mount -t tmpfs none /var/log && mkdir \"$0\" && echo ready && exec sleep 600",
        folder,
    ]);
    let sandbox = Process::spawn(&mut unshare);
    sandbox.wait_for_log("ready");
    let container = |argv: Vec<String>| {
        let namespaces = format!("/proc/{}/ns", sandbox.id());
        let mut nsenter = Command::new("nsenter");
        nsenter.args([format!("--user={namespaces}/user"), format!("--mount={namespaces}/mnt")]);
        nsenter.arg(format!("--pid={namespaces}/pid_for_children"));
        nsenter.args(["--preserve-credentials", "--"]).args(argv);
        nsenter.env("METRICS", format!("{folder}/metrics.log")).env("GO", &go);
        Process::spawn(&mut nsenter)
    };

    // Without the wrapper's signature, the collector would take this first process for the main one.
    let other = container(["sh", "-c", "echo ready; exec sleep 600"].map(Into::into).into());
    other.wait_for_log("ready");
    let program = container(kubelet::argv(primary(&pod)));
    let exists = "until test -s \"$METRICS\"; do sleep 0.1; done";
    assert!(container(["sh", "-c", exists].map(Into::into).into()).wait().success());

    let mut argv = vec![peer("KATIB_COLLECTOR").to_str().unwrap().to_owned()];
    let on_loopback = |word: String| word.replace("tune-tpe.lab:6788", &services.address);
    argv.extend(kubelet::argv(sidecar(&pod)).into_iter().map(on_loopback));
    argv.push("-w=false".into());
    let collector = container(argv);
    collector.wait_for_log("started");
    // The collector lists processes once, at its start, and logs nothing when it has.
    std::thread::sleep(std::time::Duration::from_secs(2));
    files.write("go", "");
    RunningPod { program, collector, services, _others: [other, sandbox], _files: files }
}

const WAIT: &str = "until test -e \"$GO\"; do sleep 0.1; done";

fn labs() -> [Lab; 2] {
    [Lab::new(), Lab::new().collecting("File", "/var/log/it's $(odd); /metrics.log")]
}

#[test]
#[ignore = "needs Katib's file-metricscollector in SLICEGATE_PEER_KATIB_COLLECTOR"]
fn peer_collector_reports_when_the_program_finishes() {
    for lab in labs() {
        let pod = start(lab, &format!("{WAIT}; echo loss=0.125 >> \"$METRICS\""));
        assert!(pod.program.wait().success(), "{}", pod.program.log());
        assert!(pod.collector.wait().success(), "{}", pod.collector.log());
        pod.services.assert_called("ReportObservationLog", &["tune-a1", "loss", "0.125"]);
    }
}

#[test]
#[ignore = "needs Katib's file-metricscollector in SLICEGATE_PEER_KATIB_COLLECTOR"]
fn peer_collector_sees_the_program_fail() {
    let pod = start(Lab::new(), &format!("{WAIT}; exit 3"));
    assert_eq!(pod.program.wait().code(), Some(3));
    assert!(!pod.collector.wait().success());
    assert!(
        pod.collector.log().contains("training container is failed"),
        "{}",
        pod.collector.log()
    );
}

#[test]
#[ignore = "needs Katib's file-metricscollector in SLICEGATE_PEER_KATIB_COLLECTOR"]
fn peer_collector_stops_the_program_early() {
    for lab in labs() {
        let script = format!("{WAIT}; echo loss=9.5 >> \"$METRICS\"; exec sleep 600");
        let pod = start(lab.stopping_early(), &script);
        assert!(pod.program.wait().success(), "{}", pod.program.log());
        assert!(pod.program.log().contains("The trial was stopped early"));
        assert!(pod.collector.wait().success(), "{}", pod.collector.log());
        pod.services.assert_called("SetTrialStatus", &["tune-a1"]);
    }
}
