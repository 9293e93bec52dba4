//! A policy's host calls for signatures and certificates.

use std::fs;

use rcgen::{CertificateParams, CertifiedIssuer, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use serde_json::{Value, json};
use slicegate_harness::{Authority, Kubewarden, creation_review, patched, peer};

use crate::caller::ask;
use crate::cosign::{Cosign, FORMATS, Format};
use crate::registry::Registry;
use crate::user::User;

/// A certificate for signing code, its authority, and a cosign with its key.
fn code_signer() -> (String, String, Cosign) {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.distinguished_name.push(rcgen::DnType::CommonName, "releases");
    let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
    let mut params = CertificateParams::new(["ci.example".into()]).unwrap();
    params.key_usages = vec![rcgen::KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::CodeSigning];
    let key = KeyPair::generate().unwrap();
    let certificate = params.signed_by(&key, &authority).unwrap();
    (certificate.pem(), authority.pem(), Cosign::with_key(&key.serialize_pem()))
}

#[test]
fn a_policy_verifies_an_image_by_key_or_certificate() {
    let (user, (certificate, authority, cosign)) = (User::new(), code_signer());
    let (key, other_key) = (cosign.public_key(), Cosign::new().public_key());
    let other = Authority::shared();
    for format in FORMATS {
        let registry = Registry::open();
        registry.push_container_images();
        let image = format!("{}/app:multi", registry.host);
        let digest = ask(&user, "oci/v1/manifest_digest", &json!(image)).unwrap()["digest"].take();
        cosign.sign(&format!("{}/app@{}", registry.host, digest.as_str().unwrap()), format);
        let trusted = Ok(json!({"is_trusted": true, "digest": digest}));

        let v1 = json!({"SigstorePubKeyVerify": {"image": image, "pub_keys": [key]}});
        assert_eq!(ask(&user, "oci/v1/verify", &v1), trusted);

        let keys = |keys: &[&String], annotations: Value| {
            json!({
                "type": "SigstorePubKeyVerify", "pub_keys": keys, "annotations": annotations,
            })
        };
        let certified = |certificate: &str, root: &str, is_logged: bool| {
            json!({
                "type": "SigstoreCertificateVerify", "certificate": certificate.as_bytes(),
                "certificate_chain": [root.as_bytes()], "require_rekor_bundle": is_logged,
            })
        };
        let keyless = json!([{"issuer": "a", "subject": "b", "url_prefix": "https://b.example"}]);
        for (mut call, refusal) in [
            (keys(&[&key], json!({"env": "prod"})), None),
            (keys(&[&key], json!({"env": "dev"})), Some("lacks the annotation")),
            (keys(&[&key, &other_key], Value::Null), Some("is not by this key")),
            (keys(&[], Value::Null), Some("it asks for no signature")),
            (certified(&certificate, &authority, false), None),
            (certified(&certificate, &authority, true), Some("is in no transparency log")),
            (certified(&certificate, &other.pem(), false), Some("not trusted by the provided")),
            (
                certified(&other.issue().certificate, &other.pem(), false),
                Some("not for signing code"),
            ),
            (
                json!({"type": "SigstoreKeylessVerify", "keyless": keyless}),
                Some("has no certificate"),
            ),
            (
                json!({"type": "SigstoreKeylessPrefixVerify", "keyless_prefix": keyless}),
                Some("has no certificate"),
            ),
            (
                json!({"type": "SigstoreGithubActionsVerify", "owner": "a"}),
                Some("has no certificate"),
            ),
        ] {
            call["image"] = json!(image);
            let reply = ask(&user, "oci/v2/verify", &call);
            match refusal {
                None => assert_eq!(reply, trusted, "{call}"),
                Some(why) => assert!(reply.clone().unwrap_err().contains(why), "{why}: {reply:?}"),
            }
        }
    }
}

#[test]
fn a_policy_checks_a_certificate_against_a_chain() {
    let (user, authority) = (User::new(), Authority::shared());
    let pem = |text: &str| json!({"encoding": "Pem", "data": text.as_bytes()});
    let leaf = pem(&authority.issue_until(2100).certificate);
    let (own, other) = (json!([pem(&authority.pem())]), json!([pem(&Authority::named("b").pem())]));
    let check = |cert: &Value, chain: &Value, time: &str| {
        let call = json!({"cert": cert, "cert_chain": chain, "not_after": time});
        ask(&user, "crypto/v1/is_certificate_trusted", &call)
    };
    for (chain, time, reason) in [
        (&own, "", ""),
        (&own, "2101-01-01T00:00:00Z", "Certificate is being used after its expiration date"),
        (&own, "1971-01-01T00:00:00Z", "Certificate is being used before its validity date"),
        (&other, "", "Certificate is not trusted by the provided cert chain"),
        (&Value::Null, "", "Certificate is not trusted by the provided cert chain"),
    ] {
        let expected = json!({"trusted": reason.is_empty(), "reason": reason});
        assert_eq!(check(&leaf, chain, time), Ok(expected));
    }
    assert!(check(&leaf, &own, "soon").unwrap_err().contains("RFC 3339"));
    let junk = json!({"encoding": "Der", "data": [1, 2]});
    assert!(check(&junk, &own, "").unwrap_err().contains("a certificate cannot be read"));
}

#[test]
#[ignore = "needs SLICEGATE_PEER_KWCTL and SLICEGATE_PEER_VERIFY_IMAGE_SIGNATURES"]
fn peer_kubewardens_policy_for_image_signatures_gives_the_verdicts_of_kwctl() {
    let (registry, user, kubewarden) = (Registry::open(), User::new(), Kubewarden::new());
    let (certificate, authority, cosign) = code_signer();
    registry.push_container_images();
    let image = |tag: &str| format!("{}/app:{tag}", registry.host);
    let digest = ask(&user, "oci/v1/manifest_digest", &json!(image("single"))).unwrap();
    let digest = digest["digest"].as_str().unwrap();
    cosign.sign(&format!("{}/app@{digest}", registry.host), Format::Old);
    let module = peer("VERIFY_IMAGE_SIGNATURES");
    let files = &kubewarden.files;
    files.write("sources.yaml", format!("insecure_sources: [{:?}]", registry.host));

    let key = cosign.public_key();
    let certified = |is_logged: bool| {
        json!({
            "certificates": [certificate], "certificateChain": [authority],
            "requireRekorBundle": is_logged,
        })
    };
    for (tag, mut signature, is_admitted) in [
        ("single", json!({"pubKeys": [key]}), true),
        ("single", json!({"pubKeys": [key], "annotations": {"env": "prod"}}), true),
        ("single", certified(false), true),
        ("single", certified(true), false),
        ("single", json!({"pubKeys": [key], "annotations": {"env": "dev"}}), false),
        ("single", json!({"pubKeys": [Cosign::new().public_key()]}), false),
        ("single", json!({"githubActions": {"owner": "acme"}}), false),
        ("multi", json!({"pubKeys": [key]}), false),
        ("absent", json!({"pubKeys": [key]}), false),
    ] {
        signature["image"] = "*".into();
        let settings = json!({"signatures": [signature]});
        let pod = json!({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "namespace": "default"},
            "spec": {"containers": [{"name": "main", "image": image(tag)}]},
        });
        let review = files.write("review.json", creation_review(&pod).to_string());

        let entry = json!({"name": "a", "module": module, "settings": settings, "hostCapabilities": ["oci/*", "crypto/*"]});
        user.home.write("config.yaml", json!({"policies": [entry]}).to_string());
        let run = ["run", "-oreview", "--plain-http", "--image-lookups", "--config=config.yaml"];
        let ours =
            user.entries(&[&run[..], &[review.to_str().unwrap()]].concat())["response"].take();

        fs::write(files.path().join("settings.json"), settings.to_string()).unwrap();
        let mut kwctl = kubewarden.command("KWCTL", &["run"], &files.path().join("none"));
        kwctl.args(["--sources-path=sources.yaml", "--settings-path=settings.json", "-r"]);
        let theirs: Value = slicegate_harness::run(kwctl.arg(review).arg(&module)).parse().unwrap();

        for response in [ours, theirs] {
            assert_eq!(response["allowed"], is_admitted, "{settings}: {response}");
            if is_admitted {
                let pinned = format!("{}@{digest}", image(tag));
                assert_eq!(patched(&pod, &response)["spec"]["containers"][0]["image"], pinned);
            } else {
                let message = response["status"]["message"].as_str().unwrap();
                assert!(message.contains("verification of image"), "{message}");
            }
        }
    }
}
