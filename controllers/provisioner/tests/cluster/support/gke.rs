//! GKE's node pool API on loopback. A pool that comes up registers its nodes in the real cluster.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::http::{HeaderMap, Method, StatusCode, Uri};
use serde_json::{Value, json};
use slicegate_harness::{Cluster, block_on, runtime};

use super::pools::{add_node, reservation, validate};

const LOCATION: &str = "/v1/projects/project/locations/us-east5/";
const POOLS: &str = "clusters/cluster/nodePools";

type Reply = (u16, Value);

pub struct FakeGke {
    pub url: String,
    state: Arc<Mutex<State>>,
    server: tokio::task::JoinHandle<()>,
}

#[derive(Default)]
pub struct State {
    pub pools: BTreeMap<String, Value>,
    /// A new cluster is on the regular channel.
    pub has_no_channel: bool,
    /// The token that each call must have.
    pub token: Option<&'static str>,
    /// How many pools one reservation holds.
    pub reservation_room: Option<usize>,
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
    /// Calls of any kind.
    pub requests: usize,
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
        let handler = move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let mut state = shared.lock().unwrap();
            let given = headers.get("authorization").and_then(|value| value.to_str().ok());
            let (code, body) = match &state.token {
                Some(token) if given != Some(&format!("Bearer {token}")) => {
                    error(401, "UNAUTHENTICATED", "Invalid credentials.")
                }
                _ => state.answer(method.as_str(), uri.path(), &body),
            };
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
        self.requests += 1;
        let not_found = error(404, "NOT_FOUND", &format!("Not found: {path}."));
        let path = path.strip_prefix(LOCATION).unwrap_or_default();
        if let Some(number) = path.strip_prefix("operations/operation-") {
            let operation = number.parse().ok().and_then(|index: usize| self.operations.get(index));
            return operation.map_or(not_found, |(_, _, body)| (200, body.clone()));
        }
        if (method, path) == ("GET", "clusters/cluster") {
            let channel =
                if self.has_no_channel { json!({}) } else { json!({"channel": "REGULAR"}) };
            return (200, json!({"name": "cluster", "releaseChannel": channel}));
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
            (_, "POST", None) => match validate(&body, !self.has_no_channel) {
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

fn finish_an_operation(state: &Mutex<State>, cluster: &Cluster) -> Option<()> {
    let (index, name, pool, failure) = {
        let mut state = state.lock().ok().filter(|state| !state.stalled)?;
        let index = state.operations.iter().position(|(_, begun, body)| {
            body["status"] != "DONE" && begun.elapsed() >= state.operation_time
        })?;
        let name = state.operations[index].0.clone();
        let pool = state.pools.get(&name)?.clone();
        let same = state
            .pools
            .values()
            .filter(|it| it["status"] == "RUNNING" && reservation(it) == reservation(&pool));
        let is_full = pool["status"] == "PROVISIONING"
            && reservation(&pool).is_some()
            && state.reservation_room.is_some_and(|room| same.count() >= room);
        let failure = is_full.then_some("GCE_STOCKOUT: the reservation is full");
        (index, name, pool, failure.or_else(|| state.failures.pop_front()))
    };
    let is_deletion = pool["status"] == "STOPPING";
    for host in (0..pool["initialNodeCount"].as_u64().unwrap_or(0)).filter(|_| failure.is_none()) {
        let node = format!("{name}-{host}");
        match is_deletion {
            true => cluster.objects("v1", "Node", "").delete(&node),
            false => add_node(cluster, &node, &pool)?,
        }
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
