//! Tokens and rights that fail, and come back. The token server is the test's own, on loopback.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use axum::http::StatusCode;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use slicegate_harness::{Authority, Process, Scratch, block_on, eventually, runtime};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Rig, fetch};

fn listen() -> (TcpListener, String) {
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// Answers with `status`. Its token is `token-` and that status.
fn token_server(status: Arc<AtomicU16>) -> String {
    let answer = move || {
        let code = status.load(Ordering::SeqCst);
        let token = json!({
            "access_token": format!("token-{code}"), "token_type": "Bearer", "expires_in": 3600,
        });
        let body = if code < 300 { token } else { json!({"error": "not bound yet"}) };
        std::future::ready((StatusCode::from_u16(code).unwrap(), axum::Json(body)))
    };
    let (listener, address) = listen();
    runtime().spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    address
}

/// The provisioner sends no token over plain HTTP.
fn behind_tls(url: &str) -> String {
    let identity = Authority::shared().issue();
    let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap();
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
    #[allow(deprecated, reason = "the harness has installed the provider")]
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate], key).unwrap();
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config));
    let ((listener, address), plain) = (listen(), url.trim_start_matches("http://").to_owned());
    runtime().spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (handshake, server) = (acceptor.accept(client), TcpStream::connect(plain.clone()));
            tokio::spawn(async {
                tokio::io::copy_bidirectional(&mut handshake.await?, &mut server.await?).await
            });
        }
    });
    format!("https://{address}")
}

fn errors(provisioner: &Process, source: &str) -> u64 {
    let metrics = fetch(provisioner, "metrics", "/metrics");
    let series = format!("slicegate_provisioner_{source}_errors_total ");
    metrics.lines().find_map(|line| line.strip_prefix(&series)?.parse().ok()).unwrap()
}

#[test]
fn failing_credentials_are_counted_and_the_same_process_recovers() {
    let (rig, files) = (Rig::new(), Scratch::new());
    let status = Arc::new(AtomicU16::new(403));
    let tokens = token_server(status.clone());
    let user = json!({
        "type": "authorized_user",
        "client_id": "test",
        "client_secret": "test",
        "refresh_token": "test",
        "token_uri": format!("http://{tokens}/token"),
    });
    rig.gke.state().token = Some("token-200");
    let mut command = rig.command(&[
        ("GKE_CREDENTIALS", "default"),
        ("GKE_ENDPOINT", &behind_tls(&rig.gke.url)),
        // Should the library want its metadata server, it finds the test's server there too.
        ("GCE_METADATA_HOST", &tokens),
    ]);
    command.env("GOOGLE_APPLICATION_CREDENTIALS", files.write("user.json", user.to_string()));
    command.env("SSL_CERT_FILE", files.write("ca.pem", Authority::shared().pem()));
    let provisioner = Process::spawn(&mut command);
    eventually("the failures are counted", || errors(&provisioner, "credential") > 1);
    provisioner.wait_for_log("no valid credentials; check Workload Identity");

    status.store(200, Ordering::SeqCst);
    let jobset = rig.jobset("bound");
    let pool = rig.provision(&jobset);

    // The token is revoked, and then the account is unknown for a while.
    let before = errors(&provisioner, "credential");
    status.store(404, Ordering::SeqCst);
    rig.gke.state().token = Some("token-201");
    jobset.complete();
    eventually("it has met the 404", || errors(&provisioner, "credential") > before + 2);
    assert!(rig.gke.pool(&pool).is_some());
    status.store(201, Ordering::SeqCst);
    rig.wait_until_gone(&pool);
}

#[test]
fn a_lost_role_is_counted_and_the_same_process_recovers() {
    let rig = Rig::new();
    let (provisioner, jobset) = (rig.start(&[]), rig.jobset("unread"));
    let pool = rig.provision(&jobset);
    let before = errors(&provisioner, "kubernetes");
    let roles = rig.cluster.objects("rbac.authorization.k8s.io/v1", "ClusterRole", "");
    let rules = roles.get(&rig.account()).unwrap()["rules"].take();
    roles.patch(&rig.account(), &json!({"rules": []}));
    eventually("the role is gone", || !rig.may("list", "", "nodes"));
    jobset.complete();
    eventually("the failures are counted", || errors(&provisioner, "kubernetes") > before);
    assert!(rig.gke.pool(&pool).is_some());
    roles.patch(&rig.account(), &json!({"rules": rules}));
    rig.wait_until_gone(&pool);
}
