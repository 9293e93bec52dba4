//! A project from `init-policy`, taken through its README in a temporary folder.

use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::{Value, json};
use slicegate_harness::registry::Registry;
use slicegate_harness::{
    Cluster, Kubewarden, Scratch, Serve, binary, creation_review, denial, output_in_time, patched,
    repository, run,
};

/// Holds `Cost Center/cost-center.wasm`.
static BUILT: LazyLock<Scratch> = LazyLock::new(|| {
    let files = Scratch::new();
    let project = files.path().join("Cost Center");
    run(Serve::command().arg("init-policy").arg(&project));
    // With our versions and our target folder, nothing is downloaded and little is built.
    fs::copy(repository().join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let target = binary("slicegate").ancestors().nth(2).unwrap().to_owned();
    std::os::unix::fs::symlink(&target, project.join("target")).unwrap();

    let readme = fs::read_to_string(project.join("README.md")).unwrap();
    let script = readme.split("```").find_map(|part| part.strip_prefix("sh\n")).unwrap();
    let path = env::var_os("PATH").unwrap();
    let path =
        [binary("slicegate").parent().unwrap().into()].into_iter().chain(env::split_paths(&path));
    let mut shell = Command::new("sh");
    shell.current_dir(&project).env("PATH", env::join_paths(path).unwrap());
    shell.env("CARGO_TARGET_DIR", target).env("CARGO_NET_OFFLINE", "true");
    let said = run(shell.args(["-ec", script]));
    assert!(said.contains("ok. 2 passed") && said.contains("2 cases: 2 passed"), "{said}");
    files
});

fn push(registry: &Registry) -> String {
    let mut push = Serve::command();
    push.arg("push").arg(BUILT.path().join("Cost Center/cost-center.wasm"));
    run(push.args([&registry.uri("cost-center:v1"), "--plain-http"])).trim_end().into()
}

fn pod(namespace: &str) -> Value {
    let metadata = json!({"name": "a", "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "unknown": {"kept": 1}})
}

fn namespace() -> Value {
    let metadata = json!({"name": "vision", "labels": {"team": "perception"}});
    json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
}

/// `admit` gives a host's response to the review of a pod.
fn assert_it_works(admit: impl Fn(&Value) -> Value) {
    let mut labelled = pod("vision");
    labelled["metadata"]["labels"] = json!({"team": "perception"});
    assert_eq!(patched(&pod("vision"), &admit(&creation_review(&pod("vision")))), labelled);
    let response = admit(&creation_review(&pod("default")));
    assert!(denial(&response).contains("Label the pod or its namespace"), "{response}");
}

#[test]
fn it_builds_passes_its_suite_is_pushed_and_runs() {
    let (registry, files) = (Registry::open(), Scratch::new());
    let uri = push(&registry);
    assert_it_works(|review| {
        let mut command = Serve::command();
        command.env("XDG_CACHE_HOME", files.path());
        command.args(["run", "-oreview", "--plain-http", "--policy", &uri, "--context"]);
        command.arg(files.write("context.json", namespace().to_string()));
        command.arg(files.write("review.json", review.to_string()));
        let output = output_in_time(|| command.output());
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["response"].take()
    });
}

#[test]
#[ignore = "needs Kubewarden's kwctl in SLICEGATE_PEER_KWCTL"]
fn peer_it_runs_under_kwctl() {
    let (registry, kubewarden, cluster) = (Registry::open(), Kubewarden::new(), Cluster::shared());
    let uri = push(&registry);
    cluster.apply(&namespace());
    kubewarden.files.write("sources.yaml", format!("insecure_sources: [{:?}]", registry.host));
    // For an IP address, kwctl wants a certificate for `kubernetes.default.svc`.
    let url = cluster.url().replace("127.0.0.1", "localhost");
    let kubeconfig = cluster.write_kubeconfig(&url, cluster.token());
    assert_it_works(|review| {
        let mut kwctl = kubewarden.command("KWCTL", &["run"], &kubeconfig);
        kwctl.args(["--sources-path=sources.yaml", "--allow-context-aware", &uri, "-r"]);
        run(kwctl.arg(kubewarden.files.write("review.json", review.to_string()))).parse().unwrap()
    });
}

#[test]
fn nothing_is_written_over_a_file_or_for_a_folder_that_gives_no_name() {
    let files = Scratch::new();
    let source = files.write("mine/src/lib.rs", "mine");
    for (folder, why) in [("mine", "src/lib.rs exists"), ("2024", "starts with a letter")] {
        let mut command = Serve::command();
        let output =
            command.current_dir(files.path()).args(["init-policy", folder]).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(why), "{said}");
        assert!(!files.path().join(folder).join("Cargo.toml").exists());
    }
    assert_eq!(fs::read_to_string(source).unwrap(), "mine");
}
