//! Pods and Trials that cannot work, and second passes.

use serde_json::{Value, json};

use crate::lab::Lab;

#[test]
fn a_shell_with_nothing_to_run_is_denied() {
    for argv in [&["sh"][..], &["bash"], &["/bin/sh", "-c"], &[""]] {
        for wrapping in ["argv", "join"] {
            let lab = Lab::new().running(argv).wrapping(wrapping);
            lab.assert_denied(&format!("command and args come to {argv:?}, which runs no program"));
        }
    }
}

#[test]
fn a_missing_field_of_the_trial_is_named() {
    let cases = [
        ("StdOut", "metricsCollector", "metricsCollector.collector.kind"),
        ("StdOut", "objective", "objective.objectiveMetricName"),
        ("StdOut", "primaryContainerName", "primaryContainerName"),
        ("File", "none", "metricsCollector.source.fileSystemPath.path"),
        ("TensorFlowEvent", "none", "metricsCollector.source.fileSystemPath.path"),
        ("Custom", "none", "metricsCollector.collector.customCollector"),
    ];
    for (kind, removed, named) in cases {
        let mut lab = Lab::new().collecting(kind, "");
        lab.trial["spec"].as_object_mut().unwrap().remove(removed);
        lab.assert_denied(&format!("In Trial \"tune-a1\", spec.{named} is not set."));
    }
}

#[test]
fn a_path_that_cannot_be_mounted_is_denied() {
    let cases = [
        ("out/m.log", "is not an absolute path"),
        ("/m.log", "would put the metrics volume over the whole image"),
        ("/out/../m.log", "would put the metrics volume over the whole image"),
        ("/out/", "is a folder and not a file"),
    ];
    for (path, fault) in cases {
        Lab::new().collecting("File", path).assert_denied(&format!("is {path:?}, which {fault}"));
    }
}

#[test]
fn a_worker_without_the_primary_container_gets_labels_only() {
    let mut lab = Lab::new();
    lab.trial["spec"]["primaryPodLabels"] = json!({"role": "chief"});
    lab.pod["spec"]["containers"][0]["name"] = json!("helper");
    let pod = lab.without_collector("lacks the label");
    assert_eq!(pod["metadata"]["labels"]["katib.kubeflow.org/trial"], "tune-a1");
    assert_eq!(pod["spec"], lab.pod["spec"]);
}

#[test]
fn a_primary_pod_without_it_is_denied_with_names_and_no_secrets() {
    let mut lab = Lab::new();
    lab.pod["spec"]["containers"][0] =
        json!({"name": "main", "env": [{"name": "K", "value": "s3"}]});
    assert_eq!(
        lab.denial(),
        "spec.containers has [\"main\"], but the primaryContainerName of Trial \"tune-a1\" is \
         \"fit\". Set primaryContainerName in the Experiment's trialTemplate to the training \
         container."
    );
}

#[test]
fn a_second_pass_changes_nothing() {
    let mut custom = Lab::new().collecting("Custom", "/out");
    custom.trial["spec"]["metricsCollector"]["collector"]["customCollector"] =
        json!({"name": "mine", "image": "mine"});
    let mut relabelled = Lab::new();
    relabelled.trial["metadata"]["labels"]["role"] = json!("chief");
    relabelled.trial["spec"]["primaryPodLabels"] = json!({"role": "chief"});
    let labs = [
        Lab::new().stopping_early().sharing_with_the_algorithm("/ckpt"),
        Lab::new().wrapping("join"),
        Lab::new().collecting("Push", ""),
        custom,
        relabelled,
    ];
    for mut lab in labs {
        lab.pod = lab.injected();
        let answer = lab.admit();
        assert_eq!((answer.denial, answer.pod), (None, lab.pod));
    }
}

#[test]
fn what_would_make_the_pod_invalid_is_denied_with_the_cause() {
    let mounted = json!([{"name": "logs", "mountPath": "/var/log/katib/"}]);
    let mut lab = Lab::new();
    lab.pod["spec"]["containers"][0]["volumeMounts"] = mounted;
    lab.assert_denied(
        "spec.containers[0].volumeMounts[0].mountPath is \"/var/log/katib/\", where Katib's \
         metrics-volume must be mounted.",
    );

    let taken = json!([{"name": "metrics-logger-and-collector"}]);
    let cases = [
        ("hostPID", json!(true), "spec.hostPID is true, but the collector needs shareProcess"),
        (
            "volumes",
            json!([{"name": "metrics-volume"}]),
            "spec.volumes[0].name is \"metrics-volume\"",
        ),
        (
            "initContainers",
            taken,
            "spec.initContainers[0].name is \"metrics-logger-and-collector\"",
        ),
    ];
    for (field, value, fault) in cases {
        let mut lab = Lab::new();
        lab.pod["spec"][field] = value;
        lab.assert_denied(fault);
    }
}

#[test]
fn tensorflow_events_cannot_stop_early() {
    let lab = Lab::new().collecting("TensorFlowEvent", "/events").stopping_early();
    lab.assert_denied("earlyStoppingRules is set, but the TensorFlowEvent collector cannot stop");
}

/// Katib's CRDs check no field, so any value can stand anywhere.
#[test]
fn no_value_of_the_wrong_type_makes_the_module_trap() {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        for (key, below) in value.as_object().into_iter().flatten() {
            pointers(below, format!("{at}/{}", key.replace('/', "~1")), all);
        }
        for (index, below) in value.as_array().into_iter().flatten().enumerate() {
            pointers(below, format!("{at}/{index}"), all);
        }
        all.push(at);
    }
    let base = Lab::new().collecting("File", "/out/m").stopping_early();
    let base = base.sharing_with_the_algorithm("/ckpt");
    let parts: [fn(&mut Lab) -> &mut Value; 3] = [
        |lab| &mut lab.pod["spec"],
        |lab| &mut lab.trial["spec"],
        |lab| &mut lab.suggestion["spec"],
    ];
    for part in parts {
        let mut all = Vec::new();
        pointers(part(&mut base.clone()), String::new(), &mut all);
        for pointer in &all {
            for wrong in [json!(null), json!(1.5), json!([[]]), json!({"a": 1})] {
                let mut lab = base.clone();
                *part(&mut lab).pointer_mut(pointer).unwrap() = wrong;
                let denial = lab.admit().denial;
                assert!(denial.as_ref().is_none_or(|text| text.contains("spec")), "{denial:?}");
            }
        }
    }
}
