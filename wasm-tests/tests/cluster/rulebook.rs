//! Every door gives one verdict: `run`, the webhook as the chart registers it, doctor and its dump.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};
use slicegate_harness::{Authority, Http, Scratch, Serve, binary, render_chart};
use slicegate_kit::object::items;
use wasm_tests::Edit;
use wasm_tests::recast::{Recast, wrong_examples};

use crate::support::{cluster, is_too_slow};

const POLICIES: [&str; 2] = ["ray-topology", "workload-topology"];
/// One needs the object as it was, and the other is about kinds that no door takes.
const NOT_OF_A_NEW_OBJECT: [&str; 2] = ["shape-changed", "unchecked-workload"];
/// For some kinds, the API server finds these before it calls any webhook.
const INVALID_TO_KUBERNETES: [&str; 5] =
    ["placeholder", "tpu-limit", "wrong-type", "duplicate-group", "missing-field"];

fn register(serve: &Serve) {
    let values = json!({"policies": {"workload-topology": {"mode": "protect"}}});
    let chart = render_chart("slicegate", &values);
    let webhooks = POLICIES.map(|policy| {
        let mut all = chart.iter().flat_map(|object| items(&object["webhooks"]));
        let webhook =
            all.find(|each| each["name"] == format!("{policy}.slicegate.io")).unwrap().clone();
        let url = serve.url(&format!("/validate/{policy}"));
        webhook
            .with("/clientConfig", json!({"url": url, "caBundle": Authority::shared().bundle()}))
            .with("/namespaceSelector", json!({"matchLabels": {"rulebook": "true"}}))
            .with("/failurePolicy", "Fail")
            .with("/timeoutSeconds", 30)
    });
    cluster().register_configuration(
        &json!({"kind": "ValidatingWebhookConfiguration", "webhooks": webhooks}),
    );
}

/// The status of a dry run, and all that the API server says in its body and its warnings.
fn apply(http: &Http, object: &Value) -> (u16, String) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let [version, kind, namespace] =
        [&object["apiVersion"], &object["kind"], &object["metadata"]["namespace"]].map(text);
    let url = format!(
        "{}{}?dryRun=All",
        cluster().url(),
        cluster().objects(&version, &kind, &namespace).path()
    );
    let token = format!("Bearer {}", cluster().token());
    let headers = [("authorization", &*token), ("content-type", "application/json")];
    let reply = http.send("POST", &url, &headers, object.to_string()).unwrap();
    let warnings = reply
        .headers
        .get_all("warning")
        .iter()
        .map(|it| it.to_str().unwrap().replace("\\\"", "\""));
    let said =
        warnings.chain(reply.json()["message"].as_str().map(String::from)).collect::<String>();
    if said.contains("time limit") && is_too_slow(&said) {
        apply(http, object)
    } else {
        (reply.status, said)
    }
}

