//! The probes that a Ray container gets if it has none.

use serde_json::{Value, json};
use slicegate_kit::object::items;

use super::cluster::Cluster;
use super::start::Command;

/// From this version, Ray has one health endpoint.
const HTTP_HEALTH_SINCE: [u32; 2] = [2, 53];

pub(super) fn defaults(
    cluster: &Cluster,
    start: &Command,
    ray: &Value,
) -> [(&'static str, Value); 2] {
    let port = start.get("dashboard-agent-listen-port").and_then(|port| port.parse().ok());
    let port = port.unwrap_or(52365);
    let raylet = fetch(2, port, "api/local_raylet_healthz");
    let version = cluster.spec()["rayVersion"].as_str().unwrap_or_default().split('.');
    let version: Vec<u32> = version.map_while(|part| part.parse().ok()).collect();
    let alive = match version.as_slice() >= HTTP_HEALTH_SINCE.as_slice() {
        true => json!({"httpGet": {"path": "/api/healthz", "port": port}}),
        false => shell(&raylet),
    };
    let readiness = if cluster.is_for_service {
        let serve = items(&ray["ports"]).iter().find(|port| port["name"] == "serve");
        let serve = serve.and_then(|port| port["containerPort"].as_u64()).unwrap_or(8000);
        probe(shell(&format!("{raylet} && {}", fetch(10, serve, "-/healthz"))), 10, 1)
    } else {
        probe(alive.clone(), 10, 10)
    };
    [("livenessProbe", probe(alive, 30, 120)), ("readinessProbe", readiness)]
}

fn fetch(seconds: u32, port: u64, path: &str) -> String {
    format!("wget --tries 1 -T {seconds} -q -O- http://localhost:{port}/{path} | grep success")
}

fn shell(command: &str) -> Value {
    json!({"exec": {"command": ["bash", "-c", command]}})
}

fn probe(mut action: Value, delay: u32, failures: u32) -> Value {
    for (key, value) in [
        ("initialDelaySeconds", delay),
        ("timeoutSeconds", 2),
        ("periodSeconds", 5),
        ("successThreshold", 1),
        ("failureThreshold", failures),
    ] {
        action[key] = value.into();
    }
    action
}
