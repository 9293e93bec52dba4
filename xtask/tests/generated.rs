use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const METADATA: &str = "
rules: [{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
mutating: true
contextAwareResources: [{apiVersion: batch/v1, kind: Job}]
hostCapabilities: [kubernetes/get_resource]
annotations:
  io.kubewarden.policy.description: Does a thing.
  io.kubewarden.policy.version: 1.2.3
  io.slicegate.readable-names: 'Job: [one]'
";
const VALUES: &str = "deploy/helm/slicegate/values.yaml";

fn xtask(root: &Path, args: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = command.current_dir(root).args(["--root", "."]).args(args).output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    output.status.success().then_some(printed).ok_or(errors)
}

fn checkout(metadata: &str) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("policies/demo");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("metadata.yml"), metadata).unwrap();
    fs::write(folder.join("settings.schema.json"), "{}").unwrap();
    fs::write(folder.join("README.md"), "<!-- settings -->\n<!-- /settings -->\n").unwrap();
    for (file, text) in [
        (VALUES, "# <built-ins>\n# </built-ins>\n"),
        ("playground/Cargo.toml", "# <built-ins>\n# </built-ins>\n"),
        ("playground/src/linked.rs", "// <built-ins>\n// </built-ins>\n"),
        ("policies/demo/src/lib.rs", "slicegate_kit::export_policy!(Demo);\n"),
        ("docs/install.md", "<!-- built-ins -->\n<!-- /built-ins -->\n"),
    ] {
        let file = root.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    root
}

fn documents(path: &Path) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    text.split("\n---\n").map(|document| serde_saphyr::from_str(document).unwrap()).collect()
}

#[test]
fn the_generated_files_of_this_checkout_are_current() {
    xtask(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &["check"]).unwrap();
}

#[test]
fn the_notices_cover_what_ships_and_nothing_else() {
    let notices = xtask(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), &["notices"]).unwrap();
    let names = |name: &str| notices.contains(&format!("\n{name} v"));
    // One each from the host, the provisioner and the modules.
    for shipped in ["wasmtime", "google-cloud-auth", "wapc-guest"] {
        assert!(names(shipped), "{shipped}");
    }
    for other in ["proptest", "serde_derive", "slicegate-kit"] {
        assert!(!names(other), "{other}");
    }
    assert!(notices.contains("Microsoft Corporation, Daan Leijen"), "mimalloc's C sources");
}

#[test]
fn a_changed_or_removed_policy_makes_its_files_stale() {
    let root = checkout(METADATA);
    let root = root.path();
    xtask(root, &["generate"]).unwrap();
    xtask(root, &["check"]).unwrap();
    fs::write(root.join("policies/demo/metadata.yml"), METADATA.replace("pods", "nodes")).unwrap();
    assert!(xtask(root, &["check"]).unwrap_err().contains("deploy/kubewarden/demo.yaml"));

    fs::remove_dir_all(root.join("policies/demo")).unwrap();
    fs::write(root.join("deploy/kubewarden/mine.yaml"), "a: b").unwrap();
    assert!(xtask(root, &["check"]).unwrap_err().contains("artifacthub/demo/1.2.3/README.md"));
    xtask(root, &["generate"]).unwrap();
    assert!(!root.join("deploy/kubewarden/demo.yaml").exists());
    assert!(root.join("deploy/kubewarden/mine.yaml").exists());
}

#[test]
fn publishing_fills_in_the_addresses() {
    let root = checkout(METADATA);
    let args = ["publish", "out", "--registry=r.example/ml/", "--repository=https://g.example/s"];
    xtask(root.path(), &args).unwrap();
    let out = root.path().join("out");
    let [role, _, policy] = &documents(&out.join("deploy/kubewarden/demo.yaml"))[..] else {
        panic!("expected a role, its binding and the policy");
    };
    assert_eq!(
        role["rules"],
        json!([{"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get"], "resourceNames": ["one"]}])
    );
    assert_eq!(policy["spec"]["module"], "registry://r.example/ml/demo:v1.2.3");
    assert_eq!(policy["spec"]["backgroundAudit"], false);
    let package = &documents(&out.join("artifacthub/demo/1.2.3/artifacthub-pkg.yml"))[0];
    assert_eq!(
        package["containersImages"],
        json!([{"name": "policy", "image": "r.example/ml/demo:v1.2.3"}])
    );
    assert_eq!(package["annotations"]["kubewarden/mutation"], "true");
    assert_eq!(package["homeURL"], "https://g.example/s");
    package["createdAt"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
}

