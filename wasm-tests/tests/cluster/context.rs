//! What the server reads from the cluster, and what it does when it cannot.

use serde_json::{Value, json};
use slicegate_harness::ray::{self, Group};
use slicegate_harness::{
    Faults, Proxy, Scratch, Serve, creation_review, denial, eventually, output_in_time, patched,
};

use crate::support::*;

fn slot_for(serve: &Serve, pod: &Value) -> (usize, usize) {
    ray::slot(&patched(pod, &serve.admit("/mutate", pod)))
}

/// Admits a pod and stores it, with no webhook registered.
fn admit(serve: &Serve, pod: &Value) -> Value {
    cluster().create(&patched(pod, &serve.admit("/mutate", pod)))
}

fn assert_denied(response: &Value, parts: &[&str]) {
    for part in parts {
        assert!(denial(response).contains(part), "no {part:?} in {response}");
    }
}

#[test]
fn one_watch_serves_all_groups_and_each_list_names_one_group() {
    let proxy = Proxy::start(cluster());
    let twice = json!({"policies": [{"name": "tpu-pod"}, {"name": "again", "module": "tpu-pod"}]});
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).config(twice).start();
    let watches = || -> Vec<_> {
        proxy.requests().into_iter().filter(|target| target.contains("watch=true")).collect()
    };
    assert_eq!(slot_for(&serve, &Group::new("default", 4).indexed_pod(1, 2)), (1, 2));
    assert_eq!(watches().len(), 1, "it tries its right to watch, and rests until a list");

    for _ in 0..3 {
        let group = Group::new(&cluster().namespace("groups"), 4);
        let pods: Vec<_> = (0..5).map(|_| ray::slot(&admit(&serve, &group.pod()))).collect();
        assert_eq!(pods, [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0)]);
    }

    eventually("it watches", || watches().len() > 1);
    let [_, watch] = &watches()[..] else { panic!("{:?}", watches()) };
    assert!(
        watch.starts_with("/api/v1/pods?") && watch.contains("labelSelector=ray.io"),
        "{watch}"
    );
    let requests = proxy.requests();
    let is_list =
        |to: &&String| to.contains("/pods?") && !to.ends_with("limit=1") && !to.contains("watch=");
    let lists: Vec<_> = requests.iter().filter(is_list).collect();
    let (loads, lookups): (Vec<&String>, Vec<_>) =
        lists.iter().partition(|list| list.contains("limit="));
    assert!(loads.len() <= 3, "a namespace is loaded once: {loads:?}");
    assert!(lookups.len() >= 15, "each pod is confirmed: {lookups:?}");
    assert!(lookups.iter().all(|list| list.contains("group%3Dtpu")), "{lookups:?}");
    for list in lists {
        assert!(list.contains("/namespaces/groups-"), "{list}");
        assert!(!list.contains("resourceVersion"), "a cache could answer {list}");
    }
}

/// Under `fence`, a list that the cache answers is the only list, and gets find what it lacks.
fn answered_by_cache(serve: &Serve, proxy: &Proxy, pod: &Value) -> Option<(usize, usize)> {
    let taken = || serve.metric("slicegate_policy_events_total", &[]);
    let (requests, taken_before) = (proxy.requests().len(), taken());
    let slot = slot_for(serve, pod);
    let listed = proxy.requests()[requests..].iter().any(|target| target.contains("/pods?"));
    (!listed && taken() == taken_before).then_some(slot)
}

