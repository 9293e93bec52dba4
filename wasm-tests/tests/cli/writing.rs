//! A command that writes a file keeps all that the file had, or leaves it and says why.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::fs::{XattrFlags, getxattr, setxattr};
use slicegate_harness::{Scratch, binary, repository};

use crate::fix::fix;
use crate::support::{command, example, finish};

fn broken() -> String {
    example("ray-cluster.yaml").replace(": 4x4", ": 4X4")
}

#[test]
fn a_file_is_replaced_whole_and_keeps_its_mode_and_its_link() {
    let (files, right) = (Scratch::new(), example("ray-cluster.yaml"));
    let path = files.write("real/a.yaml", right.replace(": 4x4", ": 4X4"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&path, files.path().join("link.yaml")).unwrap();
    let before = fs::metadata(&path).unwrap().ino();

    fix(&files, &["link.yaml"]).exits(0).prints("link.yaml:28").prints("[topology-spelling]");
    let after = fs::metadata(&path).unwrap();
    assert_eq!((fs::read_to_string(&path).unwrap(), after.mode() & 0o7777), (right, 0o640));
    assert_ne!(after.ino(), before, "it was written in place");
    assert!(files.path().join("link.yaml").is_symlink());
    assert_eq!(fs::read_dir(files.path().join("real")).unwrap().count(), 1);

    fix(&files, &["link.yaml"]).exits(0);
    assert_eq!(fs::metadata(&path).unwrap().ino(), after.ino(), "a right file was rewritten");
}

#[test]
fn a_file_that_would_lose_something_is_left_with_the_reason() {
    let files = Scratch::new();
    let paths = ["outside/a.yaml", "in/linked.yaml", "in/locked.yaml"]
        .map(|name| files.write(name, broken()));
    symlink(&paths[0], files.path().join("in/link.yaml")).unwrap();
    fs::hard_link(&paths[1], files.path().join("twin")).unwrap();
    fs::set_permissions(&paths[2], Permissions::from_mode(0o444)).unwrap();
    for flags in [&["in"][..], &["in", "--dry-run"]] {
        fix(&files, flags)
            .exits(2)
            .complains(
                "in/link.yaml cannot be written, and is as it was: a link leads out of the folder",
            )
            .complains("in/linked.yaml cannot be written, and is as it was: it has 2 hard links")
            .complains("in/locked.yaml cannot be written, and is as it was: it is read-only");
    }
    paths.iter().for_each(|path| assert_eq!(fs::read_to_string(path).unwrap(), broken()));
}

/// As Linux stores it: the owner may write, user 1234 may read, and nobody else may do anything.
fn acl() -> Vec<u8> {
    let entries = [
        (1u16, 6u16, u32::MAX),
        (2, 4, 1234),
        (4, 0, u32::MAX),
        (16, 4, u32::MAX),
        (32, 0, u32::MAX),
    ];
    let entry = |(tag, rights, id): (u16, u16, u32)| {
        [&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat()
    };
    2u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(entry)).collect()
}

#[test]
fn a_file_keeps_its_acl_and_gains_none_from_its_folder() {
    let files = Scratch::new();
    let [with, without] = ["a.yaml", "b.yaml"].map(|name| files.write(name, broken()));
    setxattr(&with, "system.posix_acl_access", &acl(), XattrFlags::empty()).unwrap();
    setxattr(files.path(), "system.posix_acl_default", &acl(), XattrFlags::empty()).unwrap();
    fix(&files, &["."]).exits(0).prints("in 2 files");
    let mut found = acl().iter().map(|_| 0).collect::<Vec<u8>>();
    getxattr(&with, "system.posix_acl_access", found.as_mut_slice()).unwrap();
    assert_eq!(found, acl());
    assert!(getxattr(&without, "system.posix_acl_access", found.as_mut_slice()).is_err());
}

#[test]
fn a_file_never_changes_its_owner() {
    let files = Scratch::new();
    let path = files.write("a.yaml", broken());
    // Only root can make another user's file.
    if chown(&path, Some(1234), Some(1234)).is_ok() {
        fs::set_permissions(&path, Permissions::from_mode(0o666)).unwrap();
        fs::set_permissions(files.path(), Permissions::from_mode(0o777)).unwrap();
        // The checkout may be closed to that user.
        let program = files.path().join("slicegate");
        fs::copy(binary("slicegate"), &program).unwrap();
        let mut other = Command::new(program);
        other.current_dir(files.path()).env("SLICEGATE_CACHE_DIR", files.path().join("cache"));
        finish(other.uid(4321).args(["fix", "a.yaml", "--policy", "ray-topology"]), "")
            .exits(2)
            .complains("it belongs to another user");
    }
    let owner = || fs::metadata(&path).map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    fix(&files, &["a.yaml"]).exits(0).prints("Mended 1 finding");
    assert_eq!(owner(), before);
}

#[test]
fn a_run_that_is_killed_while_it_writes_leaves_nothing_behind() {
    let (files, text) = (Scratch::new(), format!("{}#{}\n", broken(), "-".repeat(4096)));
    let path = files.write("a.yaml", &text);
    fix(&files, &["a.yaml", "--dry-run"]).exits(0);
    // The kernel ends a process that writes past this limit.
    let mut limited = Command::new("sh");
    limited
        .args(["-c", r#"ulimit -c 0; ulimit -f 1; exec "$0" fix a.yaml"#])
        .arg(binary("slicegate"));
    assert_eq!(limited.current_dir(files.path()).output().unwrap().status.code(), None);
    assert_eq!(fs::read_to_string(path).unwrap(), text);
    assert_eq!(fs::read_dir(files.path()).unwrap().count(), 1);
}

#[test]
fn a_dump_replaces_only_an_earlier_dump_that_is_not_being_read() {
    let files = Scratch::new();
    let cluster = fs::read(repository().join("playground/examples/half-taken-pool.yaml")).unwrap();
    files.write("in.yaml", &cluster);
    files.write("kubeconfig", "kind: Config\n");
    let doctor = |line: &str, stdin: &[u8]| {
        finish(command().current_dir(files.path()).arg("doctor").args(line.split(' ')), stdin)
    };
    let read = |name: &str| fs::read(files.path().join(name)).unwrap();
    for stdin in [&cluster, &cluster] {
        doctor("--dump dump.json", stdin).exits(1);
    }
    let dump = read("dump.json");
    doctor("in.yaml --dump in.yaml", b"").exits(2).complains("replaces only an earlier dump");
    doctor("in.yaml --dump kubeconfig", b"").exits(2).complains("replaces only an earlier dump");
    for line in ["./dump.json --dump dump.json", ". --dump dump.json", "--dump dump.json"] {
        doctor(line, &dump).exits(2).complains("which is being read");
    }
    assert_eq!(
        [read("in.yaml"), read("kubeconfig"), read("dump.json")],
        [cluster, b"kind: Config\n".into(), dump]
    );
}
