//! `.slicegate.yaml`, with the real `helm` and `kubectl`.

use std::fs;

use slicegate_harness::{Scratch, documents, repository};

use crate::support::{Output, command, example, finish, inside};

const PROJECT: &str = "render:
  - {helm: charts/train, values: ['envs/a,b.yaml'], namespace: dev-a}
  - {kustomize: k8s/dev}
  - {kustomize: k8s/prod}
";
const PATCH: &str = "apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: train}
spec:
  suspend: false
";
const PROD: &str = "resources: [../base]
namePrefix: prod-
patches:
  - target: {kind: RayCluster, name: train}
    patch: |-
      - op: replace
        path: /spec/workerGroupSpecs/0/numOfHosts
        value: 4
";

/// A chart, two overlays and Terraform, all of them right.
fn project() -> Scratch {
    let (files, ray) = (Scratch::new(), example("ray-cluster.yaml"));
    let template = ray
        .replace("Hosts: 4", "Hosts: {{ $.Values.tpu.hosts }}")
        .replace("name: train", "name: {{ . }}");
    for (name, text) in [
        (".slicegate.yaml", PROJECT),
        ("charts/train/Chart.yaml", "{apiVersion: v2, name: train, version: 1.0.0}"),
        ("charts/train/values.yaml", "names: [a, b]\ntpu: {hosts: 1}"),
        (
            "charts/train/templates/ray.yaml",
            &format!("{{{{- range .Values.names }}}}\n---\n{template}{{{{- end }}}}\n"),
        ),
        ("envs/a,b.yaml", "tpu:\n  hosts: 4\n"),
        ("k8s/base/kustomization.yaml", "resources: [ray.yaml]"),
        ("k8s/base/ray.yaml", &ray),
        ("k8s/dev/kustomization.yaml", "resources: [../base]\npatches: [{path: patch.yaml}]"),
        ("k8s/dev/patch.yaml", PATCH),
        ("k8s/prod/kustomization.yaml", PROD),
        ("terraform/pool.yaml", "%{ if on }\nkind: [${kind}"),
    ] {
        files.write(name, text);
    }
    files
}

fn edit(files: &Scratch, name: &str, from: &str, to: &str) {
    let text = fs::read_to_string(files.path().join(name)).unwrap();
    assert!(text.contains(from), "{name} has no {from}");
    files.write(name, text.replace(from, to));
}

fn annotations(output: &Output) -> Vec<&str> {
    let places = output.stdout.lines().map(|line| line.split(",title").next().unwrap());
    places.map(|line| line.split(",col").next().unwrap()).collect()
}

#[test]
fn a_wrong_value_goes_red_on_the_line_that_set_it_and_then_green() {
    let files = project();
    let run = || inside(&files, "", &["run", ".", "-o", "github", "--deny-warnings"]);
    for (name, right, wrong, place, words) in [
        (
            "envs/a,b.yaml",
            "hosts: 4",
            "hosts: 3",
            "charts/train/templates/ray.yaml,line=25",
            "set at envs/a,b.yaml:2. Found in 2 workloads: RayCluster dev-a/a of charts/train \
             with envs/a,b.yaml; RayCluster dev-a/b",
        ),
        (
            "k8s/prod/kustomization.yaml",
            "value: 4",
            "value: 3",
            "k8s/prod/kustomization.yaml,line=8",
            "makes of k8s/prod",
        ),
        (
            "k8s/dev/patch.yaml",
            "suspend: false",
            "suspend: 'false'",
            "k8s/dev/patch.yaml,line=5",
            "makes of k8s/dev",
        ),
        (
            "k8s/base/ray.yaml",
            "Hosts: 4",
            "Hosts: 3",
            "k8s/base/ray.yaml,line=23",
            "makes of k8s/dev",
        ),
        (
            "k8s/base/ray.yaml",
            ": 4x4",
            ": 4X4",
            "k8s/base/ray.yaml,line=28",
            "Found in 2 workloads",
        ),
    ] {
        edit(&files, name, right, wrong);
        let output = run().exits(1).prints(words);
        assert!(
            matches!(annotations(&output)[..], [only] if only.ends_with(place)),
            "{}",
            output.stdout
        );
        edit(&files, name, wrong, right);
    }
    assert_eq!(run().exits(0).complains("4 objects: 4 admitted").stdout, "");
    inside(&files, "", &["plan", "."])
        .exits(0)
        .prints("RayCluster dev-a/b")
        .prints("RayCluster default/prod-train");
}

#[test]
fn the_hook_checks_the_whole_project_whatever_a_commit_changes() {
    let hooks =
        documents(&fs::read_to_string(repository().join(".pre-commit-hooks.yaml")).unwrap());
    let files = project();
    for hook in hooks[0].as_array().unwrap() {
        assert!(hook["pass_filenames"] == false && hook["always_run"] == true, "{hook}");
        let arguments: Vec<_> = hook["entry"].as_str().unwrap().split(' ').skip(1).collect();
        inside(&files, "", &arguments).exits(0);
        edit(&files, "envs/a,b.yaml", "4", "3");
        let output = inside(&files, "", &arguments).exits(1).prints("denied RayCluster dev-a/b");
        assert_eq!(output.stdout.matches("error[ray-topology]").count(), 1, "{}", output.stdout);
        edit(&files, "envs/a,b.yaml", "3", "4");
    }
}

