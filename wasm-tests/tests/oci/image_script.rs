//! `scripts/image`. Shell scripts stand in for the static binaries, which `scripts/e2e` runs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::{Value, json};
use slicegate_harness::{Scratch, binary, repository, run, tool};

use crate::registry::Registry;

const PROGRAMS: [&str; 3] = ["slicegate", "slicegate-provisioner", "slicegate-task-groups"];

fn script(files: &Scratch) -> Command {
    for program in PROGRAMS {
        let path = files.write(&format!("bin/{program}"), "#!/bin/sh\necho slicegate 1.2.3\n");
        fs::set_permissions(path, Permissions::from_mode(0o700)).unwrap();
    }
    let mut command = Command::new(repository().join("scripts/image"));
    command.current_dir(files.path()).env("SLICEGATE_XTASK", binary("xtask"));
    command.args(["--binaries", "bin", "--out", "image.tar"]);
    command
}

#[test]
fn the_image_is_pushed_as_it_was_built_and_holds_what_the_chart_runs() {
    let (files, registry) = (Scratch::new(), Registry::open());
    let name = format!("{}/ml/slicegate", registry.host);
    let pinned = run(script(&files).args(["--push", &name]));

    let archive = || fs::read(files.path().join("image.tar")).unwrap();
    let first = archive();
    assert_eq!(run(&mut script(&files)), "image.tar\n");
    assert!(archive() == first, "a second build gives other bytes");

    let skopeo = |arguments: &[&str]| {
        run(Command::new(tool("skopeo")).current_dir(files.path()).args(arguments))
    };
    let tagged = format!("docker://{name}:1.2.3");
    let digest = skopeo(&["inspect", "--tls-verify=false", "--format={{.Digest}}", &tagged]);
    assert_eq!(pinned, format!("{name}@{digest}"));
    let config = skopeo(&["inspect", "--tls-verify=false", "--config", &tagged]);
    let config = &serde_json::from_str::<Value>(&config).unwrap()["config"];
    assert_eq!(
        [&config["User"], &config["Entrypoint"]],
        [&json!("65532:65532"), &json!(["slicegate"])]
    );
    // Docker's reader of archives.
    skopeo(&["inspect", "docker-archive:image.tar:slicegate:1.2.3"]);

    skopeo(&["copy", "--src-tls-verify=false", &tagged, "dir:pulled"]);
    let manifest: Value =
        serde_json::from_slice(&fs::read(files.path().join("pulled/manifest.json")).unwrap())
            .unwrap();
    let layer = manifest["layers"][0]["digest"].as_str().unwrap().replace("sha256:", "pulled/");
    let tar = |arguments: &[&str]| {
        run(Command::new("tar").current_dir(files.path()).args(["-zf", &layer]).args(arguments))
    };
    for program in PROGRAMS {
        let entry = tar(&["-tv", &format!("./usr/local/bin/{program}")]);
        assert!(entry.starts_with("-rwxr-xr-x 0/0"), "{entry}");
    }
    let roots = tar(&["-xO", "./etc/ssl/certs/ca-certificates.crt"]);
    let mut store = rustls::RootCertStore::empty();
    let parsed = CertificateDer::pem_slice_iter(roots.as_bytes()).map(Result::unwrap);
    let (taken, refused) = store.add_parsable_certificates(parsed);
    assert!(taken > 50 && refused == 0, "{taken} root certificates, and {refused} bad ones");
}

#[test]
fn what_would_make_a_broken_image_is_refused() {
    let files = Scratch::new();
    let refusal = |command: &mut Command| {
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(!files.path().join("image.tar").exists());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(refusal(script(&files).args(["--push", "Slicegate"])).contains("must be HOST/PATH"));
    assert!(refusal(script(&files).args(["--binaries", "."])).contains(". has no slicegate"));

    let mut command = script(&files);
    fs::copy(tool("dash"), files.path().join("bin/slicegate-provisioner")).unwrap();
    assert!(refusal(&mut command).contains("slicegate-provisioner needs shared libraries"));
}
