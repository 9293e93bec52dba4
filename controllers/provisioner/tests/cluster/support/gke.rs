//! GKE's node pool API on loopback. A pool that comes up registers its nodes in the real cluster.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::{Method, StatusCode, Uri};
use serde_json::{Value, json};
use slicegate_harness::{Cluster, block_on, runtime};

use super::schema;
use super::workload::{ACCELERATOR, TOPOLOGY};

const LOCATION: &str = "/v1/projects/project/locations/us-east5/";
const POOLS: &str = "clusters/cluster/nodePools";
pub const NODE_POOL: &str = "cloud.google.com/gke-nodepool";

type Reply = (u16, Value);

pub struct FakeGke {
    pub url: String,
    state: Arc<Mutex<State>>,
    server: tokio::task::JoinHandle<()>,
}

#[derive(Default)]
pub struct State {
    pub pools: BTreeMap<String, Value>,
    /// While set, no operation ends.
    pub stalled: bool,
    pub operation_time: Duration,
    pub max_operations: Option<usize>,
    /// The errors in which the next operations end. Their pools remain, in error.
    pub failures: VecDeque<&'static str>,
    /// By call (`LIST`, `GET`, `POST`, `DELETE`), the reply that it gets in place of any effect.
    pub refusals: BTreeMap<&'static str, Reply>,
    /// Pools that lists leave out.
    pub unlisted: Vec<String>,
    pub lists: usize,
    /// Each call but lists and polls, with its pool and the status of the reply.
    pub calls: Vec<(&'static str, String, u16)>,
    /// Each operation's pool, start and body.
    operations: Vec<(String, Instant, Value)>,
}

pub fn error(code: u16, status: &str, message: &str) -> Reply {
    (code, json!({"error": {"code": code, "status": status, "message": message}}))
}

pub fn has_operation() -> Reply {
    let (code, mut body) = error(400, "FAILED_PRECONDITION", "Cluster is busy.");
    body["error"]["details"] = json!([{
        "@type": "type.googleapis.com/google.rpc.ErrorInfo",
        "reason": "CLUSTER_ALREADY_HAS_OPERATION",
        "domain": "container.googleapis.com",
    }]);
    (code, body)
}

impl FakeGke {
    pub fn start(cluster: Option<&'static Cluster>) -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let handler = move |method: Method, uri: Uri, body: String| {
            let (code, body) = shared.lock().unwrap().answer(method.as_str(), uri.path(), &body);
            std::future::ready((StatusCode::from_u16(code).unwrap(), axum::Json(body)))
        };
        let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = axum::Router::new().fallback(handler);
        let server = runtime().spawn(async { axum::serve(listener, routes).await.unwrap() });
        let weak = Arc::downgrade(&state);
        std::thread::spawn(move || {
            while let Some((state, cluster)) = weak.upgrade().zip(cluster) {
                while finish_an_operation(&state, cluster).is_some() {}
                std::thread::sleep(Duration::from_millis(50));
            }
        });
        Self { url, state, server }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn pool(&self, name: &str) -> Option<Value> {
        self.state().pools.get(name).cloned()
    }

    /// The pool of each such call so far, refused or not.
    pub fn calls(&self, call: &str) -> Vec<String> {
        let state = self.state();
        state.calls.iter().filter(|it| it.0 == call).map(|(_, pool, _)| pool.clone()).collect()
    }

    /// How many such calls got that status.
    pub fn replies(&self, call: &str, code: u16) -> usize {
        self.state().calls.iter().filter(|it| it.0 == call && it.2 == code).count()
    }
}

impl Drop for FakeGke {
    fn drop(&mut self) {
        self.server.abort();
    }
}

impl State {
    fn answer(&mut self, method: &str, path: &str, body: &str) -> Reply {
        let not_found = error(404, "NOT_FOUND", &format!("Not found: {path}."));
        let path = path.strip_prefix(LOCATION).unwrap_or_default();
        if let Some(number) = path.strip_prefix("operations/operation-") {
            let operation = number.parse().ok().and_then(|index: usize| self.operations.get(index));
            return operation.map_or(not_found, |(_, _, body)| (200, body.clone()));
        }
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        let (call, name) = match (method, path.strip_prefix(POOLS)) {
            ("GET", Some("")) => ("LIST", ""),
            ("POST", Some("")) => ("POST", body["nodePool"]["name"].as_str().unwrap_or_default()),
            ("GET", Some(name)) => ("GET", &name[1..]),
            ("DELETE", Some(name)) => ("DELETE", &name[1..]),
            _ => return not_found,
        };
        let reply = match (self.refusals.get(call), call, self.pools.get(name)) {
            (Some(refusal), _, _) => refusal.clone(),
            (_, "LIST", _) => {
                let pools = self.pools.iter().filter(|(name, _)| !self.unlisted.contains(name));
                (200, json!({"nodePools": pools.map(|(_, pool)| pool).collect::<Vec<_>>()}))
            }
            (_, "POST", Some(_)) => error(409, "ALREADY_EXISTS", "Already exists."),
            (_, "POST", None) => match validate(&body) {
                Ok(()) => self.begin(name, body["nodePool"].clone(), "PROVISIONING"),
                Err(why) => error(400, "INVALID_ARGUMENT", &why),
            },
            (_, _, None) => not_found,
            (_, "GET", Some(pool)) => (200, pool.clone()),
            (_, _, Some(pool)) => self.begin(name, pool.clone(), "STOPPING"),
        };
        match call {
            "LIST" => self.lists += 1,
            _ => self.calls.push((call, name.into(), reply.0)),
        }
        reply
    }

