//! Many mixed requests, a tenth of them bad. Every answer is checked.

use futures::future::join_all;
use serde_json::{Value, json};
use slicegate_harness::{Cluster, creation_review, free_port, ray};

use crate::client::{Connection, on_one_thread, post};
use crate::samples::table;
use crate::servers::{Contender, Server};
use crate::workload::{Exchange, Pods, job_set, ray_cluster, workers};
use crate::{Run, usage};

const JSON: &str = "application/json";
const CONNECTIONS: usize = 10;
const STAGES: usize = 10;

/// A request, the status that it must get, and text that must be in the answer.
type Script = (Vec<u8>, u16, String);

/// A hundred requests.
fn mixture(server: &Server) -> Vec<Script> {
    let cluster = Cluster::shared();
    let mutation = |exchange: Exchange| {
        (post("/mutate", JSON, &exchange.review.to_string()), 200, server.ask("", &exchange))
    };
    let review = |route, object: &Value, text: &str| {
        (post(route, JSON, &creation_review(object).to_string()), 200, text.into())
    };
    let unindexed = workers(4, 1, Pods::Unindexed).remove(0);
    let mut no_topology = unindexed.clone();
    no_topology["spec"]["nodeSelector"].take();
    let mut wrong_count = ray_cluster(4, 1);
    wrong_count["spec"]["workerGroupSpecs"][0]["numOfHosts"] = 2.into();
    let mut over_the_limit = job_set(4);
    over_the_limit["metadata"]["namespace"] = "dev-a".into();
    let refusal = |content_type, body: &str, status, text: &str| {
        (post("/mutate", content_type, body), status, text.into())
    };
    let shares = [
        (40, mutation(Exchange::worker(cluster))),
        (25, mutation(Exchange::job(cluster))),
        (1, mutation(Exchange::new(cluster, &unindexed, |pod| ray::slot(pod) == (0, 0)))),
        (12, review("/validate", &ray_cluster(4, 1), r#""allowed":true"#)),
        (12, review("/validate", &job_set(4), r#""allowed":true"#)),
        (1, review("/validate", &wrong_count, "Set numOfHosts: 4")),
        (1, review("/validate", &job_set(2), "parallelism")),
        (1, review("/validate", &over_the_limit, "has 32 chips")),
        (2, review("/mutate", &no_topology, "number of hosts in the slice is unknown")),
        (2, refusal(JSON, "{\"request\":", 400, "not an AdmissionReview")),
        (1, refusal(JSON, "{}", 400, "has no request")),
        (1, refusal(JSON, &"[".repeat(200), 400, "nesting limit")),
        (1, refusal("text/plain", "{}", 415, "must be application/json")),
    ];
    shares.into_iter().flat_map(|(share, script)| std::iter::repeat_n(script, share)).collect()
}

pub fn measure(run: &Run) -> String {
    let limits = [
        json!({"namespaces": ["dev-*"], "maxChips": 16}),
        json!({"namespaces": ["*"], "maxChips": 1024}),
    ];
    let mut policies = ["tpu-pod", "ray-topology", "job-key", "workload-topology", "tpu-limits"]
        .map(|name| json!({"name": name}));
    policies[4]["settings"] = json!({"rules": limits});
    let server =
        Contender::Slicegate.launch(&[], &policies, Cluster::shared().kubeconfig(), free_port());
    let (scripts, each) =
        (mixture(&server), run.size(run.soak_requests, 1000) / STAGES / CONNECTIONS);
    let client = async |number: usize| {
        let mut connection = Connection::open(server.port).await;
        for turn in number * each..(number + 1) * each {
            // A stride that shares no factor with a hundred visits every script.
            let (request, status, text) = &scripts[turn * 37 % scripts.len()];
            let answer = connection.send(request).await;
            assert!(
                answer.0 == *status && answer.1.contains(text),
                "{answer:?} is not {status} with {text}"
            );
        }
    };
    let stage = |stage: usize| {
        on_one_thread(join_all((0..CONNECTIONS).map(client)));
        std::thread::sleep(std::time::Duration::from_millis(100));
        let files = usage::open_files(server.process.id());
        [
            (stage * each * CONNECTIONS).to_string(),
            format!("{:.1}", server.resident_mib().expect("a running server")),
            files.to_string(),
        ]
    };
    table(["Requests, all answered rightly", "Resident MiB", "Open files"], (1..=STAGES).map(stage))
}
