//! The probe and metrics servers.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::encoding::text::encode;
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;
use tracing::info;

use crate::Flags;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The registry arrives when start-up is done, so it also tells readiness.
#[derive(Clone, Default)]
pub struct Admin(Arc<OnceLock<Arc<Registry>>>);

impl Admin {
    pub async fn bind(flags: &Flags) -> Result<Self> {
        let admin = Self::default();
        let probes =
            Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready));
        let metrics = Router::new().route("/metrics", get(metrics));
        for (what, flag, address, routes) in [
            ("probes", "--health-probe-bind-address", &flags.health_probe_bind_address, probes),
            ("metrics", "--metrics-bind-address", &flags.metrics_bind_address, metrics),
        ] {
            if address == "0" {
                continue;
            }
            let listener = listen(address)
                .await
                .with_context(|| format!("cannot listen on {flag} {address:?}"))?;
            info!("serving {what} on http://{}", listener.local_addr()?);
            tokio::spawn(axum::serve(listener, routes.with_state(admin.clone())).into_future());
        }
        Ok(admin)
    }

    /// A replica that waits for the Lease is ready too, or a rolling update would never end.
    pub fn set_ready(&self, registry: Arc<Registry>) {
        self.0.get_or_init(|| registry);
    }
}

/// As in Go, `:8080` means every interface, of both families where the host has both.
async fn listen(address: &str) -> std::io::Result<TcpListener> {
    if !address.starts_with(':') {
        return TcpListener::bind(address).await;
    }
    match TcpListener::bind(format!("[::]{address}")).await {
        Ok(listener) => Ok(listener),
        Err(_) => TcpListener::bind(format!("0.0.0.0{address}")).await,
    }
}

async fn ready(State(admin): State<Admin>) -> (StatusCode, &'static str) {
    match admin.0.get() {
        Some(_) => (StatusCode::OK, "ok\n"),
        None => (StatusCode::SERVICE_UNAVAILABLE, "starting\n"),
    }
}

async fn metrics(State(admin): State<Admin>) -> Response {
    let mut text = String::new();
    match admin.0.get().map(|registry| encode(&mut text, registry)) {
        Some(Ok(())) => ([(CONTENT_TYPE, OPEN_METRICS)], text).into_response(),
        Some(Err(_)) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        None => (StatusCode::SERVICE_UNAVAILABLE, "starting\n").into_response(),
    }
}
