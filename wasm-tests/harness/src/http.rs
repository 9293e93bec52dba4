//! A blocking HTTP client that may also be called from async code.

use std::error::Error;
use std::sync::{LazyLock, mpsc};

use reqwest::header::HeaderMap;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::{Authority, PATIENCE};

/// A runtime that lives as long as the test binary.
pub fn runtime() -> &'static Runtime {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
        #[allow(deprecated, reason = "ring is the one provider of the workspace, as kube uses it")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Runtime::new().expect("a runtime")
    });
    &RUNTIME
}

/// Runs `future` on [`runtime`] and waits for it.
pub fn block_on<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> T {
    let (sender, receiver) = mpsc::channel();
    runtime().spawn(async move { sender.send(future.await).is_ok() });
    receiver.recv().expect("the future panicked")
}

/// Trusts [`Authority::shared`] alone, and keeps connections open.
#[derive(Clone)]
pub struct Http(pub(crate) reqwest::Client);

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

impl Http {
    pub fn new() -> Self {
        let _runtime = runtime().enter();
        let root = reqwest::Certificate::from_pem(Authority::shared().pem().as_bytes());
        let builder = reqwest::Client::builder().no_proxy().timeout(PATIENCE);
        Self(builder.tls_certs_only([root.expect("our own PEM")]).build().expect("a client"))
    }

    pub fn get(&self, url: &str) -> Result<Reply, String> {
        self.send("GET", url, &[], Vec::new())
    }

    pub fn post_json(&self, url: &str, body: &Value) -> Result<Reply, String> {
        self.send("POST", url, &[("content-type", "application/json")], body.to_string())
    }

    /// An error means that no reply came, whatever its status.
    pub fn send(
        &self,
        method: &str,
        url: &str,
        headers: &[(&str, &str)],
        body: impl Into<Vec<u8>>,
    ) -> Result<Reply, String> {
        let mut request = self.0.request(method.parse().expect("a method"), url).body(body.into());
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        block_on(async move {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Reply { status, headers, body: response.text().await? })
        })
        .map_err(|error: reqwest::Error| {
            let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
            causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
        })
    }

    /// Succeeds if `url` answers 200. Made for [`crate::eventually`].
    pub fn probe(&self, url: &str) -> Result<(), String> {
        match self.get(url)? {
            Reply { status: 200, .. } => Ok(()),
            Reply { status, body, .. } => Err(format!("{status}: {body}")),
        }
    }
}

impl Default for Http {
    fn default() -> Self {
        Self::new()
    }
}
