//! The routes that the kubelet and Prometheus ask, and the ports that they are served on.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use anyhow::{Context, Result};
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use tokio::net::{TcpListener, TcpSocket};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const BACKLOG: u32 = 4096;

/// `/healthz`, and a `/readyz` that fails with the reason that `readiness` gives.
pub fn routes<S: Clone + Send + Sync + 'static>(
    readiness: impl Fn() -> Result<(), String> + Clone + Send + Sync + 'static,
) -> Router<S> {
    let ready = async move || match readiness() {
        Ok(()) => (StatusCode::OK, "ok\n".into()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, reason + "\n"),
    };
    Router::new().route("/healthz", get("ok\n")).route("/readyz", get(ready))
}

/// The answer to `/metrics`.
pub fn metrics(registry: &Registry) -> Response {
    let mut text = String::new();
    match encode(&mut text, registry) {
        Ok(()) => ([(CONTENT_TYPE, OPEN_METRICS)], text).into_response(),
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Reads Go's `host:port`. With no host it gives both families, then IPv4 for where IPv6 is off.
pub fn addresses(text: &str) -> Result<Vec<SocketAddr>> {
    let invalid = || format!("{text:?} is not an address such as :8443 or 127.0.0.1:8443");
    match text.strip_prefix(':') {
        Some(port) => {
            let port = port.parse().with_context(invalid)?;
            Ok(vec![(Ipv6Addr::UNSPECIFIED, port).into(), (Ipv4Addr::UNSPECIFIED, port).into()])
        }
        None => {
            let mut addresses: Vec<_> = text.to_socket_addrs().with_context(invalid)?.collect();
            addresses.sort_by_key(SocketAddr::is_ipv6);
            Ok(addresses)
        }
    }
}

/// Listens on the first of the addresses that can be bound.
pub fn bind(addresses: &[SocketAddr]) -> Result<TcpListener> {
    let listen = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    let (last, others) = addresses.split_last().context("it names no address")?;
    match others.iter().find_map(|address| listen(*address).ok()) {
        Some(listener) => Ok(listener),
        None => listen(*last).with_context(|| format!("cannot listen on {last}")),
    }
}