#[test]
fn a_pattern_among_the_capabilities_grants_only_what_it_covers() {
    let rules = |pattern: &str| {
        let root = checkout(&METADATA.replace("get_resource", &format!("get_resource, {pattern}")));
        xtask(root.path(), &["publish", "out", "--registry=r.example"]).unwrap();
        documents(&root.path().join("out/deploy/kubewarden/demo.yaml"))[0]["rules"].take()
    };
    assert_eq!(
        rules("'tracing/*'"),
        json!([{"apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get"], "resourceNames": ["one"]}])
    );
    let all = rules("'kubernetes/*'");
    assert_eq!(all[0]["verbs"], json!(["get", "list", "watch"]));
    assert_eq!(all[1]["resources"], json!(["subjectaccessreviews"]));
}

#[test]
fn a_selector_that_kubewarden_would_drop_is_refused() {
    let selector = "  io.slicegate.webhook: 'namespaceSelector: {matchLabels: {a: b}}'";
    let message = xtask(checkout(&format!("{METADATA}{selector}")).path(), &["generate"]);
    assert!(message.unwrap_err().contains("Kubewarden drops namespaceSelector.matchLabels"));
}

#[test]
fn the_chart_gets_its_defaults_from_the_metadata() {
    let annotations = "  io.slicegate.webhook: 'failurePolicy: Ignore'
  io.slicegate.chart: |
    enabled: true
    monitor: true
    settings: {zone: 'no', sizes: [1]}
    unlessSetting: {Job: jobs}
";
    let root = checkout(&format!("{METADATA}{annotations}"));
    xtask(root.path(), &["generate"]).unwrap();
    let block = json!({
        "enabled": true, "mode": "monitor", "mutating": true, "failurePolicy": "Ignore",
        "settings": {"zone": "no", "sizes": [1]},
        "rules": [{
            "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
            "operations": ["CREATE"], "scope": "Namespaced",
        }],
        "rbac": [{
            "apiGroups": ["batch"], "resources": ["jobs"], "verbs": ["get"],
            "resourceNames": ["one"], "unlessSetting": "jobs",
        }],
    });
    assert_eq!(documents(&root.path().join(VALUES)), [json!({"policies": {"demo": block}})]);
}

#[test]
fn every_list_of_built_ins_names_a_new_policy() {
    let root = checkout(METADATA);
    xtask(root.path(), &["generate"]).unwrap();
    for (file, line) in [
        ("deploy/helm/slicegate/templates/webhook/_built-ins.tpl", "\ndemo\n"),
        ("docs/install.md", "| [demo](../policies/demo/README.md) | off |"),
        ("playground/Cargo.toml", "demo = { path = \"../policies/demo\" }"),
        ("playground/src/linked.rs", "link!(\"demo\", demo::Demo),"),
    ] {
        let text = fs::read_to_string(root.path().join(file)).unwrap();
        assert!(text.contains(line), "{file}: {text}");
    }
}

#[test]
fn slips_in_the_charts_annotation_are_refused() {
    let lists = METADATA.replace("get_resource", "list_resources_all");
    for (metadata, message) in [
        (format!("{METADATA}  io.slicegate.chart: 'enable: true'"), "unknown field `enable`"),
        (format!("{METADATA}  io.slicegate.chart: 'verbs: {{Pod: [get]}}'"), "names Pod, which"),
        (lists, "demo lists objects"),
    ] {
        let said = xtask(checkout(&metadata).path(), &["generate"]).unwrap_err();
        assert!(said.contains(message), "{said}");
    }
}
