use std::sync::Arc;

use axum::extract::{Path, Request as HttpRequest, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use slicegate_controller_runtime::probes;

use super::app::App;
use super::body::Refusal;
use crate::admission::{Chain, Outcome, Policy, Request, Stage};

/// What the Go webhook answers at `/`, which probes may look for.
const IDENTITY: &str = "kuberay-tpu-webhook";

type Shared = State<Arc<App>>;

enum Target {
    Stage(Stage),
    Policy(String),
}

pub fn webhook(app: Arc<App>) -> Router {
    let stage = |stage| post(move |app, request| answer(app, Target::Stage(stage), request));
    let named = post(|app, Path(name), request| answer(app, Target::Policy(name), request));
    probes(app.clone())
        .route("/", get(IDENTITY))
        .route("/mutate", stage(Stage::Mutating))
        .route("/validate", stage(Stage::Validating))
        .route("/validate/{policy}", named)
        .fallback((
            StatusCode::NOT_FOUND,
            "no such route; post reviews to /mutate, /validate or /validate/<policy>\n",
        ))
        .with_state(app)
}

pub fn admin(app: Arc<App>) -> Router {
    probes(app.clone()).route("/metrics", get(metrics)).with_state(app)
}

fn probes(app: Arc<App>) -> Router<Arc<App>> {
    probes::routes(move || app.readiness())
}

async fn metrics(State(app): Shared) -> Response {
    let watches = app.cluster.iter().flat_map(|cluster| cluster.watch_states());
    let in_flight = app.max_in_flight as usize - app.in_flight.available_permits();
    probes::metrics(app.metrics.refreshed(watches, in_flight))
}

async fn answer(State(app): Shared, target: Target, request: HttpRequest) -> Response {
    review(&app, target, request).await.unwrap_or_else(|refusal| {
        app.metrics.count_refusal(refusal.class().1);
        // A line for each would add to the load; the metric counts them.
        if !matches!(refusal, Refusal::Overloaded) {
            // The text can quote the body, so only its class is logged.
            tracing::warn!(reason = refusal.class().1, "refused a request");
        }
        refusal.into_response()
    })
}

async fn review(app: &App, target: Target, request: HttpRequest) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    // A slow client holds no place while its body arrives.
    let body = app.bodies.read(&head.headers, body).await?;
    let _place = app.in_flight.try_acquire().map_err(|_| Refusal::Overloaded)?;
    app.batches.wait_for_turn().await;

    let request = Request::from_review(&body)?;
    drop(body);
    let chain = app.chain.load_full();
    let outcome = match target {
        Target::Stage(stage) => chain.admit(&request, stage).await,
        Target::Policy(name) => {
            Outcome { verdicts: vec![find(&chain, name)?.evaluate(&request).await] }
        }
    };
    app.metrics.count_outcome(&outcome);
    log(&request, &outcome);
    Ok(Json(outcome.review(&request)).into_response())
}

fn find(chain: &Chain, name: String) -> Result<&Policy, Refusal> {
    chain.policies().iter().find(|policy| policy.name() == name).ok_or_else(|| {
        let known: Vec<&str> = chain.policies().iter().map(Policy::name).collect();
        Refusal::UnknownPolicy { name, known: known.join(", ") }
    })
}

/// Neither the object nor the patch is logged: env values can be secrets.
fn log(request: &Request, outcome: &Outcome) {
    let name = request.name.as_deref().filter(|name| !name.is_empty());
    for verdict in &outcome.verdicts {
        // Only where someone will look for the pod, as it costs another pass over the object.
        let is_notable = verdict.denial.is_some() || !verdict.warnings.is_empty();
        let prefix = (is_notable && name.is_none()).then(|| request.generate_name()).flatten();
        tracing::info!(
            uid = request.uid,
            policy = &*verdict.policy,
            mode = verdict.mode.as_str(),
            decision = verdict.ruling().as_str(),
            operation = request.operation,
            kind = request.kind.kind,
            namespace = request.namespace,
            name,
            generate_name = prefix,
            denial = verdict.denial,
            micros = verdict.elapsed.as_micros() as u64,
            "decided"
        );
    }
}
