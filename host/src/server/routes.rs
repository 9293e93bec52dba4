use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Path, Request as HttpRequest, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use slicegate_runtime::probes;
use tokio::time::timeout;

use super::app::App;
use super::connections::Activity;
use super::listener::Anonymous;
use super::refusal::HttpRefusal;
use super::{body, decision_log};
use crate::admission::{AdmissionRequest, Chain, Outcome, Policy, RequestError, Stage};
use crate::context::one_review;
use crate::overload::{self, Overload, Share};

/// What the Go webhook answers at `/`, which probes may look for.
const IDENTITY: &str = "kuberay-tpu-webhook";
/// For all of one review. The API server gives up after 10 s, and a refusal must come first.
const TIME_LIMIT: Duration = Duration::from_secs(8);

type RouteState = State<Arc<App>>;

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

async fn metrics(State(app): RouteState) -> Response {
    let watches = app.cluster.iter().flat_map(|cluster| cluster.watch_states());
    let in_flight = app.max_in_flight as usize - app.in_flight.available_permits();
    probes::metrics(app.metrics.refreshed(watches, in_flight))
}

fn answer(
    State(app): RouteState,
    target: Target,
    mut request: HttpRequest,
) -> impl Future<Output = Response> {
    let activity = request.extensions_mut().remove::<Arc<Activity>>();
    let is_known = request.extensions().get::<Anonymous>().is_none();
    // A slow client holds no place while its body arrives.
    let body = is_known.then(|| body::read(request, &app.bodies));
    async move {
        let review = async {
            let (body, share) = body.ok_or(HttpRefusal::Anonymous)?.await?;
            let _judging = activity.map(Activity::judging);
            // Boxed, so that a request that only waits for its body is small.
            let review = timeout(TIME_LIMIT, Box::pin(review(&app, target, body, share)));
            review.await.map_err(|_| Overload::Cpu)?
        };
        review.await.unwrap_or_else(|refusal| refuse(&app, refusal))
    }
}

fn refuse(app: &App, refusal: HttpRefusal) -> Response {
    app.metrics.count_refusal(refusal.class().1);
    match &refusal {
        // A line for each would add to the load.
        HttpRefusal::Overloaded(overload) => app.metrics.count_overload(overload.as_str()),
        // The text can quote the body, so only its class is logged.
        _ => tracing::warn!(reason = refusal.class().1, "refused a request"),
    }
    refusal.into_response()
}

async fn review(
    app: &App,
    target: Target,
    body: Vec<u8>,
    mut share: Share,
) -> Result<Response, HttpRefusal> {
    let _turn = app.large_reviews.wait_for_turn(&body).await?;
    let _place = app.in_flight.try_acquire().map_err(|_| Overload::Requests)?;
    app.batches.wait_for_turn().await;

    let request = AdmissionRequest::from_review(&body)?;
    drop(body);
    let chain = app.chain.load_full();
    let judge = async {
        Ok::<_, HttpRefusal>(match target {
            Target::Stage(stage) => chain.admit(&request, stage).await,
            Target::Policy(name) => {
                Outcome { verdicts: vec![find(&chain, name)?.evaluate(&request).await] }
            }
        })
    };
    let outcome = overload::guard(app.evaluations.share(), one_review(judge)).await??;
    let json = serde_json::to_vec(&outcome.review(&request)).map_err(RequestError::from)?;
    if !share.resize(json.capacity()) {
        return Err(Overload::Memory.into());
    }
    app.metrics.count_outcome(&outcome);
    decision_log::write(&request, &outcome);
    let answer = Bytes::from_owner(Unsent { json, _share: share });
    Ok(([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], Body::from(answer))
        .into_response())
}

/// An answer counts against the budget until its client has read it.
struct Unsent {
    json: Vec<u8>,
    _share: Share,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.json
    }
}

fn find(chain: &Chain, name: String) -> Result<&Policy, HttpRefusal> {
    chain.policies().iter().find(|policy| policy.name() == name).ok_or_else(|| {
        let known: Vec<&str> = chain.policies().iter().map(Policy::name).collect();
        let name = name.chars().take(100).collect();
        HttpRefusal::UnknownPolicy { name, known: known.join(", ") }
    })
}
