//! Keyless signatures that the public Sigstore made. None can be made offline, and none at hand is
//! of a module, so these are given to the library.

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use slicegate::signatures::{
    Artifact, Envelope, Mismatch, Signature, TrustRoot, Verification, read_trust_root,
};
use slicegate_harness::peer;

use crate::registry::digest;

const GITHUB: &str = "https://token.actions.githubusercontent.com";
const REPOSITORY: &str = "https://github.com/prefix-dev/sigstore-example";

fn read(path: &str) -> String {
    fs::read_to_string(peer("SIGSTORE_DATA").join(path)).expect(path)
}

fn decode(base64: &Value) -> Vec<u8> {
    BASE64_STANDARD.decode(base64.as_str().unwrap()).unwrap()
}

#[test]
#[ignore = "needs the test_data of the crate sigstore-verify in SLICEGATE_PEER_SIGSTORE_DATA"]
fn peer_a_public_bundle_counts_only_for_its_own_issuer_and_subject() {
    let bundle: Value = read("bundles/conda-attestation.sigstore.json").parse().unwrap();
    let package = peer("SIGSTORE_DATA").join("bundles/signed-package-2.1.0-hb0f4dca_0.conda");
    let digest = digest(&fs::read(package).unwrap());
    let predicate_type = "https://schemas.conda.org/attestations-publish-1.schema.json";
    let package = Artifact { digest: &digest, predicate_type };
    let check = |entry: &Value, bundle: &Value, artifact: Artifact, root: TrustRoot| {
        let config = serde_json::from_value(json!({"apiVersion": "v1", "allOf": [entry]})).unwrap();
        let signatures = [Signature::Bundle(bundle.to_string())];
        let outcome = Verification { config, root }.check(artifact, &signatures);
        outcome.map_or_else(|unmet| unmet.to_string(), |()| "accepted".into())
    };

    let workflow = format!("{REPOSITORY}/.github/workflows/action.yaml@refs/heads/main");
    let issued = |by, subject| json!({"kind": "genericIssuer", "issuer": by, "subject": subject});
    let action = |owner, repo| json!({"kind": "githubAction", "owner": owner, "repo": repo});
    let right = issued(GITHUB, json!({"equal": workflow}));
    for (entry, expected) in [
        (right.clone(), "accepted"),
        (issued(GITHUB, json!({"urlPrefix": REPOSITORY})), "accepted"),
        (action("prefix-dev", None), "accepted"),
        (action("prefix-dev", Some("sigstore-example")), "accepted"),
        (issued("https://a.example", json!({"equal": workflow})), "a signature has the issuer"),
        (issued(GITHUB, json!({"equal": REPOSITORY})), "a signature has the subject"),
        (issued(GITHUB, json!({"urlPrefix": "https://github.com/prefix"})), "has the subject"),
        (action("prefix", None), "is from the repository \"prefix-dev/sigstore-example\""),
        (action("prefix-dev", Some("sigstore")), "is from the repository"),
    ] {
        let said = check(&entry, &bundle, package, TrustRoot::public());
        assert!(said.contains(expected), "{entry}: {said}");
    }

    let said = check(&right, &bundle, Artifact::manifest(&digest), TrustRoot::public());
    assert!(said.contains("is an attestation of type"), "{said}");

    let root = |path| read_trust_root(Some(&peer("SIGSTORE_DATA").join(path))).unwrap();
    assert_eq!(check(&right, &bundle, package, root("trusted_roots/public-good.json")), "accepted");
    let (mut reworded, mut backdated) = (bundle.clone(), bundle.clone());
    let statement = [decode(&bundle["dsseEnvelope"]["payload"]), b" ".into()].concat();
    reworded["dsseEnvelope"]["payload"] = BASE64_STANDARD.encode(statement).into();
    let time = &mut backdated["verificationMaterial"]["tlogEntries"][0]["integratedTime"];
    *time = (time.as_str().unwrap().parse::<u64>().unwrap() + 1).to_string().into();
    for (bundle, root) in [
        (&bundle, root("sct-multi-intermediate/staging_trusted_root.json")),
        (&reworded, TrustRoot::public()),
        (&backdated, TrustRoot::public()),
    ] {
        let said = check(&right, bundle, package, root);
        assert!(said.contains("fails against the trusted root"), "{said}");
    }
}

#[test]
#[ignore = "needs the test_data of the crate sigstore-verify in SLICEGATE_PEER_SIGSTORE_DATA"]
fn peer_a_public_signature_in_the_old_formats_annotations_names_its_signer() {
    let bundle: Value = read("bundles/cosign-v3-blob.sigstore.json").parse().unwrap();
    let material = &bundle["verificationMaterial"];
    let entry = &material["tlogEntries"][0];
    let number = |key: &str| entry[key].as_str().unwrap().parse::<u64>().unwrap();
    let logged = json!({
        "SignedEntryTimestamp": entry["inclusionPromise"]["signedEntryTimestamp"],
        "Payload": {
            "body": entry["canonicalizedBody"],
            "integratedTime": number("integratedTime"),
            "logIndex": number("logIndex"),
            "logID": hex::encode(decode(&entry["logId"]["keyId"])),
        },
    });
    let certificate = material["certificate"]["rawBytes"].as_str().unwrap();
    let annotations = json!({
        "dev.cosignproject.cosign/signature": bundle["messageSignature"]["signature"],
        "dev.sigstore.cosign/certificate":
            format!("-----BEGIN CERTIFICATE-----\n{certificate}\n-----END CERTIFICATE-----\n"),
        "dev.sigstore.cosign/bundle": logged.to_string(),
    });
    let identify = |payload| {
        let annotations = serde_json::from_value(annotations.clone()).unwrap();
        let envelope = Envelope::open(&Signature::Simple { payload, annotations }).unwrap();
        TrustRoot::public().identify(&envelope, Artifact::manifest(""))
    };
    let signed = read("bundles/cosign-v3-blob.txt");
    assert_eq!(identify(signed.clone()).unwrap().issuer, "https://github.com/login/oauth");
    assert!(matches!(identify(signed + " "), Err(Mismatch::Untrusted(_))));
}
