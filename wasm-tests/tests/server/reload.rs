//! Certificates and config change under a running server.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use slicegate_harness::{Authority, Identity, Scratch, Serve, eventually};

use crate::support::*;

const EXPIRY: &str = "slicegate_certificate_expiry_timestamp_seconds";

/// A Secret or ConfigMap as a kubelet mounts it: each file links through `..data`, which is swapped.
#[derive(Default)]
struct Volume {
    folder: Scratch,
    version: u32,
}

impl Volume {
    fn update(&mut self, files: &[(&str, &str)]) {
        self.version += 1;
        let version = format!("..{}", self.version);
        for (name, contents) in files {
            self.folder.write(&format!("{version}/{name}"), contents);
            if self.version == 1 {
                symlink(format!("..data/{name}"), self.file(name)).unwrap();
            }
        }
        symlink(version, self.file("..data_tmp")).unwrap();
        fs::rename(self.file("..data_tmp"), self.file("..data")).unwrap();
        if self.version > 1 {
            fs::remove_dir_all(self.file(&format!("..{}", self.version - 1))).unwrap();
        }
    }

    fn set_identity(&mut self, Identity { certificate, key }: &Identity) {
        self.update(&[("tls.crt", certificate), ("tls.key", key)]);
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

fn wait_until_refused(serve: &Serve, file: &str, is_refused: bool) {
    eventually(&format!("the {file} is refused: {is_refused}"), || {
        serve.metric("slicegate_file_refused", &[("file", file)]) == f64::from(is_refused)
    });
}

fn wait_until_presented(serve: &Serve, identity: &Identity) {
    eventually("the new certificate is served", || {
        Connection::open(serve).presents(&identity.certificate)
    });
}

#[test]
fn a_certificate_follows_its_secret_and_a_bad_one_is_refused() {
    let [first, second, third] =
        [2100, 2101, 2102].map(|year| Authority::shared().issue_until(year));
    let mut secret = Volume::default();
    secret.set_identity(&first);
    let serve = Serve::builder().tls(secret.file("tls.crt"), secret.file("tls.key")).start();
    assert!(Connection::open(&serve).presents(&first.certificate));
    assert_eq!(serve.metric(EXPIRY, &[]), 4_102_444_800.0);

    secret.set_identity(&second);
    wait_until_presented(&serve, &second);

    // The server may read one's certificate and the next one's key, so those never match either.
    let bad = [
        (Identity { key: first.key.clone(), ..third.clone() }, "does not match the certificate"),
        (Identity { certificate: String::new(), key: first.key }, "holds no valid PEM certificate"),
        (
            Identity { key: third.key[..90].to_owned(), ..third.clone() },
            "holds no valid PEM private key",
        ),
        (Authority::shared().issue_until(2000), "expired"),
    ];
    for (identity, cause) in bad {
        secret.set_identity(&identity);
        assert_contains(&serve.process.wait_for_log(cause), "the old one stays in use");
        wait_until_refused(&serve, "certificate", true);
        assert!(Connection::open(&serve).presents(&second.certificate), "{cause}");
        assert_eq!(serve.metric(EXPIRY, &[]), 4_133_980_800.0);
    }
    assert!(!serve.process.log().contains(third.key.lines().nth(1).unwrap()), "a key is logged");

    secret.set_identity(&third);
    wait_until_presented(&serve, &third);
    wait_until_refused(&serve, "certificate", false);
    assert_serves(&serve);
}

#[test]
fn a_certificate_may_be_replaced_file_by_file() {
    let serve = Serve::builder().start();
    let next = Authority::shared().issue();
    fs::remove_file(serve.files.path().join("tls.key")).unwrap();
    serve.process.wait_for_log("cannot read");
    next.write(&serve.files);
    wait_until_presented(&serve, &next);
}

#[test]
fn the_config_follows_its_config_map_and_a_bad_one_is_refused() {
    let with_hint =
        |hint: &str| format!("policies: [{{name: job-key, settings: {{locationHint: {hint}}}}}]");
    let mut map = Volume::default();
    map.update(&[("config.yaml", &with_hint("first"))]);
    let serve = Serve::builder().arg("--config").arg(map.file("config.yaml")).start();
    let hint = || job_selector(&serve)["cloud.google.com/gke-location-hint"].take();
    assert_eq!(hint(), "first");

    map.update(&[("config.yaml", &with_hint("second"))]);
    eventually("the new settings apply", || hint() == "second");

    let bad = [
        ("policies: [".to_owned(), "config.yaml"),
        (with_hint("two words"), "not a label value"),
        ("policies: [{name: job-key}, {name: a, module: absent.wasm}]".to_owned(), "absent.wasm"),
    ];
    for (config, cause) in bad {
        map.update(&[("config.yaml", &config)]);
        assert_contains(&serve.process.wait_for_log(cause), "the old one stays in use");
        wait_until_refused(&serve, "config", true);
        assert_eq!(hint(), "second");
    }

    map.update(&[("config.yaml", "policies: [{name: tpu-pod}]")]);
    wait_until_refused(&serve, "config", false);
    assert_serves(&serve);
    assert_eq!(job_selector(&serve).get("job-key"), None);
}
