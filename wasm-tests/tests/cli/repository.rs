//! A folder is searched for TPU work, and all else in it is passed over.

use std::os::unix::fs::symlink;

use slicegate_harness::Scratch;

use crate::support::{example, inside};

fn with_other_work() -> Scratch {
    let files = Scratch::new();
    let no_tpus = example("ray-cluster.yaml").replace("google.com/tpu", "example.com/disk");
    let no_tpus = no_tpus.replace("/gke-tpu-", "/gke-").replace("minReplicas", "minReplica");
    for (name, text) in [
        ("web/Chart.yaml", "name: web"),
        ("web/templates/web.yaml", "{{- if .Values.on }}\nkind: Service\n"),
        ("terraform/pool.tftpl.yaml", "kind: Job\n%{ for zone in zones }\n- ${zone}\noutput: ["),
        ("models/llama.yaml", "kind: decoder\nhardware: tpu\n"),
        (
            "k8s/kustomization.yaml",
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [ray.yaml]",
        ),
        ("k8s/ray.yaml", &no_tpus.replace("replicas: 1", "replicas: '1'")),
        ("crd/kustomization.yaml", "resources: [crd.yaml]"),
        (
            "crd/crd.yaml",
            "# google.com/tpu\nkind: CustomResourceDefinition\nspec: {megascale_id: {}}",
        ),
        ("data/packed.json", "PK\x03\x04"),
    ] {
        files.write(name, text);
    }
    files
}

#[test]
fn what_has_no_tpus_is_counted_and_never_fails_the_run() {
    let files = with_other_work();
    let run = |arguments: &[&str]| inside(&files, "", arguments);
    let output = run(&["run", ".", "--deny-warnings"]).exits(0);
    assert_eq!(
        output.stdout + &output.stderr,
        "Found no TPU workload to check.\n\
         Passed over 1 other object and 8 other files. `run --all` lists every object.\n"
    );

    files.write(
        "train.yaml",
        example("jobset.yaml") + "---\n{apiVersion: v1, kind: Service, metadata: {name: a}}",
    );
    let output =
        run(&["run", ".", "--deny-warnings"]).exits(0).prints("admitted JobSet default/train");
    assert_eq!((output.stdout.lines().count(), &*output.stderr), (4, ""), "{}", output.stdout);
    output.prints("Passed over 2 other objects and 8 other files.");
    run(&["run", ".", "--all", "--deny-warnings"])
        .exits(0)
        .prints("RayCluster default/train")
        .prints("Service default/a");
    assert_eq!(run(&["run", ".", "-o", "json", "--deny-warnings"]).exits(0).entries().len(), 4);
    run(&["plan", ".", "--deny-warnings"]).exits(0).omits("RayCluster");
    run(&["fix", "."]).exits(0).prints("Nothing to mend.");

    run(&["run", "models/llama.yaml"]).exits(2).complains("has no apiVersion");
    run(&["run", "k8s/ray.yaml", "--deny-warnings"]).exits(1).complains("minReplica");
}

#[test]
fn a_workload_that_names_only_a_machine_type_is_tpu_work() {
    let files = Scratch::new();
    files.write("pathways.json", wasm_tests::workloads::pathways_job().to_string());
    inside(&files, "", &["run", "."]).exits(0).prints("admitted PathwaysJob");
}

#[test]
fn a_folder_with_nothing_to_read_passes_only_as_a_repository() {
    let files = Scratch::new();
    files.write("rendered.yaml", "");
    inside(&files, "", &["run", "."]).exits(2).complains("holds no Kubernetes objects");
    files.write(".git/HEAD", "");
    inside(&files, "", &["run", "."]).exits(0);
}

#[test]
fn a_broken_file_that_speaks_of_tpus_is_an_error() {
    let job = example("jobset.yaml");
    let by_word = "apiVersion: trainer.kubeflow.org/v1alpha1\nkind: TrainJob\nspec: {runtimeRef: {name: jax-tpu}\n";
    for (bytes, words) in [
        (job.replace("name: train", "name: 'train").into_bytes(), "never closed"),
        (job.replace("apiVersion", "apiversion").into(), "has no apiVersion"),
        (by_word.into(), "never closed"),
        (job.encode_utf16().flat_map(u16::to_le_bytes).collect(), "Save the file as UTF-8"),
    ] {
        let files = Scratch::new();
        files.write("train.yaml", bytes);
        inside(&files, "", &["run", "."]).exits(2).complains(words);
    }
}

#[test]
fn a_chosen_policy_that_is_not_about_tpus_still_sees_everything() {
    let files = Scratch::new();
    files.write(
        "group.yaml",
        "{apiVersion: kuscia.secretflow/v1alpha1, kind: TaskResourceGroup, \
         metadata: {name: a}, spec: {}}",
    );
    inside(&files, "", &["run", "."]).exits(0);
    inside(&files, "", &["run", ".", "--policy", "task-group"])
        .exits(1)
        .prints("error[task-group]");
}

#[test]
fn gitignore_is_heeded_by_run_and_by_fix() {
    for is_repository in [true, false] {
        let (files, broken) = (Scratch::new(), example("broken/misspelled-topology.yaml"));
        files.write(if is_repository { ".git/HEAD" } else { "README" }, "");
        files.write(".gitignore", "build/\n*.local.yaml\n");
        files.write("train.yaml", example("jobset.yaml"));
        let hidden = ["build/a.yaml", "k8s/b.local.yaml"].map(|name| files.write(name, &broken));
        inside(&files, "", &["run", "."]).exits(0).omits("RayCluster");
        inside(&files, "", &["fix", "."]).exits(0).prints("Nothing to mend.");
        hidden.iter().for_each(|path| assert_eq!(std::fs::read_to_string(path).unwrap(), broken));
        for named in ["build", "k8s/b.local.yaml"] {
            inside(&files, "", &["run", named]).exits(1).prints("topology-spelling");
        }
    }
}

#[test]
fn a_file_is_read_once_however_many_links_lead_to_it() {
    let files = Scratch::new();
    files.write("20/train.yaml", example("jobset.yaml"));
    for level in 0..20 {
        let folder = files.write(&format!("{level}/README"), "").with_file_name("");
        ["a", "b"]
            .iter()
            .for_each(|name| symlink(format!("../{}", level + 1), folder.join(name)).unwrap());
    }
    symlink("20/train.yaml", files.path().join("0.yaml")).unwrap();
    symlink("absent", files.path().join("dangling.yaml")).unwrap();
    for (path, source) in
        [(".", "./20/train.yaml".into()), ("0", format!("0/{}train.yaml", "a/".repeat(20)))]
    {
        let entries = inside(&files, "", &["run", path, "-o", "json"]).exits(0).entries();
        assert_eq!(entries.iter().map(|entry| &entry["source"]).collect::<Vec<_>>(), [&source]);
    }
}
