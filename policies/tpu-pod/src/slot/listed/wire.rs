//! The two forms of a listed pod: a row from slicegate's host, and an object from any other.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Borrowed from the reply, as a group can have thousands of pods.
pub struct ListedPod<'a>(pub(super) Row<'a>);

/// The fields of the view in `metadata.yml`, in its order.
#[derive(Deserialize)]
pub struct Row<'a> {
    #[serde(borrow)]
    pub name: Text<'a>,
    pub deletion_timestamp: Option<IgnoredAny>,
    pub owner_uids: Option<Vec<Option<Text<'a>>>>,
    pub cluster: Text<'a>,
    pub group: Text<'a>,
    pub slice: Option<Text<'a>>,
    pub host: Option<Text<'a>>,
    pub kuberay_replica: Option<Text<'a>>,
    pub kuberay_host: Option<Text<'a>>,
    pub hostname: Option<Text<'a>>,
    pub shape: Option<Text<'a>>,
    pub slice_topology: Option<Text<'a>>,
    pub stated_hosts: Option<Text<'a>>,
    pub accelerator: Option<Text<'a>>,
    pub pool_topology: Option<Text<'a>>,
    /// Each container's limit.
    pub chips: Option<Vec<Value>>,
    /// Follows the fields, in a row that stands for a run of pods.
    #[serde(default)]
    pub run_length: Option<u32>,
}

#[derive(Deserialize)]
struct ListedObject<'a> {
    #[serde(borrow)]
    metadata: ListedMetadata<'a>,
    #[serde(borrow)]
    spec: Option<ListedSpec<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedMetadata<'a> {
    #[serde(borrow, default)]
    name: Text<'a>,
    deletion_timestamp: Option<IgnoredAny>,
    #[serde(borrow)]
    owner_references: Option<Vec<ListedOwner<'a>>>,
    #[serde(borrow, default)]
    labels: ListedLabels<'a>,
    #[serde(borrow)]
    annotations: Option<Annotations<'a>>,
}

#[derive(Default, Deserialize)]
struct Annotations<'a> {
    #[serde(borrow, rename = "slicegate.io/shape")]
    shape: Option<Text<'a>>,
    #[serde(borrow, rename = "cloud.google.com/gke-tpu-slice-topology")]
    slice_topology: Option<Text<'a>>,
    #[serde(borrow, rename = "slicegate.io/hosts")]
    stated_hosts: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct ListedOwner<'a> {
    #[serde(borrow)]
    uid: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListedSpec<'a> {
    #[serde(borrow)]
    hostname: Option<Text<'a>>,
    #[serde(borrow)]
    node_selector: Option<NodeSelector<'a>>,
    containers: Option<Vec<Container>>,
}

#[derive(Default, Deserialize)]
struct NodeSelector<'a> {
    #[serde(borrow, rename = "cloud.google.com/gke-tpu-accelerator")]
    accelerator: Option<Text<'a>>,
    #[serde(borrow, rename = "cloud.google.com/gke-tpu-topology")]
    topology: Option<Text<'a>>,
}

#[derive(Deserialize)]
struct Container {
    resources: Option<ListedResources>,
}

#[derive(Deserialize)]
struct ListedResources {
    limits: Option<Limits>,
}

#[derive(Deserialize)]
struct Limits {
    #[serde(rename = "google.com/tpu")]
    chips: Option<Value>,
}

#[derive(Default, Deserialize)]
struct ListedLabels<'a> {
    #[serde(borrow, rename = "ray.io/cluster", default)]
    cluster: Text<'a>,
    #[serde(borrow, rename = "ray.io/group", default)]
    group: Text<'a>,
    #[serde(borrow, rename = "replicaIndex")]
    slice: Option<Text<'a>>,
    #[serde(borrow, rename = "slicegate.io/host")]
    host: Option<Text<'a>>,
    #[serde(borrow, rename = "ray.io/worker-group-replica-index")]
    kuberay_replica: Option<Text<'a>>,
    #[serde(borrow, rename = "ray.io/replica-host-index")]
    kuberay_host: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl<'a> From<ListedObject<'a>> for Row<'a> {
    fn from(ListedObject { metadata, spec }: ListedObject<'a>) -> Self {
        let ListedLabels { cluster, group, slice, host, kuberay_replica, kuberay_host } =
            metadata.labels;
        let uids =
            |owners: Vec<ListedOwner<'a>>| owners.into_iter().map(|owner| owner.uid).collect();
        let (annotations, spec) =
            (metadata.annotations.unwrap_or_default(), spec.unwrap_or_default());
        let selector = spec.node_selector.unwrap_or_default();
        let chips = |containers: Vec<Container>| {
            containers.into_iter().filter_map(|each| each.resources?.limits?.chips).collect()
        };
        Self {
            name: metadata.name,
            deletion_timestamp: metadata.deletion_timestamp,
            owner_uids: metadata.owner_references.map(uids),
            hostname: spec.hostname,
            shape: annotations.shape,
            slice_topology: annotations.slice_topology,
            stated_hosts: annotations.stated_hosts,
            accelerator: selector.accelerator,
            pool_topology: selector.topology,
            chips: spec.containers.map(chips),
            run_length: None,
            cluster,
            group,
            slice,
            host,
            kuberay_replica,
            kuberay_host,
        }
    }
}

impl<'de> Deserialize<'de> for ListedPod<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(EitherForm).map(Self)
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = Row<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a pod")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, row: A) -> Result<Row<'de>, A::Error> {
        Row::deserialize(SeqAccessDeserializer::new(row))
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Row<'de>, A::Error> {
        ListedObject::deserialize(MapAccessDeserializer::new(object)).map(Row::from)
    }
}
