//! A proxy in front of the API server that makes it slow, stale or absent for one client.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep_until};

use crate::{Cluster, Http, block_on, runtime};

/// What goes wrong. The default is nothing.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    /// Each watch event arrives this much later.
    pub watch_delay: Duration,
    /// Watch events wait until this is unset.
    pub watches_paused: bool,
    /// The API server ends each watch after this long.
    pub watch_seconds: Option<u32>,
    /// Gets and lists wait until this is unset.
    pub reads_paused: bool,
    /// Each get and list takes this much longer.
    pub read_delay: Duration,
    /// Lists in a namespace show it as it was at this resource version.
    pub lists_at: Option<String>,
    /// Open watches break, and every request gets a 503.
    pub down: bool,
}

/// Passes on reads, as the administrator.
pub struct Proxy {
    pub kubeconfig: PathBuf,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

struct Shared {
    upstream: String,
    token: String,
    http: Http,
    faults: watch::Sender<Faults>,
    requests: Mutex<Vec<String>>,
}

impl Proxy {
    pub fn start(cluster: &Cluster) -> Self {
        let shared = Arc::new(Shared {
            upstream: cluster.url(),
            token: cluster.token().to_owned(),
            http: Http::new(),
            faults: watch::Sender::default(),
            requests: Mutex::default(),
        });
        let listener = block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).expect("a port");
        let url = format!("http://{}", listener.local_addr().expect("an address"));
        let routes = axum::Router::new().fallback(axum::routing::get(forward));
        let routes = routes.with_state(shared.clone());
        let server =
            runtime().spawn(async { axum::serve(listener, routes).await.expect("serves") });
        Self { kubeconfig: cluster.write_kubeconfig(&url, "unused"), shared, server }
    }

    /// Replaces the faults in force.
    pub fn inject(&self, faults: Faults) {
        self.shared.faults.send_replace(faults);
    }

    pub fn heal(&self) {
        self.inject(Faults::default());
    }

    /// The path and query of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.shared.requests.lock().expect("a plain list").clone()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.inject(Faults { down: true, ..Faults::default() });
        self.server.abort();
    }
}

async fn forward(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let mut target = request.uri().to_string();
    shared.requests.lock().expect("a plain list").push(target.clone());
    let is_watch = target.contains("watch=true");
    let mut faults = shared.faults.subscribe();
    let now = faults.wait_for(|now| is_watch || !now.reads_paused).await.map(|now| now.clone());
    let Some(now) = now.ok().filter(|now| !now.down) else { return unavailable() };
    if !is_watch {
        tokio::time::sleep(now.read_delay).await;
    }
    let lists_a_namespace = target.contains("/namespaces/") && target.contains("labelSelector=");
    if let Some(version) = now.lists_at.filter(|_| lists_a_namespace && !is_watch) {
        target += &format!("&resourceVersion={version}&resourceVersionMatch=Exact");
    }

    if let Some(seconds) = now.watch_seconds.filter(|_| is_watch) {
        // Of two values, the API server reads the first.
        target = target.replacen('?', &format!("?timeoutSeconds={seconds}&"), 1);
    }

    let mut call = shared.http.0.get(format!("{}{target}", shared.upstream));
    if let Some(accept) = request.headers().get("accept") {
        call = call.header("accept", accept);
    }
    let call = call.bearer_auth(&shared.token).timeout(Duration::from_secs(3600));
    let Ok(reply) = call.send().await else { return unavailable() };
    let (status, json) = (reply.status(), [("content-type", "application/json")]);
    if is_watch {
        return (status, json, relay(reply, faults)).into_response();
    }
    reply.bytes().await.map_or_else(|_| unavailable(), |body| (status, json, body).into_response())
}

/// A watch's body, with the faults that are in force as each part is due.
fn relay(mut reply: reqwest::Response, faults: watch::Receiver<Faults>) -> Body {
    let (sender, receiver) = mpsc::unbounded_channel::<(Instant, Bytes)>();
    let mut reader_faults = faults.clone();
    tokio::spawn(async move {
        let read = async {
            while let Ok(Some(part)) = reply.chunk().await {
                let _ = sender.send((Instant::now(), part));
            }
        };
        tokio::select! {
            () = read => {}
            () = sender.closed() => {}
            _ = reader_faults.wait_for(|now| now.down) => {}
        }
    });
    Body::from_stream(futures::stream::unfold((receiver, faults), |mut state| async move {
        let (arrived, part) = state.0.recv().await?;
        let delay = state.1.wait_for(|now| !now.watches_paused).await.ok()?.watch_delay;
        sleep_until(arrived + delay).await;
        Some((io::Result::Ok(part), state))
    }))
}

fn unavailable() -> Response {
    let status = serde_json::json!({
        "apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 503,
        "reason": "ServiceUnavailable", "message": "the API server is down",
    });
    (StatusCode::SERVICE_UNAVAILABLE, axum::Json(status)).into_response()
}
