//! The flags that make `run` and `plan` a gate in CI.

use serde_json::{Value, json};
use slicegate_harness::Scratch;

use crate::support::{command, example, finish, inside, piped, slicegate};

const DENIED: &str = "examples/broken/wrong-host-count.yaml";

fn codes(entry: &Value) -> Vec<&str> {
    let findings = entry["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["code"].as_str().unwrap()).collect()
}

#[test]
fn a_warning_fails_the_run_only_when_asked_and_can_be_silenced() {
    for (from, to, code) in [
        ("tpu-v6e-slice", "tpu-v6e-slic", "accelerator-unknown"),
        ("minReplicas", "minReplica", "misspelled-field"),
    ] {
        let text = example("ray-cluster.yaml").replace(from, to);
        for verb in ["run", "plan"] {
            let run = |flags: &[&str]| piped(&*text, &[&[verb, "-o", "json"], flags].concat());
            assert_eq!(codes(&run(&[]).exits(0).entries()[0]), [code]);
            run(&["--deny-warnings"]).exits(1).complains("--deny-warnings");
            let silenced = run(&["--deny-warnings", "--ignore", code]).exits(0);
            assert_eq!(silenced.stderr, "");
            let entry = &silenced.entries()[0];
            assert_eq!([&entry["warnings"], &entry["findings"]], [&json!([]); 2]);
        }
    }
}

#[test]
fn an_ignored_error_denies_nothing_and_an_unknown_code_suggests_the_nearest() {
    slicegate(&["run", DENIED]).exits(1).prints("slicegate explain host-count");
    let entry =
        &slicegate(&["run", DENIED, "--ignore=host-count", "-o=json"]).exits(0).entries()[0];
    assert_eq!([&entry["allowed"], &entry["message"]], [&json!(true), &Value::Null]);
    slicegate(&["run", DENIED, "--ignore", "topology-spelling"]).exits(1);
    for arguments in [&["run", DENIED, "--ignore", "hosts_count"][..], &["explain", "hostcount"]] {
        slicegate(arguments).exits(2).complains("Did you mean host-count?");
    }
    piped("a: [", &["run", "--ignore", "syntax"]).exits(2).complains("not valid YAML");
}

#[test]
fn the_annotation_makes_a_warning_of_a_denial_and_is_itself_checked() {
    let annotated = |code: &str| {
        let annotation = format!("name: train\n  annotations: {{slicegate.io/ignore: {code}}}");
        example("broken/wrong-host-count.yaml").replace("name: train", &annotation)
    };
    piped(annotated("host-count"), &["run"]).exits(0).prints("warning[ray-topology]");
    piped(annotated("host-count"), &["run", "--deny-warnings"]).exits(0);
    let slip = |code| annotated(code).replace("minReplicas", "minReplica");
    piped(slip("host-count"), &["run", "--deny-warnings"]).exits(1).complains("1 warning, and");
    piped(slip("'host-count,misspelled-field'"), &["run", "--deny-warnings"]).exits(0);
    piped(annotated("host-cuont"), &["run"]).exits(1).complains("Did you mean host-count?");
}

#[test]
fn excluded_paths_are_not_read() {
    let files = Scratch::new();
    files.write("k8s/good.yaml", example("ray-cluster.yaml"));
    files.write("k8s/chart/templates/job.yaml", "{{- if .Values.on }}\ngoogle.com/tpu: 4");
    files.write("k8s/old.tpl.yaml", "google.com/tpu: [");
    inside(&files, "", &["run", "k8s"]).exits(2);
    let paths = ["k8s", "k8s/chart/templates/job.yaml"];
    let flags = ["--exclude", "templates", "--exclude", "k8s/*.tpl.yaml", "-o", "json"];
    for verb in ["run", "plan"] {
        let entries =
            inside(&files, "", &[&[verb][..], &paths, &flags].concat()).exits(0).entries();
        assert_eq!(entries[0]["source"], "k8s/good.yaml");
    }
}

#[test]
fn the_servers_config_chooses_policies_settings_and_modes() {
    let files = Scratch::new();
    let config = "policies:
- {name: ray-topology, mode: monitor}
- {name: small, module: tpu-limits, settings: {rules: [{namespaces: [dev], maxChips: 8}]}}";
    let config = files.write("config.yaml", config);
    let run = |flags: &[&str]| {
        slicegate(&[&["run", DENIED, "--config", config.to_str().unwrap()], flags].concat())
    };
    run(&[]).exits(0).prints("warning[ray-topology]").prints("monitor mode");
    run(&["--deny-warnings"]).exits(1);
    run(&["-n", "dev"]).exits(1).prints("error[small]: At its largest the workload has 16 chips");
    run(&["--policy", "job-key"]).exits(2).complains("cannot be used with");
}

#[test]
fn github_gets_one_inert_command_for_each_finding() {
    let text = example("broken/wrong-host-count.yaml")
        .replace("minReplicas", "minReplica")
        .replace("name: train", "name: train\n  labels: {\"a\\n::error::100%\\r\": 1}");
    let output = piped(text, &["run", "-o", "github", "--stdin-name", "a,b:c\n.yaml"]).exits(1);
    let lines: Vec<_> = output.stdout.lines().collect();
    let file = "file=a%2Cb%3Ac%0A.yaml";
    assert_eq!(lines.len(), 3, "{lines:#?}");
    assert!(
        lines[1].starts_with(&format!("::warning {file},line=6,")) && lines[1].contains("100%25")
    );
    let denial = format!("::error {file},line=24,col=19,endColumn=20,title=host-count::Number of");
    assert!(lines[0].starts_with(&denial), "{}", lines[0]);
    assert!(!output.stderr.contains("::"), "{}", output.stderr);
}

#[test]
fn a_pull_request_gets_every_finding_from_the_root_of_its_repository() {
    let files = Scratch::new();
    files.write(".git/HEAD", "");
    for number in 0..12 {
        files.write(
            &format!("k8s/a{number}.yaml"),
            example("ray-cluster.yaml").replace("minReplicas", "minReplica"),
        );
    }
    files.write("k8s/z|<b>.yaml", example("broken/wrong-host-count.yaml"));
    let summary = files.write("summary.md", "Earlier.\n");
    let run = |arguments: &[&str]| {
        let mut command = command();
        command.current_dir(files.path().join("k8s")).env("GITHUB_STEP_SUMMARY", &summary);
        finish(command.arg("run").args(arguments), "")
    };
    assert!(
        run(&[".", "-o", "github"])
            .exits(1)
            .stdout
            .starts_with("::error file=k8s/z|<b>.yaml,line=23,")
    );
    let page = std::fs::read_to_string(&summary).unwrap();
    assert!(
        page.starts_with("Earlier.\n")
            && page.contains(r"| error | host-count | k8s/z\|\<b\>.yaml:23 |"),
        "{page}"
    );
    assert_eq!(page.matches("| warning | misspelled-field | k8s/a").count(), 12);

    for (path, uri) in [
        ("a0.yaml", "k8s/a0.yaml"),
        ("absent.yaml", "k8s/absent.yaml"),
        ("-", "k8s/.slicegate.yaml"),
    ] {
        let log = run(&[path, "-o", "sarif"]).json();
        let place = &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
        assert!(
            place["artifactLocation"]["uri"] == uri && place["region"]["startLine"].is_u64(),
            "{place}"
        );
    }
}

#[test]
fn sarif_has_a_rule_with_help_for_a_code() {
    let log = slicegate(&["run", DENIED, "-o", "sarif"]).exits(1).json();
    let rule = &log["runs"][0]["tool"]["driver"]["rules"][0];
    let explained =
        slicegate(&["explain", "host-count"]).exits(0).prints("Wrong:").prints("Right:");
    assert_eq!(rule["id"], "host-count");
    explained.prints(rule["shortDescription"]["text"].as_str().unwrap());
    assert!(rule["help"]["markdown"].as_str().unwrap().contains("numOfHosts"));
}

#[test]
fn a_finding_in_rendered_output_points_at_what_people_edit() {
    let output = example("broken/wrong-host-count.yaml");
    let rendered = format!("---\n# Source: train/templates/ray.yaml\n{output}");
    let files = Scratch::new();
    let github = |stdin: &str, flags: &[&str]| {
        inside(&files, stdin, &[&["run", "-o", "github"], flags].concat()).exits(1)
    };
    github(&rendered, &[]).prints("::error file=train/templates/ray.yaml,line=23,title");

    let template = output.replace("Hosts: 2", "Hosts: {{ .Values.hosts }}");
    files.write("charts/x/Chart.yaml", "name: train");
    files.write("charts/x/templates/ray.yaml", format!("{{{{- if .Values.on }}}}\n{template}"));
    github(&rendered, &[]).prints("::error file=charts/x/templates/ray.yaml,line=24,title");
    inside(&files, &rendered, &["run"]).prints("--> charts/x/templates/ray.yaml:24");
    let log = inside(&files, &rendered, &["run", "-o", "sarif"]).json();
    assert_eq!(
        log["runs"][0]["results"][0]["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "charts/x/templates/ray.yaml"}, "region": {"startLine": 24}})
    );
    let entry = &inside(&files, &rendered, &["run", "-o", "json"]).entries()[0];
    assert_eq!([&entry["source"], &entry["template"]], ["<stdin>", "charts/x/templates/ray.yaml"]);

    files.write("copy/Chart.yaml", "name: train");
    github(&rendered, &["--stdin-name", "charts/x"]).prints("file=charts/x/templates/ray.yaml,");
    github(&output, &["--stdin-name", "dev/kustomization.yaml"])
        .prints("::error file=dev/kustomization.yaml,title");
}

#[test]
fn a_context_of_the_kubeconfig_can_be_chosen() {
    let (files, cluster) = (Scratch::new(), crate::codes::RefusingCluster::start());
    let mut config = cluster.kubeconfig();
    config["current-context"] = "absent".into();
    let path = files.write("kubeconfig", config.to_string());
    for arguments in [&["run", "examples/jobset-job.yaml"][..], &["doctor"]] {
        let run = |context: &str| {
            let mut command = command();
            finish(
                command.env("KUBECONFIG", &path).args(arguments).args(["--kube-context", context]),
                "",
            )
        };
        run("prod").exits(2).complains(r#"no context "prod"; it has refused"#);
        let asked = cluster.requests();
        run("refused");
        assert!(cluster.requests() > asked);
    }
}