    fn begin(&mut self, name: &str, mut pool: Value, status: &str) -> Reply {
        let running = || self.operations.iter().filter(|(_, _, body)| body["status"] != "DONE");
        if running().any(|(other, _, _)| other == name) {
            return has_operation();
        }
        if self.max_operations.is_some_and(|most| running().count() >= most) {
            return error(429, "RESOURCE_EXHAUSTED", "Too many operations.");
        }
        pool["status"] = status.into();
        self.pools.insert(name.into(), pool);
        let body =
            json!({"name": format!("operation-{}", self.operations.len()), "status": "RUNNING"});
        self.operations.push((name.into(), Instant::now(), body.clone()));
        (200, body)
    }
}

/// The chips of the pool's machine, and its topology.
fn slice(pool: &Value) -> Option<(u64, &str)> {
    let machine = pool["config"]["machineType"].as_str()?;
    let chips = machine.rsplit('-').next()?.strip_suffix('t')?.parse().ok()?;
    let placement = &pool["placementPolicy"];
    let named = placement["policyName"].as_str().and_then(|name| name.rsplit('-').next());
    let one_host = [(1, "1x1"), (4, "2x2"), (8, "2x4")].into_iter().find(|it| it.0 == chips)?.1;
    Some((chips, placement["tpuTopology"].as_str().or(named).unwrap_or(one_host)))
}

fn validate(body: &Value) -> Result<(), String> {
    schema::check(body, "")?;
    let pool = &body["nodePool"];
    let name = pool["name"].as_str().unwrap_or_default();
    let (chips, topology) = slice(pool).ok_or("Unknown machine type.")?;
    let nodes = pool["initialNodeCount"].as_u64().unwrap_or_default();
    let total: u64 = topology.split('x').filter_map(|side| side.parse::<u64>().ok()).product();
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let faults = [
        (name.len() > 40 || !name.chars().all(is_plain), "Invalid name."),
        (nodes == 1 && !pool["placementPolicy"].is_null(), "One host takes no placement."),
        (nodes * chips != total, "The node count does not match the topology."),
        (nodes > 1 && chips != 4, "This machine type makes no multi-host slice."),
    ];
    faults.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, why)| Err(why.into()))
}

fn finish_an_operation(state: &Mutex<State>, cluster: &Cluster) -> Option<()> {
    let (index, name, pool, failure) = {
        let mut state = state.lock().ok().filter(|state| !state.stalled)?;
        let index = state.operations.iter().position(|(_, begun, body)| {
            body["status"] != "DONE" && begun.elapsed() >= state.operation_time
        })?;
        let name = state.operations[index].0.clone();
        (index, name.clone(), state.pools.get(&name)?.clone(), state.failures.pop_front())
    };
    let is_deletion = pool["status"] == "STOPPING";
    for host in (0..pool["initialNodeCount"].as_u64().unwrap_or(0)).filter(|_| failure.is_none()) {
        let node = format!("{name}-{host}");
        if is_deletion {
            cluster.objects("v1", "Node", "").delete(&node);
            continue;
        }
        let ((chips, topology), mut labels) = (slice(&pool)?, pool["config"]["labels"].clone());
        (labels[NODE_POOL], labels[TOPOLOGY]) = (name.clone().into(), topology.into());
        if pool["config"]["machineType"].as_str()?.starts_with("ct6e-") {
            labels[ACCELERATOR] = "tpu-v6e-slice".into();
        }
        cluster.add_node(&node, &labels, &json!({"google.com/tpu": chips.to_string()}));
    }
    let state = &mut *state.lock().ok()?;
    let (operation, pool) = (&mut state.operations[index].2, state.pools.get_mut(&name)?);
    operation["status"] = "DONE".into();
    match failure {
        Some(message) => {
            operation["error"] = json!({"code": 8, "message": message});
            pool["conditions"] =
                json!([{"canonicalCode": "RESOURCE_EXHAUSTED", "message": message}]);
            pool["status"] = "ERROR".into();
        }
        None if is_deletion => drop(state.pools.remove(&name)),
        None => pool["status"] = "RUNNING".into(),
    }
    Some(())
}
