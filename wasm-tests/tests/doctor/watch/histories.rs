//! Seeded histories under the real scheduler and controllers.

use rand::prelude::*;
use serde_json::{Value, json};
use slicegate_harness::{Signal, Watch};

use super::{agrees_with_doctor, events};
use crate::lab::Lab;
use crate::site::{Site, api_version, name};
use crate::stand_ins::container_status;

const WORKLOADS: [&str; 3] = ["a", "b", "c"];

/// Submits the workload, or deletes it if it is there.
fn toggle(site: &Site, workload: &str) {
    let all = site.cluster.objects(api_version(site.kind), site.kind, &site.namespace);
    site.cluster.objects("v1", "Service", &site.namespace).delete(workload);
    if all.get(workload).is_none() {
        return site.submit(workload, &Value::Null);
    }
    let path = format!("{}/{workload}", all.path());
    site.cluster.request("DELETE", &path, &json!({"propagationPolicy": "Background"})).unwrap();
}

fn disturb(site: &Site, random: &mut StdRng) {
    let (pods, node) =
        (site.cluster.pods(&site.namespace), site.node("a", random.random_range(0..2)));
    let (nodes, is_bad) = (site.cluster.objects("v1", "Node", ""), random.random_bool(0.6));
    let all = pods.list();
    match (random.random_range(0..6), all.choose(random)) {
        (0, _) => _ = nodes.patch(&node, &json!({"spec": {"unschedulable": is_bad}})),
        (1, _) => {
            _ = nodes.patch_status(
                &node,
                &json!({"allocatable": {"google.com/tpu": if is_bad { "0" } else { "4" }}}),
            )
        }
        (2, Some(pod)) => {
            let state = if is_bad {
                json!({"waiting": {"reason": "ImagePullBackOff"}})
            } else {
                json!({"running": {}})
            };
            let status = json!({"status": {"containerStatuses": [container_status(state)]}});
            _ = pods.try_patch(&format!("{}/status", name(pod)), &status);
        }
        (3, _) => site
            .cluster
            .objects("v1", "Service", &site.namespace)
            .delete(WORKLOADS.choose(random).unwrap()),
        _ => toggle(site, WORKLOADS.choose(random).unwrap()),
    }
}

#[test]
fn after_any_changes_and_restarts_it_agrees_with_doctor_and_healthy_work_gets_no_warning() {
    let lab = Lab::start(&[]);
    let kubeconfig = lab.cluster.kubeconfig();
    let mut watch = Watch::start(kubeconfig, &[]);
    let rounds = std::env::var("SLICEGATE_ROUNDS").map_or(1, |it| it.parse().unwrap());
    for seed in 0..rounds {
        let mut random = StdRng::seed_from_u64(seed);
        let [healthy, sites @ ..] = ["Job", "Job", "JobSet"].map(|kind| lab.site(kind));
        WORKLOADS.iter().for_each(|pool| healthy.pool(pool, &Value::Null));
        sites.iter().for_each(|site| site.pool("a", &Value::Null));
        sites.iter().for_each(|site| toggle(site, "a"));
        let [outage, stop, kill] = [(); 3].map(|()| random.random_range(0..12));
        for step in 0..12 {
            if step == outage {
                lab.cluster.start_api_server();
            }
            if step == stop || step == kill {
                watch.process.signal(if step == stop { Signal::TERM } else { Signal::KILL });
                watch.process.wait();
                disturb(&sites[0], &mut random);
                watch = Watch::start(kubeconfig, &[]);
            }
            lab.run(|| {
                // While the controllers find their way back, even good work waits.
                if step == 0 && outage > 0 {
                    toggle(&healthy, "a");
                    healthy.pods("a", "Running");
                }
                (0..3).for_each(|_| disturb(sites.choose(&mut random).unwrap(), &mut random));
                agrees_with_doctor(&watch, kubeconfig);
            });
        }
        lab.run(|| {
            for workload in ["b", "c", "b", "a", "c"] {
                toggle(&healthy, workload);
                agrees_with_doctor(&watch, kubeconfig);
            }
        });
        assert_eq!(
            events(&lab.cluster, &healthy.namespace, "SliceStuck"),
            [Value::Null; 0],
            "seed {seed}"
        );
    }
}
