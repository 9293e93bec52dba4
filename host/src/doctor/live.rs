//! Fills a snapshot from a cluster. It only reads.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use serde_json::Value;
use slicegate_doctor::{
    Capacity, Coverage, InstalledConfig, Settings, Snapshot, dump, installed_config,
    webhook_services,
};

use super::lister::ListSource;

const KUEUE: &[&str] = &["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"];
const REGISTRATION: &[&str] = &["admissionregistration.k8s.io/v1"];

const PODS: ListSource = ListSource::new(&["v1"], "Pod", "pods");
const NODES: ListSource = ListSource::new(&["v1"], "Node", "nodes");
const SERVICES: ListSource = ListSource::new(&["v1"], "Service", "services");
const CONFIG_MAPS: ListSource = ListSource::new(&["v1"], "ConfigMap", "configmaps");
const WEBHOOKS: [ListSource; 2] = [
    ListSource::new(REGISTRATION, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"),
    ListSource::new(
        REGISTRATION,
        "ValidatingWebhookConfiguration",
        "validatingwebhookconfigurations",
    ),
];
const OF_CLUSTER: [ListSource; 6] = [
    NODES,
    ListSource::new(KUEUE, "ClusterQueue", "clusterqueues"),
    ListSource::new(&["v1"], "Namespace", "namespaces"),
    WEBHOOKS[0],
    WEBHOOKS[1],
    ListSource::new(
        &["accelerator.gke.io/v1beta1", "accelerator.gke.io/v1alpha1"],
        "Slice",
        "slices",
    ),
];
/// Events come last, so that those about nothing else in the snapshot can be dropped.
const OF_NAMESPACES: [ListSource; 5] = [
    ListSource::new(&["networking.k8s.io/v1"], "NetworkPolicy", "networkpolicies"),
    ListSource::new(&["v1"], "ResourceQuota", "resourcequotas"),
    ListSource::new(KUEUE, "Workload", "workloads"),
    ListSource::new(KUEUE, "LocalQueue", "localqueues"),
    ListSource { fields: NOT_ROUTINE, ..ListSource::new(&["v1"], "Event", "events") },
];
const NOT_ROUTINE: &str = "reason!=Scheduled,reason!=Pulling,reason!=Pulled,reason!=Created,\
    reason!=Started,reason!=SuccessfulCreate,reason!=FailedScheduling";

struct ClusterReader<'a, F> {
    client: &'a Client,
    only: Option<&'a str>,
    snapshot: Snapshot,
    coverage: Coverage,
    /// The resources that could not be listed at all, and those only in one namespace.
    refused: Vec<String>,
    narrowed: Vec<String>,
    each: F,
}

/// Reads every namespace that it may. Only pods must be readable: a refusal of any other kind
/// skips the checks that need it, with a note. `each` sees all that goes into the snapshot.
pub(crate) async fn read(
    client: &Client,
    settings: &Settings,
    each: impl FnMut(&Value),
) -> Result<Snapshot> {
    let only = settings.namespace.as_deref();
    let coverage = Coverage { time: Some(settings.now), ..Coverage::default() };
    let (snapshot, refused, narrowed) = Default::default();
    let mut reader = ClusterReader { client, only, snapshot, coverage, refused, narrowed, each };
    if let Some(name) = only
        && matches!(Api::<Namespace>::all(client.clone()).get_opt(name).await, Ok(None))
    {
        bail!("the cluster has no namespace {name:?}");
    }
    if let Some(refusal) = reader.list_widely(PODS).await? {
        bail!(
            "cannot list pods: {refusal}{}",
            if only.is_none() { ". Name a namespace with -n" } else { "" }
        );
    }
    for source in OF_CLUSTER {
        reader.list_if_allowed(source).await?;
    }
    for (namespace, name) in webhook_services(&reader.snapshot, settings) {
        reader.list_webhook(&namespace, &name).await?;
    }
    for known in slicegate_workloads::types().filter(|known| known.kind != "Pod") {
        let versions: Vec<_> = known.versions().collect();
        reader
            .list_if_allowed(ListSource::new(&versions, known.kind, known.resource).within(only))
            .await?;
    }
    let namespaces = reader.snapshot.tpu_namespaces();
    for namespace in namespaces.iter().filter(|it| only.is_none_or(|only| only == *it)) {
        reader.list_if_allowed(SERVICES.within(Some(namespace))).await?;
    }
    for known in reader.snapshot.referred_types() {
        reader.list_widely(ListSource::new(known.api_versions, known.kind, known.resource)).await?;
    }
    for source in OF_NAMESPACES {
        reader.list_if_allowed(source.within(only)).await?;
    }
    Ok(reader.finish())
}

