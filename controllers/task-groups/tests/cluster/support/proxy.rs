//! Stands between the controller and the API server, to record its writes and to bring about faults.

use std::future::pending;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use slicegate_harness::block_on;
use tokio::task::JoinHandle;

use super::{Controller, SENTINEL, Stage};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Pass,
    /// The API server never gets the request.
    Hang,
    /// The API server acts, and the controller never hears of it.
    LoseAnswer,
    /// Another client makes the same request just before.
    Repeat,
    Refuse,
    /// As an overloaded API server answers.
    Throttle,
    /// As the API server answers for a kind that it does not know.
    NotFound,
}

/// Takes a line such as `PATCH /api/v1/namespaces/a/pods/b?fieldManager=c`.
type Rule = Box<dyn FnMut(&str) -> Verdict + Send>;

struct Shared {
    client: kube::Client,
    rule: Mutex<Rule>,
    writes: Mutex<Vec<(String, Value)>>,
    answers: Mutex<Vec<(String, StatusCode)>>,
}

pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: PathBuf,
    server: JoinHandle<std::io::Result<()>>,
}

impl Proxy {
    pub fn start(stage: &Stage) -> Self {
        let file = Kubeconfig::read_from(stage.credentials()).unwrap();
        let (shared, address, server) = block_on(async move {
            let options = KubeConfigOptions::default();
            let mut config = kube::Config::from_custom_kubeconfig(file, &options).await.unwrap();
            config.proxy_url = None;
            let shared = Arc::new(Shared {
                client: config.try_into().unwrap(),
                rule: Mutex::new(Box::new(|_| Verdict::Pass)),
                writes: Mutex::default(),
                answers: Mutex::default(),
            });
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap();
            let routes = Router::new().fallback(forward).with_state(shared.clone());
            (shared, address, tokio::spawn(axum::serve(listener, routes).into_future()))
        });
        let kubeconfig = stage.cluster.write_kubeconfig(&format!("http://{address}"), "unused");
        Self { shared, kubeconfig, server }
    }

    pub fn controller(&self, flags: &[&str]) -> Controller {
        Controller::start(&self.kubeconfig, flags)
    }

    /// A pass that is under way meets the old rule and then the new one.
    pub fn set_rule(&self, rule: impl FnMut(&str) -> Verdict + Send + 'static) {
        *self.shared.rule.lock().unwrap() = Box::new(rule);
    }

    /// Gives `verdict` to the requests whose line has all of `parts`, and passes the rest.
    pub fn on(&self, parts: &'static [&str], verdict: Verdict) {
        let matches = |line: &str| parts.iter().all(|part| line.contains(part));
        self.set_rule(move |line| if matches(line) { verdict } else { Verdict::Pass });
    }

    pub fn pass_all(&self) {
        self.set_rule(|_| Verdict::Pass);
    }

    /// The line and the body of each write that was passed on. A write is here before it shows in
    /// the cluster.
    pub fn writes(&self) -> Vec<(String, Value)> {
        self.shared.writes.lock().unwrap().clone()
    }

    /// The line and the status of each write that the API server has answered.
    pub fn answers(&self) -> Vec<(String, StatusCode)> {
        self.shared.answers.lock().unwrap().clone()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn forward(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, usize::MAX).await else { return pending().await };
    head.headers.remove("authorization");
    head.headers.remove("host");
    let line = format!("{} {}", head.method, head.uri);
    let send = || shared.client.send(Request::from_parts(head.clone(), body.to_vec().into()));
    let verdict = shared.rule.lock().unwrap()(&line);
    match verdict {
        Verdict::Hang => return pending().await,
        Verdict::Refuse => return failure(StatusCode::FORBIDDEN, "refused by the test"),
        Verdict::Throttle => {
            return failure(StatusCode::TOO_MANY_REQUESTS, "throttled by the test");
        }
        Verdict::NotFound => return (StatusCode::NOT_FOUND, "404 page not found").into_response(),
        Verdict::Repeat => drop(send().await),
        Verdict::Pass | Verdict::LoseAnswer => {}
    }
    let is_recorded = head.method != "GET" && !line.contains(SENTINEL);
    if is_recorded {
        shared.writes.lock().unwrap().push((line.clone(), serde_json::from_slice(&body).unwrap()));
    }
    let Ok(answer) = send().await else { return StatusCode::BAD_GATEWAY.into_response() };
    if is_recorded {
        shared.answers.lock().unwrap().push((line, answer.status()));
    }
    if verdict == Verdict::LoseAnswer {
        return pending().await;
    }
    answer.map(Body::new)
}

fn failure(code: StatusCode, message: &str) -> Response {
    let status = json!({"status": "Failure", "code": code.as_u16(), "message": message});
    (code, Json(status)).into_response()
}
