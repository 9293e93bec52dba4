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
use super::sources;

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
    if let Some(refusal) = reader.list_widely(sources::pods()).await? {
        bail!(
            "cannot list pods: {refusal}{}",
            if only.is_none() { ". Name a namespace with -n" } else { "" }
        );
    }
    for source in sources::of_cluster() {
        reader.list_if_allowed(source).await?;
    }
    for (namespace, name) in webhook_services(&reader.snapshot, settings) {
        reader.list_webhook(&namespace, &name).await?;
    }
    for source in sources::workloads() {
        reader.list_if_allowed(source.within(only)).await?;
    }
    let namespaces = reader.snapshot.tpu_namespaces();
    for namespace in namespaces.iter().filter(|it| only.is_none_or(|only| only == *it)) {
        reader.list_if_allowed(sources::services().within(Some(namespace))).await?;
    }
    for source in reader.snapshot.referred_types().into_iter().filter_map(sources::referred) {
        reader.list_widely(source).await?;
    }
    for source in sources::of_namespaces() {
        reader.list_if_allowed(source.within(only)).await?;
    }
    Ok(reader.finish())
}

impl<F: FnMut(&Value)> ClusterReader<'_, F> {
    async fn list(&mut self, source: &ListSource) -> Result<Option<String>> {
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
        let refusal = source.list(self.client, add).await?.refusal();
        // One Service by name says nothing of the others in its namespace.
        if refusal.is_none() && (source.fields.is_empty() || source.kind != "Service") {
            self.coverage.add(source.kind, source.namespace.as_deref());
        }
        Ok(refusal)
    }

    async fn list_if_allowed(&mut self, source: ListSource) -> Result<Option<String>> {
        let refusal = self.list(&source).await?;
        self.refused.extend(refusal.as_ref().map(|_| source.resource.into()));
        Ok(refusal)
    }

    /// In all namespaces, or else in the one that is asked about.
    async fn list_widely(&mut self, source: ListSource) -> Result<Option<String>> {
        if self.only.is_some() && self.list(&source).await?.is_none() {
            return Ok(None);
        }
        let refusal = self.list_if_allowed(source.clone().within(self.only)).await?;
        if refusal.is_none() && self.only.is_some() {
            self.narrowed.push(source.resource.into());
        }
        Ok(refusal)
    }

    async fn list_webhook(&mut self, namespace: &str, name: &str) -> Result<()> {
        for source in [
            sources::services().within(Some(namespace)).named(name),
            sources::webhook_config(namespace, name),
            sources::webhook_endpoints(namespace, name),
        ] {
            if self.list(&source).await?.is_some() {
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
    for source in sources::registrations() {
        source.list(client, |object| snapshot.add(object)).await?;
    }
    for (namespace, name) in webhook_services(&snapshot, settings) {
        let source = sources::webhook_config(&namespace, &name);
        source.list(client, |object| snapshot.add(object)).await?;
    }
    Ok(installed_config(&snapshot, settings))
}

/// Adds the cluster's nodes and the pods that have one. Gives a sentence on what it may not list.
pub(crate) async fn read_capacity(
    client: &Client,
    capacity: &mut Capacity,
) -> Result<Option<&'static str>> {
    if sources::nodes()
        .list(client, |node| capacity.add(&node, "default"))
        .await?
        .refusal()
        .is_some()
    {
        return Ok(Some(
            "This user may not list nodes, so whether the slices fit was not checked.",
        ));
    }
    let holders = ListSource {
        fields: "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed".into(),
        ..sources::pods()
    };
    if capacity.has_nodes()
        && holders.list(client, |pod| capacity.add(&pod, "default")).await?.refusal().is_some()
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
        if capacity.has_nodes() {
            sources::of_type(known).list(client, |it| capacity.add(&it, "default")).await?;
        }
    }
    Ok(None)
}
