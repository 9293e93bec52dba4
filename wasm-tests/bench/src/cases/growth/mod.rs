//! What ten times the input costs each command, for each way in which an input can grow.

mod inputs;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use slicegate_harness::Scratch;

use self::inputs::*;
use crate::fleet::{self, HOSTS};
use crate::samples::{Samples, table};
use crate::servers::Contender;
use crate::workload::ray_cluster;
use crate::{Run, usage};

/// The command, what grows, the smaller size, the objects for a size, and what the output must say.
type Dimension = (&'static str, &'static str, usize, fn(usize) -> Vec<Value>, &'static str);

#[rustfmt::skip]
const DIMENSIONS: &[Dimension] = &[
    ("doctor", "slices that run", 125, |size| each(size, running), "running"),
    ("doctor", "slices whose Service has a wrong selector", 125, |size| each(size, unselected), "no-matching-service"),
    ("doctor", "slices that wait for a taken pool", 125, |size| each(size, crowded_out), "stuck"),
    ("doctor", "waiting slices, each asking for other memory", 125, |size| each(size, too_large), "memory"),
    ("doctor", "slices whose node has lost its chips", 125, |size| each(size, without_chips), "chips-lost"),
    ("doctor", "replicated jobs of one JobSet", 125, |size| one_jobset(size, running), "running"),
    ("doctor", "the same, each with a warning", 125, |size| one_jobset(size, warned), "backoff-limit"),
    ("doctor", "the same, each with a slice that waits", 125, |size| one_jobset(size, crowded_out), "no-such-pool"),
    ("doctor", "the same, each starting beside a pod without TPUs", 125, |size| one_jobset(size, starting_with_helper), "starting"),
    ("doctor", "the same, in a JobSet that has failed", 125, |size| one_jobset(size, failed), "has failed"),
    ("doctor", "other pods", 5000, among_other_pods, "running"),
    ("run", "JobSets", 200, |size| (0..size).map(fleet::jobset).collect(), "admitted"),
    ("run", "JobSets with a wrong count", 200, |size| (0..size).map(miscounted).collect(), "denied"),
    ("run", "Services, and Jobs whose Service is absent", 200, jobs_without_service, "was not found"),
    ("run", "replicated jobs of one JobSet", 100, |size| vec![widened(fleet::jobset(0), size)], "admitted"),
    ("run", "the same, each with a wrong count", 100, |size| vec![widened(miscounted(0), size)], "denied"),
    ("run", "variables of one container", 2000, |size| vec![with_variables(size)], "admitted"),
    ("plan", "JobSets", 20, |size| (0..size).map(fleet::jobset).collect(), "slice"),
    ("plan", "replicated jobs of one JobSet", 100, |size| vec![widened(fleet::jobset(0), size)], "slice"),
    ("plan", "the same, each with a warning", 100, |size| vec![widened(warned(0).remove(0), size)], "backoff-limit"),
    ("plan", "slices of one JobSet", 100, |size| vec![replicated(size)], "slice"),
    ("plan", "slices of one RayCluster", 100, |size| vec![ray_cluster(HOSTS, size)], "slice"),
    ("plan --no-index-labels", "slices of one RayCluster", 100, |size| vec![ray_cluster(HOSTS, size)], "slice"),
    ("fix", "mends in as many JobSets", 200, |size| (0..size).map(unindexed).collect(), "Indexed"),
    ("fix", "mends in one JobSet", 200, |size| vec![widened(unindexed(0), size)], "Indexed"),
];

pub fn measure(run: &Run) -> String {
    let folder = run.out.join("growth");
    fs::create_dir_all(&folder).expect("a folder");
    let rows = DIMENSIONS.iter().enumerate().map(|(number, dimension)| {
        let &(command, about, smaller, objects, expected) = dimension;
        let sizes = [1, 10].map(|times| times * run.size(smaller, 2));
        let inputs = sizes.map(|size| {
            // The input stays, for a profiler.
            let input = folder.join(format!("{number}-{size}.yaml"));
            let texts: Vec<_> = objects(size).iter().map(|it| format!("{it:#}\n")).collect();
            fs::write(&input, texts.join("---\n")).expect("a file");
            input
        });
        // The kernel counts in steps of 10 ms, so the smaller input runs ten times in a round.
        let [mut small, mut large] = <[Samples; 2]>::default();
        for _ in run.rounds() {
            small.push(cpu_ms(command, &inputs[0], expected, run.size(10, 1)));
            large.push(cpu_ms(command, &inputs[1], expected, 1));
        }
        let [from, to] = [&small, &large].map(|it| format!("{:.0}", it.median()));
        [format!("`{command}`"), about.into(), sizes[0].to_string(), from, to, large.over(&small)]
    });
    table(["Command", "What grows", "From", "CPU, ms", "At ten times", "Ratio"], rows)
}

fn cpu_ms(command: &str, input: &Path, expected: &str, times: u32) -> f64 {
    let (files, program) = (Scratch::new(), Contender::Slicegate.program().expect("a program"));
    let (copy, output) = (files.path().join("input.yaml"), files.path().join("output"));
    let before = usage::cpu_seconds_of_children();
    for _ in 0..times {
        fs::copy(input, &copy).expect("a copy for fix to change");
        let (mut slicegate, printed) =
            (Command::new(&program), File::create(&output).expect("a file"));
        slicegate.args(command.split(' ')).arg(&copy).stdin(Stdio::null());
        slicegate.stdout(printed.try_clone().expect("a second handle")).stderr(printed);
        let status = slicegate.status().expect("slicegate starts").code();
        let output = fs::read_to_string(&output).expect("text");
        assert!(
            matches!(status, Some(0 | 1)) && output.contains(expected),
            "{input:?}: {output:.2000}"
        );
    }
    (usage::cpu_seconds_of_children() - before) * 1000.0 / f64::from(times)
}
