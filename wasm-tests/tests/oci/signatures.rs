//! `--verification-config`, with modules that the real cosign has signed.

use std::fs;

use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect};
use serde_json::{Value, json};
use slicegate_harness::{
    Http, Serve, block_on, documents, peer, render_chart, repository, runtime,
};
use slicegate_kit::object::items;
use tokio::net::TcpListener;

use crate::cosign::{Cosign, FORMATS, Format, all_of};
use crate::registry::Registry;
use crate::user::User;

const FLAGS: [&str; 2] = ["--plain-http", "--verification-config=verify.yaml"];

fn with_flags<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [arguments, &FLAGS].concat()
}

/// A URI, a verification config, and why it is refused, if it is.
type Case = (String, Value, Option<&'static str>);

fn cases(registry: &Registry, user: &User, format: Format) -> Vec<Case> {
    let (ours, other) = (Cosign::new(), Cosign::new());
    let push = |policy: &str| user.push(policy, &registry.uri(&format!("ml:{policy}")));
    let [signed, unsigned, copied, attested] =
        ["job-key", "task-group", "tpu-pod", "ray-topology"].map(push);
    ours.sign(&signed, format);
    registry.copy_tag("ml", &format.tag(&signed), &format.tag(&copied));
    ours.attest(&attested, format);

    let (key, other_key) = (ours.requirement(), other.requirement());
    let all = |entries: &[&Value]| json!({"apiVersion": "v1", "allOf": entries});
    let any = |needed| {
        let any_of = json!({"minimumMatches": needed, "signatures": [other_key, key]});
        json!({"apiVersion": "v1", "anyOf": any_of})
    };
    let annotated = |annotations| {
        let mut entry = key.clone();
        entry["annotations"] = annotations;
        all(&[&entry])
    };
    let workflow = json!({"kind": "githubAction", "owner": "acme"});
    let attestation = match format {
        Format::Old => "there is no signature",
        Format::Bundle => "is an attestation of type \"https://a.example/scan\"",
    };
    let of_signed = [
        (all(&[&key]), None),
        (annotated(json!({"env": "prod"})), None),
        (any(1), None),
        (any(2), Some("anyOf needs 2, and has 1")),
        (all(&[&other_key]), Some("allOf[0] (pubKey) is not met: a signature is not by this key")),
        (all(&[&key, &other_key]), Some("required: allOf[1] (pubKey) is not met")),
        (annotated(json!({"env": "dev"})), Some(r#"lacks the annotation "env": "dev""#)),
        (annotated(json!({"env": "prod", "by": "ci"})), Some(r#"lacks the annotation "by""#)),
        (all(&[&workflow]), Some("(githubAction of acme/*) is not met: a signature has no cert")),
    ];
    let mut cases: Vec<Case> = of_signed.map(|(config, why)| (signed.clone(), config, why)).into();
    cases.extend([
        (registry.uri("ml:job-key"), all(&[&key]), None),
        (unsigned, all(&[&key]), Some("allOf[0] (pubKey) is not met: there is no signature")),
        (copied, all(&[&key]), Some("a signature is for another digest")),
        (attested, all(&[&key]), Some(attestation)),
    ]);
    cases
}

#[test]
fn only_what_is_signed_as_required_runs_in_either_format() {
    for format in FORMATS {
        let (registry, user) = (Registry::open(), User::new());
        for (uri, config, refusal) in cases(&registry, &user, format) {
            user.home.write("verify.yaml", config.to_string());
            match refusal {
                None => drop(user.succeed(&with_flags(&["pull", &uri]))),
                Some(why) => drop(user.fail(&with_flags(&["pull", &uri]), why)),
            }
        }
        // The last config asks for the key alone.
        let job = repository().join("examples/jobset-job.yaml");
        let uri = registry.uri("ml:job-key");
        let run = with_flags(&["run", "-ojson", "--policy", &uri, job.to_str().unwrap()]);
        let entry = user.entries(&run)[0].take();
        assert!(entry["object"]["spec"]["template"]["spec"]["nodeSelector"]["job-key"].is_string());
        // No signature covers machine code, so none is kept.
        assert!(!user.home.path().join(".cache/slicegate/compiled").exists());
    }
}

#[test]
#[ignore = "needs SLICEGATE_PEER_KWCTL and SLICEGATE_PEER_SIGSTORE_DATA"]
fn peer_kwctl_gives_the_same_answers_for_the_old_format() {
    let (registry, user) = (Registry::open(), User::new());
    user.home.write("sources.yaml", format!("insecure_sources: [{:?}]", registry.host));
    let root = fs::read(peer("SIGSTORE_DATA").join("trusted_roots/public-good.json")).unwrap();
    let root: Value = serde_json::from_slice(&root).unwrap();
    user.home.write("trust.json", json!({"trustedRoot": root}).to_string());
    for (uri, config, refusal) in cases(&registry, &user, Format::Old) {
        user.home.write("verify.yaml", config.to_string());
        let mut kwctl = user.command(peer("KWCTL"));
        kwctl.args(["verify", "--sources-path=sources.yaml", "--sigstore-trust-config=trust.json"]);
        let output = kwctl.args(["--verification-config-path=verify.yaml", &uri]).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), refusal.is_none(), "{refusal:?}: {config}: {said}");
        assert_eq!(said.contains("cannot be validated"), refusal.is_some(), "{said}");
    }
}

#[test]
fn every_command_that_pulls_refuses_and_keeps_nothing() {
    let (registry, user) = (Registry::open(), User::new());
    let (uri, copy) = (user.push("job-key", &registry.uri("ml:v1")), registry.uri("copy:v1"));
    user.home.write("verify.yaml", all_of(&Cosign::new().requirement()));
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}});
    user.home.write("pod.json", pod.to_string());
    let case = json!({"name": "a", "object": pod, "expect": "admitted"});
    user.home
        .write("a.slicegate-test.yaml", json!({"policies": [uri], "cases": [case]}).to_string());
    for command in [
        &["pull", &uri, "-o", "pulled"][..],
        &["push", &uri, &copy],
        &["inspect", &uri],
        &["run", "--policy", &uri, "pod.json"],
        &["plan", "--policy", &uri, "pod.json"],
        &["fix", "--policy", &uri, "pod.json"],
        &["test"],
    ] {
        user.fail(&with_flags(command), "there is no signature");
    }
    assert!(["pulled", ".cache"].iter().all(|path| !user.home.path().join(path).exists()));
}

