//! A narrower view of [`slicegate_doctor::examine`], with a fixed list of checks.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use kube::Client;
use serde::{Serialize, Serializer};
use serde_json::Value;
use slicegate_doctor::{Settings, examine};

use super::live;
use crate::builtin;

/// A [`slicegate_doctor::Snapshot`] that can also be read from a cluster.
#[derive(Debug, Default)]
pub struct Snapshot {
    objects: slicegate_doctor::Snapshot,
    only: Option<String>,
}

pub struct Options {
    /// Goes into the suggested commands, so that they act on the cluster that was read.
    pub kubeconfig: Option<String>,
    /// The webhook configurations that serve TPU pods. With none, they are told by their names.
    pub webhooks: Vec<String>,
    pub now: SystemTime,
}

pub struct Diagnosis {
    pub faults: Vec<Fault>,
    /// What was not checked and why, and the findings that have no [`Check`].
    pub notes: Vec<String>,
    pub pods: usize,
    pub slices: usize,
}

/// See [`slicegate_doctor::Fault`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fault {
    pub check: Check,
    pub namespace: Option<String>,
    pub cluster: Option<String>,
    pub slice: Option<String>,
    pub pods: Vec<String>,
    pub message: String,
    pub fix: String,
    pub command: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Check {
    #[default]
    UntouchedPod,
    DuplicateWorkerId,
    MissingWorkerId,
    UnexpectedWorkerId,
    HostnamesDisagree,
    NoMatchingService,
    SliceSpansPools,
    PoolShared,
    WebhookMissesPods,
    WebhookCaExpired,
    WebhookCaInvalid,
}

/// In the order of the variants.
const NAMES: [(Check, &str); 11] = [
    (Check::UntouchedPod, "untouched-pod"),
    (Check::DuplicateWorkerId, "duplicate-worker-id"),
    (Check::MissingWorkerId, "missing-worker-id"),
    (Check::UnexpectedWorkerId, "unexpected-worker-id"),
    (Check::HostnamesDisagree, "hostnames-disagree"),
    (Check::NoMatchingService, "no-matching-service"),
    (Check::SliceSpansPools, "slice-spans-pools"),
    (Check::PoolShared, "pool-shared"),
    (Check::WebhookMissesPods, "webhook-misses-pods"),
    (Check::WebhookCaExpired, "webhook-ca-expired"),
    (Check::WebhookCaInvalid, "webhook-ca-invalid"),
];

impl Check {
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Snapshot {
    /// Takes any object, and keeps those that matter. With `only`, no other namespace is reported.
    pub fn add(&mut self, object: Value, only: Option<&str>) {
        self.only = only.map(String::from);
        self.objects.add_in(object, only.unwrap_or("default"));
    }

    /// Only pods must be readable: a refusal of any other kind skips the checks that need it.
    pub async fn of_cluster(client: &Client, namespace: Option<&str>) -> Result<Self> {
        let only = namespace.map(String::from);
        let settings = Settings { namespace: only.clone(), ..settings_at(SystemTime::now()) };
        Ok(Self { objects: live::read(client, &settings, |_| {}).await?, only })
    }
}

pub(crate) fn settings_at(now: SystemTime) -> Settings {
    Settings {
        now: now.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64),
        builtins: builtin::all().iter().map(|builtin| builtin.name.into()).collect(),
        ..Settings::default()
    }
}

pub fn diagnose(snapshot: &Snapshot, options: &Options) -> Diagnosis {
    let settings = Settings {
        namespace: snapshot.only.clone(),
        kubeconfig: options.kubeconfig.clone(),
        webhooks: options.webhooks.clone(),
        ..settings_at(options.now)
    };
    let report = examine(&snapshot.objects, &settings);
    let (mut faults, mut notes) = (Vec::new(), report.notes);
    for finding in report.findings {
        let slicegate_doctor::Fault {
            code,
            namespace,
            cluster,
            slice,
            pods,
            message,
            fix,
            command,
            ..
        } = finding;
        match NAMES.iter().find(|(_, name)| *name == code.as_str()) {
            Some(&(check, _)) => {
                faults.push(Fault { check, namespace, cluster, slice, pods, message, fix, command })
            }
            None => notes.push(format!("{code}: {message} {fix}")),
        }
    }
    Diagnosis { faults, notes, pods: report.pods, slices: report.slices.len() }
}
