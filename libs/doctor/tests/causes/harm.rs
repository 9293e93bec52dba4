//! No command harms work that is healthy, and none undoes another.

use std::collections::BTreeSet;

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_doctor::{Report, State};
use slicegate_kit::object::items;
use slicegate_tpu::env::WORKER_ID;

use crate::advice::served;
use crate::world::{KINDS, World, manifest, set_variable, template};

fn start(world: &mut World, kind: &str, name: &str, pool: &str, nodes: std::ops::Range<usize>) {
    world.submit(manifest(kind, &format!("ml/{name}"), &template("4x4"), 4, 1));
    world.bind(name, pool, nodes);
}

/// Three pods of the Job `name` have succeeded, and `next` has taken their nodes.
fn hand_over(world: &mut World, name: &str, next: &str, kind: &str) {
    start(world, "Job", name, name, 0..4);
    world
        .pods(name)
        .into_iter()
        .skip(1)
        .for_each(|pod| pod["status"] = json!({"phase": "Succeeded"}));
    start(world, kind, next, name, 1..4);
}

/// Gives the Job's pods that subdomain.
fn move_to(world: &mut World, job: &str, subdomain: &str) {
    world.get("Job", job)["spec"]["template"]["spec"]["subdomain"] = subdomain.into();
    world.pods(job).into_iter().for_each(|pod| pod["spec"]["subdomain"] = subdomain.into());
}

#[test]
fn the_last_pod_of_a_job_that_is_ending_is_waited_for() {
    let mut world = World::default();
    world.pool("old", "4x4");
    hand_over(&mut world, "old", "next", "Job");
    world.explains("pool-taken", &["Job ml/old holds 1 node", "Wait for that work to end"]);
}

#[test]
fn a_subdomain_that_two_workloads_share_gets_no_command() {
    let mut world = World::default();
    for name in ["a", "b"] {
        world.pool(name, "4x4");
        start(&mut world, "Job", name, name, 0..4);
        move_to(&mut world, name, "peers");
    }
    let findings = world.report().findings;
    assert_eq!(findings.len(), 2);
    assert!(
        findings
            .iter()
            .all(|it| it.command.is_empty()
                && it.fix.contains("Another workload has that subdomain"))
    );
}

#[test]
fn a_slice_whose_owner_has_waived_any_finding_gets_no_command() {
    let mut world = served();
    set_variable(world.pods("train")[1], WORKER_ID, "0");
    assert!(world.report().findings.iter().all(|it| it.command.contains("delete")));
    world.get("RayCluster", "train")["metadata"]["annotations"] =
        json!({"slicegate.io/ignore": "no-placement"});
    let findings = world.report().findings;
    assert!(
        !findings.is_empty()
            && findings.iter().all(|it| it.command.is_empty() && it.fix.contains("has waived"))
    );
}

/// Adds a workload or two on the new pool `name`. Gives the names of those that are at work.
fn plant(world: &mut World, name: &str, random: &mut StdRng) -> Vec<String> {
    let (kind, other) = (*KINDS.choose(random).unwrap(), format!("{name}x"));
    world.pool(name, "4x4");
    match random.random_range(0..8) {
        0 => hand_over(world, name, &other, kind),
        1 => {
            start(world, kind, name, name, 0..2);
            start(world, KINDS.choose(random).unwrap(), &other, name, 2..4);
            return Vec::new();
        }
        2 => {
            start(world, kind, name, name, 0..4);
            set_variable(world.pods(name)[1], WORKER_ID, "0");
            let is_waived = random.random_bool(0.5);
            world.get(kind, name)["metadata"]["annotations"] =
                json!({"slicegate.io/ignore": is_waived.then_some("a")});
            return Vec::from_iter(is_waived.then(|| name.into()));
        }
        // Two Jobs on one subdomain: that of the first, or one without a Service.
        choice @ (3 | 4) => {
            world.pool(&other, "4x4");
            let subdomain = if choice == 3 { name.into() } else { format!("{name}-lost") };
            for job in [name, &other] {
                start(world, "Job", job, job, 0..4);
                move_to(world, job, &subdomain);
            }
        }
        5 => {
            start(world, "Job", name, name, 0..4);
            move_to(world, name, &format!("{name}-lost"));
        }
        _ => start(world, kind, name, name, 0..4),
    }
    vec![name.into()]
}

/// Does what kubectl would, and gives the objects that went or came as `<kind>/<name>`.
fn run(world: &mut World, command: &str) -> Vec<String> {
    let words = shlex::split(command).unwrap();
    if let [_, _, service, _, _, verb, ..] = &words[..]
        && verb == "create"
    {
        let service: Value = serde_json::from_str(service).unwrap();
        assert!(!world.objects.iter().any(|it| title(it) == title(&service)), "{command} fails");
        world.objects.push(service.clone());
        return vec![title(&service)];
    }
    assert!(words.split(|word| word == "&&").all(|words| words[1] == "delete"), "{command}");
    let is_named = |it: &Value| {
        let mut owners = items(&it["metadata"]["ownerReferences"]).iter();
        let is_of_job =
            owners.any(|owner| words.contains(&format!("job/{}", owner["name"].as_str().unwrap())));
        words.contains(&title(it)) || is_of_job
    };
    world.objects.extract_if(.., |it| is_named(it)).map(|it| title(&it)).collect()
}

fn title(object: &Value) -> String {
    format!(
        "{}/{}",
        object["kind"].as_str().unwrap().to_lowercase(),
        object["metadata"]["name"].as_str().unwrap()
    )
}

fn running(report: &Report) -> BTreeSet<&String> {
    report.slices.iter().filter(|it| it.state == State::Running).map(|it| &it.workload).collect()
}

#[test]
fn in_seeded_clusters_the_commands_leave_healthy_work_alone_and_never_undo_each_other() {
    let mut verbs = BTreeSet::new();
    for seed in 0..60 {
        let (mut random, mut world) = (StdRng::seed_from_u64(seed), served());
        let names =
            ["p", "q", "r", "s"].iter().flat_map(|name| plant(&mut world, name, &mut random));
        let at_work: Vec<_> = names.chain(["train".into()]).collect();
        let pods_at_work = |world: &mut World| -> Vec<Value> {
            at_work
                .iter()
                .flat_map(|name| {
                    world.pods(name).into_iter().map(|it| it.clone()).collect::<Vec<_>>()
                })
                .collect()
        };
        let (before, first) = (pods_at_work(&mut world), world.report());
        let mut touched = BTreeSet::new();
        for round in 0..2 {
            let findings = world.report().findings.into_iter();
            let commands: BTreeSet<_> =
                findings.map(|it| it.command).filter(|it| !it.is_empty()).collect();
            let changed: Vec<_> =
                commands.iter().flat_map(|command| run(&mut world, command)).collect();
            verbs.extend(changed.iter().map(|it| it.split('/').next().unwrap().to_owned()));
            assert!(
                changed.into_iter().all(|it| touched.insert(it)),
                "seed {seed}, round {round}: {commands:#?}"
            );
        }
        assert_eq!(pods_at_work(&mut world), before, "seed {seed}");
        assert!(running(&first).is_subset(&running(&world.report())), "seed {seed}");
    }
    assert_eq!(verbs, ["job", "pod", "service"].map(String::from).into());
}
