//! How `run` and `plan` grow with their input.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;
use slicegate_harness::{Scratch, Serve, repository};

use crate::samples::{Samples, table};
use crate::workload::ray_cluster;
use crate::{Run, usage};

pub fn measure(run: &Run) -> String {
    let files = Scratch::new();
    let examples = ["ray-cluster.yaml", "jobset-job.yaml"].map(|name| {
        std::fs::read_to_string(repository().join("examples").join(name)).expect("the example")
    });
    let manifests = |count: usize| {
        let manifest = |number: usize| {
            examples[number % 2].replacen("  name: train", &format!("  name: m{number}"), 1)
        };
        let text = (0..count).map(manifest).collect::<Vec<_>>().join("---\n");
        (
            "run",
            format!("{count} manifest{}", if count == 1 { "" } else { "s" }),
            files.write(&format!("{count}.yaml"), text),
            count,
        )
    };
    let slices = |count: usize| {
        let file = files.write(&format!("{count}.json"), ray_cluster(64, count).to_string());
        ("plan", format!("{count} slices of 64 hosts"), file, 1 + 64 * count)
    };
    let (many, largest) = (run.size(10_000, 20), run.size(16, 3));
    let inputs = [manifests(1), manifests(many / 10), manifests(many), slices(2), slices(largest)];
    let mut entries = inputs.map(|input| (input, Samples::default(), Samples::default()));

    let output = files.path().join("output");
    time("run", &entries[0].0.2, &output);
    for _ in run.rounds() {
        for ((command, _, file, objects), milliseconds, peak_mib) in &mut entries {
            let (elapsed, peak) = time(command, file, &output);
            milliseconds.push(elapsed.as_secs_f64() * 1000.0);
            peak_mib.push(peak);
            let admitted: Vec<Value> =
                serde_json::from_slice(&std::fs::read(&output).expect("output")).expect("JSON");
            assert_eq!(admitted.len(), *objects);
        }
    }
    let rows = entries.map(|((command, input, ..), time, peak)| {
        [format!("`{command}`"), input, time.to_string(), peak.to_string()]
    });
    table(["Command", "Input", "Time, ms", "Peak MiB"], rows)
}

fn time(command: &str, input: &Path, output: &Path) -> (Duration, f64) {
    let mut slicegate = Serve::command();
    slicegate
        .args([command, "-o", "json"])
        .arg(input)
        .stdout(File::create(output).expect("a file"));
    let (started, mut peak_mib) = (Instant::now(), 0.0);
    let mut child = slicegate.spawn().expect("slicegate starts");
    while let Some(peak) = usage::memory_mib(child.id(), "VmHWM") {
        peak_mib = peak;
        std::thread::sleep(Duration::from_micros(500));
    }
    assert!(child.wait().expect("it ends").success(), "{command} admits everything");
    (started.elapsed(), peak_mib)
}
