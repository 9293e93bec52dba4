//! Accepts connections, and closes them gently at the end.

use std::time::Duration;

use axum::Router;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
/// This also ends idle connections. The API server drops its own after 90 s, and must be the first
/// to, or a review could be sent on a connection just as it closes.
const HEADER_LIMIT: Duration = Duration::from_secs(100);

/// Returns once `stop` is cancelled and every request has its answer.
pub async fn serve(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    routes: Router,
    stop: CancellationToken,
) {
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            () = stop.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    connections.spawn(connect(stream, tls.clone(), routes.clone(), stop.child_token()));
                }
                Err(error) => {
                    // Most likely out of file descriptors, which only time mends.
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

async fn connect(
    stream: TcpStream,
    tls: Option<TlsAcceptor>,
    routes: Router,
    stop: CancellationToken,
) {
    let client = stream.peer_addr().map(|address| address.to_string()).unwrap_or_default();
    if let Err(error) = stream.set_nodelay(true) {
        tracing::debug!(client, %error, "cannot turn off Nagle's algorithm");
    }
    let Some(tls) = tls else { return converse(stream, false, routes, stop).await };
    match tokio::time::timeout(HANDSHAKE_LIMIT, tls.accept(stream)).await {
        Ok(Ok(stream)) => {
            let is_http2 = stream.get_ref().1.alpn_protocol() == Some(b"h2");
            converse(stream, is_http2, routes, stop).await;
        }
        // A TCP probe connects and hangs up.
        Ok(Err(error)) if error.kind() != std::io::ErrorKind::InvalidData => {}
        Ok(Err(error)) => {
            tracing::warn!(client, %error, "a TLS handshake failed; check the registration's caBundle")
        }
        Err(_) => tracing::debug!(client, "a TLS handshake took too long"),
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    is_http2: bool,
    routes: Router,
    stop: CancellationToken,
) {
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(HEADER_LIMIT);
    builder.http2().timer(TokioTimer::new()).keep_alive_interval(HEADER_LIMIT);
    // Left to guess the protocol, hyper would wait for the first bytes with no deadline.
    let builder = if is_http2 { builder.http2_only() } else { builder.http1_only() };
    let connection =
        builder.serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes));
    let mut connection = std::pin::pin!(connection);
    let result = match stop.run_until_cancelled(connection.as_mut()).await {
        Some(result) => result,
        None => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = result {
        tracing::debug!(%error, "a connection ended badly");
    }
}
