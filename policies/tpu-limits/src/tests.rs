use serde_json::{Value, json};
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{Decision, Policy, Request, Resource, Settings as _, Severity};

use crate::{Settings, TpuLimits};

const ACCELERATOR: &str = "cloud.google.com/gke-tpu-accelerator";
const TOPOLOGY: &str = "cloud.google.com/gke-tpu-topology";
const SPOT: &str = "cloud.google.com/gke-spot";

fn settings() -> Settings {
    serde_json::from_value(json!({"rules": [
        {"namespaces": ["dev-free"]},
        {
            "name": "small",
            "namespaces": ["dev-*"],
            "accelerators": ["tpu-v6e-slice"],
            "maxChips": 32,
            "capacity": ["spot"],
        },
    ]}))
    .unwrap()
}

fn template(topology: &str) -> Value {
    json!({"spec": {
        "nodeSelector": {ACCELERATOR: "tpu-v6e-slice", TOPOLOGY: topology, SPOT: "true"},
        "containers": [{"name": "a", "resources": {"limits": {"google.com/tpu": 4}}}],
    }})
}

fn object(api_version: &str, kind: &str, spec: Value) -> Value {
    let metadata = json!({"namespace": "dev-a", "name": "w", "uid": kind});
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn pod(edit: impl FnOnce(&mut Value)) -> Value {
    let mut pod = object("v1", "Pod", template("4x4")["spec"].take());
    edit(&mut pod);
    pod
}

fn ray(mut group: Value, is_autoscaled: bool) -> Value {
    (group["groupName"], group["numOfHosts"], group["template"]) =
        ("g".into(), 4.into(), template("4x4"));
    let spec = json!({"enableInTreeAutoscaling": is_autoscaled, "workerGroupSpecs": [group]});
    object("ray.io/v1", "RayCluster", spec)
}

/// Every kind, with that many slices of 16 chips.
fn kinds(slices: u32) -> Vec<Value> {
    let job = |pods| json!({"parallelism": pods, "completions": pods, "template": template("4x4")});
    let replicas = json!({"replicas": 4 * slices, "template": template("4x4")});
    let cluster = ray(json!({"replicas": slices}), false);
    let ray_job = json!({"rayClusterSpec": cluster["spec"], "suspend": true});
    let entry =
        |name, replicas| json!({"name": name, "replicas": replicas, "template": {"spec": job(4)}});
    let group = json!({"size": 4, "workerTemplate": template("4x4")});
    vec![
        object("batch/v1", "Job", job(4 * slices)),
        object("batch/v1", "CronJob", json!({"jobTemplate": {"spec": job(4 * slices)}})),
        object("apps/v1", "Deployment", replicas.clone()),
        object("apps/v1", "StatefulSet", replicas.clone()),
        object("apps/v1", "ReplicaSet", replicas.clone()),
        object("v1", "ReplicationController", replicas),
        object(
            "jobset.x-k8s.io/v1alpha2",
            "JobSet",
            json!({"replicatedJobs": [entry("a", 1), entry("b", slices - 1)]}),
        ),
        object(
            "leaderworkerset.x-k8s.io/v1",
            "LeaderWorkerSet",
            json!({"replicas": slices, "leaderWorkerTemplate": group}),
        ),
        object("ray.io/v1", "RayService", json!({"rayClusterConfig": cluster["spec"]})),
        object("ray.io/v1", "RayCronJob", json!({"jobTemplate": ray_job})),
        object("ray.io/v1", "RayJob", ray_job),
        cluster,
    ]
}

fn create(object: Value) -> Decision {
    TpuLimits::admit(Request::create(object), &settings(), &MemoryContext::default())
}

fn update(old: &Value, new: &Value) -> Decision {
    let request = Request::update(old.clone(), new.clone());
    TpuLimits::admit(request, &settings(), &MemoryContext::default())
}

#[track_caller]
fn denies(decision: Decision, words: &str) {
    let mut errors = decision.findings.iter().filter(|it| it.severity == Severity::Error);
    assert!(errors.any(|error| error.text().contains(words)), "{decision:?}");
}

#[track_caller]
fn passes(decision: Decision) {
    assert_eq!(decision.findings, []);
}

#[test]
fn every_kind_is_counted_and_the_denial_names_the_rule() {
    for (fits, large) in kinds(2).into_iter().zip(kinds(3)) {
        passes(create(fits.clone()));
        denies(create(large.clone()), "the workload has 48 chips");
        denies(
            update(&fits, &large),
            r#"rules[1] of tpu-limits ("small", for namespaces dev-*) allows 32"#,
        );
    }
}

#[test]
fn the_first_rule_that_matches_applies_and_without_one_there_is_no_limit() {
    let in_namespace = |name: &str| {
        let mut large = kinds(3).remove(0);
        large["metadata"]["namespace"] = name.into();
        create(large)
    };
    passes(in_namespace("dev-free"));
    assert_eq!(in_namespace("my-dev-a").notes(), ["No rule is for the namespace my-dev-a."]);
}

#[test]
fn an_autoscaled_group_counts_at_its_maximum() {
    passes(create(ray(json!({"replicas": 0, "maxReplicas": 2}), true)));
    let large = ray(json!({"replicas": 0, "maxReplicas": 3}), true);
    denies(create(large), "Lower spec.workerGroupSpecs[0].maxReplicas");
    let open = |replicas: u32| ray(json!({"replicas": replicas, "maxReplicas": i32::MAX}), true);
    denies(create(open(0)), "Set it to at most 2.");
    passes(update(&open(1), &open(2)));
    denies(update(&open(2), &open(3)), "48 chips");
    denies(
        create(object("apps/v1", "DaemonSet", json!({"template": template("2x2")}))),
        "every node",
    );
}

#[test]
fn an_unreadable_count_does_not_lift_the_limit() {
    let negative = create(ray(json!({"replicas": -1, "minReplicas": 3}), false));
    assert!(negative.warnings()[0].contains("replicas is the number -1"), "{negative:?}");
    denies(negative, "the workload has 48 chips");

    let mut set = kinds(4).into_iter().find(|object| object["kind"] == "JobSet").unwrap();
    set["spec"]["replicatedJobs"][0]["replicas"] = json!(-1);
    denies(create(set), "Lower spec.replicatedJobs[1].replicas");
}

#[test]
fn a_group_that_its_minimum_makes_too_large_is_told_to_lower_that() {
    let large = ray(json!({"minReplicas": 3}), false);
    denies(create(large), "Lower spec.workerGroupSpecs[0].minReplicas");
}

#[test]
fn a_train_job_without_its_runtime_is_said_to_be_uncounted() {
    let spec = json!({"runtimeRef": {"name": "jax"}});
    let decision = create(object("trainer.kubeflow.org/v1alpha1", "TrainJob", spec));
    let expected = "tpu-limits cannot count the chips: spec.runtimeRef names no runtime";
    assert!(
        decision.allowed() && decision.findings[0].problem.starts_with(expected),
        "{decision:?}"
    );
}

#[test]
fn an_update_that_adds_nothing_passes() {
    for ((large, smaller), larger) in kinds(4).iter().zip(&kinds(3)).zip(&kinds(5)) {
        passes(update(large, large));
        passes(update(large, smaller));
        denies(update(large, larger), "80 chips");
    }
    let on = |accelerator: &str, replicas: u32| {
        let mut template = template("2x2");
        template["spec"]["nodeSelector"][ACCELERATOR] = accelerator.into();
        object("apps/v1", "Deployment", json!({"replicas": replicas, "template": template}))
    };
    passes(update(&on("tpu7x", 2), &on("tpu7x", 1)));
    denies(update(&on("tpu7x", 1), &on("tpu7x", 2)), r#"selects "tpu7x""#);
    denies(update(&on("tpu7x", 1), &on("tpu-v5p-slice", 1)), "allows only tpu-v6e-slice");
}

#[test]
fn a_pod_counts_as_its_slice_whatever_it_says_of_itself() {
    passes(create(pod(|_| {})));
    let large = pod(|pod| {
        pod["spec"]["nodeSelector"][TOPOLOGY] = "16x16".into();
        pod["metadata"]["annotations"] =
            json!({"slicegate.io/hosts": "1", "slicegate.io/ignore": "too-many-chips"});
        pod["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "batch/v1", "kind": "Job", "name": "a", "controller": true}]);
    });
    denies(create(large.clone()), "256 chips");
    let mut in_init = large.clone();
    in_init["spec"]["initContainers"] = in_init["spec"]["containers"].take();
    denies(create(in_init), "256 chips");
    let mut head = ray(json!({"replicas": 2}), false);
    head["spec"]["headGroupSpec"] = json!({"template": template("2x2")});
    denies(create(head), "36 chips");
}

#[test]
fn claimed_chips_count_by_the_nodes_that_they_are_on() {
    let claiming = |topology: &str, pods: u32| {
        let mut template = template(topology);
        template["spec"]["containers"][0]["resources"] = json!({"claims": [{"name": "t"}]});
        template["spec"]["resourceClaims"] =
            json!([{"name": "t", "resourceClaimTemplateName": "tpus"}]);
        object("batch/v1", "Job", json!({"parallelism": pods, "template": template}))
    };
    passes(create(claiming("4x8", 8)));
    denies(create(claiming("16x16", 64)), "256 chips (64 pods × 4 chips)");
    denies(create(claiming("2x2", 9)), "36 chips");

    let mut anywhere = claiming("2x2", 9);
    anywhere["spec"]["template"]["spec"]["nodeSelector"] = json!({});
    let with_class = |class: &str| {
        let devices =
            json!({"spec": {"devices": {"requests": [{"exactly": {"deviceClassName": class}}]}}});
        let mut claim = object("resource.k8s.io/v1", "ResourceClaimTemplate", devices);
        claim["metadata"]["name"] = "tpus".into();
        TpuLimits::admit(
            Request::create(anywhere.clone()),
            &settings(),
            &MemoryContext::new([claim]),
        )
    };
    denies(with_class("tpu.google.com"), "72 chips");
    assert!(with_class("gpu.example.com").allowed());
}

#[test]
fn what_keeps_others_out_of_a_pool_counts_as_the_pool() {
    const POOL: &str = "cloud.google.com/gke-nodepool";
    let jobs = |replicas: u32, template: &Value, is_exclusive: bool| {
        let job = json!({"name": "w", "replicas": replicas, "template": {"spec": {"template": template}}});
        let mut set =
            object("jobset.x-k8s.io/v1alpha2", "JobSet", json!({"replicatedJobs": [job]}));
        if is_exclusive {
            set["metadata"]["annotations"] =
                json!({"alpha.jobset.sigs.k8s.io/exclusive-topology": POOL});
        }
        create(set)
    };
    passes(jobs(1, &template("4x8"), true));
    denies(jobs(8, &template("4x8"), true), "256 chips (8 × 1 pod × 4 chips, each rounded up");

    let mut part = template("16x16");
    part["metadata"] = json!({"annotations": {"cloud.google.com/gke-tpu-slice-topology": "2x2"}});
    passes(jobs(8, &part, false));
    denies(jobs(1, &part, true), "256 chips");
    let mut chipless = template("16x16");
    chipless["spec"]["containers"][0]["resources"] = json!({});
    assert!(jobs(1, &chipless, false).allowed());
    denies(jobs(1, &chipless, true), "256 chips");

    let apart_from = |app: &str| {
        let mut template = template("4x8");
        let term = json!({"topologyKey": POOL, "labelSelector": {"matchLabels": {"app": app}}});
        template["metadata"] = json!({"labels": {"app": "a"}});
        template["spec"]["affinity"] =
            json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
        create(object("apps/v1", "Deployment", json!({"replicas": 8, "template": template})))
    };
    passes(apart_from("b"));
    denies(apart_from("a"), "256 chips");

    let group = json!({"size": 8, "subGroupPolicy": {"subGroupSize": 2}, "workerTemplate": template("4x8")});
    let set = object(
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        json!({"leaderWorkerTemplate": group}),
    );
    denies(create(set), "128 chips");
}

#[test]
fn a_suspended_group_counts_as_it_will_be() {
    passes(create(ray(json!({"replicas": 9, "maxReplicas": 2, "suspend": true}), false)));
    denies(
        create(ray(json!({"replicas": 3, "suspend": true}), false)),
        "Lower spec.workerGroupSpecs[0].replicas",
    );
    denies(create(ray(json!({"minReplicas": 3, "suspend": true}), false)), "[0].minReplicas");
}

#[test]
fn a_leader_counts_by_its_own_template() {
    let set = |replicas: u32, size: u32, leader: Value| {
        let group =
            json!({"size": size, "leaderTemplate": leader, "workerTemplate": template("4x4")});
        let spec = json!({"replicas": replicas, "leaderWorkerTemplate": group});
        create(object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec))
    };
    passes(set(2, 4, template("4x4")));
    passes(set(2, 5, json!({})));
    denies(set(3, 5, json!({})), "48 chips (3 × 4 pods × 4 chips)");
    denies(set(1, 4, template("8x8")), "64 chips");
}

#[test]
fn only_what_a_pod_demands_of_its_nodes_counts() {
    let without = |key: &str, terms: Value| {
        create(pod(|pod| {
            pod["spec"]["nodeSelector"].as_object_mut().unwrap().remove(key);
            let required = json!({"nodeSelectorTerms": terms});
            pod["spec"]["affinity"]["nodeAffinity"] =
                json!({"requiredDuringSchedulingIgnoredDuringExecution": required});
        }))
    };
    let term = |key: &str, values: &[&str]| {
        let expression = json!({"key": key, "operator": "In", "values": values});
        json!({"matchExpressions": [expression]})
    };
    passes(without(ACCELERATOR, json!([term(ACCELERATOR, &["tpu-v6e-slice"])])));
    passes(without(SPOT, json!([term("cloud.google.com/gke-provisioning", &["spot"])])));
    for (key, terms, words) in [
        (ACCELERATOR, json!([]), "names no accelerator"),
        (ACCELERATOR, json!([term(ACCELERATOR, &["tpu-v6e-slice", "tpu7x"])]), "\"tpu7x\""),
        (ACCELERATOR, json!([term(ACCELERATOR, &["tpu-v6e-slice"]), {}]), "names no accelerator"),
        (TOPOLOGY, json!([term(TOPOLOGY, &["2x2", "8x8"])]), "64 chips"),
        (TOPOLOGY, json!([term(TOPOLOGY, &["8x8"]), term("zone", &["a"])]), "64 chips"),
        (SPOT, json!([]), "which means on-demand"),
        (SPOT, json!([term(SPOT, &["true", "false"])]), "which means on-demand"),
        (SPOT, json!([term(SPOT, &["true"]), term("zone", &["a"])]), "which means on-demand"),
        ("", json!([term("cloud.google.com/reservation-name", &["r"])]), "reservation capacity"),
    ] {
        denies(without(key, terms), words);
    }
}

#[test]
fn the_scale_subresource_is_judged_as_an_update_of_its_own_workload() {
    let mut cpu =
        object("apps/v1", "Deployment", json!({"template": {"spec": {"containers": []}}}));
    cpu["spec"]["replicas"] = 8.into();
    let mut context = MemoryContext::new([cpu, kinds(2).remove(3)]);
    let scale = |context: &MemoryContext, kind: &str, from: u32, to: u32| {
        let [old, new] =
            [from, to].map(|n| object("autoscaling/v1", "Scale", json!({"replicas": n})));
        let resource = Resource { group: "apps".into(), resource: slicegate_k8s::plural(kind) };
        let request =
            Request { resource, sub_resource: Some("scale".into()), ..Request::update(old, new) };
        TpuLimits::admit(request, &settings(), context)
    };
    passes(scale(&context, "StatefulSet", 4, 8));
    denies(scale(&context, "StatefulSet", 8, 9), "48 chips");
    assert!(scale(&context, "Deployment", 8, 100).allowed());
    context.refused_kinds.push("StatefulSet".into());
    denies(scale(&context, "StatefulSet", 4, 8), "has not been granted access");
    passes(scale(&context, "StatefulSet", 20, 16));
}

#[test]
fn a_rule_that_could_never_match_is_refused() {
    for (rule, words) in [
        (json!({"namespaces": ["dev-.*"]}), r#"rules[0].namespaces has "dev-.*""#),
        (json!({"namespaces": ["dev, test"]}), "which no namespace can match"),
        (json!({"namespaces": []}), "leave it out"),
        (json!({"accelerators": ["v6e"]}), "such as tpu-v6e-slice"),
    ] {
        let settings: Settings = serde_json::from_value(json!({"rules": [rule]})).unwrap();
        assert!(settings.check().unwrap_err().contains(words), "{words}");
    }
}

#[test]
fn no_rules_and_a_hidden_rule_are_refused() {
    let check = |settings| serde_json::from_value::<Settings>(settings).unwrap().check();
    for nothing in [json!({}), json!({"rules": null})] {
        assert!(check(nothing).unwrap_err().contains("or write `rules: []`"));
    }
    assert_eq!(check(json!({"rules": []})), Ok(()));
    let rule = |names: &str| match names {
        "" => json!({}),
        _ => json!({"namespaces": Vec::from_iter(names.split(' '))}),
    };
    for (earlier, last, is_hidden) in [
        (&[""][..], "dev-a", true),
        (&["?*"], "", true),
        (&["dev-*"], "dev-a dev-?b*", true),
        (&["dev-*", "test"], "test dev-a", true),
        (&["a", "a?*"], "a*", true),
        (&["dev-*"], "dev-a test", false),
        (&["dev-?"], "dev-*", false),
        (&["*-a"], "dev-*", false),
        (&["a", "a?", "a???*"], "a*", false),
    ] {
        let rules: Vec<_> = earlier.iter().chain([&last]).map(|names| rule(names)).collect();
        let hidden = format!("rules[{}] never applies", earlier.len());
        let found = check(json!({"rules": rules})).map_err(|why| why.starts_with(&hidden));
        assert_eq!(found, if is_hidden { Err(true) } else { Ok(()) }, "{earlier:?} {last}");
    }
}

fn owned_by(mut child: Value, owner: &Value) -> Value {
    let (metadata, kind) = (&owner["metadata"], &owner["kind"]);
    child["metadata"]["ownerReferences"] = json!([{
        "apiVersion": owner["apiVersion"], "kind": kind, "controller": true,
        "name": metadata["name"], "uid": metadata["uid"],
    }]);
    child
}

fn sent_by(user: &str, object: &Value, stored: &[&Value]) -> Decision {
    let mut request = Request::create(object.clone());
    request.user_info.username = user.into();
    let settings = Settings { controllers: vec!["*:ops:operator".into()], ..settings() };
    TpuLimits::admit(request, &settings, &MemoryContext::new(stored.iter().copied().cloned()))
}

#[test]
fn only_a_controller_may_restart_an_older_workload_and_only_as_it_is() {
    const REAL: &str = "system:serviceaccount:kube-system:job-controller";
    let on = |topology: &str| pod(|pod| pod["spec"]["nodeSelector"][TOPOLOGY] = topology.into());
    let job = object("batch/v1", "Job", json!({"parallelism": 16, "template": template("8x8")}));
    let child = owned_by(on("8x8"), &job);
    passes(sent_by(REAL, &child, &[&job]));
    passes(sent_by("system:serviceaccount:ops:operator", &child, &[&job]));

    denies(sent_by("mallory", &child, &[&job]), "64 chips");
    denies(
        sent_by("system:serviceaccount:dev-a:job-controller", &child, &[&job]),
        "setting controllers",
    );
    denies(sent_by(REAL, &child, &[]), "64 chips");
    denies(sent_by(REAL, &owned_by(on("16x16"), &job), &[&job]), "256 chips");
    let mut namesake = job.clone();
    namesake["metadata"]["uid"] = "another".into();
    denies(sent_by(REAL, &child, &[&namesake]), "64 chips");
}

#[test]
fn an_older_leader_worker_set_gets_workers_only_for_its_own_leaders() {
    let group = json!({"size": 17, "leaderTemplate": {}, "workerTemplate": template("8x8")});
    let spec = json!({"replicas": 1, "leaderWorkerTemplate": group});
    let set = object("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec);
    let leaders = owned_by(object("apps/v1", "StatefulSet", json!({"replicas": 1})), &set);
    let workers_of = |name: &str| {
        let mut leader = owned_by(object("v1", "Pod", json!({})), &leaders);
        leader["metadata"]["name"] = name.into();
        let spec = json!({"replicas": 16, "template": template("8x8")});
        let workers = owned_by(object("apps/v1", "StatefulSet", spec), &leader);
        sent_by("system:serviceaccount:lws-system:manager", &workers, &[&set, &leaders, &leader])
    };
    passes(workers_of("w-0"));
    denies(workers_of("w-1"), "64 chips");
}

#[test]
fn a_limit_without_a_value_is_refused() {
    for (rule, words) in [
        (json!({"maxChips": null}), "maxChips is null, but must be a whole number"),
        (json!({"maxChips": "32"}), "without quotes"),
        (json!({"accelerators": null}), "has no value"),
        (json!({"maxChip": 32}), "unknown field `maxChip`"),
    ] {
        let error = serde_json::from_value::<Settings>(json!({"rules": [rule]})).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
