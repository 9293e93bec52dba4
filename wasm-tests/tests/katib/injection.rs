//! What each kind of collector does to a pod.

use serde_json::json;

use crate::lab::{COLLECTOR_IMAGE, Lab, primary, sidecar, sidecar_args};

#[test]
fn a_trial_pod_gets_labels_env_a_sidecar_and_a_wrapper() {
    let lab = Lab::new();
    let mounts = json!([{"name": "metrics-volume", "mountPath": "/var/log/katib"}]);
    let script =
        r#""$@" 1>/var/log/katib/metrics.log 2>&1 && echo completed > /var/log/katib/$$$$.pid"#;
    let source = json!({"fieldRef": {"fieldPath": "metadata.labels['katib.kubeflow.org/trial']"}});
    let mut expected = lab.pod.clone();
    expected["metadata"]["labels"] =
        json!({"katib.kubeflow.org/experiment": "tune", "katib.kubeflow.org/trial": "tune-a1"});
    expected["spec"] = json!({
        "shareProcessNamespace": true,
        "volumes": [{"name": "metrics-volume", "emptyDir": {}}],
        "containers": [
            {
                "name": "fit",
                "image": "fit:1",
                "command": ["sh", "-c", script, "sh"],
                "args": ["python", "fit.py", "--tag=a b"],
                "env": [{"name": "KATIB_TRIAL_NAME", "valueFrom": source}],
                "volumeMounts": mounts,
            },
            {
                "name": "metrics-logger-and-collector",
                "image": COLLECTOR_IMAGE,
                "imagePullPolicy": "IfNotPresent",
                "args": [
                    "-t", "tune-a1", "-m", "loss;f1", "-o-type", "minimize",
                    "-s-db", "katib-db-manager.kubeflow:6789",
                    "-path", "/var/log/katib/metrics.log", "-format", "TEXT",
                ],
                "resources": {
                    "requests": {"cpu": "50m", "memory": "10Mi", "ephemeral-storage": "500Mi"},
                    "limits": {"cpu": "500m", "memory": "100Mi", "ephemeral-storage": "5Gi"},
                },
                "volumeMounts": mounts,
            },
        ],
    });
    assert_eq!(lab.injected(), expected);
}

