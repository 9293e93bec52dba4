use std::time::Duration;

use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};

use crate::admission::RequestError;
use crate::overload::Overload;

/// Why a request got no AdmissionReview in answer.
#[derive(Debug, thiserror::Error)]
pub enum HttpRefusal {
    #[error("the client showed no certificate, and --client-ca-file requires one")]
    Anonymous,
    #[error("Content-Type is {0:?}, but must be application/json")]
    ContentType(String),
    #[error("the body is larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    #[error("the body holds more than the limit of {0} JSON values")]
    TooManyValues(usize),
    #[error("the body did not arrive within {} s", .0.as_secs())]
    TooSlow(Duration),
    #[error("the body was cut off: {0}")]
    CutOff(axum::Error),
    #[error(transparent)]
    Review(#[from] RequestError),
    #[error("no policy is named {name:?}; this server has {known}")]
    UnknownPolicy { name: String, known: String },
    #[error("the server is overloaded: {0}; try again, or add replicas")]
    Overloaded(#[from] Overload),
}

impl HttpRefusal {
    /// The status, and the reason as metrics name it.
    pub fn class(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Anonymous => (StatusCode::FORBIDDEN, "no_certificate"),
            Self::ContentType(_) => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "content_type"),
            Self::TooLarge(_) | Self::TooManyValues(_) => {
                (StatusCode::PAYLOAD_TOO_LARGE, "too_large")
            }
            Self::TooSlow(_) => (StatusCode::REQUEST_TIMEOUT, "too_slow"),
            Self::CutOff(_) | Self::Review(_) => (StatusCode::BAD_REQUEST, "bad_review"),
            Self::UnknownPolicy { .. } => (StatusCode::NOT_FOUND, "unknown_policy"),
            Self::Overloaded(_) => (StatusCode::TOO_MANY_REQUESTS, "overload"),
        }
    }
}

impl IntoResponse for HttpRefusal {
    fn into_response(self) -> Response {
        let answer = (self.class().0, format!("{self}\n"));
        match self {
            // With this header, the API server tries again by itself.
            Self::Overloaded(_) => ([(RETRY_AFTER, "1")], answer).into_response(),
            _ => answer.into_response(),
        }
    }
}
