//! The probe and metrics servers.

use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::registry::Registry;
use tracing::info;

use crate::flags::Flags;
use crate::probes;

/// The registry arrives when start-up is done, so it also tells readiness.
#[derive(Clone, Default)]
pub struct Admin(Arc<OnceLock<Arc<Registry>>>);

impl Admin {
    pub async fn bind(flags: &Flags) -> Result<Self> {
        let admin = Self::default();
        let started = admin.0.clone();
        let probes = probes::routes(move || started.get().map(drop).ok_or("starting".into()));
        let metrics = Router::new().route("/metrics", get(metrics));
        for (what, flag, address, routes) in [
            ("probes", "--health-probe-bind-address", &flags.health_probe_bind_address, probes),
            ("metrics", "--metrics-bind-address", &flags.metrics_bind_address, metrics),
        ] {
            if address == "0" {
                continue;
            }
            let listener = probes::addresses(address)
                .and_then(|addresses| probes::bind(&addresses))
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

async fn metrics(State(admin): State<Admin>) -> Response {
    match admin.0.get() {
        Some(registry) => probes::metrics(registry),
        None => (StatusCode::SERVICE_UNAVAILABLE, "starting\n").into_response(),
    }
}