#[test]
fn a_namespace_is_loaded_when_first_listed_and_then_follows_every_change() {
    let proxy = Proxy::start(cluster());
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).config(tpu_pod("fence")).start();
    let other =
        Serve::builder().kubeconfig(cluster().kubeconfig()).config(tpu_pod("fence")).start();
    let group = Group::new(&cluster().namespace("loaded"), 64);
    let proposes = |slot| {
        eventually(&format!("the cache proposes {slot:?}"), || {
            answered_by_cache(&serve, &proxy, &group.pod()) == Some(slot)
        });
    };
    // Pods are listed by name, so these fill the first page.
    for number in 0..100 {
        let mut pod = group.pod();
        pod["metadata"]["name"] = format!("a-{number}").into();
        pod["metadata"]["labels"]["ray.io/group"] = "another".into();
        cluster().create(&pod);
    }
    let first = admit(&other, &group.pod());
    admit(&other, &group.pod());
    let early: Vec<_> = proxy.requests().into_iter().filter(|to| to.contains("/pods")).collect();
    assert!(early.iter().all(|to| to.ends_with("limit=1") || to.contains("watch=")), "{early:?}");

    proposes((0, 2));
    admit(&other, &group.pod());
    proposes((0, 3));
    cluster().pods(&group.namespace).delete(name(&first));
    proposes((0, 0));
}

#[test]
fn a_watch_that_the_api_server_ends_is_resumed_and_keeps_its_cache() {
    let proxy = Proxy::start(cluster());
    proxy.inject(Faults { watch_seconds: Some(1), ..Faults::default() });
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).config(tpu_pod("fence")).start();
    let group = Group::new(&cluster().namespace("resumed"), 4);
    let count = |part| proxy.requests().iter().filter(|target| target.contains(part)).count();
    for host in 1..3 {
        admit(&serve, &group.pod());
        let watches = count("watch=true");
        eventually("the watch is opened again", || count("watch=true") > watches);
        eventually("the cache has the pod", || {
            answered_by_cache(&serve, &proxy, &group.pod()) == Some((0, host))
        });
    }
    assert_eq!(count("limit=100"), 1, "{:?}", proxy.requests());
    assert!(!serve.process.log().contains("a watch is down"), "{}", serve.process.log());
}

#[test]
fn a_role_that_cannot_watch_never_gets_ready() {
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list"]}]);
    let serve = Serve::builder().kubeconfig(cluster().kubeconfig_with_rules(&rules)).spawn();
    serve.process.wait_for_log("cannot watch resource");
    eventually("it says why it is unready", || {
        serve.http.probe(&serve.url("/readyz")).is_err_and(|why| why.contains("cannot watch"))
    });
}

#[test]
fn terminating_pods_and_those_of_an_earlier_cluster_hold_no_slot() {
    let serve = Serve::builder().kubeconfig(pod_reader(cluster())).start();
    let group = Group::new(&cluster().namespace("holders"), 4);
    let mut lingering = group.pod();
    lingering["metadata"]["finalizers"] = json!(["example.com/linger"]);
    let first = admit(&serve, &lingering);
    assert_eq!(ray::slot(&admit(&serve, &group.pod())), (0, 1));

    cluster().pods(&group.namespace).delete(name(&first));
    // The first server's cache may yet show the pod alive.
    let serve = Serve::builder().kubeconfig(pod_reader(cluster())).start();
    assert_eq!(ray::slot(&admit(&serve, &group.pod())), (0, 0));
    assert_eq!(slot_for(&serve, &group.pod()), (0, 2));

    let successor = Group { owner: group.owner.replace('1', "2"), ..group };
    assert_eq!(slot_for(&serve, &successor.pod()), (0, 0));
}

#[test]
fn a_missing_permission_is_named() {
    let cluster = cluster();
    let group = Group::new(&cluster.namespace("forbidden"), 4);

    let serve = Serve::builder().kubeconfig(cluster.kubeconfig_with_rules(&json!([]))).spawn();
    serve.wait_for("/healthz");
    assert_denied(&serve.admit("/mutate", &group.pod()), &["list pods", "forbidden", "role"]);
    serve.process.wait_for_log("cannot list resource");
    assert_eq!(slot_for(&serve, &group.indexed_pod(1, 2)), (1, 2));

    let fence = Serve::builder().kubeconfig(pod_reader(cluster)).config(tpu_pod("fence")).start();
    assert_denied(&fence.admit("/mutate", &group.pod()), &["get rayclusters.ray.io", "forbidden"]);
}

