//! How soon, and in how much memory, a command answers an input that is at a limit or past it.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use slicegate_harness::Scratch;

use crate::samples::table;
use crate::servers::Contender;
use crate::workload::ray_cluster;
use crate::{Run, fleet, usage};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
const MAX_MIB: f64 = 1024.0;

/// The command, the input, what writes it at a path, and what the output must say.
type Input = (&'static str, &'static str, fn(&Path), &'static str);

/// These take a debug build no time.
#[rustfmt::skip]
const SMALL: &[Input] = &[
    ("plan", "3 million Jobs without pods", empty_jobs, "limit of 150000"),
    ("plan", "a million pods", |path| write(path, &ray_cluster(4, 250_000).to_string()), "limit of 150000"),
    ("run", "10,000 levels of nesting", |path| write(path, &"[".repeat(10_000)), "limit of 128 levels"),
    ("run", "aliases that double 40 times", aliases, "past the limit of"),
    ("run", "30 levels of folders, each linked twice", linked_folders, "admitted"),
];

#[rustfmt::skip]
const LARGE: &[Input] = &[
    ("run", "endless input", |path| symlink("/dev/zero", path).expect("a link"), "limit of 256 MiB"),
    ("run", "a flow list of 19 MiB, in one object", |path| flow_list(path, 2_500_000), "limit of 32 MiB"),
    ("run", "a flow list of 250 MiB, in one object", |path| flow_list(path, 32_000_000), "limit of 32 MiB"),
    ("run", "a list of 60 million numbers", |path| write(path, &"- 1\n".repeat(60_000_000)), "limit of 8000000 values"),
    ("run", "3 million documents", |path| write(path, &"a: 1\n---\n".repeat(3_000_000)), "limit of 250000 documents"),
    ("run", "250,000 that are no objects", |path| write(path, &"a: 1\n---\n".repeat(250_000)), "has no kind"),
    ("run", "a flow list just within that limit", |path| flow_list(path, 165_000), "ConfigMap"),
    ("doctor", "a List of 9 million values", |path| list(path, 900), "limit of 8000000 values"),
    ("doctor", "a List of 7.8 million values", |path| list(path, 780), "limit of 448 MiB"),
    ("run", "the same", |path| list(path, 780), "780 objects"),
    ("doctor", "a dump of 5,000 nodes and 70,000 pods", dump, "pool-taken"),
    ("plan", "150,000 pods", |path| write(path, &ray_cluster(4, 37_500).to_string()), "tpu-37499"),
];

pub fn measure(run: &Run) -> String {
    let inputs = SMALL.iter().chain(run.size(LARGE, &[]));
    let rows = inputs.map(|&(command, about, make, expected)| {
        let files = Scratch::new();
        let (input, output) = (files.path().join("input.yaml"), files.path().join("output"));
        make(&input);
        let printed = File::create(&output).expect("a file");
        let mut slicegate = Command::new(Contender::Slicegate.program().expect("a program"));
        slicegate.arg(command).arg(&input).stdin(Stdio::null());
        slicegate.stdout(printed.try_clone().expect("a second handle")).stderr(printed);
        let (started, child) = (Instant::now(), slicegate.spawn().expect("slicegate starts"));
        let usage::Ended { peak_mib, .. } = usage::until_it_ends(child);
        let (seconds, output) = (started.elapsed().as_secs_f64(), fs::read_to_string(output));
        let output = output.expect("text");
        assert!(output.contains(expected), "{about}: {output:.2000}");
        assert!(peak_mib < MAX_MIB, "{about} takes {peak_mib} MiB");
        let answer = if expected.contains("limit") { "refused" } else { "answered" };
        let [seconds, peak] = [format!("{seconds:.2}"), format!("{peak_mib:.0}")];
        [format!("`{command}`"), about.into(), answer.into(), seconds, peak]
    });
    table(["Command", "Input", "It is", "Seconds", "Peak MiB"], rows)
}

fn write(path: &Path, text: &str) {
    fs::write(path, text).expect("a file");
}

fn empty_jobs(path: &Path) {
    let mut jobset = fleet::jobset(0);
    let mut job = jobset["spec"]["replicatedJobs"][0].take();
    job["replicas"] = 150_000.into();
    job["template"]["spec"]["parallelism"] = 0.into();
    job["template"]["spec"]["completions"] = 0.into();
    let jobs = (0..20).map(|number| {
        job["name"] = format!("w{number}").into();
        job.clone()
    });
    jobset["spec"]["replicatedJobs"] = jobs.collect();
    write(path, &jobset.to_string());
}

fn aliases(path: &Path) {
    let level = |it: usize| format!("  a{it}: &a{it} [*a{0}, *a{0}]\n", it - 1);
    let levels: String = (1..=40).map(level).collect();
    write(path, &format!("{CONFIG_MAP}x:\n  a0: &a0 [1]\n{levels}"));
}

fn linked_folders(path: &Path) {
    let folder = |level: usize| path.with_file_name(format!("level-{level}"));
    (0..=30).for_each(|level| fs::create_dir(folder(level)).expect("a folder"));
    for (level, name) in (0..30).flat_map(|level| [(level, "a"), (level, "b")]) {
        symlink(folder(level + 1), folder(level).join(name)).expect("a link");
    }
    write(&folder(30).join("jobset.yaml"), &fleet::jobset(0).to_string());
    symlink(folder(0), path).expect("a link");
}

fn dump(path: &Path) {
    let objects = (0..1250).flat_map(fleet::objects_of).map(|object| object().to_string());
    let items = objects.collect::<Vec<_>>().join(",\n");
    write(path, &format!(r#"{{"apiVersion":"v1","kind":"List","items":[{items}]}}"#));
}

fn small_maps(count: usize) -> String {
    format!("[{}]", "{a: 1}, ".repeat(count))
}

fn flow_list(path: &Path, maps: usize) {
    write(path, &format!("{CONFIG_MAP}x: {}\n", small_maps(maps)));
}

/// Of objects with 10,000 values each.
fn list(path: &Path, objects: usize) {
    let maps = small_maps(3330);
    let item = |number| {
        format!("- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: a{number}}}, x: {maps}}}\n")
    };
    let items: String = (0..objects).map(item).collect();
    write(path, &format!("apiVersion: v1\nkind: List\nitems:\n{items}"));
}
