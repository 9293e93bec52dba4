//! `slicegate watch`, held against doctor on a real API server.

mod chart;
mod histories;
mod mirror;
mod outages;
mod telling;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Instant, SystemTime};

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Watch, eventually, render_chart};

use crate::site::Site;
use crate::stand_ins::container_status;
use crate::support::slicegate;

/// Starts it with the role, and the place for its Lease, that the chart gives it.
pub fn start_as_charted(cluster: &Cluster) -> Watch {
    let namespace = cluster.namespace("watch");
    let chart = render_chart(&namespace, &json!({"watch": {"enabled": true}}));
    let own = chart.iter().filter(|it| it["metadata"]["name"] == "slicegate-watch");
    own.filter(|it| it["kind"] != "Deployment").for_each(|it| _ = cluster.apply(it));
    cluster.wait_for_right(&namespace, "slicegate-watch", "list", "", "nodes");
    let kubeconfig = cluster.kubeconfig_for_account(&namespace, "slicegate-watch");
    let watch = Watch::start(&kubeconfig, &["--lease-namespace", &namespace]);
    watch.process.wait_until("it sees every kind", || watch.probe("/readyz"));
    watch
}

pub fn events(cluster: &Cluster, namespace: &str, reason: &str) -> Vec<Value> {
    let all = cluster.objects("v1", "Event", namespace).list();
    all.into_iter().filter(|event| event["reason"] == reason).collect()
}

/// Waits until each site has a Warning with its code, on a workload of its kind.
pub fn tells_of<'a>(
    cluster: &Cluster,
    causes: impl Iterator<Item = (&'a Site<'a>, &'a str)> + Clone,
) {
    let start = Instant::now();
    eventually("each cause has its Event", || {
        let all = events(cluster, "", "SliceStuck");
        causes.clone().try_for_each(|(site, code)| {
            let own: Vec<_> =
                all.iter().filter(|it| it["metadata"]["namespace"] == *site.namespace).collect();
            let is_it = |event: &&Value| {
                let text = event["message"].as_str().unwrap();
                text.starts_with(&format!("[{code}] "))
                    && text.contains(" Fix: ")
                    && event["involvedObject"]["kind"] == site.kind
            };
            own.iter()
                .any(is_it)
                .then_some(())
                .ok_or_else(|| format!("no {code} in {}: {own:?}", site.namespace))
        })
    });
    println!("The last Event came {:?} after doctor had named all causes.", start.elapsed());
}

/// Waits until the slices, the chips and the findings in the metrics are those of doctor's report.
pub fn agrees_with_doctor(watch: &Watch, kubeconfig: &Path) {
    eventually("watch agrees with doctor", || {
        let arguments =
            ["doctor", "--no-logs", "-oreport", "--kubeconfig", kubeconfig.to_str().unwrap()];
        let (expected, shown) = (figures_in(&slicegate(&arguments).json()), figures_of(watch));
        let odd = |one: &Figures, other: &Figures| {
            Vec::from_iter(
                one.iter()
                    .filter(|(key, it)| other.get(*key) != Some(it))
                    .map(|it| format!("{it:?}")),
            )
        };
        match watch.probe("/readyz") {
            Ok(()) if expected == shown => Ok(()),
            ready => Err(format!(
                "{ready:?}, with {:?} for {:?}",
                odd(&shown, &expected),
                odd(&expected, &shown)
            )),
        }
    });
}

type Figures = BTreeMap<String, u64>;

fn tally(all: impl Iterator<Item = (String, u64)>) -> Figures {
    all.filter(|(_, amount)| *amount > 0).fold(Figures::new(), |mut figures, (key, amount)| {
        *figures.entry(key).or_default() += amount;
        figures
    })
}

fn figures_in(report: &Value) -> Figures {
    let list = |name: &str| report[name].as_array().unwrap().iter();
    let words = |it: &Value, keys: [&str; 3]| {
        keys.map(|key| it[key].as_str().unwrap_or_default()).join(" ")
    };
    let slices = list("slices").map(|it| {
        let code =
            it["detail"].as_str().unwrap().split(',').next().filter(|_| it["state"] == "stuck");
        (
            format!(
                "{} {}",
                words(it, ["namespace", "workload", "state"]),
                code.unwrap_or_default()
            ),
            1,
        )
    });
    let findings = [("findings", "error"), ("warnings", "warning")].into_iter().flat_map(
        |(name, severity)| {
            list(name).map(move |it| {
                (format!("{} {severity}", words(it, ["namespace", "workload", "code"])), 1)
            })
        },
    );
    let chips =
        ["stuck", "idle"].map(|usage| (usage.into(), report["chips"][usage].as_u64().unwrap()));
    tally(slices.chain(findings).chain(chips))
}

fn figures_of(watch: &Watch) -> Figures {
    let series = |name, keys: [&'static str; 4]| {
        let all = watch.series(name).into_iter();
        all.map(move |(labels, value)| {
            (keys.map(|key| labels[key].as_str()).join(" "), value as u64)
        })
    };
    let slices = series("slices", ["namespace", "workload", "state", "code"]);
    let findings = series("workload_findings", ["namespace", "workload", "code", "severity"]);
    let chips =
        ["stuck", "idle"].map(|usage| (usage.into(), watch.sum("chips", &[("use", usage)]) as u64));
    tally(slices.chain(findings).chain(chips))
}

const ONE_HOST: [(&str, &str); 2] = [
    ("cloud.google.com/gke-tpu-accelerator", "tpu-v6e-slice"),
    ("cloud.google.com/gke-tpu-topology", "2x2"),
];

fn add_host(cluster: &Cluster, name: &str) {
    cluster.add_node(name, &Value::from_iter(ONE_HOST), &json!({"google.com/tpu": "4"}));
}

/// A pod that is a slice by itself, and runs on a node of its own name.
fn add_notebook(cluster: &Cluster, name: &str) {
    add_host(cluster, name);
    let container =
        json!({"name": "main", "image": "app", "resources": {"limits": {"google.com/tpu": "4"}}});
    let spec = json!({"nodeName": name, "nodeSelector": Value::from_iter(ONE_HOST), "containers": [container]});
    cluster.create(
        &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}),
    );
    set_crashing(cluster, name, false);
}

fn set_crashing(cluster: &Cluster, name: &str, is_crashing: bool) {
    let state = if is_crashing {
        json!({"waiting": {"reason": "CrashLoopBackOff"}})
    } else {
        json!({"running": {}})
    };
    let status = json!({"phase": "Running", "containerStatuses": [container_status(state)]});
    cluster.pods("default").patch_status(name, &status);
}

fn waits_for_state(watch: &Watch, workload: &str, state: &str) {
    watch.process.wait_until(&format!("{workload} is {state}"), || {
        watch.sum("slices", &[("workload", workload), ("state", state)]) == 1.0
    });
}

fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64()
}