#[test]
fn what_is_not_rendered_gets_one_hint_whose_lines_work() {
    let files = project();
    edit(&files, "charts/train/values.yaml", "hosts: 1", "hosts: 4");
    let hint = inside(&files, "", &["run", ".", "--no-project"]).exits(0).stderr;
    assert_eq!(hint.matches("code: unrendered").count(), 1, "{hint}");
    let lines = &hint[hint.find("render:\n").unwrap()..];
    assert_eq!(
        lines,
        "render:\n  - helm: charts/train\n  - kustomize: k8s/dev\n  - kustomize: k8s/prod\n"
    );
    files.write(".slicegate.yaml", lines);
    inside(&files, "", &["run", ".", "--deny-warnings"]).exits(0).prints("4 objects: 4 admitted");
    inside(&files, "", &["run", "k8s/prod"]).exits(0).prints("prod-train").omits("default/train");
}

#[test]
fn a_renderer_that_fails_or_is_missing_fails_the_run() {
    let files = project();
    let mut bare = command();
    finish(bare.current_dir(files.path()).env("PATH", "/absent").args(["run", "."]), "")
        .exits(2)
        .complains("helm cannot render charts/train with envs/a,b.yaml: it is not on PATH")
        .complains("kubectl cannot render k8s/dev");
    edit(&files, "k8s/dev/kustomization.yaml", "patch.yaml", "absent.yaml");
    inside(&files, "", &["run", "."])
        .exits(2)
        .complains("absent.yaml: no such file")
        .prints("prod-train");
}

#[test]
fn the_file_is_found_above_and_flags_win_over_it() {
    let files = Scratch::new();
    files.write(
        ".slicegate.yaml",
        "{settings: limits.yaml, namespace: dev, exclude: [k8s/old], \
         ignore: [no-placement], denyWarnings: true}",
    );
    files.write("limits.yaml", "tpu-limits: {rules: [{namespaces: [dev], maxChips: 8}]}");
    files.write("k8s/none.yml", "tpu-limits: {rules: []}");
    files.write("k8s/old/ray.yaml", example("broken/wrong-host-count.yaml"));
    files.write("k8s/train.yaml", example("jobset.yaml").replace("alpha.jobset.sigs.k8s.io/", ""));
    let run = |flags: &[&str]| {
        let mut command = command();
        finish(command.current_dir(files.path().join("k8s")).args(["run", "."]).args(flags), "")
    };
    run(&[])
        .exits(1)
        .prints("denied JobSet dev/train")
        .prints("too-many-chips")
        .omits("RayCluster");
    run(&["-n", "prod"]).exits(0).omits("no-placement");
    run(&["--settings", "none.yml"]).exits(0);
    run(&["--no-project"]).exits(1).prints("host-count").prints("no-placement");
    edit(&files, "k8s/train.yaml", "backoffLimit: 0", "backoffLimit: 0\n          suspnd: false");
    run(&["-n", "prod"]).exits(1).complains("--deny-warnings allows none");
    run(&["-n", "prod", "--no-deny-warnings"]).exits(0);
}

#[test]
fn a_mistake_in_the_file_is_an_error_at_its_line() {
    let files = project();
    for (text, words) in [
        ("denyWarning: true", "Did you mean denyWarnings?"),
        ("render: [{kustomise: k8s/dev}]", "Did you mean kustomize?"),
        ("render: [{helm: charts/train, args: [--debug]}]", "unknown field `args`"),
        ("render: [{helm: --version}]", "render[0].helm names \"--version\", which cannot be read"),
        ("render: [{helm: charts/train, namespace: --debug}]", "render[0].namespace is not valid"),
        (
            "render: [{helm: charts/train, kustomize: k8s/dev}]",
            "must have either helm or kustomize",
        ),
        ("{exclude: ['a**']}", "exclude[0] is no pattern"),
        ("{settings: k8s, config: k8s}", "cannot stand beside settings"),
    ] {
        files.write(".slicegate.yaml", format!("# Ours.\n{text}"));
        inside(&files, "", &["run", "."]).exits(2).complains(words).complains(".slicegate.yaml:2:");
    }
}

#[test]
fn yaml_to_apply_has_what_is_deployed_and_names_what_it_lacks() {
    let files = project();
    files.write("web.yaml", "apiVersion: v1\nkind: 'Service\n");
    let output = inside(&files, "", &["run", ".", "-o", "yaml"])
        .exits(0)
        .complains("Left out: ./web.yaml:2:");
    let names: Vec<_> =
        documents(&output.stdout).iter().map(|it| it["metadata"]["name"].clone()).collect();
    assert_eq!(names, ["a", "b", "train", "prod-train"]);
}
