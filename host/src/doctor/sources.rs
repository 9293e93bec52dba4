//! The kinds that doctor reads. `watch` follows the same.

use slicegate_doctor::{RECOVERED_REASON, STUCK_REASON};
use slicegate_workloads::{Referred, WorkloadType};

use super::lister::ListSource;

const KUEUE: &[&str] = &["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"];
const REGISTRATION: &[&str] = &["admissionregistration.k8s.io/v1"];
const SLICES: &[&str] = &["accelerator.gke.io/v1beta1", "accelerator.gke.io/v1alpha1"];
/// Most Events of a cluster have one of these reasons, and none of them is evidence.
const ROUTINE: [&str; 9] = [
    "Scheduled",
    "Pulling",
    "Pulled",
    "Created",
    "Started",
    "SuccessfulCreate",
    "FailedScheduling",
    STUCK_REASON,
    RECOVERED_REASON,
];

pub(crate) fn pods() -> ListSource {
    ListSource::new(&["v1"], "Pod", "pods")
}

pub(crate) fn nodes() -> ListSource {
    ListSource::new(&["v1"], "Node", "nodes")
}

pub(crate) fn services() -> ListSource {
    ListSource::new(&["v1"], "Service", "services")
}

pub(crate) fn events() -> ListSource {
    ListSource::new(&["v1"], "Event", "events")
}

pub(crate) fn registrations() -> [ListSource; 2] {
    [
        ("MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
        ("ValidatingWebhookConfiguration", "validatingwebhookconfigurations"),
    ]
    .map(|(kind, resource)| ListSource::new(REGISTRATION, kind, resource))
}

pub(crate) fn of_cluster() -> [ListSource; 6] {
    let [mutating, validating] = registrations();
    [
        nodes(),
        ListSource::new(KUEUE, "ClusterQueue", "clusterqueues"),
        ListSource::new(&["v1"], "Namespace", "namespaces"),
        mutating,
        validating,
        ListSource::new(SLICES, "Slice", "slices"),
    ]
}

/// Events come last, so that those about nothing else in the snapshot can be dropped.
pub(crate) fn of_namespaces() -> [ListSource; 5] {
    [
        ListSource::new(&["networking.k8s.io/v1"], "NetworkPolicy", "networkpolicies"),
        ListSource::new(&["v1"], "ResourceQuota", "resourcequotas"),
        ListSource::new(KUEUE, "Workload", "workloads"),
        ListSource::new(KUEUE, "LocalQueue", "localqueues"),
        ListSource { fields: ROUTINE.map(|it| format!("reason!={it}")).join(","), ..events() },
    ]
}

pub(crate) fn of_type(known: &WorkloadType) -> ListSource {
    ListSource::new(&Vec::from_iter(known.versions()), known.kind, known.resource)
}

pub(crate) fn workloads() -> impl Iterator<Item = ListSource> {
    slicegate_workloads::types().map(of_type).filter(|source| *source != pods())
}

/// `None` for a kind that is read in any case.
pub(crate) fn referred(known: &Referred) -> Option<ListSource> {
    let is_read = of_cluster().iter().chain(&of_namespaces()).any(|it| it.kind == known.kind);
    (!is_read).then(|| ListSource::new(known.api_versions, known.kind, known.resource))
}

/// The chart gives its ConfigMap the name of its Service.
pub(crate) fn webhook_config(namespace: &str, service: &str) -> ListSource {
    ListSource::new(&["v1"], "ConfigMap", "configmaps").within(Some(namespace)).named(service)
}

pub(crate) fn webhook_endpoints(namespace: &str, service: &str) -> ListSource {
    let all = ListSource::new(&["discovery.k8s.io/v1"], "EndpointSlice", "endpointslices");
    ListSource {
        labels: format!("kubernetes.io/service-name={service}"),
        ..all.within(Some(namespace))
    }
}
