//! The Kubernetes client.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};

use crate::proxy;

/// A watcher puts no deadline on its list. A sound watch is never silent for over 290 s.
const LONGEST_SILENCE: Duration = Duration::from_secs(330);

/// A client from this kubeconfig, or else from `KUBECONFIG`, `~/.kube/config` or the pod's account.
/// An error calls the file `known_as`, such as the flag that named it.
pub async fn connect(kubeconfig: Option<&Path>, known_as: &str) -> Result<Client> {
    let config = match kubeconfig {
        Some(path) => {
            read(path).await.with_context(|| format!("cannot use {known_as} {}", path.display()))?
        }
        None => infer()
            .await
            .context("found no cluster; run in a pod, set KUBECONFIG or pass --kubeconfig")?,
    };
    build(config, LONGEST_SILENCE)
}

/// [`connect`], to a context that need not be the kubeconfig's current one.
pub async fn connect_to(context: &str, kubeconfig: Option<&Path>) -> Result<Client> {
    let file = match kubeconfig {
        Some(path) => read_file(path)
            .with_context(|| format!("cannot use the kubeconfig {}", path.display()))?,
        None => Kubeconfig::read()
            .map_err(explained)
            .context("found no kubeconfig; set KUBECONFIG or pass --kubeconfig")?,
    };
    let names: Vec<&str> = file.contexts.iter().map(|each| &*each.name).collect();
    let others = if names.is_empty() { "none".into() } else { names.join(", ") };
    ensure!(names.contains(&context), "the kubeconfig has no context {context:?}; it has {others}");
    let config = config_of(file, Some(context)).await;
    build(config.with_context(|| format!("cannot use the context {context:?}"))?, LONGEST_SILENCE)
}

/// The API server's message and status code, or else why it gave no answer.
pub fn describe(error: kube::Error) -> String {
    match error {
        kube::Error::Api(status) => format!("{} ({})", status.message, status.code),
        // Its own text stops short of the cause, such as a bad certificate.
        other => format!("{:#}", anyhow::Error::from(other)),
    }
}

async fn infer() -> Result<Config> {
    let own = async { config_of(Kubeconfig::read().map_err(explained)?, None).await };
    own.await.or_else(|error| {
        Config::incluster().map_err(|cause| anyhow!("{error:#}; as a pod: {cause}"))
    })
}

async fn read(path: &Path) -> Result<Config> {
    config_of(read_file(path)?, None).await
}

/// kube would send every request to `HTTPS_PROXY`, and never reads `NO_PROXY`.
async fn config_of(file: Kubeconfig, context: Option<&str>) -> Result<Config> {
    let name = context.or(file.current_context.as_deref());
    let chosen = file.contexts.iter().find(|each| Some(&*each.name) == name);
    let name = chosen.and_then(|chosen| chosen.context.as_ref()).map(|context| &context.cluster);
    let cluster = file.clusters.iter().find(|each| Some(&each.name) == name);
    let stated = cluster.and_then(|cluster| cluster.cluster.as_ref()?.proxy_url.clone());
    let options = KubeConfigOptions { context: context.map(String::from), ..Default::default() };
    let mut config = Config::from_custom_kubeconfig(file, &options).await?;
    config.proxy_url =
        proxy::choose(&config.cluster_url, stated.as_deref(), |name| std::env::var(name).ok())?;
    Ok(config)
}

fn read_file(path: &Path) -> Result<Kubeconfig> {
    Kubeconfig::read_from(path).map_err(explained)
}

fn explained(error: KubeconfigError) -> anyhow::Error {
    match error {
        // Its own text quotes the lines around the mistake, tokens and keys included.
        KubeconfigError::Parse(cause) => {
            let place = cause.location().map(|at| format!(", at line {}", at.line()));
            anyhow!("it is no valid kubeconfig{}", place.unwrap_or_default())
        }
        // Its own text repeats the path and the cause.
        KubeconfigError::ReadConfig(cause, _) => cause.into(),
        other => other.into(),
    }
}

fn build(mut config: Config, longest_silence: Duration) -> Result<Client> {
    // kube would repeat a 429 or 503 for minutes, and hide that cause behind our deadlines.
    config.default_retry = false;
    config.read_timeout = Some(longest_silence);
    let client = if config.proxy_url.is_some() { Client::try_from(config) } else { direct(config) };
    client.context("cannot make a Kubernetes client")
}

/// kube's own stack cannot set `TCP_NODELAY`. Without it, the first request of each connection
/// waits 40 ms for the server to acknowledge the end of the TLS handshake.
fn direct(config: Config) -> kube::Result<Client> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let mut connector = TimeoutConnector::new(config.rustls_https_connector_with_connector(tcp)?);
    connector.set_connect_timeout(config.connect_timeout);
    connector.set_read_timeout(config.read_timeout);
    connector.set_write_timeout(config.write_timeout);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(legacy::Client::builder(TokioExecutor::new()).build(connector));
    Ok(Client::new(service, config.default_namespace))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use axum::Router;
    use axum::http::StatusCode;
    use tokio::net::TcpListener;

    use super::*;

    async fn ask(server: Router, longest_silence: Duration) -> kube::Error {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, server).into_future());
        let client = build(Config::new(url.parse().unwrap()), longest_silence).unwrap();
        let answer = tokio::time::timeout(Duration::from_secs(120), client.apiserver_version());
        answer.await.expect("the request ends by itself").unwrap_err()
    }

    #[tokio::test]
    async fn a_busy_server_is_asked_once_and_its_answer_is_the_error() {
        for code in [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE] {
            let requests = Arc::new(AtomicUsize::new(0));
            let counted = requests.clone();
            let server = Router::new().fallback(async move || {
                counted.fetch_add(1, Ordering::Relaxed);
                (code, "come back later")
            });
            let error = ask(server, LONGEST_SILENCE).await;
            assert!(error.to_string().contains("come back later"), "{error}");
            assert_eq!(requests.load(Ordering::Relaxed), 1);
        }
    }

    #[tokio::test]
    async fn a_request_to_a_silent_server_ends() {
        let server = Router::new().fallback(std::future::pending::<()>);
        let error = ask(server, Duration::from_millis(50)).await;
        assert!(format!("{error:?}").contains("TimedOut"), "{error:?}");
    }
}
