//! The part of a kubelet that serves logs to the API server. It makes each line as it is read.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{Path, Query, State};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use slicegate_harness::{Authority, block_on, runtime};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

/// The number of lines, and what makes each.
#[derive(Clone)]
pub struct Log(pub usize, pub Arc<dyn Fn(usize) -> String + Send + Sync>);

impl Log {
    pub fn of(text: &str) -> Self {
        let lines: Vec<_> = text.lines().map(String::from).collect();
        Self(lines.len(), Arc::new(move |index| lines[index].clone()))
    }
}

#[derive(Default)]
pub struct LogServer {
    /// By pod, and whether it is the previous one. Any other is empty.
    logs: Mutex<HashMap<(String, bool), Log>>,
    /// The pod of each request.
    pub asked: Mutex<Vec<String>>,
    pub bytes: AtomicUsize,
    port: u16,
}

struct Tls(TcpListener, TlsAcceptor);

impl axum::serve::Listener for Tls {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            stream.set_nodelay(true).unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

impl LogServer {
    pub fn start() -> Arc<Self> {
        let identity = Authority::shared().issue();
        let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
        let config = ServerConfig::builder_with_provider(slicegate::tls_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate], key);
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let server =
            Arc::new(Self { port: listener.local_addr().unwrap().port(), ..Self::default() });
        let routes = axum::Router::new()
            .route("/containerLogs/{namespace}/{pod}/{container}", axum::routing::get(serve))
            .with_state(server.clone());
        let listener = Tls(listener, TlsAcceptor::from(Arc::new(config.unwrap())));
        runtime().spawn(async { axum::serve(listener, routes).await.unwrap() });
        server
    }

    /// For the status of a node whose kubelet this is.
    pub fn node_status(&self) -> Value {
        json!({
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self.port}},
        })
    }

    pub fn set(&self, pod: &str, is_previous: bool, log: Log) {
        self.logs.lock().unwrap().insert((pod.into(), is_previous), log);
    }
}

async fn serve(
    State(server): State<Arc<LogServer>>,
    Path((_, pod, _)): Path<(String, String, String)>,
    Query(query): Query<HashMap<String, String>>,
) -> Body {
    server.asked.lock().unwrap().push(pod.clone());
    let number = |key| query.get(key).map_or(usize::MAX, |it| it.parse().unwrap());
    let log = server.logs.lock().unwrap().get(&(pod, query.contains_key("previous"))).cloned();
    let Log(count, line) = log.unwrap_or(Log::of(""));
    let stamp =
        if query.contains_key("timestamps") { "2026-01-01T00:00:00.000000000Z " } else { "" };
    let (first, mut left) = (count.saturating_sub(number("tailLines")), number("limitBytes"));
    let pieces = (first..count).step_by(100).map_while(move |start| {
        let lines =
            (start..count.min(start + 100)).map(|index| format!("{stamp}{}\n", line(index)));
        let mut piece = lines.collect::<String>().into_bytes();
        piece.truncate(left);
        left -= piece.len();
        server.bytes.fetch_add(piece.len(), Ordering::Relaxed);
        (!piece.is_empty()).then_some(Ok::<_, Infallible>(piece))
    });
    Body::from_stream(futures::stream::iter(pieces))
}