fn output(files: &Scratch, arguments: &[&str]) -> Value {
    let output = Command::new(binary("slicegate"))
        .current_dir(files.path())
        .args(arguments)
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

/// Each finding of a rule, as its namespace, its workload, its code and whether it denies.
type Findings = BTreeSet<(String, String, String, bool)>;

fn of_doctor(report: &Value) -> Findings {
    let all = [("findings", true), ("warnings", false)].into_iter().flat_map(|(list, denies)| {
        items(&report[list]).iter().map(move |it| {
            let [namespace, workload, code] =
                ["namespace", "workload", "code"].map(|key| it[key].as_str().unwrap().into());
            (namespace, workload, code, denies)
        })
    });
    all.collect()
}

#[test]
fn the_wrong_example_of_each_rule_gets_its_code_at_every_door_for_each_kind() {
    let (cluster, files, http) = (cluster(), Scratch::new(), Http::new());
    for (kind, scope) in [("ClusterQueue", "Cluster"), ("LocalQueue", "Namespaced")] {
        cluster.install_scoped_crd("kueue.x-k8s.io/v1beta2", kind, scope);
    }
    let config = json!({"policies": POLICIES.map(|name| json!({"name": name}))});
    let serve =
        Serve::builder().kubeconfig(cluster.kubeconfig()).config(config.to_string()).start();
    register(&serve);

    let (mut objects, mut cases) = (Vec::new(), Vec::new());
    let codes = slicegate_rules::rules().map(|rule| rule.code.as_str());
    for code in codes.filter(|code| !NOT_OF_A_NEW_OBJECT.contains(code)) {
        let namespace = cluster.namespace("rulebook");
        cluster
            .objects("v1", "Namespace", "")
            .patch(&namespace, &json!({"metadata": {"labels": {"rulebook": "true"}}}));
        let placed = |object: Value| object.with("/metadata/namespace", namespace.as_str());
        // Among files, an absent Service is reported only if the namespace has another.
        let other = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "other"}, "spec": {"clusterIP": "None"}});
        let examples = wrong_examples(code);
        let mut context: Vec<_> =
            examples.iter().flat_map(|it| it.context.clone()).chain([other]).map(placed).collect();
        context.sort_by_key(Value::to_string);
        context.dedup();
        for object in &mut context {
            if object["kind"] == "Service" {
                object["spec"]["ports"] = json!([{"port": 8471}]);
            }
            cluster.create(object);
        }
        objects.extend(context);
        for Recast { workload, .. } in examples {
            objects.push(placed(workload.clone()));
            cases.push((code, placed(workload)));
        }
    }
    assert!(cases.len() > 250, "{}", cases.len());
    files.write(
        "all.json",
        json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string(),
    );

    let entries = output(&files, &["run", "-o", "json", "all.json"]);
    let (mut of_run, mut faults) = (Findings::new(), Vec::new());
    for (code, object) in &cases {
        let namespace = object["metadata"]["namespace"].as_str().unwrap();
        let entry = items(&entries)
            .iter()
            .find(|it| it["namespace"] == namespace && it["kind"] == object["kind"])
            .unwrap();
        let is_ruling = |it: &&Value| {
            POLICIES.iter().any(|name| it["policy"] == *name) && it["severity"] != "note"
        };
        let rulings: Vec<_> = items(&entry["findings"]).iter().filter(is_ruling).collect();
        let workload =
            format!("{}/{}", entry["kind"].as_str().unwrap(), entry["name"].as_str().unwrap());
        of_run.extend(rulings.iter().map(|it| {
            (
                namespace.into(),
                workload.clone(),
                it["code"].as_str().unwrap().into(),
                it["severity"] == "error",
            )
        }));
        let Some(finding) = rulings.iter().find(|it| it["code"] == *code) else {
            faults.push(format!("run gives {workload} no {code}, but {rulings:?}"));
            continue;
        };
        // An answer has only the code of what comes from an object that the caller did not send.
        let (status, said) = apply(&http, object);
        let is_told = said.contains(finding["problem"].as_str().unwrap()) || said.contains(code);
        let agrees = is_told && (status == 201) == (entry["allowed"] == true);
        if !agrees
            && (said.contains("admission webhook")
                || status == 201
                || !INVALID_TO_KUBERNETES.contains(code))
        {
            faults.push(format!("the webhook answers {status} to {workload} with {code}: {said}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));

    for arguments in [&["--dump", "dump.json", "all.json"][..], &["dump.json"]] {
        let found = of_doctor(&output(&files, &[&["doctor", "-o", "report"], arguments].concat()));
        // A bare pod is a live slice already, so there doctor takes a warning of a hang for a cause.
        let alike = |all: &Findings| -> Findings {
            let mut all = Vec::from_iter(all.iter().cloned());
            all.iter_mut()
                .for_each(|(_, workload, _, denies)| *denies &= !workload.starts_with("Pod/"));
            all.into_iter().collect()
        };
        let (found, of_run) = (alike(&found), alike(&of_run));
        let differences: Vec<_> =
            found.symmetric_difference(&of_run).map(|it| (it, found.contains(it))).collect();
        assert!(differences.is_empty(), "doctor {arguments:?}: {differences:#?}");
    }
}
