//! More than the server can take. It must stay within its memory, and deny no valid pod.

use std::time::Instant;

use futures::future::join_all;
use futures::{StreamExt, stream};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};
use slicegate_harness::{Cluster, creation_review, free_port};

use crate::client::{Connection, on_one_thread, post};
use crate::samples::table;
use crate::servers::Contender::Slicegate;
use crate::workload::{Pods, ray_namespace, workers};
use crate::{Run, usage};

const MEMORY_LIMIT_MIB: f64 = 512.0;

enum Flood {
    /// Whole requests, all at once.
    Reviews(Vec<u8>),
    /// Connections that send this much, and then nothing.
    Stalled(Vec<u8>),
}

fn request(pod: &Value) -> Vec<u8> {
    post("/mutate", "application/json", &creation_review(pod).to_string())
}

pub fn measure(run: &Run) -> String {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })
        .expect("a higher limit of files");
    let pod = workers(4, 1, Pods::Indexed).remove(0);
    let with_env = |count, variable: fn(usize) -> Value| {
        let mut pod = pod.clone();
        pod["spec"]["containers"][0]["env"] = (0..count).map(variable).collect();
        Flood::Reviews(request(&pod))
    };
    let large =
        with_env(24_000, |number| json!({"name": format!("VARIABLE_{number}"), "value": "value"}));
    let dense = with_env(110_000, |_| json!({"name": "A"}));
    let mut unfinished = post("/mutate", "application/json", &" ".repeat(250_000));
    unfinished.pop();
    let mut unindexed = workers(4, 1, Pods::Unindexed).remove(0);
    unindexed["metadata"]["namespace"] = ray_namespace(Cluster::shared(), "floods").into();
    let few_files = ["sh", "-c", r#"ulimit -n 1024 && exec "$0" "$@""#];
    let floods = [
        (run.size(64, 2), "valid reviews of 1 MB at once, large in `env`", large, &[][..]),
        (run.size(64, 2), "such reviews of 1.4 MB, with 110,000 variables", dense, &[]),
        (run.size(4500, 20), "unfinished bodies of 250 KB", Flood::Stalled(unfinished), &[]),
        (
            run.size(120, 4),
            "pods without index labels at once",
            Flood::Reviews(request(&unindexed)),
            &[],
        ),
        (
            run.size(1009, 20),
            "idle connections, under a hard limit of 1,024 files",
            Flood::Stalled(Vec::new()),
            &few_files,
        ),
    ];
    let rows = floods.map(|(count, about, flood, wrapper)| {
        let server = Slicegate.launch(wrapper, &[], Cluster::shared().kubeconfig(), free_port());
        let (statuses, milliseconds) =
            on_one_thread(flood.send(count, server.port, &request(&pod)));
        let peak = usage::memory_mib(server.process.id(), "VmHWM").expect("a running server");
        assert!(peak < MEMORY_LIMIT_MIB, "{about} took {peak} MiB");
        let with = |status| match flood {
            Flood::Reviews(_) => {
                statuses.iter().filter(|each| **each == status).count().to_string()
            }
            Flood::Stalled(_) => String::new(),
        };
        [
            format!("{count} {about}"),
            with(200),
            with(429),
            format!("{peak:.0}"),
            format!("{milliseconds:.0}"),
        ]
    });
    table(["Sent to the server", "Admitted", "429", "Peak MiB", "A small pod meanwhile, ms"], rows)
}

impl Flood {
    /// Gives the flood's statuses, and the time for `small` on a new connection in its midst.
    async fn send(&self, count: usize, port: u16, small: &[u8]) -> (Vec<u16>, f64) {
        let (Self::Reviews(bytes) | Self::Stalled(bytes)) = self;
        // A sender that is refused or has stalled may be cut off.
        let begin = async |_| {
            let mut connection = Connection::try_open(port).await.ok()?;
            let _ = connection.write(bytes).await;
            Some(connection)
        };
        let mut open: Vec<_> =
            stream::iter(0..count).map(begin).buffer_unordered(256).collect().await;

        let started = Instant::now();
        let mut connection = Connection::open(port).await;
        assert_eq!(checked(connection.send(small).await), 200, "a small pod finds room");
        let milliseconds = started.elapsed().as_secs_f64() * 1000.0;

        open.retain(|_| matches!(self, Self::Reviews(_)));
        let status = async |connection: &mut Option<Connection>| {
            checked(connection.as_mut().expect("a handshake").read().await.expect("an answer"))
        };
        (join_all(open.iter_mut().map(status)).await, milliseconds)
    }
}

fn checked((status, answer): (u16, &str)) -> u16 {
    assert!(
        status == 429 || answer.contains(r#""allowed":true,"patchType""#),
        "{status} {answer:.300}"
    );
    status
}
