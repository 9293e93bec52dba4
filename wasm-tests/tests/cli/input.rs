//! Input as people have it gives the clean file's result.

use serde_json::{Value, json};
use slicegate_harness::Scratch;
use slicegate_harness::ray::{Group, slot};

use crate::support::{example, example_object, piped, planned_pods, slicegate, stream};

fn names(entries: Vec<Value>) -> Vec<Value> {
    entries.into_iter().map(|mut entry| entry["name"].take()).collect()
}

fn map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {name}}}\n")
}

#[test]
fn every_way_to_save_a_manifest_gives_the_same_plan() {
    let (text, object) = (example("ray-cluster.yaml"), example_object("ray-cluster.yaml"));
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let image = "image: rayproject/ray:2.53.0-py312";
    let merged = text.replace(image, "<<: *ray").replacen("*ray", &format!("&ray {{{image}}}"), 1);
    let variants: [Vec<u8>; 7] = [
        format!("---\n# Source: a.yaml\n---\n\n---\n# Source: b.yaml\n{text}---\n").into(),
        format!("{}---\n{text}", map("other-kind")).into(),
        serde_json::to_string_pretty(&object).unwrap().into(),
        json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string().into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into(),
        merged.into(),
    ];
    let clean = planned_pods(text, &[]);
    assert_eq!(clean.len(), 4);
    for (index, variant) in variants.into_iter().enumerate() {
        assert_eq!(planned_pods(variant, &[]), clean, "variant {index}");
    }
}

#[test]
fn every_spelling_of_the_chips_and_absent_defaults_give_the_same_slots() {
    let text = example("ray-cluster.yaml");
    for variant in [
        text.replace("tpu: 4", "tpu: \"4\""),
        text.replace("tpu: 4", "tpu: 4000m"),
        text.replace("tpu: 4", "tpu: 4.0"),
        text.replace("minReplicas: 0", "").replace("maxReplicas: 1", ""),
        text.replace("replicas: 1", "").replace("minReplicas: 0", "minReplicas: 1"),
    ] {
        let slots: Vec<_> = planned_pods(variant.clone(), &[]).iter().map(slot).collect();
        assert_eq!(slots, [(0, 0), (0, 1), (0, 2), (0, 3)], "{variant}");
    }
    piped(text.replace("numOfHosts: 4", ""), &["run"])
        .exits(1)
        .prints("Set numOfHosts: 4")
        .prints("19 |     - groupName: tpu");
}

#[test]
fn a_misspelled_topology_is_denied_with_the_right_spelling() {
    for spelling in ["4X4", "4 x 4"] {
        let text = example("ray-cluster.yaml").replace(": 4x4", &format!(": {spelling}"));
        piped(text, &["run"]).exits(1).prints("Write 4x4.");
    }
}

#[test]
fn a_folder_is_read_in_order_without_what_is_no_manifest() {
    let files = Scratch::new();
    files.write("b.YML", map("b"));
    files.write("a/deep.yaml", map("a"));
    files.write("values.yaml", "replicas: 2");
    files.write("notes.txt", "{");
    files.write(".git/c.yaml", "{");
    std::os::unix::fs::symlink(files.path(), files.path().join("loop")).unwrap();
    let output = slicegate(&["run", files.path().to_str().unwrap(), "-o", "json"]);
    assert_eq!(names(output.exits(0).entries()), ["a", "b"]);
}

#[test]
fn broken_input_is_placed_and_the_rest_is_still_checked() {
    let files = Scratch::new();
    let broken = files.write("broken.yaml", format!("kind: X\n b: 2\n---\n{}", map("after")));
    let denied = "examples/broken/wrong-host-count.yaml";
    let arguments = ["run", broken.to_str().unwrap(), "absent.yaml", "-", denied, "-o", "json"];
    let output = piped(map("piped"), &arguments)
        .exits(2)
        .complains("This is not valid YAML or JSON")
        .complains("broken.yaml:2:")
        .complains("2 |  b: 2")
        .complains("No such file")
        .complains("absent.yaml");
    assert_eq!(names(output.entries()), ["after", "piped", "train"]);
}

#[test]
fn a_file_past_the_limit_is_refused() {
    let files = Scratch::new();
    let path = files.path().join("sparse.yaml");
    std::fs::File::create(&path).unwrap().set_len((256 << 20) + 1).unwrap();
    slicegate(&["run", path.to_str().unwrap()]).exits(2).complains("past the limit of 256 MiB");
}

#[test]
fn dumps_that_doctor_cannot_hold_are_refused_and_not_called_free_of_faults() {
    let (text, copies) = ("a".repeat(1 << 20), ["*a"; 29].join(", "));
    let files = Scratch::new();
    for file in 0..2 {
        let object =
            |number| format!("{}x: [&a {text}, {copies}]\n", map(&format!("m{file}-{number}")));
        files.write(&format!("{file}.yaml"), (0..8).map(object).collect::<Vec<_>>().join("---\n"));
    }
    let output = slicegate(&["doctor", files.path().to_str().unwrap()]).exits(2);
    let output = output.complains("1.yaml").complains("dumps is past the limit of 448 MiB");
    assert!(!output.stdout.contains("No faults"), "{}", output.stdout);
}

#[test]
fn input_without_objects_does_not_pass() {
    let output = piped("# nothing\n", &["run", "-o", "json"]).exits(2);
    assert_eq!(output.complains("holds no Kubernetes objects").json(), json!([]));
    piped("replicas: 2", &["run"]).exits(2).complains("it has no kind");
    piped("replicas: 2", &["run", "--skip-other-yaml"]).exits(0);
}

#[test]
fn a_repeated_key_is_read_as_kubectl_reads_it_and_pointed_out() {
    let text = example("ray-cluster.yaml").replace("Hosts: 4", "Hosts: 4\n      numOfHosts: 2");
    piped(text, &["run"]).exits(1).complains(r#"The key "numOfHosts" is also set on line 23,"#);
}

#[test]
fn a_finding_in_one_long_line_keeps_its_column_and_stays_short() {
    let mut cluster = Group::new("ml", 4).resource("RayCluster", 1);
    cluster["spec"]["workerGroupSpecs"][0]["numOfHosts"] = json!(2);
    cluster["metadata"]["annotations"] = json!({"padding": "é".repeat(50_000)});
    let line = cluster.to_string();
    let column = line[..line.find("\"numOfHosts\":").unwrap()].chars().count() + 14;
    let output = piped(line, &["run"]).exits(1).prints(&format!("<stdin>:1:{column}\n"));
    assert!(output.stdout.len() < 2000, "{}", output.stdout);
}

#[test]
fn thousands_of_documents_are_all_read() {
    let maps: Vec<_> = (0..3000)
        .map(|n| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("m{n}")}}))
        .collect();
    let text = stream(&maps).replace('\n', "\n---\n");
    let names = names(piped(text, &["run", "-o", "json"]).exits(0).entries());
    assert_eq!((names.len(), &names[2999]), (3000, &json!("m2999")));
}

#[test]
fn a_settings_file_that_sets_nothing_is_an_error() {
    let files = Scratch::new();
    let run = |text: &str| {
        let path = files.write("limits.yaml", text);
        slicegate(&["run", "examples/jobset.yaml", "--settings", path.to_str().unwrap()])
    };
    for text in ["", "# tpu-limits:\n", "---\n", "{}"] {
        run(text).exits(2).complains("has settings for no policy. For no limits, write");
    }
    run("tpu-limits: {rules: []}").exits(0);
}
