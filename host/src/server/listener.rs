//! Accepts connections, and closes them gently at the end.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Request};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, TryAcquireError};
use tokio_util::sync::CancellationToken;

use super::connections::{Activity, Connections};
use super::tls::Certificates;

const HANDSHAKE_LIMIT: Duration = Duration::from_secs(10);
/// This also ends idle connections. The API server drops its own after 90 s, and must be the first
/// to, or a review could be sent on a connection just as it closes.
const HEADER_LIMIT: Duration = Duration::from_secs(100);
/// What a connection may buffer in TLS and in HTTP, each way. It is also the most that headers take.
const BUFFER_BYTES: usize = 16 << 10;
/// The least that HTTP/2 advises.
const STREAMS: u32 = 100;
/// Open requests for each connection that is allowed. Only HTTP/2 can reach that.
const STREAMS_ON_AVERAGE: usize = 4;

/// Marks a request whose client should have shown a certificate, and did not.
#[derive(Clone, Copy)]
pub struct Anonymous;

#[derive(Clone)]
struct Port {
    tls: Option<Arc<Certificates>>,
    routes: Router,
    streams: Arc<Semaphore>,
    stop: CancellationToken,
}

/// Returns once `stop` is cancelled and every request has its answer.
pub async fn serve(
    listener: TcpListener,
    max_connections: usize,
    tls: Option<Arc<Certificates>>,
    routes: Router,
    stop: CancellationToken,
) {
    let streams = Arc::new(Semaphore::new(STREAMS_ON_AVERAGE * max_connections));
    let port = Port { tls, routes, streams, stop };
    let mut connections = Connections::default();
    let mut sweep = tokio::time::interval(HANDSHAKE_LIMIT);
    loop {
        tokio::select! {
            () = port.stop.cancelled() => break,
            Some(()) = connections.next_end() => {}
            _ = sweep.tick() => connections.close_abandoned(),
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => {
                    connections.make_room(max_connections).await;
                    let port = Port { stop: port.stop.child_token(), ..port.clone() };
                    connections.spawn(|activity| port.connect(stream, activity));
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
    while connections.next_end().await.is_some() {}
}

impl Port {
    async fn connect(self, stream: TcpStream, activity: Arc<Activity>) {
        let client = stream.peer_addr().map(|address| address.to_string()).unwrap_or_default();
        if let Err(error) = stream.set_nodelay(true) {
            tracing::debug!(client, %error, "cannot turn off Nagle's algorithm");
        }
        let Some(tls) = &self.tls else {
            return self.converse(stream, false, None, activity).await;
        };
        let handshake =
            tls.acceptor().accept_with(stream, |tls| tls.set_buffer_limit(Some(BUFFER_BYTES)));
        match tokio::time::timeout(HANDSHAKE_LIMIT, handshake).await {
            Ok(Ok(stream)) => {
                activity.touch();
                let session = stream.get_ref().1;
                let is_http2 = session.alpn_protocol() == Some(b"h2");
                let is_anonymous = tls.checks_clients() && session.peer_certificates().is_none();
                self.converse(stream, is_http2, is_anonymous.then_some(Anonymous), activity).await;
            }
            // A TCP probe connects and hangs up.
            Ok(Err(error)) if error.kind() != std::io::ErrorKind::InvalidData => {}
            Ok(Err(error)) => {
                let clients = if tls.checks_clients() { ", and --client-ca-file" } else { "" };
                tracing::warn!(client, %error, "a TLS handshake failed; check the registration's caBundle{clients}")
            }
            Err(_) => tracing::debug!(client, "a TLS handshake took too long"),
        }
    }

    async fn converse(
        self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        is_http2: bool,
        anonymous: Option<Anonymous>,
        activity: Arc<Activity>,
    ) {
        let Self { routes, streams, stop, .. } = self;
        let routes = TowerToHyperService::new(routes);
        let service = service_fn(move |mut request: Request<Incoming>| {
            activity.touch();
            request.extensions_mut().insert(activity.clone());
            if let Some(anonymous) = anonymous {
                request.extensions_mut().insert(anonymous);
            }
            // With no place, the stream is reset: an answer that is not read would take memory too.
            let place = streams.clone().try_acquire_owned();
            let (answer, should_close) = (routes.call(request), !is_http2 && activity.is_crowded());
            async move {
                let place = if is_http2 { Some(place?) } else { None };
                let Ok(mut answer) = answer.await;
                if should_close {
                    answer.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                let hold_place = move |error| (error, &place).0;
                Ok::<_, TryAcquireError>(answer.map(|body| body.map_err(hold_place)))
            }
        });
        let builder = builder(is_http2);
        let mut connection =
            std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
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
}

fn builder(is_http2: bool) -> Builder<TokioExecutor> {
    let mut builder = Builder::new(TokioExecutor::new());
    builder
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_LIMIT)
        .max_buf_size(BUFFER_BYTES);
    builder
        .http2()
        .timer(TokioTimer::new())
        .keep_alive_interval(HEADER_LIMIT)
        .max_concurrent_streams(STREAMS)
        .initial_connection_window_size(4 * BUFFER_BYTES as u32)
        .max_send_buf_size(BUFFER_BYTES);
    // Left to guess the protocol, hyper would wait for the first bytes with no deadline.
    if is_http2 { builder.http2_only() } else { builder.http1_only() }
}
