//! Runs 200 groups of 3 parties to their end in each mode, on a real API server that also holds
//! 2,000 other pods. Fails if a settled group causes a write, or if the controller passes 100 MiB.

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/cluster/support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::json;
use support::*;

const GROUPS: usize = 200;
const OTHER_PODS: usize = 2000;
const MEMORY_LIMIT_MIB: f64 = 100.0;
const WRITES: &str = "slicegate_task_groups_writes_total";

fn main() {
    let stage = Stage::new();
    for index in 0..OTHER_PODS {
        stage.cluster.create(&pod("default", &format!("other-{index}")));
    }
    drop(stage);
    println!("build: {}", if cfg!(debug_assertions) { "debug" } else { "release" });
    for mode in ["gates", "kuscia"] {
        measure(mode);
    }
}

fn measure(mode: &str) {
    let stage = Stage::new();
    let domains = [stage.north.clone(), stage.south.clone(), stage.cluster.namespace("east")];
    for index in 0..GROUPS {
        let pods = [format!("a-{index}"), format!("b-{index}")];
        for domain in &domains {
            pods.iter().for_each(|name| drop(stage.cluster.create(&gated_pod(domain, name))));
        }
        let parties = domains.each_ref().map(|domain| party(domain, &[&pods[0], &pods[1]]));
        let mut group = group(&format!("g-{index}"), &parties);
        group["spec"]["lifecycleSeconds"] = json!(1200);
        stage.cluster.create(&group);
    }

    let started = Instant::now();
    let controller = stage.controller(&["--mode", mode]);
    let groups = loop {
        sleep(Duration::from_secs(2));
        assert!(controller.0.status().is_none(), "the controller ended");
        if mode == "kuscia" {
            domains.iter().for_each(|domain| reserve_all(&stage, domain));
        }
        let groups = stage.groups().list();
        if groups.iter().all(is_complete) {
            break groups;
        }
    };
    let seconds = started.elapsed().as_secs_f64();
    assert_eq!(groups.iter().filter(|group| phase(group) == "Reserved").count(), GROUPS);

    let writes = controller.metric(WRITES);
    for group in &groups {
        stage.groups().patch(name(group), &json!({"metadata": {"labels": {"touched": "yes"}}}));
    }
    sleep(Duration::from_secs(10));
    let further = controller.metric(WRITES) - writes;
    let peak = peak_memory(&controller) as f64 / (1 << 20) as f64;
    println!(
        "{mode}: {GROUPS} groups in {seconds:.0} s, {writes} writes, {} conflicts, {} errors, \
         {further} further writes, peak {peak:.1} MiB",
        controller.passes("conflict"),
        controller.passes("error"),
    );
    assert!(further == 0 && peak < MEMORY_LIMIT_MIB);
}

/// As Kuscia's scheduler would.
fn reserve_all(stage: &Stage, domain: &str) {
    let resources = stage.resources(domain);
    for resource in resources.list().iter().filter(|resource| phase(resource) == "Reserving") {
        resources.patch(name(resource), &marked(resource, "Reserved"));
    }
}

/// In bytes. Only Linux keeps the peak; elsewhere this is the size now.
fn peak_memory(controller: &Controller) -> u64 {
    slicegate_harness::memory(controller.0.id(), "VmHWM").unwrap_or_else(|| controller.0.rss())
}
