//! What `run` and `plan` cost with an empty cache, and how that grows with their input.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use serde::de::IgnoredAny;
use slicegate_harness::{Scratch, repository};

use crate::samples::{Samples, table};
use crate::servers::Contender::{self, Baseline, PlainBuild, Slicegate};
use crate::workload::ray_cluster;
use crate::{Run, usage};

struct Entry {
    contender: Contender,
    arguments: &'static [&'static str],
    about: String,
    input: PathBuf,
    objects: usize,
}

pub fn measure(run: &Run) -> String {
    let files = Scratch::new();
    let examples = ["ray-cluster.yaml", "jobset-job.yaml"].map(|name| {
        std::fs::read_to_string(repository().join("examples").join(name)).expect("the example")
    });
    let manifests = |contender, count: usize| {
        let manifest = |number: usize| {
            examples[number % 2].replacen("  name: train", &format!("  name: m{number}"), 1)
        };
        let text = (0..count).map(manifest).collect::<Vec<_>>().join("---\n");
        let about = if count == 1 { "1 RayCluster".into() } else { format!("{count} manifests") };
        let input = files.write(&format!("{count}.yaml"), text);
        Entry { contender, arguments: &["run"], about, input, objects: count }
    };
    let slices = |arguments, count: usize, hosts: usize| Entry {
        contender: Slicegate,
        arguments,
        about: format!("{count} slices of {hosts} hosts"),
        input: files.write(&format!("{count}x{hosts}.json"), ray_cluster(hosts, count).to_string()),
        objects: 1 + hosts * count,
    };
    let (many, small_slices) = (run.size(10_000, 20), run.size(1000, 10));
    let entries = [
        manifests(Baseline, 1),
        manifests(PlainBuild, 1),
        manifests(Slicegate, 1),
        manifests(Slicegate, many / 10),
        manifests(Slicegate, many),
        slices(&["plan"], 2, 64),
        Entry { contender: Baseline, ..slices(&["plan"], run.size(16, 3), 64) },
        slices(&["plan"], run.size(16, 3), 64),
        Entry { contender: Baseline, ..slices(&["plan"], small_slices, 4) },
        slices(&["plan"], small_slices, 4),
        slices(&["plan", "--no-index-labels"], small_slices / 10, 4),
        slices(&["plan", "--no-index-labels"], small_slices, 4),
    ];
    let present = entries.into_iter().filter(|entry| entry.contender.is_present());
    let mut entries: Vec<_> = present.map(|entry| (entry, <[Samples; 3]>::default())).collect();
    for _ in run.rounds() {
        for (entry, samples) in &mut entries {
            samples.iter_mut().zip(entry.time()).for_each(|(samples, figure)| samples.push(figure));
        }
    }
    let rows = entries.into_iter().map(|(entry, [time, cpu, peak])| {
        let (name, command) =
            (entry.contender.name().into(), format!("`{}`", entry.arguments.join(" ")));
        [name, command, entry.about, time.to_string(), cpu.to_string(), peak.to_string()]
    });
    table(["Program", "Command", "Input", "Time, ms", "CPU, ms", "Peak MiB"], rows)
}

impl Entry {
    /// Milliseconds of time and of CPU, and the peak in MiB.
    fn time(&self) -> [f64; 3] {
        let files = Scratch::new();
        let output = files.path().join("output");
        let mut slicegate = Command::new(self.contender.program().expect("a program"));
        slicegate.args(self.arguments).arg("-ojson").arg(&self.input);
        slicegate
            .env("SLICEGATE_CACHE_DIR", files.path())
            .stdout(File::create(&output).expect("a file"));
        let started = Instant::now();
        let ended = usage::until_it_ends(slicegate.spawn().expect("slicegate starts"));
        assert_eq!(ended.code, Some(0), "{} admits everything", self.about);
        let elapsed = started.elapsed();
        let entries: Vec<IgnoredAny> =
            serde_json::from_slice(&std::fs::read(output).expect("output")).expect("JSON");
        assert_eq!(entries.len(), self.objects);
        [elapsed.as_secs_f64() * 1000.0, ended.cpu_seconds * 1000.0, ended.peak_mib]
    }
}
