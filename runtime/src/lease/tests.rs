//! Faults that are hard to time on a real API server. The controllers' tests cover the rest.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use axum::{Json, Router};
use kube::core::Status;

use super::*;

const HOUR: Duration = Duration::from_secs(3600);

enum Fault {
    Hang,
    Answer(u16),
}

#[derive(Default)]
struct Server {
    lease: Lease,
    /// What the next writes meet.
    faults: VecDeque<Fault>,
}

/// An election that has been won, and its API server.
async fn leader() -> (Election, Arc<Mutex<Server>>) {
    let server = Arc::new(Mutex::new(Server::default()));
    let shared = server.clone();
    let routes = Router::new().fallback(async move |method: Method, body: Option<Json<Lease>>| {
        if let Some(Json(lease)) = body.filter(|_| method == Method::PUT) {
            let fault = shared.lock().unwrap().faults.pop_front();
            match fault {
                Some(Fault::Hang) => std::future::pending().await,
                Some(Fault::Answer(code)) => {
                    let status = Status::failure("refused by the test", "Test").with_code(code);
                    return (StatusCode::from_u16(code).unwrap(), Json(status)).into_response();
                }
                None => shared.lock().unwrap().lease = lease,
            }
        }
        Json(shared.lock().unwrap().lease.clone()).into_response()
    });
    let flags = ElectionFlags {
        leader_elect: true,
        lease_namespace: None,
        lease_duration: 2 * HOUR,
        renew_deadline: HOUR,
        retry_period: Duration::from_millis(1),
    };
    let mut election = Election::new(Client::new(routes, "default"), "lease", flags);
    election.acquire().await;
    (election, server)
}

fn holder(server: &Mutex<Server>) -> Option<String> {
    server.lock().unwrap().lease.spec.clone()?.holder_identity
}

#[tokio::test]
async fn a_release_that_meets_a_late_renewal_is_made_again() {
    let (mut election, server) = leader().await;
    assert_eq!(holder(&server).as_ref(), Some(&election.identity));
    server.lock().unwrap().faults.push_back(Fault::Answer(409));
    election.release().await;
    assert_eq!(holder(&server), None);
}

#[tokio::test]
async fn a_renewal_that_hangs_ends_before_the_deadline() {
    let (mut election, server) = leader().await;
    server.lock().unwrap().faults.push_back(Fault::Hang);
    election.flags.renew_deadline = Duration::from_millis(100);
    // The deadline's timer starts last and is polled last, so no stall puts it first.
    tokio::select! {
        biased;
        claim = election.attempt() => assert!(claim.is_none()),
        () = async { sleep(Duration::from_millis(99)).await } => panic!("it used up the deadline"),
    }
    assert_eq!(election.trouble.as_deref(), Some(SILENCE));
}

#[tokio::test]
async fn a_leader_that_gives_up_names_what_the_api_server_said() {
    let (mut election, server) = leader().await;
    server.lock().unwrap().faults.push_back(Fault::Answer(429));
    assert!(election.attempt().await.is_none());
    election.flags.renew_deadline = Duration::ZERO;
    election.flags.retry_period = HOUR;
    let reason = "could not renew Lease lease within 0ns: refused by the test (429)";
    assert_eq!(election.hold().await, reason);
}
