//! One API server for all tests. A controller acts on every group, so the tests take turns.

mod controller;
mod objects;
mod proxy;

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use slicegate_harness::{Cluster, Objects, eventually, render_chart, repository, upstream_if_set};

pub use controller::Controller;
pub use objects::*;
pub use proxy::{Proxy, Verdict};

/// The namespace of the Helm release.
pub const RELEASE: &str = "slicegate";
/// Flags for a Lease that no stall of the machine can outlast.
pub const LONG_LEASE: [&str; 2] =
    ["--leader-elect-lease-duration=2h", "--leader-elect-renew-deadline=1h"];
const ACCOUNT: &str = "slicegate-task-groups";

static TURN: Mutex<()> = Mutex::new(());
static CREDENTIALS: LazyLock<PathBuf> = LazyLock::new(install);

/// Installs the CRDs and the chart, and gives the kubeconfig of the chart's account.
fn install() -> PathBuf {
    let cluster = Cluster::shared();
    cluster.install_crd_file(match upstream_if_set() {
        Some(folder) => folder.join("kuscia"),
        None => repository().join("deploy/helm/slicegate/files/task-group-crds.yaml"),
    });
    cluster
        .create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": RELEASE}}));
    let chart = render_chart(RELEASE, &json!({"taskGroups": {"enabled": true}}));
    for object in chart.iter().filter(|object| object["metadata"]["name"] == ACCOUNT) {
        cluster.apply(object);
    }
    eventually("the roles are in force", || {
        cluster.allows(RELEASE, ACCOUNT, "list", "", "pods")
            && cluster.allows(RELEASE, ACCOUNT, "create", "coordination.k8s.io", "leases")
    });
    cluster.kubeconfig_for_account(RELEASE, ACCOUNT)
}

/// A test's turn at the cluster, which has no groups, and two namespaces for it.
pub struct Stage {
    pub cluster: &'static Cluster,
    pub north: String,
    pub south: String,
    _turn: MutexGuard<'static, ()>,
}

impl Stage {
    pub fn new() -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        LazyLock::force(&CREDENTIALS);
        let cluster = Cluster::shared();
        let [north, south] = ["north", "south"].map(|prefix| cluster.namespace(prefix));
        let stage = Self { cluster, north, south, _turn: turn };
        stage.groups().delete_all();
        stage
    }

    pub fn credentials(&self) -> &'static Path {
        &CREDENTIALS
    }

    pub fn controller(&self, flags: &[&str]) -> Controller {
        Controller::start(self.credentials(), flags)
    }

    pub fn groups(&self) -> Objects<'static> {
        self.cluster.objects(API_VERSION, "TaskResourceGroup", "")
    }

    pub fn resources(&self, namespace: &str) -> Objects<'static> {
        self.cluster.objects(API_VERSION, "TaskResource", namespace)
    }

    pub fn add_namespace(&self, name: &str, labels: Value) {
        let metadata = json!({"name": name, "labels": labels});
        self.cluster
            .create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
    }

    /// The group `g`: `north` has the pod `n0`, and `south` has `s0` and `s1`.
    pub fn two_parties(&self) -> Value {
        group("g", &[party(&self.north, &["n0"]), party(&self.south, &["s0", "s1"])])
    }

    /// Creates the pods of [`Self::two_parties`].
    pub fn add_pods(&self, make: fn(&str, &str) -> Value) {
        for (namespace, name) in [(&self.north, "n0"), (&self.south, "s0"), (&self.south, "s1")] {
            self.cluster.create(&make(namespace, name));
        }
    }

    /// The pods in `north` and `south`.
    pub fn pods(&self) -> Vec<Value> {
        [&self.north, &self.south]
            .iter()
            .flat_map(|domain| self.cluster.pods(domain).list())
            .collect()
    }

    /// Creates the group with the pods of [`Self::two_parties`], and waits for `Reserving`.
    pub fn reserving(&self, group: &Value) -> Value {
        self.add_pods(pod);
        self.cluster.create(group);
        self.wait_for_phase("Reserving")
    }

    #[track_caller]
    pub fn group(&self) -> Value {
        self.groups().get("g").expect("the group exists")
    }

    /// Waits until the status of the group `g` passes `test`, and gives the group.
    #[track_caller]
    pub fn wait_for(&self, what: &str, test: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || {
            let group = self.group();
            if test(&group) { Ok(group) } else { Err(group["status"].to_string()) }
        })
    }

    #[track_caller]
    pub fn wait_for_phase(&self, wanted: &str) -> Value {
        self.wait_for(&format!("the group is {wanted}"), |group| phase(group) == wanted)
    }

    /// Waits for a condition to be False with exactly this reason.
    #[track_caller]
    pub fn wait_for_problem(&self, kind: &str, reason: &str) -> Value {
        self.wait_for(reason, |group| condition(group, kind) == Some(("False", reason)))
    }

    #[track_caller]
    pub fn wait_for_end(&self, wanted: &str) -> Value {
        let group = self.wait_for("the group is complete", is_complete);
        assert_eq!(phase(&group), wanted, "{}", group["status"]);
        group
    }

    /// The only TaskResource in a namespace, once there is one.
    #[track_caller]
    pub fn resource(&self, namespace: &str) -> Value {
        let mut list = eventually("the TaskResource exists", || {
            // After a restart or a change to the CRD, a list gets 429 until the cache is filled.
            let list = self.cluster.request("GET", self.resources(namespace).path(), &Value::Null);
            list.ok().filter(|list| list["items"][0].is_object())
        });
        assert!(list["items"][1].is_null(), "{list}");
        list["items"][0].take()
    }

    /// Sets a TaskResource's phase, as Kuscia's scheduler or gateway does.
    pub fn mark(&self, namespace: &str, phase: &str) {
        let resource = self.resource(namespace);
        self.resources(namespace).patch(name(&resource), &marked(&resource, phase));
    }

    /// Returns once the controller has taken a later group through two passes. A test that wants
    /// to see nothing happen looks after this.
    pub fn let_controller_catch_up(&self) {
        let mut impossible = group(SENTINEL, &[party("default", &["none"])]);
        impossible["spec"]["minReservedMembers"] = json!(2);
        self.cluster.create(&impossible);
        eventually("the sentinel is complete", || self.groups().get(SENTINEL).filter(is_complete));
        self.groups().delete(SENTINEL);
    }
}

const SENTINEL: &str = "sentinel";
