//! The chart's default certificate, which the server makes, and those of its clients.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Authority, Scratch, Serve, call_in_time, creation_review, eventually, render_chart, run,
};

use crate::charted::Charted;
use crate::release::{ADMISSION, CONFIGURATIONS, Release, decoded};
use crate::support::cluster;

#[test]
fn two_renders_are_equal() {
    assert_eq!(render_chart("a", &json!({})), render_chart("a", &json!({})));
}

/// Runs `work` under a stream of creates, each of which the webhook must number.
fn with_no_failed_call(release: &Release, work: impl FnOnce() + Send) {
    let pod = Group::new(&release.namespace, 4).indexed_pod(0, 1);
    let is_numbered = |pod: Value| ray::env(&pod, "TPU_WORKER_ID") == Some("1");
    eventually("the webhook is in force", || cluster().dry_run(&pod).is_ok_and(is_numbered));
    let is_last = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let work = scope.spawn(work);
        while !is_last.swap(work.is_finished(), Relaxed) {
            assert!(is_numbered(call_in_time(|| cluster().dry_run(&pod)).unwrap()));
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    });
}

fn authority(release: &Release) -> String {
    decoded(&release.get("v1", "Secret", &format!("{}-cert", release.name))["data"]["ca.crt"])
}

fn all_trust(release: &Release, authority: &str) -> bool {
    !authority.is_empty() && release.bundles().iter().all(|bundle| bundle.contains(authority))
}

#[test]
fn replicas_agree_on_one_certificate_which_outlives_upgrades_and_is_replaced_with_no_failed_call() {
    let mut release = Release::new(json!({}));
    release.upgrade();
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| release.start_replica())).map(|it| it.join().unwrap())
    });
    let logs = || first.0.log() + &second.0.log();
    assert_eq!(logs().matches("made a certificate").count(), 1);

    let made = authority(&release);
    release.values["policies"] = json!({"job-key": {"enabled": true}});
    release.upgrade();
    eventually("the new webhook has the bundle too", || all_trust(&release, &made));
    release.route_to(first.1);
    with_no_failed_call(&release, || {
        let secrets = cluster().objects("v1", "Secret", &release.namespace);
        secrets.patch(&format!("{}-cert", release.name), &json!({"data": null}));
        eventually("both serve the new one", || {
            logs().matches("reloaded the certificate").count() == 2
        });
        assert!(authority(&release) != made && all_trust(&release, &authority(&release)));
        release.route_to(second.1);
    });
    assert!(!logs().to_lowercase().contains("forbidden"), "{}", logs());
}

/// The objects of a release whose certificate came with its manifests.
fn with_given_certificate(release: &mut Release) -> Value {
    let identity =
        Authority::shared().issue_for(&format!("{}.{}.svc", release.name, release.namespace));
    let files = [
        ("ca.crt", Authority::shared().pem()),
        ("tls.crt", identity.certificate),
        ("tls.key", identity.key),
    ];
    let (namespace, name) = (&release.namespace, format!("{}-tls", release.name));
    release.values["certificates"] =
        json!({"source": "secret", "secretName": name, "caBundle": files[0].1});
    json!({
        "apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls",
        "metadata": {
            "namespace": namespace, "name": name, "labels": {"app.kubernetes.io/managed-by": "Helm"},
            "annotations": {"meta.helm.sh/release-name": namespace, "meta.helm.sh/release-namespace": namespace},
        },
        "data": files.map(|(file, text)| (file, BASE64_STANDARD.encode(text))).into_iter().collect::<Value>(),
    })
}

#[test]
fn a_release_whose_certificate_helm_made_keeps_it() {
    let mut release = Release::new(json!({}));
    let secret = cluster().create(&with_given_certificate(&mut release));
    release.upgrade();
    let spec =
        |release: &Release| release.get("apps/v1", "Deployment", &release.name)["spec"].take();
    let before = (spec(&release), release.bundles());
    release.values["certificates"] = json!({});
    release.upgrade();
    assert_eq!((spec(&release), release.bundles()), before);
    assert_eq!(
        release.get("v1", "Secret", &format!("{}-tls", release.name))["data"],
        secret["data"]
    );
}

