//! What ten times the input costs each command, for each way in which an input can grow.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use slicegate_harness::Scratch;

use crate::fleet::{self, HOSTS};
use crate::samples::{Samples, table};
use crate::servers::Contender;
use crate::workload::ray_cluster;
use crate::{Run, usage};

const JOB: &str = "/spec/replicatedJobs/0/template/spec";
const CONTAINER: &str = "/spec/replicatedJobs/0/template/spec/template/spec/containers/0";

/// The command, what grows, the smaller size, the objects for a size, and what the output must say.
type Dimension = (&'static str, &'static str, usize, fn(usize) -> Vec<Value>, &'static str);

#[rustfmt::skip]
const DIMENSIONS: [Dimension; 19] = [
    ("doctor", "slices that run", 125, |size| each(size, running), "running"),
    ("doctor", "slices whose Service has a wrong selector", 125, |size| each(size, unselected), "no-matching-service"),
    ("doctor", "slices that wait for a taken pool", 125, |size| each(size, crowded_out), "stuck"),
    ("doctor", "waiting slices, each asking for other memory", 125, |size| each(size, too_large), "memory"),
    ("doctor", "slices whose node has lost its chips", 125, |size| each(size, without_chips), "chips-lost"),
    ("doctor", "replicated jobs of one JobSet", 125, one_live_jobset, "running"),
    ("doctor", "other pods", 5000, among_other_pods, "running"),
    ("run", "JobSets", 200, |size| (0..size).map(fleet::jobset).collect(), "admitted"),
    ("run", "JobSets with a wrong count", 200, |size| (0..size).map(miscounted).collect(), "denied"),
    ("run", "Services, and Jobs whose Service is absent", 200, jobs_without_service, "was not found"),
    ("run", "replicated jobs of one JobSet", 100, |size| vec![widened(fleet::jobset(0), size)], "admitted"),
    ("run", "variables of one container", 2000, |size| vec![with_variables(size)], "admitted"),
    ("plan", "JobSets", 20, |size| (0..size).map(fleet::jobset).collect(), "slice"),
    ("plan", "replicated jobs of one JobSet", 100, |size| vec![widened(fleet::jobset(0), size)], "slice"),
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
        let sizes = [1, 10].map(|times| times * run.size(smaller, 1));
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

/// In one namespace, where each object is nearest to the others.
fn each(size: usize, objects: fn(usize) -> Vec<Value>) -> Vec<Value> {
    let mut all: Vec<_> = (0..size).flat_map(objects).collect();
    for object in all.iter_mut().filter(|it| it["kind"] != "Node") {
        object["metadata"]["namespace"] = "default".into();
    }
    all
}

fn set(mut object: Value, parent: &str, key: &str, value: impl Into<Value>) -> Value {
    object.pointer_mut(parent).expect("the field")[key] = value.into();
    object
}

fn changed(mut objects: Vec<Value>, kind: &str, change: impl Fn(&mut Value)) -> Vec<Value> {
    objects.iter_mut().filter(|it| it["kind"] == kind).for_each(change);
    objects
}

/// A pool, and a JobSet whose first slice runs on it.
fn pool_with(pool: usize, slices: usize) -> Vec<Value> {
    let jobset = set(fleet::jobset(pool), "/spec/replicatedJobs/0", "replicas", slices);
    let mut all = vec![jobset, fleet::service(pool)];
    all.extend((0..HOSTS).map(|host| fleet::node(pool, host)));
    for slice in 0..slices {
        let phase = if slice == 0 { "Running" } else { "Pending" };
        all.push(fleet::job(pool, slice));
        all.extend((0..HOSTS).map(|host| {
            set(fleet::worker(pool, slice, host), "", "status", json!({"phase": phase}))
        }));
    }
    all
}

fn running(pool: usize) -> Vec<Value> {
    pool_with(pool, 1)
}

fn crowded_out(pool: usize) -> Vec<Value> {
    pool_with(pool, 2)
}

fn unselected(pool: usize) -> Vec<Value> {
    changed(running(pool), "Service", |it| it["spec"]["selector"] = json!({"app": "another"}))
}

fn without_chips(pool: usize) -> Vec<Value> {
    changed(running(pool), "Node", |it| it["status"]["allocatable"]["google.com/tpu"] = "0".into())
}

fn too_large(pool: usize) -> Vec<Value> {
    changed(running(pool), "Pod", |pod| {
        pod["spec"]["nodeName"].take();
        pod["status"]["phase"] = "Pending".into();
        let memory = json!({"memory": format!("{}Gi", 800 + pool)});
        pod["spec"]["containers"][0]["resources"]["requests"] = memory;
    })
}

fn among_other_pods(size: usize) -> Vec<Value> {
    running(0).into_iter().chain((0..size).map(|index| fleet::other_pod(0, index))).collect()
}

fn one_live_jobset(size: usize) -> Vec<Value> {
    let mut all = vec![widened(fleet::jobset(0), size), fleet::service(0)];
    for pool in 0..size {
        let own = running(pool).into_iter().skip(2).map(|object| {
            let text = object.to_string().replace(&format!("train-{pool}"), "train-0");
            let text = text.replace("train-0-tpu", &format!("train-0-g{pool}"));
            let text = text.replace(r#"job-name":"tpu""#, &format!(r#"job-name":"g{pool}""#));
            let object: Value = serde_json::from_str(&text).expect("JSON");
            match object["kind"] == "Node" {
                true => object,
                false => set(object, "/metadata", "namespace", "team-0"),
            }
        });
        all.extend(own);
    }
    all
}

/// With that many replicated jobs of one slice each.
fn widened(jobset: Value, size: usize) -> Value {
    let first = set(jobset["spec"]["replicatedJobs"][0].clone(), "", "replicas", 1);
    let jobs = (0..size).map(|number| set(first.clone(), "", "name", format!("g{number}")));
    set(jobset, "/spec", "replicatedJobs", Value::from_iter(jobs))
}

fn replicated(size: usize) -> Value {
    set(fleet::jobset(0), "/spec/replicatedJobs/0", "replicas", size)
}

fn miscounted(pool: usize) -> Value {
    set(fleet::jobset(pool), JOB, "parallelism", HOSTS - 1)
}

fn unindexed(pool: usize) -> Value {
    set(fleet::jobset(pool), JOB, "completionMode", "NonIndexed")
}

fn with_variables(size: usize) -> Value {
    let variables = (0..size).map(|number| json!({"name": format!("V{number}"), "value": "1"}));
    set(fleet::jobset(0), CONTAINER, "env", Value::from_iter(variables))
}

fn jobs_without_service(size: usize) -> Vec<Value> {
    each(size, |pool| {
        let job = set(fleet::job(pool, 0), "", "metadata", json!({"name": format!("job-{pool}")}));
        vec![fleet::service(pool), set(job, "/spec/template/spec", "subdomain", "absent")]
    })
}
