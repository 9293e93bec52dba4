//! Hangs that take time to show, under the real scheduler and controllers. The dump's clock is put forward.

use serde_json::{Value, json};
use slicegate_harness::eventually;

use crate::lab::Lab;
use crate::site::{Site, name};
use crate::stand_ins::container_status;
use crate::support::piped;
use crate::watch;

const AS_IS: &Value = &Value::Null;
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// What plants it, the kind, its code, and a part of its message.
type Hang = (fn(&Site), &'static str, &'static str, &'static str);

const HANGS: [Hang; 7] = [
    (one_worker_ends, "Job", "worker-ended", "it still has 1 running peer"),
    (sidecars_stay, "Job", "only-sidecars-run", "Only \"proxy\" still runs"),
    (stays_unready, "Deployment", "never-ready", "has not been ready for"),
    (old_pod_stays, "Job", "pod-not-terminating", "its own old pod"),
    (rolls_out, "Deployment", "rollout-blocked", "waits for the chips of the old pod"),
    (no_ids, "Job", "no-worker-ids", "Indexed"),
    (nodes_dns, "Job", "dns-policy", "hostNetwork"),
];

fn running(site: &Site, edit: &Value) -> Vec<Value> {
    site.pool("a", AS_IS);
    site.submit("train", edit);
    site.pods("train", "Running")
}

fn exited() -> Value {
    container_status(json!({"terminated": {"exitCode": 0, "finishedAt": LONG_AGO}}))
}

fn one_worker_ends(site: &Site) {
    let pod = &running(site, AS_IS)[0];
    let status = json!({"phase": "Succeeded", "containerStatuses": [exited()]});
    site.cluster.pods(&site.namespace).patch_status(name(pod), &status);
}

fn sidecars_stay(site: &Site) {
    let mut proxy = container_status(json!({"running": {}}));
    proxy["name"] = "proxy".into();
    for pod in running(site, AS_IS) {
        let status = json!({"containerStatuses": [exited(), proxy]});
        site.cluster.pods(&site.namespace).patch_status(name(&pod), &status);
    }
}

/// Two servers, each on one host.
fn servers(site: &Site) -> Vec<Value> {
    let single = json!({"cloud.google.com/gke-tpu-topology": "2x2"});
    site.pool("a", AS_IS);
    for host in 0..2 {
        site.cluster
            .objects("v1", "Node", "")
            .patch(&site.node("a", host), &json!({"metadata": {"labels": single}}));
    }
    site.submit("train", &json!({"spec": {"nodeSelector": single}}));
    site.pods("train", "Running")
}

fn set_ready(site: &Site, pods: &[Value], status: &str) {
    let ready = json!({"type": "Ready", "status": status, "lastTransitionTime": LONG_AGO});
    let container = container_status(json!({"running": {"startedAt": LONG_AGO}}));
    let status = json!({"conditions": [ready], "containerStatuses": [container]});
    for pod in pods {
        site.cluster.pods(&site.namespace).patch_status(name(pod), &status);
    }
}

fn stays_unready(site: &Site) {
    set_ready(site, &servers(site), "False");
}

fn rolls_out(site: &Site) {
    set_ready(site, &servers(site), "True");
    let revised = json!({"spec": {"template": {"metadata": {"labels": {"revision": "2"}}}}});
    site.cluster.objects("apps/v1", "Deployment", &site.namespace).patch("train", &revised);
}

fn old_pod_stays(site: &Site) {
    let (pod, pods) = (&running(site, AS_IS)[1], site.cluster.pods(&site.namespace));
    pods.patch(name(pod), &json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    pods.delete(name(pod));
}

fn no_ids(site: &Site) {
    site.pool("a", AS_IS);
    let mut job = site.manifest("train", AS_IS);
    job["spec"]["completionMode"] = "NonIndexed".into();
    site.cluster.create(&job);
}

fn nodes_dns(site: &Site) {
    running(site, &json!({"spec": {"hostNetwork": true}}));
}

#[test]
fn each_hang_is_named_once_its_time_has_passed() {
    let lab = Lab::start(&[]);
    let planted = HANGS.map(|hang| (lab.site(hang.1), hang));
    let (healthy, path) = (lab.site("Job"), lab.files.path().join("dump.json"));
    let watch = watch::start_as_charted(&lab.cluster);
    lab.run(|| {
        running(&healthy, AS_IS);
        planted.iter().for_each(|(site, (plant, ..))| plant(site));
        eventually("each hang is named", || {
            lab.doctor(&["--dump", path.to_str().unwrap()]);
            let mut dump: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            let time = &mut dump["items"].as_array_mut().unwrap().last_mut().unwrap()["time"];
            *time = (time.as_i64().unwrap() + 4 * 3600).into();
            let report = piped(dump.to_string(), &["doctor", "-o", "report"]).json();
            planted
                .iter()
                .try_for_each(|(site, (_, _, code, text))| site.has(&report, code, text))?;
            healthy.is(&report, "train", "running", "")
        });
        // Only the API server can date a deletion, so that one hang is still minutes away.
        let due = planted.iter().filter(|(_, hang)| hang.2 != "pod-not-terminating");
        watch::tells_of(&lab.cluster, due.map(|(site, hang)| (site, hang.2)));
        watch::agrees_with_doctor(&watch, lab.cluster.kubeconfig());
    });
}
