//! No excerpt, diff or message puts a credential into a log.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;

use serde_json::json;
use slicegate_harness::Scratch;

use crate::support::{command, example, example_object, finish, piped};

const MARKER: &str = "hunter2";

#[test]
fn the_line_of_a_broken_secret_is_not_shown() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata:\n";
    let variable = "kind: Pod\nenv:\n- name: HF_TOKEN\n";
    for (text, line) in [
        (format!("{secret}  pw: \"{MARKER}\n"), 5),
        (format!("{secret}\tpw: {MARKER}\n"), 5),
        (format!("{secret}  pw: a\n  pw: {MARKER}\n"), 6),
        (format!("{secret}---\npw: {MARKER}\n"), 6),
        (format!("data: {{pw: {MARKER}\nkind: 'Secret'\n"), 1),
        (format!("{variable}  value: '{MARKER}\n"), 4),
        (format!("kind: ConfigMap\ndata:\n  db: \"postgres://me:{MARKER}@db\n"), 3),
    ] {
        for command in
            [&["run"][..], &["plan"], &["fix", "-", "--dry-run"], &["run", "-o", "sarif"]]
        {
            piped(text.clone(), command).omits(MARKER).complains(&format!("<stdin>:{line}:"));
        }
        piped(text, &["doctor"]).omits(MARKER);
    }
}

#[test]
fn a_secret_beside_a_finding_is_not_shown() {
    let secret = json!({"data": {"pw": MARKER}, "apiVersion": "v1", "kind": "Secret"});
    let list = json!([example_object("broken/misspelled-topology.yaml"), secret]).to_string();
    let beside = example("ray-cluster.yaml")
        .replace("replicas: 1", &format!("replicas: '1'\n      password: {MARKER}"));
    for text in [list, beside] {
        piped(text.clone(), &["run"]).omits(MARKER).prints("RayCluster");
        piped(text, &["fix", "-", "--dry-run"]).omits(MARKER).prints("# not shown");
    }
}

fn kubeconfig(token: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: a\n\
         contexts: [{{name: a, context: {{cluster: a, user: a}}}}]\n\
         clusters: [{{name: a, cluster: {{server: 'https://cluster.invalid'}}}}]\n\
         users: [{{name: a, user: {{token: {token}}}}}]\n"
    )
}

#[test]
fn a_broken_kubeconfig_is_not_quoted() {
    let files = Scratch::new();
    let path = files.write("config", kubeconfig(&format!("'{MARKER}")));
    for flags in
        [&["--live"][..], &["--kube-context", "a"], &["--kubeconfig", path.to_str().unwrap()]]
    {
        let output = finish(command().env("KUBECONFIG", &path).arg("doctor").args(flags), "");
        output.omits(MARKER).exits(2).complains("it is no valid kubeconfig, at line");
    }
}

#[test]
fn a_cluster_is_reached_through_the_proxy_whose_password_is_not_shown() {
    let (files, proxy) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = format!("me:{MARKER}@{}", proxy.local_addr().unwrap());
    let asked = std::thread::spawn(move || {
        let lines = BufReader::new(proxy.accept().unwrap().0).lines().map(Result::unwrap);
        lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>()
    });
    let mut doctor = command();
    doctor.env("KUBECONFIG", files.write("config", kubeconfig("a")));
    doctor.env("HTTPS_PROXY", address).env("NO_PROXY", "other.invalid");
    finish(doctor.args(["doctor", "--live"]), "")
        .omits(MARKER)
        .exits(2)
        .complains("cannot reach the cluster");
    let request = asked.join().unwrap();
    assert_eq!(request[0], "CONNECT cluster.invalid:443 HTTP/1.1");
    assert!(
        request.iter().any(|line| line.starts_with("Proxy-Authorization: Basic ")),
        "{request:?}"
    );
}
