use std::error::Error as _;

use oci_client::errors::{DigestError, OciDistributionError as Upstream, OciErrorCode as Code};

use crate::signatures::Unmet;

/// Why a push or a pull failed. The caller names the URI.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("{host} refused {login}. Run `docker login {host}` as a user with access")]
    Refused { host: String, login: String },
    #[error("the registry has no {0}. Check the name, or push it first")]
    Missing(String),
    #[error("it is {0}, not a policy. A policy is a Wasm module, pushed with `slicegate push`")]
    NotAPolicy(String),
    #[error("the download was cut after {received} of {expected} bytes. Try again")]
    Cut { received: u64, expected: u64 },
    #[error("the registry sent data with digest {actual} in place of {expected}")]
    Corrupt { expected: String, actual: String },
    #[error("{host} cannot be reached: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("it is not signed as required: {unmet}{}", not_read(unread.as_deref()))]
    Unverified { unmet: Unmet, unread: Option<Box<Error>> },
    #[error("{0}")]
    Other(String),
}

fn not_read(fault: Option<&Error>) -> String {
    fault
        .map(|fault| format!(". Some signatures could not be fetched: {fault}"))
        .unwrap_or_default()
}

impl Error {
    /// The registry gave no answer, as opposed to an answer of no.
    pub(super) fn is_outage(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Cut { .. })
    }

    pub(super) fn explain(error: Upstream, host: &str, login: &str, wanted: &str) -> Self {
        let refused = || Self::Refused { host: host.into(), login: login.into() };
        let unreachable = |cause| Self::Unreachable { host: host.into(), cause };
        match error {
            Upstream::UnauthorizedError { .. } | Upstream::ServerError { code: 401 | 403, .. } => {
                refused()
            }
            // The client drops the token service's status, so its outage looks like a refusal.
            Upstream::AuthenticationFailure(reply) if is_outage_page(&reply) => {
                unreachable(format!("its token service answered {}", quote(&reply)))
            }
            Upstream::AuthenticationFailure(_) => refused(),
            Upstream::ServerError { code: 404, .. } => Self::Missing(wanted.into()),
            Upstream::ServerError { code: code @ (408 | 429 | 500..), .. } => {
                unreachable(format!("it answered HTTP {code}"))
            }
            Upstream::ServerError { message, .. } if message.contains("to an HTTPS server") => {
                Self::Other(format!("{host} speaks HTTPS. Leave out --plain-http"))
            }
            Upstream::ServerError { code, message, .. } => {
                Self::Other(format!("{host} answered HTTP {code}: {}", quote(&message)))
            }
            Upstream::RegistryError { envelope, .. } => {
                match envelope.errors.first().map(|error| &error.code) {
                    Some(Code::Unauthorized | Code::Denied) => refused(),
                    Some(Code::Toomanyrequests) => unreachable("it limits the rate".into()),
                    Some(
                        Code::ManifestUnknown
                        | Code::NameUnknown
                        | Code::NotFound
                        | Code::BlobUnknown,
                    ) => Self::Missing(wanted.into()),
                    _ => Self::Other(format!("{host} answered {}", quote(&envelope.to_string()))),
                }
            }
            Upstream::DigestError(DigestError::VerificationError { expected, actual }) => {
                Self::Corrupt { expected, actual }
            }
            Upstream::RequestError(error) => {
                let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
                let cause = root.map_or_else(|| error.to_string(), ToString::to_string);
                unreachable(with_advice(cause))
            }
            other => Self::Other(format!("{host}: {}", quote(&other.to_string()))),
        }
    }
}

fn is_outage_page(reply: &str) -> bool {
    let reply = reply.to_lowercase();
    ["unavailable", "bad gateway", "timeout", "time-out", "server error", "too many requests"]
        .iter()
        .any(|words| reply.contains(words))
}

fn with_advice(cause: String) -> String {
    if cause.contains("UnknownIssuer") {
        "its certificate is from an unknown CA. Give the CA with --registry-ca FILE".into()
    } else if cause.contains("corrupt message") || cause.contains("InvalidContentType") {
        "it does not speak TLS. For a local registry, add --plain-http-host HOST:PORT".into()
    } else {
        cause
    }
}

/// A registry's own words, short and without control characters.
fn quote(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(200).collect::<String>())
}
