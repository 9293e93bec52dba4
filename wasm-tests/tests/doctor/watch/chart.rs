//! What the chart ships for it: its objects, its alerts and its dashboard.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::{
    Cluster, Http, Process, Scratch, Watch, free_port, render_chart, repository, tool,
};

use super::{add_host, add_notebook, set_crashing};

fn chart() -> Vec<Value> {
    let off = json!({"enabled": false});
    let values = json!({
        "watch": {"enabled": true},
        "policies": {"tpu-pod": off, "ray-topology": off, "workload-topology": off},
        "monitoring": {"serviceMonitor": true, "prometheusRule": true, "dashboard": true},
        "networkPolicy": {"enabled": true},
    });
    render_chart("default", &values)
}

fn of_kind(kind: &str) -> Value {
    chart().into_iter().find(|it| it["kind"] == kind).unwrap()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

#[test]
fn it_is_off_by_default_needs_no_webhook_and_writes_only_events_and_its_lease() {
    let is_its = |object: &Value| object["metadata"]["name"] == "slicegate-watch";
    assert!(!render_chart("default", &json!({})).iter().any(is_its));
    let chart = chart();
    let kinds: Vec<_> =
        chart.iter().filter(|it| is_its(it)).map(|it| it["kind"].as_str().unwrap()).collect();
    assert_eq!((kinds.len(), BTreeSet::from_iter(kinds).len()), (chart.len(), 11));
    for object in chart.iter().filter(|it| it["apiVersion"] != "monitoring.coreos.com/v1") {
        Cluster::shared().dry_run(object).unwrap();
    }
    let rules = chart.iter().filter(|it| it["rules"].is_array()).flat_map(|it| list(&it["rules"]));
    let others = rules.filter(|rule| rule["verbs"] != json!(["list", "watch"]));
    let written: BTreeSet<_> =
        others.flat_map(|it| list(&it["resources"])).map(|it| it.as_str().unwrap()).collect();
    assert_eq!(written, ["events", "leases"].into());
    assert_eq!(of_kind("ServiceMonitor")["spec"]["endpoints"][0]["honorLabels"], true);
}

#[test]
fn a_real_prometheus_answers_each_query_of_the_dashboard_and_each_alert_has_its_series_and_its_entry()
 {
    let (cluster, files, http) = (Cluster::start(), Scratch::new(), Http::new());
    add_host(&cluster, "idle");
    ["well", "broken"].iter().for_each(|name| add_notebook(&cluster, name));
    set_crashing(&cluster, "broken", true);
    let watch = Watch::start(cluster.kubeconfig(), &[]);
    let target = json!({"targets": [format!("127.0.0.1:{}", watch.port)], "labels": {"namespace": "system"}});
    let job = json!({"job_name": "watch", "scrape_interval": "1s", "honor_labels": true, "static_configs": [target]});
    let (mut command, address) =
        (Command::new(tool("prometheus")), format!("127.0.0.1:{}", free_port()));
    command
        .arg("--config.file")
        .arg(files.write("config.json", json!({"scrape_configs": [job]}).to_string()));
    let prometheus =
        Process::spawn(command.current_dir(files.path()).args(["--web.listen-address", &address]));
    let answer = |query: &str| {
        let encoded =
            percent_encoding::utf8_percent_encode(query, percent_encoding::NON_ALPHANUMERIC);
        prometheus.wait_until(&format!("{query} has an answer"), || {
            let reply = http.get(&format!("http://{address}/api/v1/query?query={encoded}"))?;
            let result = (reply.status == 200).then(|| reply.json()["data"]["result"].take());
            result.filter(|result| result[0].is_object()).ok_or(reply.body)
        })
    };

    answer("slicegate_slices");
    let dashboard: Value =
        serde_json::from_str(of_kind("ConfigMap")["data"]["slicegate.json"].as_str().unwrap())
            .unwrap();
    for panel in list(&dashboard["panels"]) {
        let query = panel["targets"][0]["expr"].as_str().unwrap();
        let result = answer(&query.replace("$namespace", ".*").replace("$__range", "1h"));
        match panel["title"].as_str().unwrap() {
            "Stuck slices" => assert_eq!(result[0]["value"][1], "1"),
            "Chips that they hold" | "Idle chips" => assert_eq!(result[0]["value"][1], "4"),
            "What is stuck, and why" => {
                let row = json!({"namespace": "default", "workload": "Pod/broken", "code": "worker-crashing"});
                assert_eq!(result[0]["metric"], row);
            }
            _ => {}
        }
    }

    let manual = std::fs::read_to_string(repository().join("docs/troubleshooting.md")).unwrap();
    for rule in list(&of_kind("PrometheusRule")["spec"]["groups"][0]["rules"]) {
        assert!(manual.contains(&format!("| `{}` |", rule["alert"].as_str().unwrap())), "{rule}");
        let mut words = rule["expr"].as_str().unwrap().split([' ', '(', ')', '{']);
        answer(words.find(|word| word.starts_with("slicegate_")).unwrap());
    }
}