impl<F: FnMut(&Value)> ClusterReader<'_, F> {
    async fn list(&mut self, source: ListSource<'_>) -> Result<Option<String>> {
        let (snapshot, each) = (&mut self.snapshot, &mut self.each);
        // What is asked for by its namespace is needed, wherever that is.
        let only = self.only.filter(|_| source.namespace.is_none());
        let add = |object: Value| {
            let is_wanted = source.kind != "Event" || snapshot.is_concerned_by(&object);
            if let Some(object) = dump::trim(object, only).filter(|_| is_wanted) {
                each(&object);
                snapshot.add(object);
            }
        };
        let refusal = source.list(self.client, add).await?;
        // One Service by name says nothing of the others in its namespace.
        if refusal.is_none() && (source.fields.is_empty() || source.kind != SERVICES.kind) {
            self.coverage.add(source.kind, source.namespace);
        }
        Ok(refusal)
    }

    async fn list_if_allowed(&mut self, source: ListSource<'_>) -> Result<Option<String>> {
        let refusal = self.list(source).await?;
        self.refused.extend(refusal.as_ref().map(|_| source.resource.into()));
        Ok(refusal)
    }

    /// In all namespaces, or else in the one that is asked about.
    async fn list_widely(&mut self, source: ListSource<'_>) -> Result<Option<String>> {
        if self.only.is_some() && self.list(source).await?.is_none() {
            return Ok(None);
        }
        let refusal = self.list_if_allowed(source.within(self.only)).await?;
        if refusal.is_none() && self.only.is_some() {
            self.narrowed.push(source.resource.into());
        }
        Ok(refusal)
    }

    async fn list_webhook(&mut self, namespace: &str, name: &str) -> Result<()> {
        let (fields, labels) =
            (format!("metadata.name={name}"), format!("kubernetes.io/service-name={name}"));
        for source in [
            ListSource { fields: &fields, ..SERVICES },
            ListSource { fields: &fields, ..CONFIG_MAPS },
            ListSource {
                labels: &labels,
                ..ListSource::new(&["discovery.k8s.io/v1"], "EndpointSlice", "endpointslices")
            },
        ] {
            if self.list(source.within(Some(namespace))).await?.is_some() {
                self.refused.push(format!("the webhook's {}", source.resource));
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Snapshot {
        let mut seen = BTreeSet::new();
        self.refused.retain(|resource| seen.insert(resource.clone()));
        if !self.refused.is_empty() {
            let resources = self.refused.join(", ");
            self.coverage
                .notes
                .push(format!("This user may not list {resources}. A cause there is not seen."));
        }
        if let Some(only) = self.only.filter(|_| !self.narrowed.is_empty()) {
            let resources = self.narrowed.join(", ");
            let note = format!(
                "This user may list {resources} only in {only}. What other namespaces hold is not seen."
            );
            self.coverage.notes.push(note);
        }
        let coverage = self.coverage.to_object();
        (self.each)(&coverage);
        self.snapshot.add(coverage);
        self.snapshot
    }
}

/// The config of the server in the cluster, if there is one that this user may read.
pub(crate) async fn read_config(
    client: &Client,
    settings: &Settings,
) -> Result<Option<InstalledConfig>> {
    let mut snapshot = Snapshot::default();
    for source in WEBHOOKS {
        source.list(client, |object| snapshot.add(object)).await?;
    }
    for (namespace, name) in webhook_services(&snapshot, settings) {
        let fields = format!("metadata.name={name}");
        let source = ListSource { fields: &fields, ..CONFIG_MAPS }.within(Some(&namespace));
        source.list(client, |object| snapshot.add(object)).await?;
    }
    Ok(installed_config(&snapshot, settings))
}

/// Adds the cluster's nodes and the pods that have one. Gives a sentence on what it may not list.
pub(crate) async fn read_capacity(
    client: &Client,
    capacity: &mut Capacity,
) -> Result<Option<&'static str>> {
    if NODES.list(client, |node| capacity.add(&node, "default")).await?.is_some() {
        return Ok(Some(
            "This user may not list nodes, so whether the slices fit was not checked.",
        ));
    }
    let holders = ListSource {
        fields: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed",
        ..PODS
    };
    if capacity.has_nodes()
        && holders.list(client, |pod| capacity.add(&pod, "default")).await?.is_some()
    {
        return Ok(Some(
            "This user may not list the pods of all namespaces, so every node counts as free.",
        ));
    }
    // The pods of a RayJob or a TrainJob name only what it made. Without that, they count as another's.
    let is_made = |kind: &str| {
        slicegate_workloads::types().any(|it| it.makes.iter().any(|(made, _)| *made == kind))
    };
    for known in slicegate_workloads::types().filter(|known| is_made(known.kind)) {
        let versions: Vec<_> = known.versions().collect();
        if capacity.has_nodes() {
            ListSource::new(&versions, known.kind, known.resource)
                .list(client, |it| capacity.add(&it, "default"))
                .await?;
        }
    }
    Ok(None)
}