/// As `helm template | kubectl apply` and Argo CD install it, with the changelog's step between.
#[test]
fn applied_manifests_move_to_the_servers_certificate_with_no_failed_call() {
    for mode in [&["apply"][..], &["apply", "--server-side", "--force-conflicts"]] {
        let mut release = Release::new(json!({}));
        release.values["fullnameOverride"] = release.namespace.as_str().into();
        cluster().create(&with_given_certificate(&mut release));
        // The Service and its port stay as the test routes them.
        let apply = |release: &Release, is_first: bool| {
            let mut objects = render_chart(&release.namespace, &release.values);
            objects.retain(|object| is_first || object["kind"] != "Service");
            for object in &mut objects {
                let kind = object["kind"].as_str().unwrap().to_owned();
                if !is_first && CONFIGURATIONS.contains(&kind.as_str()) {
                    let live = release.get(ADMISSION, &kind, &release.name);
                    for webhook in object["webhooks"].as_array_mut().unwrap() {
                        webhook["clientConfig"]["service"]["port"] =
                            live["webhooks"][0]["clientConfig"]["service"]["port"].clone();
                    }
                }
            }
            let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
            run(cluster()
                .kubectl()
                .args(mode)
                .arg("-f")
                .arg(release.files.write("all.json", list.to_string())));
        };
        apply(&release, true);
        let (_old, port) = release.start_replica();
        release.route_to(port);
        release.values["certificates"] = json!({});

        let mut new = None;
        with_no_failed_call(&release, || {
            let forget = json!({"metadata": {
                "managedFields": [{}],
                "annotations": {"kubectl.kubernetes.io/last-applied-configuration": null},
            }});
            for kind in CONFIGURATIONS {
                run(cluster().kubectl().args([
                    "patch",
                    kind,
                    &release.name,
                    "--type=merge",
                    "-p",
                    &forget.to_string(),
                ]));
            }
            apply(&release, false);
            release.route_to(new.insert(release.start_replica()).1);
            apply(&release, false);
            assert!(all_trust(&release, &authority(&release)));
        });
    }
}

#[test]
fn with_client_authorities_only_the_api_server_gets_an_answer() {
    let (cluster, namespace, files) = (cluster(), cluster().namespace("clients"), Scratch::new());
    let authorities = files.write("clients.crt", Authority::shared().pem());
    let charted = Charted::start_with(&[&namespace], json!({}), |server| {
        server.arg("--client-ca-file").arg(&authorities)
    });
    let pod = Group::new(&namespace, 4).indexed_pod(0, 1);
    assert_eq!(ray::slot(&cluster.dry_run(&pod).unwrap()), (0, 1));
    let Serve { http, .. } = &charted.server;
    for route in ["/mutate", "/validate", "/validate/tpu-pod", "/validate/none"] {
        let reply = http.post_json(&charted.server.url(route), &creation_review(&pod)).unwrap();
        assert!(reply.status == 403 && reply.body.contains("showed no certificate"), "{reply:?}");
    }
    charted.remove();
}

#[test]
fn the_chart_passes_the_client_authorities_on() {
    let mut release = Release::new(json!({}));
    release.values["certificates"] = json!({"clientCABundle": Authority::named("another").pem()});
    release.upgrade();
    let (server, port) = release.start_replica();
    release.route_to(port);
    let pod = Group::new(&release.namespace, 4).indexed_pod(0, 1);
    eventually("the API server's certificate is refused", || {
        let is_refused =
            cluster().dry_run(&pod).is_err_and(|it| it.message.contains("failed calling webhook"));
        is_refused && server.log().contains("invalid peer certificate: UnknownIssuer")
    });
}
