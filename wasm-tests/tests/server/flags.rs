//! Starting as the older webhooks do, and refusing to start.

use std::net::TcpListener;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use slicegate_harness::{Authority, Http, Process, Scratch, Serve, ServeBuilder, free_port};

use crate::support::*;

/// Starts the binary with no subcommand, and checks that it serves on `{address}`.
fn assert_starts(line: &str) {
    let address = format!("127.0.0.1:{}", free_port());
    let line = line.replace("{address}", &address);
    let process = Process::spawn(Serve::command().args(line.split(' ')));
    let identity =
        process.wait_until("it serves", || Http::new().get(&format!("https://{address}/")));
    assert_eq!(identity.body, "kuberay-tpu-webhook");
}

#[test]
fn it_takes_the_go_webhooks_flags_in_each_spelling() {
    let (files, identity) = (Scratch::new(), Authority::shared().issue());
    let (certificate, key) = identity.write(&files);
    let (certificate, key) = (certificate.display(), key.display());
    assert_starts(&format!(
        "--v=0 --bind-address={{address}} --tls-cert-file={certificate} --tls-private-key-file={key} --kube-config-path="
    ));
    assert_starts(&format!(
        "-logtostderr -v 1 -bind-address {{address}} -tls-cert-file {certificate} -tls-private-key-file={key} -stderrthreshold INFO --vmodule=main=2 -ca-cert x"
    ));
    let [certificate, key] =
        [identity.certificate, identity.key].map(|pem| BASE64_STANDARD.encode(pem));
    assert_starts(&format!(
        "--server-cert {certificate} --server-key={key} --bind-address {{address}}"
    ));
}

#[test]
fn it_takes_pem_files_as_windows_saves_them() {
    let (files, identity) = (Scratch::new(), Authority::shared().issue());
    let marked = |pem: &str| format!("\u{feff}{}", pem.replace('\n', "\r\n"));
    let chain = marked(&identity.certificate) + &marked(&Authority::shared().pem());
    let key: Vec<_> = marked(&identity.key).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let serve = Serve::builder().tls(files.write("crt", chain), files.write("key", key)).start();
    let connection = Connection::open(&serve);
    assert!(connection.presents(&identity.certificate));
    assert_eq!(connection.chain().len(), 2);
}

#[test]
fn it_takes_the_python_webhooks_variables() {
    let with = |force, hint| {
        let builder = Serve::builder().env("FORCE_ON_DEMAND", force);
        let selector = job_selector(&builder.env("RESERVATION_LOCATION_HINT", hint).start());
        assert_eq!(selector["job-key"], JOB_KEY);
        ["gke-spot", "reservation-name", "gke-location-hint"].map(|key| {
            selector[format!("cloud.google.com/{key}")].as_str().unwrap_or("-").to_owned()
        })
    };
    assert_eq!(with("true", "cell"), ["-", "-", "cell"]);
    assert_eq!(with("false", ""), ["true", "mine", "-"]);
    let mistyped = Serve::builder().env("FORCE_ON_DEMAND", "True").start();
    mistyped.process.wait_for_log("FORCE_ON_DEMAND is off");
}

#[track_caller]
fn assert_refuses(builder: ServeBuilder, cause: &str) {
    let serve = builder.spawn();
    assert_eq!(serve.process.wait().code(), Some(2), "{}", serve.process.log());
    assert_contains(&serve.process.log(), cause);
}

#[test]
fn a_bad_flag_or_file_stops_it_with_the_cause() {
    let new = Serve::builder;
    let (ours, others) = (Scratch::new(), Scratch::new());
    let (certificate, key) = Authority::shared().issue().write(&ours);
    let (_, other_key) = Authority::shared().issue().write(&others);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();

    assert_refuses(new().arg("--bind-adress=:1"), "--bind-address");
    assert_refuses(new().arg("--bind-address=:http2"), "\":http2\" is not an address");
    assert_refuses(new().port(taken.local_addr().unwrap().port()), "cannot listen on 127.0.0.1");
    assert_refuses(new().arg("--server-cert=eA=="), "cannot be used together");
    assert_refuses(new().tls(ours.path().join("absent.crt"), &key), "absent.crt");
    assert_refuses(new().tls(&key, &key), "holds no valid PEM certificate");
    assert_refuses(new().tls(&certificate, other_key), "does not match the certificate");
    assert_refuses(new().kubeconfig(ours.path().join("absent")), "cannot use the kubeconfig");
    assert_refuses(new().env("RESERVATION_LOCATION_HINT", "a b"), "not a label value");
}

#[test]
fn a_bad_config_stops_it_with_the_cause() {
    for (config, cause) in [
        ("", "config.yaml"),
        ("policies: [", "config.yaml"),
        ("policies: []", "lists no policies"),
        ("policies: [{name: tpu-pods}]", "neither a file nor a built-in policy"),
        ("policies: [{name: job-key}, {name: job-key}]", "two policies are named \"job-key\""),
        ("policies: [{name: job-key, mode: audit}]", "audit"),
        ("policies: [{name: job-key, setings: {}}]", "setings"),
        ("policies: [{name: job-key, settings: {forceOnDemnd: true}}]", "forceOnDemnd"),
        ("policies: [{name: mine, module: absent.wasm}]", "absent.wasm"),
        ("policies: [{name: mine, module: tls.crt}]", "cannot load policy mine"),
    ] {
        assert_refuses(Serve::builder().config(config), cause);
    }
}

#[test]
fn a_wrong_secret_or_client_authority_is_named_before_it_serves() {
    let files = Scratch::new();
    let (certificate, key) = Authority::shared().issue().write(&files);
    let [certificate, key] = [&certificate, &key].map(|path| path.to_str().unwrap());
    let own = ["--tls-cert-file", certificate, "--tls-private-key-file", key];
    for (flags, cause) in [
        (vec!["--certificate-secret=a", "--webhook-name=b"], "must be NAMESPACE/NAME"),
        (vec!["--certificate-secret=a/b"], "--webhook-name"),
        (vec!["--certificate-secret=a/b", "--webhook-name=b"], "needs a cluster"),
        ([&own[..], &["--client-ca-file", key]].concat(), "tls.key holds no valid PEM certificate"),
    ] {
        let output = Serve::command().arg("serve").args(&flags).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(cause), "{flags:?}: {said}");
    }
}
