//! Which pods belong to a Trial.

use serde_json::json;

use crate::lab::{COLLECTOR_IMAGE, Lab, object, reference, sidecar};

#[test]
fn other_pods_are_left_alone_with_the_reason() {
    let mut lab = Lab::new();
    lab.job["metadata"]["ownerReferences"] = json!([]);
    lab.assert_skipped(r#"no Trial owns the pod, as Job "tune-a1" has no owner"#);
    lab.job = json!(null);
    lab.assert_skipped(r#"Job "tune-a1" is not found in namespace "lab""#);
    lab.pod["metadata"]["ownerReferences"] = json!(null);
    lab.assert_skipped("no Trial owns the pod, as it has no owner");
}

#[test]
fn a_trial_of_another_api_group_is_not_katibs() {
    let mut lab = Lab::new();
    lab.job["metadata"]["ownerReferences"][0]["apiVersion"] = json!("example.com/v1");
    lab.assert_skipped("is of example.com/v1 Trial, which is not in ownerKinds");
}

#[test]
fn an_owner_of_another_kind_is_not_read_until_it_is_listed() {
    let mut lab = Lab::new().run_by("apps/v1", "ReplicaSet");
    lab.assert_skipped("is of apps/v1 ReplicaSet, which is not in ownerKinds");
    assert!(lab.reads().is_empty());

    let mut lab_with_job = Lab::new();
    lab_with_job.settings = json!({"ownerKinds": []});
    lab_with_job.assert_skipped("is of batch/v1 Job, which is not in ownerKinds");

    lab.settings = json!({"ownerKinds": [{"apiVersion": "apps/v1", "kind": "ReplicaSet"}]});
    lab.assert_denied("Let the policy katib-sidecar get apps/v1 ReplicaSet objects.");
}

#[test]
fn a_trainjob_is_reached_through_its_job_and_jobset() {
    let mut lab = Lab::new().run_by("trainer.kubeflow.org/v1alpha1", "TrainJob");
    let set = object("jobset.x-k8s.io/v1alpha2", "JobSet", "tune-a1", &[&lab.job]);
    let job = object("batch/v1", "Job", "tune-a1-node-0", &[&set]);
    lab.pod["metadata"]["ownerReferences"] = json!([reference(&job)]);
    lab.others = vec![set, job];
    assert_eq!(lab.injected()["metadata"]["labels"]["katib.kubeflow.org/trial"], "tune-a1");
}

#[test]
fn a_dead_end_does_not_hide_a_later_owner_and_nothing_is_read_twice() {
    let mut lab = Lab::new();
    let shared = object("batch/v1", "Job", "shared", &[]);
    let [left, right] = ["left", "right"].map(|name| object("batch/v1", "Job", name, &[&shared]));
    let gone = object("batch/v1", "Job", "gone", &[]);
    lab.pod["metadata"]["ownerReferences"] = json!([&gone, &left, &right, &lab.job].map(reference));
    lab.others = vec![shared, left, right];
    assert_eq!(sidecar(&lab.injected())["image"], COLLECTOR_IMAGE);
    assert_eq!(
        lab.reads().join(" "),
        "Job/gone Job/left Job/shared Job/right Job/tune-a1 Trial/tune-a1 Suggestion/tune \
         ConfigMap/katib-config"
    );
}

#[test]
fn a_missing_trial_denies() {
    let mut lab = Lab::new();
    lab.trial = json!(null);
    lab.assert_denied(r#"belongs to a Trial, but Trial "tune-a1" is not found in namespace "lab""#);
}

#[test]
fn any_other_failed_read_denies() {
    for kind in ["Job", "Trial", "Suggestion", "ConfigMap"] {
        let mut lab = Lab::new();
        lab.unreadable = Some(kind);
        let message = lab.denial();
        assert!(message.starts_with(kind) && message.contains("cannot be read: "), "{message}");
        assert!(message.contains("connection refused"), "{message}");
    }
}

#[test]
fn an_object_with_the_same_name_and_another_uid_is_not_the_owner() {
    let mut lab = Lab::new();
    lab.trial["metadata"]["uid"] = json!("newer");
    lab.assert_denied(r#"Trial "tune-a1" was replaced by another of that name"#);
    lab.job["metadata"]["uid"] = json!("newer");
    lab.assert_skipped(r#"Job "tune-a1" was replaced by another of that name"#);
}

#[test]
fn manifests_without_uids_are_matched_by_name() {
    let mut lab = Lab::new();
    (lab.trial["metadata"]["uid"], lab.job["metadata"]["uid"]) = (json!(null), json!(null));
    assert_eq!(sidecar(&lab.injected())["image"], COLLECTOR_IMAGE);
}

#[test]
fn a_cycle_ends_with_a_warning_that_shows_it() {
    let mut lab = Lab::new();
    let other = object("batch/v1", "Job", "other", &[&lab.job]);
    lab.job["metadata"]["ownerReferences"] = json!([reference(&other)]);
    lab.others = vec![other];
    let answer = lab.admit();
    assert_eq!((answer.denial, answer.pod), (None, lab.pod));
    assert_eq!(
        answer.warnings,
        ["No metrics collector is added: no Trial owns the pod, as the owners form a cycle: \
          Job \"tune-a1\" -> Job \"other\" -> Job \"tune-a1\". Mend their ownerReferences."]
    );
}

#[test]
fn the_walk_reads_at_most_sixteen_owners() {
    let behind = |links: usize| {
        let mut lab = Lab::new();
        for link in 0..links {
            let owner = lab.others.last().unwrap_or(&lab.job);
            let job = object("batch/v1", "Job", &format!("link-{link}"), &[owner]);
            lab.pod["metadata"]["ownerReferences"] = json!([reference(&job)]);
            lab.others.push(job);
        }
        lab
    };
    assert_eq!(sidecar(&behind(15).injected())["image"], COLLECTOR_IMAGE);
    behind(16).assert_denied("The pod has more than 16 direct and indirect owners");
}

#[test]
fn katibs_controller_is_exempt() {
    let mut lab = Lab::new();
    lab.user = "system:serviceaccount:kubeflow:katib-controller";
    lab.assert_skipped("Katib's controller creates this pod itself");
    lab.user = "system:serviceaccount:lab:katib-controller";
    assert_eq!(sidecar(&lab.injected())["image"], COLLECTOR_IMAGE);
}

/// A trial that runs `kinds`, each of which owns the next. The last owns the pod.
fn run_through(kinds: &[(&str, &str)]) -> Lab {
    let mut lab = Lab::new().run_by(kinds[0].0, kinds[0].1);
    for (api_version, kind) in &kinds[1..] {
        let child = object(api_version, kind, "tune-a1-train", &[&lab.job]);
        lab.pod["metadata"]["ownerReferences"] = json!([reference(&child)]);
        lab.others.push(child);
    }
    if kinds[0].1 == "PipelineRun" {
        lab.pod["metadata"]["labels"] = json!({"tekton.dev/pipelineRun": "tune-a1"});
    }
    lab
}

const OTHER_RUNNERS: [&[(&str, &str)]; 4] = [
    &[("argoproj.io/v1alpha1", "Workflow")],
    &[("tekton.dev/v1", "PipelineRun"), ("tekton.dev/v1", "TaskRun")],
    &[("tekton.dev/v1beta1", "PipelineRun"), ("tekton.dev/v1beta1", "TaskRun")],
    &[("kubeflow.org/v2beta1", "MPIJob"), ("batch/v1", "Job")],
];

#[test]
fn trials_of_argo_tekton_and_the_mpi_operator_get_their_collector() {
    for kinds in OTHER_RUNNERS {
        assert_eq!(sidecar(&run_through(kinds).injected())["image"], COLLECTOR_IMAGE, "{kinds:?}");
    }
}

#[test]
fn a_trial_behind_a_kind_that_is_not_listed_gets_a_warning_and_other_pods_none() {
    for kinds in OTHER_RUNNERS.into_iter().chain([&[("example.com/v1", "Sweep")][..]]) {
        let mut lab = run_through(kinds);
        lab.settings = json!({"ownerKinds": [{"apiVersion": "batch/v1", "kind": "Job"}]});
        let (api_version, kind) = kinds.iter().rfind(|(_, kind)| *kind != "Job").unwrap();
        let [warning] = lab.admit().warnings.try_into().unwrap();
        let fix =
            format!("Add {{apiVersion: {api_version}, kind: {kind}}} to the setting ownerKinds");
        assert!(warning.contains(r#"seems to belong to Trial "tune-a1""#), "{warning}");
        assert!(warning.contains(&fix) && warning.contains("let its role get"), "{warning}");

        lab.trial = json!(null);
        lab.assert_skipped("which is not in ownerKinds");
        assert_eq!(lab.admit().warnings, [""; 0]);
    }
}

#[test]
fn a_role_that_may_not_read_workflows_denies_no_pod() {
    let mut lab = run_through(OTHER_RUNNERS[0]);
    (lab.unreadable, lab.read_error) = (Some("Workflow"), "workflows is forbidden: Forbidden");
    let answer = lab.admit();
    assert_eq!((answer.denial, &answer.pod), (None, &lab.pod));
    assert_eq!(
        answer.warnings,
        ["No metrics collector is added: the pod seems to belong to Trial \"tune-a1\", but its \
          owner Workflow \"tune-a1\" is not read. Add {apiVersion: argoproj.io/v1alpha1, kind: \
          Workflow} to the policy's contextAwareResources, and let its role get that kind in the \
          API group argoproj.io."]
    );
    lab.read_error = "connection refused";
    lab.assert_denied("cannot be read: connection refused");
}

#[test]
fn a_caller_learns_nothing_of_a_trial_by_its_name_alone() {
    let mut lab = Lab::new();
    lab.trial["spec"]["primaryContainerName"] = json!("private");
    let told = crate::host::validate(&lab).0["message"].to_string();
    assert!(
        told.contains("No container has the primaryContainerName") && !told.contains("private"),
        "{told}"
    );

    let mut lab = Lab::new();
    lab.pod["metadata"]["ownerReferences"][0].as_object_mut().unwrap().remove("uid").unwrap();
    assert_eq!(lab.admit().pod, lab.pod);
    lab.pod["metadata"]["name"] = lab.trial["metadata"]["name"].clone();
    lab.pod["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "kubeflow.org/v1beta1", "kind": "Trial", "name": "any"}]);
    lab.assert_denied("was replaced by another of that name");
}
