//! `fix` changes the bytes of a fault, and no others.

use std::fs;

use serde_json::{Value, json};
use slicegate_harness::{Scratch, documents, repository};
use slicegate_kit::context::MemoryContext;
use slicegate_manifests::{decode_text, read_value};
use slicegate_workloads::Group;
use wasm_tests::workloads;

use crate::layouts::Layout;
use crate::support::{Output, command, example, finish, piped};

pub fn fix(files: &Scratch, arguments: &[&str]) -> Output {
    finish(command().current_dir(files.path()).arg("fix").args(arguments), "")
}

/// A right object, the map with its counts, and the keys of those.
fn subject(index: usize) -> (Value, &'static str, &'static [&'static str]) {
    let (name, counts, keys): (_, _, &[_]) = match index {
        0 => ("raycluster", "/spec/workerGroupSpecs/0", &["numOfHosts"]),
        1 => ("jobset", "/spec/replicatedJobs/0/template/spec", &["parallelism", "completions"]),
        2 => ("job", "/spec", &["parallelism", "completions"]),
        _ => ("leaderworkerset", "/spec/leaderWorkerTemplate", &["size"]),
    };
    let path = repository().join(format!("libs/codes/bases/{name}.yaml"));
    (documents(&fs::read_to_string(path).unwrap()).pop().unwrap(), counts, keys)
}

/// `long` without one stretch is `short`. It gives that stretch.
fn inserted(short: &[u8], long: &[u8]) -> Option<Vec<u8>> {
    let same = short.iter().zip(long).take_while(|(a, b)| a == b).count();
    let added = long.len().checked_sub(short.len())?;
    (long[same + added..] == short[same..]).then(|| long[same..same + added].into())
}

#[test]
fn in_any_layout_the_result_is_restored_and_no_other_byte_changes() {
    let (files, mut cases) = (Scratch::new(), Vec::new());
    for seed in 0..240 {
        let layout = Layout(seed);
        let (right, counts, keys) = subject(layout.pick("subject", 4));
        let (mut broken, mut without) = (right.clone(), right.clone());
        let slip = layout.pick("slip", 5);
        if slip < 3 {
            let template = if keys == ["size"] { "workerTemplate" } else { "template" };
            let spec = &mut broken.pointer_mut(counts).unwrap()[template]["spec"];
            spec["nodeSelector"]["cloud.google.com/gke-tpu-topology"] =
                ["4X4", "4 x 4"][layout.pick("spelling", 2)].into();
        }
        if slip % 2 == 1 {
            keys.iter().for_each(|key| broken.pointer_mut(counts).unwrap()[key] = json!(3));
        } else if slip > 0 {
            for object in [&mut broken, &mut without] {
                let counts = object.pointer_mut(counts).unwrap().as_object_mut().unwrap();
                counts.remove(keys[keys.len() - 1]);
            }
        }
        let path = files.write(&format!("{seed}.yaml"), layout.bytes(&layout.text(&broken)));
        cases.push((path, layout.bytes(&layout.text(&without)), right, without));
    }

    fix(&files, &[".", "--resize"]).exits(0).prints("in 240 files");
    let read = || cases.iter().map(|(path, ..)| fs::read(path).unwrap()).collect::<Vec<_>>();
    let mended = read();
    for ((path, expected, right, without), mended) in cases.iter().zip(&mended) {
        let text = decode_text(mended);
        let own = text.rsplit("---\n").next().unwrap();
        assert_eq!(read_value("mended", own).unwrap(), *right, "{path:?}:\n{text}");
        let added = inserted(expected, mended).unwrap_or_else(|| panic!("{path:?}:\n{text}"));
        assert_eq!(added.is_empty(), right == without, "{path:?}:\n{text}");
        let ends = |bytes: &[u8]| [b'\r', b'\n'].map(|end| bytes.contains(&end));
        assert_eq!(ends(mended), ends(expected), "{path:?}");
    }
    fix(&files, &[".", "--resize"]).exits(0).prints("Nothing to mend.");
    assert!(read() == mended, "a second run changed a file");
}

/// For each group: its replicas, the pods of each, the completions, and the chips of a pod.
fn size(object: &Value) -> Vec<[u64; 4]> {
    let workload = slicegate_workloads::read(object, &MemoryContext::default()).unwrap().unwrap();
    let size = |group: &Group| {
        let pods = u64::from(group.pods.value);
        let chips = group.template.tpu().unwrap().map_or(0, |pod| pod.chips());
        [group.slices.value.into(), pods, group.spec["completions"].as_u64().unwrap_or(pods), chips]
    };
    workload.groups.iter().map(size).collect()
}

#[test]
fn only_resize_changes_pods_or_chips_and_even_that_drops_no_work() {
    let (files, mut cases) = (Scratch::new(), Vec::new());
    for seed in 0..300 {
        let layout = Layout(seed);
        let (mut object, counts, keys) = subject(layout.pick("subject", 4));
        let map = object.pointer_mut(counts).unwrap().as_object_mut().unwrap();
        let replicas = ["replicas", "maxReplicas"].iter().filter(|_| keys == ["numOfHosts"]);
        for key in keys.iter().chain(replicas) {
            match [0, 0, 1, 2, 3, 4, 5, 64, 100][layout.pick(key, 9)] {
                0 => map.remove(*key),
                number => map.insert((*key).into(), number.into()),
            };
        }
        let template = if keys == ["size"] { "workerTemplate" } else { "template" };
        let spec = &mut map[template]["spec"];
        spec["nodeSelector"]["cloud.google.com/gke-tpu-topology"] =
            ["4x4", "4X4", "2x2", "2 x 4", "16X16"][layout.pick("topology", 5)].into();
        spec["containers"][0]["resources"]["limits"]["google.com/tpu"] =
            [4, 4, 8, 1][layout.pick("chips", 4)].into();
        cases.push((files.write(&format!("{seed}.json"), object.to_string()), object));
    }
    let read = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();

    fix(&files, &["."]).exits(1).prints("`slicegate fix --resize` makes that change");
    assert!(cases.iter().filter(|(path, given)| read(path) != *given).count() > 100);
    for (path, given) in &cases {
        assert_eq!(size(&read(path)), size(given), "{path:?}: {given}");
    }

    fix(&files, &[".", "--resize"]).prints(" goes from ");
    assert!(cases.iter().filter(|(path, given)| size(&read(path)) != size(given)).count() > 20);
    for (path, given) in &cases {
        for ([_, pods, before, _], [_, _, after, _]) in
            size(given).into_iter().zip(size(&read(path)))
        {
            assert!(before <= pods || after >= before, "{path:?}: {given}");
        }
    }
}

#[test]
fn a_dry_run_shows_the_change_and_what_it_does_to_the_chips() {
    let (files, broken) =
        (Scratch::new(), example("ray-cluster.yaml").replace("Hosts: 4", "Hosts: 3"));
    let path = files.write("a.yaml", &broken);
    fix(&files, &["a.yaml", "--dry-run", "--resize"])
        .exits(0)
        .prints("-      numOfHosts: 3\n+      numOfHosts: 4\n")
        .prints(
            "RayCluster train goes from 3 pods with 12 chips in 1 slice to 4 pods with 16 chips",
        );
    assert_eq!(fs::read_to_string(path).unwrap(), broken);
}

#[test]
fn what_has_no_one_right_answer_is_left_with_the_reason() {
    let right = example("ray-cluster.yaml");
    let shared = right.replace("replicas: 1", "replicas: &n 3").replace("Hosts: 4", "Hosts: *n");
    let waived = right
        .replace("Hosts: 4", "Hosts: 3")
        .replace("name: train", "name: train\n  annotations: {slicegate.io/ignore: host-count}");
    for (text, status, reason) in [
        (shared, 1, "Not mended. An alias shares the value on line 20"),
        (right.replace(": 4x4", ": four"), 1, "topology-invalid"),
        (right.replace("tpu: 4", "tpu: 3"), 1, "chips-per-pod"),
        (right.replace("kind:", "kind"), 2, ""),
        (waived, 0, "warning[ray-topology]"),
    ] {
        let files = Scratch::new();
        let path = files.write("a.yaml", &text);
        fix(&files, &["a.yaml"]).exits(status).prints(reason);
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn standard_input_is_mended_onto_standard_output() {
    let right = example("ray-cluster.yaml");
    let output = piped(right.replace("replicas: 1", "replicas: '1'"), &["fix", "-"]).exits(0);
    assert_eq!(output.complains("[wrong-type]").stdout, right);
}

#[test]
fn many_mends_in_one_object_resize_it_only_when_asked() {
    let jobset = |pods: u32, completions: Option<u32>| {
        let job = |index| {
            let mut job = workloads::replicated_job(&format!("w{index}"), pods, workloads::v6e());
            job["template"]["spec"]["completions"] = completions.into();
            job
        };
        let mut jobset = workloads::jobset(workloads::v6e());
        jobset["spec"]["replicatedJobs"] = (0..70).map(job).collect();
        jobset.to_string()
    };
    let mended = |text: &str, flags: &[&str]| piped(text, &[&["fix", "-"], flags].concat());
    assert_eq!(mended(&jobset(4, None), &[]).exits(0).stdout, jobset(4, Some(4)));
    let short = jobset(3, Some(3));
    assert_eq!(mended(&short, &[]).exits(1).complains("to 280 pods with 1120 chips").stdout, short);
    assert_eq!(mended(&short, &["--resize"]).exits(0).stdout, jobset(4, Some(4)));
}