#[test]
fn the_cache_is_checked_at_each_load_while_the_registry_is_down() {
    for format in FORMATS {
        let (registry, user, cosign) = (Registry::open(), User::new(), Cosign::new());
        let [good_tag, bad_tag] = ["good", "bad"].map(|tag| registry.uri(&format!("ml:{tag}")));
        let (good, bad) = (user.push("job-key", &good_tag), user.push("task-group", &bad_tag));
        cosign.sign(&good, format);
        user.home.write("verify.yaml", all_of(&cosign.requirement()));
        user.succeed(&["pull", &bad_tag, "--plain-http"]);
        user.succeed(&with_flags(&["pull", &good_tag]));
        drop(registry);

        let passes = |uri| user.succeed(&with_flags(&["inspect", uri]));
        let fails = |uri, why| user.fail(&with_flags(&["inspect", uri]), why);
        assert!(passes(&good).contains("job-key") && passes(&good_tag).contains("job-key"));
        fails(&bad, "there is no signature");

        let path = |kind: &str, key: &[u8]| {
            let name = crate::registry::digest(key).replace(':', "-");
            user.home.path().join(".cache/slicegate/oci").join(kind).join(name)
        };
        let signatures = |uri: &str| path("signatures", uri.as_bytes());
        fs::copy(signatures(&good), signatures(&bad)).unwrap();
        fails(&bad, "a signature is for another digest");
        fs::copy(path("tags", bad_tag.as_bytes()), path("tags", good_tag.as_bytes())).unwrap();
        fails(&good_tag, "a signature is for another digest");

        user.home.write("verify.yaml", all_of(&Cosign::new().requirement()));
        fails(&good, "a signature is not by this key");
        user.home.write("verify.yaml", all_of(&cosign.requirement()));
        passes(&good);
        fs::write(path("blobs", &user.read("job-key.wasm")), user.read("task-group.wasm")).unwrap();
        fails(&good, "cannot be reached");
    }
}

#[test]
fn a_running_server_keeps_its_old_config() {
    let (registry, user, cosign) = (Registry::open(), User::new(), Cosign::new());
    let signed = user.push("task-group", &registry.uri("ml:a"));
    let unsigned = user.push("job-key", &registry.uri("ml:b"));
    cosign.sign(&signed, Format::Bundle);
    let config = |name, module| json!({"policies": [{"name": name, "module": module}]}).to_string();
    let builder = Serve::builder()
        .arg("--plain-http")
        .arg("--verification-config")
        .arg(user.home.write("verify.yaml", all_of(&cosign.requirement())))
        .arg("--config")
        .arg(user.home.write("config.yaml", config("a", &signed)));
    let serve = builder.env("XDG_CACHE_HOME", user.home.path().to_str().unwrap()).start();
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}});
    let refuses = |why| {
        let line = serve.process.wait_for_log(why);
        assert!(line.contains("the old one stays in use"), "{line}");
        assert_eq!(serve.admit("/validate/a", &pod)["allowed"], true);
    };

    user.home.write("verify.yaml", all_of(&Cosign::new().requirement()));
    refuses("a signature is not by this key");
    user.home.write("config.yaml", config("b", &unsigned));
    refuses("there is no signature");
}