#[test]
fn a_file_collector_with_a_stopping_rule_mounts_the_files_folder() {
    let mut lab = Lab::new().collecting("File", "/out/m.json").stopping_early();
    lab.trial["spec"]["metricsCollector"]["source"]["fileSystemPath"]["format"] = json!("JSON");
    let pod = lab.injected();
    for container in [primary(&pod), sidecar(&pod)] {
        assert_eq!(
            container["volumeMounts"],
            json!([{"name": "metrics-volume", "mountPath": "/out"}])
        );
    }
    let tail = "-path /out/m.json -format JSON -stop-rule loss;2.5;greater;0 \
                -s-earlystop tune-tpe.lab:6788";
    assert!(sidecar_args(&pod).ends_with(tail), "{pod}");
    assert!(primary(&pod)["command"][2].as_str().unwrap().starts_with(r#""$@" || if "#), "{pod}");
}

#[test]
fn every_flag_comes_in_order() {
    let mut lab = Lab::new().stopping_early();
    lab.trial["spec"]["metricsCollector"]["source"]["filter"]["metricsFormat"] = json!(["a", "b"]);
    let rule = json!({"name": "f1", "value": "0.1", "comparison": "less", "startStep": 4});
    lab.trial["spec"]["earlyStoppingRules"].as_array_mut().unwrap().push(rule);
    lab.settings = json!({
        "dbManagerAddress": "db.ml:7000",
        "collectors": [{"kind": "StdOut", "image": "c", "waitAllProcesses": false}],
    });
    assert_eq!(
        sidecar_args(&lab.injected()),
        "-t tune-a1 -m loss;f1 -o-type minimize -s-db db.ml:7000 -path /var/log/katib/metrics.log \
         -f a;b -format TEXT -w false -stop-rule loss;2.5;greater;0 -stop-rule f1;0.1;less;4 \
         -s-earlystop tune-tpe.lab:6788"
    );
}

#[test]
fn tensorflow_events_mount_the_folder_as_written() {
    let pod = Lab::new().collecting("TensorFlowEvent", "/events/").injected();
    assert_eq!(sidecar(&pod)["name"], "metrics-collector");
    assert_eq!(sidecar(&pod)["resources"]["limits"]["memory"], "1Gi");
    assert_eq!(sidecar(&pod)["volumeMounts"][0]["mountPath"], "/events/");
    assert!(sidecar_args(&pod).ends_with(":6789 -path /events/"), "{pod}");
    assert_eq!(primary(&pod)["command"][2], r#""$@" && echo completed > /events/$$$$.pid"#);
}

#[test]
fn a_collector_without_a_path_needs_no_volume_wrapper_or_command() {
    let mut lab = Lab::new().collecting("PrometheusMetric", "").running(&[]);
    lab.settings = json!({"collectors": [{"kind": "PrometheusMetric", "image": "scraper"}]});
    let pod = lab.injected();
    assert_eq!(sidecar(&pod)["name"], "metrics-collector");
    assert!(sidecar_args(&pod).ends_with("-s-db katib-db-manager.kubeflow:6789"), "{pod}");
    assert_eq!(pod["spec"]["shareProcessNamespace"], true);
    assert_eq!((&pod["spec"]["volumes"], &primary(&pod)["command"]), (&json!(null), &json!([])));
}

#[test]
fn a_custom_collector_is_added_whole_and_nothing_is_wrapped() {
    let custom = json!({"name": "mine", "image": "mine:1", "args": ["$(X)"], "newField": 1});
    let cases = [("", "", None), ("/a/b", "File", Some("/a")), ("/a/b", "Directory", Some("/a/b"))];
    for (path, kind, folder) in cases {
        let mut lab = Lab::new().collecting("Custom", path);
        let collector = &mut lab.trial["spec"]["metricsCollector"];
        collector["collector"]["customCollector"] = custom.clone();
        collector["source"]["fileSystemPath"]["kind"] = json!(kind);
        lab.config = None;
        let mut expected = custom.clone();
        if let Some(folder) = folder {
            expected["volumeMounts"] = json!([{"name": "metrics-volume", "mountPath": folder}]);
        }
        let pod = lab.injected();
        assert_eq!(sidecar(&pod), &expected);
        assert_eq!(primary(&pod)["volumeMounts"], expected["volumeMounts"]);
        assert_eq!(primary(&pod)["command"], primary(&lab.pod)["command"]);
    }
}

#[test]
fn the_suggestion_volume_goes_to_the_primary_container_only() {
    let pod = Lab::new().sharing_with_the_algorithm("/ckpt").injected();
    let claim =
        json!({"name": "suggestion-volume", "persistentVolumeClaim": {"claimName": "tune-tpe"}});
    let mount =
        json!({"name": "suggestion-volume", "mountPath": "/ckpt", "subPath": "tune/tune-a1"});
    assert_eq!(pod["spec"]["volumes"][0], claim);
    assert_eq!(primary(&pod)["volumeMounts"][0], mount);
    assert_eq!(sidecar(&pod)["volumeMounts"].as_array().unwrap().len(), 1);

    let pod = Lab::new().sharing_with_the_algorithm("").injected();
    assert_eq!(pod["spec"]["volumes"], json!([{"name": "metrics-volume", "emptyDir": {}}]));
}

#[test]
fn a_primary_pod_needs_its_suggestion() {
    let mut lab = Lab::new();
    lab.suggestion["metadata"]["name"] = json!("another");
    lab.assert_denied(r#"Suggestion "tune", which Trial "tune-a1" needs, is not found"#);
    lab.trial["metadata"]["labels"] = json!({});
    lab.assert_denied(r#"metadata.labels["katib.kubeflow.org/experiment"] is not set"#);
}

#[test]
fn pushing_and_worker_pods_get_labels_and_env_and_need_nothing_else() {
    let mut worker = Lab::new();
    worker.trial["spec"]["primaryPodLabels"] = json!({"role": "chief"});
    let cases = [
        (Lab::new().collecting("Push", ""), "pushes its metrics"),
        (worker, "the pod lacks the label role=chief"),
    ];
    for (mut lab, reason) in cases {
        (lab.suggestion, lab.config) = (json!(null), None);
        let mut pod = lab.without_collector(reason);
        assert_eq!(pod["metadata"]["labels"]["katib.kubeflow.org/trial"], "tune-a1");
        let env = pod["spec"]["containers"][0].as_object_mut().unwrap().remove("env");
        assert_eq!(env.unwrap()[0]["name"], "KATIB_TRIAL_NAME");
        assert_eq!(pod["spec"], lab.pod["spec"]);
    }
}

#[test]
fn the_trials_labels_win_but_do_not_decide_which_pod_is_primary() {
    let mut lab = Lab::new();
    lab.trial["metadata"]["labels"]["role"] = json!("chief");
    lab.trial["spec"]["primaryPodLabels"] = json!({"role": "chief"});
    lab.pod["metadata"]["labels"] = json!({"role": "chief"});
    assert_eq!(sidecar(&lab.injected())["image"], COLLECTOR_IMAGE);

    lab.pod["metadata"]["labels"] = json!({"role": "worker", "own": "kept"});
    let labels = &lab.without_collector("lacks the label")["metadata"]["labels"];
    assert_eq!((&labels["role"], &labels["own"]), (&json!("chief"), &json!("kept")));
}

#[test]
fn without_primary_pod_labels_only_the_master_of_a_tfjob_or_pytorchjob_is_primary() {
    for kind in ["TFJob", "PyTorchJob"] {
        for key in ["job-role", "tf-job-role", "pytorch-job-role", "training.kubeflow.org/job-role"]
        {
            let mut lab = Lab::new().run_by("kubeflow.org/v1", kind);
            lab.pod["metadata"]["labels"][key] = json!("master");
            assert_eq!(sidecar(&lab.injected())["image"], COLLECTOR_IMAGE);
            lab.pod["metadata"]["labels"][key] = json!("worker");
            lab.without_collector(&format!("the pod is not the {kind}'s master"));
        }
    }
    for kind in ["MPIJob", "XGBoostJob"] {
        let pod = Lab::new().run_by("kubeflow.org/v1", kind).injected();
        assert_eq!(sidecar(&pod)["image"], COLLECTOR_IMAGE);
    }
}

#[test]
fn the_collector_none_leaves_the_pod_alone() {
    Lab::new().collecting("None", "").assert_skipped(r#"Trial "tune-a1" has the collector None"#);
}

#[test]
fn what_the_user_wrote_stays_and_comes_first() {
    let mut lab = Lab::new();
    let spec = &mut lab.pod["spec"];
    spec["newField"] = json!({"a": [1.5]});
    spec["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
    spec["containers"][0]["env"] = json!([{"name": "KATIB_TRIAL_NAME", "value": "mine"}]);
    spec["containers"].as_array_mut().unwrap().push(json!({"name": "proxy", "image": "p"}));
    let pod = lab.injected();
    for field in ["newField", "volumes/0", "containers/0/env", "containers/1"] {
        let pointer = format!("/spec/{field}");
        assert_eq!(pod.pointer(&pointer), lab.pod.pointer(&pointer), "{field}");
    }
    assert_eq!(pod["spec"]["containers"][2]["image"], COLLECTOR_IMAGE);
}

#[test]
fn a_semicolon_is_warned_of_in_a_list_and_denied_in_a_stopping_rule() {
    let mut lab = Lab::new().stopping_early();
    lab.trial["spec"]["objective"]["additionalMetricNames"] = json!(["a;b"]);
    assert_eq!(
        lab.admit().warnings,
        ["In Trial \"tune-a1\", spec.objective.additionalMetricNames[0] is \"a;b\", which the \
          collector splits at \";\". Rename the metric."]
    );
    lab.trial["spec"]["earlyStoppingRules"][0]["name"] = json!("a;b");
    lab.assert_denied(r#"spec.earlyStoppingRules[0].name is "a;b", which the collector splits"#);
}
