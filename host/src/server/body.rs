//! Reads a review's body, within limits of size, time and memory.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use tokio::sync::Semaphore;

use crate::admission::RequestError;

const MAX_BYTES: usize = 8 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// Bodies up to this size need no share of [`SHARED_BYTES`], so large ones cannot crowd them out.
const SMALL_BYTES: usize = 256 << 10;
/// What all large bodies may hold together while they arrive.
const SHARED_BYTES: usize = 64 << 20;
/// How much of a refused body is read and dropped, so that its sender gets the answer and no reset.
const MAX_DISCARDED_BYTES: usize = 4 * MAX_BYTES;

/// Why a request got no AdmissionReview in answer.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("Content-Type is {0:?}, but must be application/json")]
    ContentType(String),
    #[error("the body is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the body did not arrive within {} s", TIME_LIMIT.as_secs())]
    TooSlow,
    #[error("the body was cut off: {0}")]
    CutOff(axum::Error),
    #[error(transparent)]
    Review(#[from] RequestError),
    #[error("no policy is named {name:?}; this server has {known}")]
    UnknownPolicy { name: String, known: String },
    #[error("the server is overloaded; try again, or add replicas")]
    Overloaded,
}

impl Refusal {
    /// The status, and the reason as metrics name it.
    pub fn class(&self) -> (StatusCode, &'static str) {
        match self {
            Self::ContentType(_) => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "content_type"),
            Self::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::TooSlow => (StatusCode::REQUEST_TIMEOUT, "too_slow"),
            Self::CutOff(_) | Self::Review(_) => (StatusCode::BAD_REQUEST, "bad_review"),
            Self::UnknownPolicy { .. } => (StatusCode::NOT_FOUND, "unknown_policy"),
            Self::Overloaded => (StatusCode::TOO_MANY_REQUESTS, "overload"),
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let answer = (self.class().0, format!("{self}\n"));
        match self {
            // With this header, the API server tries again by itself.
            Self::Overloaded => ([(RETRY_AFTER, "1")], answer).into_response(),
            _ => answer.into_response(),
        }
    }
}

pub struct BodyReader {
    shared_bytes: Semaphore,
}

impl BodyReader {
    pub fn new() -> Self {
        Self { shared_bytes: Semaphore::new(SHARED_BYTES) }
    }

    pub async fn read(&self, headers: &HeaderMap, mut body: Body) -> Result<Vec<u8>, Refusal> {
        let deadline = tokio::time::Instant::now() + TIME_LIMIT;
        let result = match check_content_type(headers) {
            Ok(()) => tokio::time::timeout_at(deadline, self.collect(&mut body)).await,
            Err(refusal) => Ok(Err(refusal)),
        };
        let result = result.map_err(|_| Refusal::TooSlow)?;
        if result.is_err() {
            // Briefly: a client may announce a body and wait for our word before it sends any.
            let _ = tokio::time::timeout(Duration::from_secs(1), discard(body)).await;
        }
        result
    }

    async fn collect(&self, body: &mut Body) -> Result<Vec<u8>, Refusal> {
        let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        if announced > MAX_BYTES {
            return Err(Refusal::TooLarge);
        }
        let mut content = Vec::with_capacity(announced.min(SMALL_BYTES));
        let mut shares = Vec::new();
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(Refusal::CutOff)?.into_data() else { continue };
            let size = content.len() + chunk.len();
            if size > MAX_BYTES {
                return Err(Refusal::TooLarge);
            }
            if size > SMALL_BYTES {
                let share = self.shared_bytes.try_acquire_many(chunk.len() as u32);
                shares.push(share.map_err(|_| Refusal::Overloaded)?);
            }
            content.extend_from_slice(&chunk);
        }
        Ok(content)
    }
}

fn check_content_type(headers: &HeaderMap) -> Result<(), Refusal> {
    let found =
        String::from_utf8_lossy(headers.get(CONTENT_TYPE).map_or(&[], |value| value.as_bytes()));
    match found
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .eq_ignore_ascii_case("application/json")
    {
        true => Ok(()),
        false => Err(Refusal::ContentType(found.into())),
    }
}

async fn discard(mut body: Body) {
    let mut discarded = 0;
    while discarded < MAX_DISCARDED_BYTES
        && let Some(Ok(frame)) = body.frame().await
    {
        discarded += frame.data_ref().map_or(0, |chunk| chunk.len());
    }
}