#[test]
fn a_config_that_would_check_nothing_or_has_a_slip_is_an_error() {
    let (user, key) = (User::new(), Cosign::new().requirement());
    let any = |needed| json!({"minimumMatches": needed, "signatures": [key]});
    let issuer = json!({"kind": "genericIssuer", "issuer": "a", "subject": {"urlPrefix": "acme"}});
    for (mut config, why) in [
        (json!({}), "it asks for no signature"),
        (json!({"allOf": []}), "it asks for no signature"),
        (json!({"anyOf": any(0)}), "minimumMatches is 0"),
        (json!({"anyOf": any(2)}), "minimumMatches is 2"),
        (json!({"allof": [key]}), "allof"),
        (
            json!({"allOf": [{"kind": "githubAction", "owner": "a", "repository": "b"}]}),
            "repository",
        ),
        (
            json!({"allOf": [{"kind": "pubKey", "key": "cosign.pub"}]}),
            "Give the text of cosign.pub",
        ),
        (json!({"allOf": [issuer]}), "\"acme\" is no URL"),
    ] {
        config["apiVersion"] = "v1".into();
        user.home.write("verify.yaml", config.to_string());
        // It is read even if no module is pulled.
        let example = repository().join("examples/jobset.yaml");
        user.fail(&with_flags(&["run", example.to_str().unwrap()]), why);
    }
}

#[test]
fn bundles_are_found_through_the_referrers_api_and_its_faults_stop_no_other_signature() {
    let (registry, user, cosign) = (Registry::open(), User::new(), Cosign::new());
    let bundled = user.push("job-key", &registry.uri("ml:bundled"));
    cosign.sign(&bundled, Format::Bundle);
    cosign.sign(&user.push("task-group", &registry.uri("ml:old")), Format::Old);
    user.home.write("verify.yaml", all_of(&cosign.requirement()));
    let url = format!("http://{}/v2/ml/manifests/{}", registry.host, Format::Bundle.tag(&bundled));
    let accept = [("accept", "application/vnd.oci.image.index.v1+json")];
    let index = Http::new().send("GET", &url, &accept, "").unwrap().body;

    // A registry with this answer for referrers, and without the tag that stands in for them.
    let front = |status: u16, body: String| {
        let (listener, behind) =
            (block_on(TcpListener::bind("127.0.0.1:0")).unwrap(), registry.host.clone());
        let host = listener.local_addr().unwrap();
        let answer = async move |uri: Uri| match uri.path() {
            path if path.contains("/referrers/") => {
                (StatusCode::from_u16(status).unwrap(), body.clone()).into_response()
            }
            path if path.contains("/sha256-") && !path.ends_with(".sig") => {
                StatusCode::NOT_FOUND.into_response()
            }
            path => Redirect::temporary(&format!("http://{behind}{path}")).into_response(),
        };
        runtime().spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        ["bundled", "old"].map(|tag| format!("registry://{host}/ml:{tag}"))
    };
    let mut crowded: Value = index.parse().unwrap();
    crowded["manifests"] = vec![crowded["manifests"][0].clone(); 101].into();
    for (status, body, refusal) in [
        (200, index, None),
        (200, crowded.to_string(), Some("there are 101, and the limit is 100")),
        (405, String::new(), Some("Some signatures could not be fetched")),
        (503, String::new(), Some("it answered HTTP 503")),
    ] {
        let [bundled, old] = front(status, body);
        user.succeed(&with_flags(&["pull", &old]));
        match refusal {
            None => drop(user.succeed(&with_flags(&["pull", &bundled]))),
            Some(why) => drop(user.fail(&with_flags(&["pull", &bundled]), why)),
        }
    }
}

#[test]
fn the_chart_gives_the_verification_config_to_each_pod_that_pulls() {
    let config: Value = all_of(&Cosign::new().requirement()).parse().unwrap();
    let webhook = json!({"verificationConfig": config, "sigstoreTrustConfig": "{}"});
    let chart = render_chart("slicegate", &json!({"webhook": webhook, "watch": {"enabled": true}}));
    let of_kind = |kind: &'static str| chart.iter().filter(move |object| object["kind"] == kind);
    assert_eq!(of_kind("Deployment").count(), 2);
    for pod in of_kind("Deployment").map(|deployment| &deployment["spec"]["template"]["spec"]) {
        let container = &pod["containers"][0];
        let named = |list: &Value| items(list).iter().find(|it| it["name"] == "config").cloned();
        let (mount, volume) =
            (named(&container["volumeMounts"]).unwrap(), named(&pod["volumes"]).unwrap());
        let map =
            of_kind("ConfigMap").find(|it| it["metadata"]["name"] == volume["configMap"]["name"]);
        let file = |flag: &str| {
            let mut arguments = items(&container["args"]).iter().filter_map(Value::as_str);
            let start = format!("{flag}={}/", mount["mountPath"].as_str().unwrap());
            let name = arguments.find_map(|argument| argument.strip_prefix(&start)).expect(flag);
            documents(map.unwrap()["data"][name].as_str().unwrap()).remove(0)
        };
        assert_eq!(file("--verification-config"), config);
        assert_eq!(file("--sigstore-trust-config"), json!({}));
    }
}
