//! The objects of each input, for a size.

use serde_json::{Value, json};

use crate::fleet::{self, HOSTS};

const JOB: &str = "/spec/replicatedJobs/0/template/spec";
const CONTAINER: &str = "/spec/replicatedJobs/0/template/spec/template/spec/containers/0";

/// In one namespace, where each object is nearest to the others.
pub fn each(size: usize, objects: fn(usize) -> Vec<Value>) -> Vec<Value> {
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

pub fn running(pool: usize) -> Vec<Value> {
    pool_with(pool, 1)
}

pub fn crowded_out(pool: usize) -> Vec<Value> {
    pool_with(pool, 2)
}

pub fn unselected(pool: usize) -> Vec<Value> {
    changed(running(pool), "Service", |it| it["spec"]["selector"] = json!({"app": "another"}))
}

pub fn without_chips(pool: usize) -> Vec<Value> {
    changed(running(pool), "Node", |it| it["status"]["allocatable"]["google.com/tpu"] = "0".into())
}

pub fn too_large(pool: usize) -> Vec<Value> {
    changed(running(pool), "Pod", |pod| {
        pod["spec"]["nodeName"].take();
        pod["status"]["phase"] = "Pending".into();
        let memory = json!({"memory": format!("{}Gi", 800 + pool)});
        pod["spec"]["containers"][0]["resources"]["requests"] = memory;
    })
}

pub fn among_other_pods(size: usize) -> Vec<Value> {
    running(0).into_iter().chain((0..size).map(|index| fleet::other_pod(0, index))).collect()
}

/// The objects of each pool, as one replicated job each of a single JobSet.
pub fn one_jobset(size: usize, objects: fn(usize) -> Vec<Value>) -> Vec<Value> {
    let mut all = vec![widened(objects(0).remove(0), size), fleet::service(0)];
    let slices = objects(0)[0]["spec"]["replicatedJobs"][0]["replicas"].clone();
    let jobs = all[0]["spec"]["replicatedJobs"].as_array_mut().expect("a list");
    jobs.iter_mut().for_each(|job| job["replicas"] = slices.clone());
    for pool in 0..size {
        let own = objects(pool).into_iter().skip(2).map(|object| {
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

pub fn failed(pool: usize) -> Vec<Value> {
    let failure =
        json!({"conditions": [{"type": "Failed", "status": "True", "reason": "FailedJobs"}]});
    let pods = changed(running(pool), "Pod", |pod| pod["status"]["phase"] = "Failed".into());
    changed(pods, "JobSet", |it| it["status"] = failure.clone())
}

/// Its pods start, and its Job has one more that asks for no TPUs.
pub fn starting_with_helper(pool: usize) -> Vec<Value> {
    let mut all = changed(running(pool), "Pod", |pod| pod["status"]["phase"] = "Pending".into());
    let helper = set(fleet::worker(pool, 0, HOSTS), "/spec/containers/0", "resources", json!({}));
    all.push(helper);
    all
}

/// Its Jobs retry single pods, which earns a warning.
pub fn warned(pool: usize) -> Vec<Value> {
    changed(running(pool), "JobSet", |it| *it = set(it.take(), JOB, "backoffLimit", 6))
}

/// With that many replicated jobs of one slice each.
pub fn widened(jobset: Value, size: usize) -> Value {
    let first = set(jobset["spec"]["replicatedJobs"][0].clone(), "", "replicas", 1);
    let jobs = (0..size).map(|number| set(first.clone(), "", "name", format!("g{number}")));
    set(jobset, "/spec", "replicatedJobs", Value::from_iter(jobs))
}

pub fn replicated(size: usize) -> Value {
    set(fleet::jobset(0), "/spec/replicatedJobs/0", "replicas", size)
}

pub fn miscounted(pool: usize) -> Value {
    set(fleet::jobset(pool), JOB, "parallelism", HOSTS - 1)
}

pub fn unindexed(pool: usize) -> Value {
    set(fleet::jobset(pool), JOB, "completionMode", "NonIndexed")
}

pub fn with_variables(size: usize) -> Value {
    let variables = (0..size).map(|number| json!({"name": format!("V{number}"), "value": "1"}));
    set(fleet::jobset(0), CONTAINER, "env", Value::from_iter(variables))
}

pub fn jobs_without_service(size: usize) -> Vec<Value> {
    each(size, |pool| {
        let job = set(fleet::job(pool, 0), "", "metadata", json!({"name": format!("job-{pool}")}));
        vec![fleet::service(pool), set(job, "/spec/template/spec", "subdomain", "absent")]
    })
}