#[test]
fn a_policy_reads_only_the_kinds_that_its_config_allows() {
    let config = json!({"policies": [{"name": "tpu-pod", "contextAwareResources": []}]});
    let serve = Serve::builder().kubeconfig(cluster().kubeconfig()).config(config).start();
    let pod = Group::new("default", 4).pod();
    assert_denied(&serve.admit("/mutate", &pod), &["list pods", "contextAwareResources"]);
}

#[test]
fn without_the_api_server_only_pods_that_need_context_are_refused() {
    let proxy = Proxy::start(cluster());
    let group = Group::new(&cluster().namespace("outage"), 4);
    let down = Faults { down: true, ..Faults::default() };
    let check_outage = |serve: &Serve| {
        assert_eq!(slot_for(serve, &group.indexed_pod(2, 3)), (2, 3));
        assert_denied(
            &serve.admit("/mutate", &group.pod()),
            &["list pods", "the API server is down"],
        );
    };

    proxy.inject(down.clone());
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).spawn();
    serve.wait_for("/healthz");
    check_outage(&serve);
    let unready = serve.http.probe(&serve.url("/readyz")).unwrap_err();
    assert!(unready.starts_with("503") && unready.contains("Pod"), "{unready}");

    proxy.heal();
    serve.wait_for("/readyz");
    let first = admit(&serve, &group.pod());
    admit(&serve, &group.pod());

    proxy.inject(down);
    let watch_is_up = || serve.metric("slicegate_watch_up", &[]) == 1.0;
    eventually("the watch is down", || !watch_is_up());
    check_outage(&serve);
    // Leaving the Service now would turn away the pods that it can serve.
    serve.http.probe(&serve.url("/readyz")).unwrap();

    cluster().pods(&group.namespace).delete(name(&first));
    proxy.heal();
    eventually("the watch is back", watch_is_up);
    assert_eq!(slot_for(&serve, &group.pod()), (0, 0), "a deletion during the outage counts");
}

#[test]
fn a_read_that_hangs_meets_a_deadline() {
    let proxy = Proxy::start(cluster());
    let serve = Serve::builder().kubeconfig(&proxy.kubeconfig).start();
    let pod = Group::new(&cluster().namespace("hang"), 4).pod();
    proxy.inject(Faults { reads_paused: true, ..Faults::default() });
    assert_denied(&serve.review("/mutate", &creation_review(&pod)), &["time limit"]);
    proxy.heal();
    assert_eq!(slot_for(&serve, &pod), (0, 0));
}

#[test]
fn run_live_sees_what_the_server_sees() {
    let role = pod_reader(cluster());
    let serve = Serve::builder().kubeconfig(&role).start();
    let group = Group::new(&cluster().namespace("live"), 4);
    for _ in 0..5 {
        admit(&serve, &group.pod());
    }
    let scratch = Scratch::new();
    let file = scratch.write("pods.yaml", format!("{0}\n---\n{0}\n", group.pod()));
    let run_live = |kubeconfig| {
        let mut command = Serve::command();
        command.args(["run", "--live", "-o", "json", "--kubeconfig"]).arg(kubeconfig).arg(&file);
        let output = output_in_time(|| command.output());
        (output.status.code(), serde_json::from_slice::<Vec<Value>>(&output.stdout).unwrap())
    };

    let (code, entries) = run_live(&role);
    assert_eq!(code, Some(0));
    assert_eq!(
        entries[0]["object"]["spec"],
        patched(&group.pod(), &serve.admit("/mutate", &group.pod()))["spec"]
    );
    assert_eq!([0, 1].map(|index| ray::slot(&entries[index]["object"])), [(1, 1), (1, 2)]);
    assert_eq!(cluster().pods(&group.namespace).list().len(), 5, "it stores nothing");

    let no_role = cluster().kubeconfig_with_rules(&json!([]));
    let (code, entries) = run_live(&no_role);
    assert_eq!(code, Some(1));
    assert!(entries[0]["message"].as_str().unwrap().contains("list pods"), "{}", entries[0]);
}
