//! What the tests of this binary share.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, LazyLock};

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{Authority, PATIENCE, Serve, patched};

/// A server with the default policies and no cluster.
pub fn shared() -> &'static Serve {
    static SHARED: LazyLock<Serve> = LazyLock::new(|| Serve::builder().start());
    &SHARED
}

/// A pod that needs no context, and becomes host 2 of slice 1.
pub fn worker() -> Value {
    Group::new("default", 4).indexed_pod(1, 2)
}

pub fn bad_ray_cluster() -> Value {
    let mut cluster = Group::new("default", 4).resource("RayCluster", 1);
    cluster["spec"]["workerGroupSpecs"][0]["numOfHosts"] = 2.into();
    cluster
}

/// A JobSet's TPU Job, on reserved spot nodes.
pub fn job() -> Value {
    let mut spec = worker()["spec"].take();
    spec["nodeSelector"]["cloud.google.com/gke-spot"] = "true".into();
    spec["nodeSelector"]["cloud.google.com/reservation-name"] = "mine".into();
    json!({
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "namespace": "default",
            "name": "train-workers-0",
            "labels": {"jobset.sigs.k8s.io/job-key": JOB_KEY},
        },
        "spec": {"template": {"spec": spec}},
    })
}

pub const JOB_KEY: &str = "bfcf5ebea76efcf5a9add9af4c26c7d637c630a1";

/// The node selector of [`job`] after `/mutate`.
pub fn job_selector(serve: &Serve) -> Value {
    let mut job = patched(&job(), &serve.admit("/mutate", &job()));
    job["spec"]["template"]["spec"]["nodeSelector"].take()
}

#[track_caller]
pub fn assert_serves(serve: &Serve) {
    assert_eq!(ray::slot(&patched(&worker(), &serve.admit("/mutate", &worker()))), (1, 2));
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

/// A new HTTP/1.1 connection, for requests that no HTTP client would send.
pub struct Connection(StreamOwned<ClientConnection, TcpStream>);

impl Connection {
    pub fn open(serve: &Serve) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(der(&Authority::shared().pem())).unwrap();
        let config =
            ClientConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone())
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_root_certificates(roots)
                .with_no_client_auth();
        let mut tls =
            ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
        let mut tcp = TcpStream::connect(("127.0.0.1", serve.port)).unwrap();
        tcp.set_read_timeout(Some(PATIENCE)).unwrap();
        while tls.is_handshaking() {
            tls.complete_io(&mut tcp).unwrap();
        }
        Self(StreamOwned::new(tls, tcp))
    }

    pub fn chain(&self) -> &[CertificateDer<'static>] {
        self.0.conn.peer_certificates().unwrap()
    }

    pub fn presents(&self, certificate: &str) -> bool {
        self.chain()[0] == der(certificate)
    }

    /// Sends the head of a POST to `/mutate`, with these further header lines.
    pub fn begin(&mut self, headers: &str) {
        let common = "Host: localhost\r\nConnection: close\r\nContent-Type: application/json";
        self.send(format!("POST /mutate HTTP/1.1\r\n{common}\r\n{headers}\r\n\r\n"));
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.write_all(bytes.as_ref()).and_then(|()| self.0.flush()).unwrap();
    }

    /// Announces a body, and waits until the server asks for it.
    pub fn begin_and_wait(&mut self, length: usize) {
        self.begin(&format!("Content-Length: {length}\r\nExpect: 100-continue"));
        let mut line = [0; 25];
        self.0.read_exact(&mut line).unwrap();
        assert_eq!(&line, b"HTTP/1.1 100 Continue\r\n\r\n");
    }

    /// All that arrives until the server hangs up.
    pub fn finish(mut self) -> String {
        let mut answer = Vec::new();
        // A reset after the answer is as good as a goodbye.
        let _ = self.0.read_to_end(&mut answer);
        String::from_utf8(answer).unwrap()
    }
}

fn der(pem: &str) -> CertificateDer<'static> {
    CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()
}
