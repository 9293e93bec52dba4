//! Admitted pods, summed up slice by slice.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::object::non_empty;
use slicegate_tpu::{TpuPod, env, keys};

use crate::identity::generated_name;
use crate::kinds::member;
use crate::member::Member;
use crate::plan::Expected;
use crate::pod::{resolved_value, tpu_containers};

/// The pods that share one TPU slice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Slice {
    /// For Ray, `<group>-<replica>`.
    pub name: String,
    pub accelerator: Option<String>,
    pub topology: Option<String>,
    /// The sum over its hosts.
    pub chips: u64,
    /// `MEGASCALE_SLICE_ID`, in a multislice group.
    pub megascale_id: Option<String>,
    pub hosts: Vec<Host>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Host {
    /// The number that was given to [`Slices::add`] with the pod.
    pub pod: usize,
    /// `<hostname>.<subdomain>`. A slice of one host needs none.
    pub hostname: Option<String>,
    pub chips: u64,
    /// `TPU_WORKER_ID` of each TPU container that has one.
    pub worker_ids: Vec<String>,
}

/// Collects the slices of one workload, without keeping the pods.
#[derive(Debug, Default)]
pub struct Slices {
    slices: Vec<Slice>,
    by_name: HashMap<String, usize>,
}

impl Slices {
    /// Adds an admitted pod. Gives false for one that asks for no TPUs or was put in no slice.
    pub fn add(&mut self, number: usize, pod: &Value) -> bool {
        self.add_expecting(number, pod, None)
    }

    /// [`Slices::add`], with the values that the pod would get from GKE in place of its own.
    pub fn add_expecting(
        &mut self,
        number: usize,
        pod: &Value,
        expected: Option<&Expected>,
    ) -> bool {
        let Ok(Some(tpu)) = TpuPod::read(pod, &FieldPath::default()) else { return false };
        let Some(Member { slice: Some(mut name), is_admitted: true, is_alone, .. }) = member(pod)
        else {
            return false;
        };
        // Such a pod gets its name only from the API server.
        if is_alone && pod["metadata"]["generateName"] == name {
            name = generated_name(&name, number as u64);
        }
        let values = |name| {
            let values =
                tpu_containers(pod).filter_map(move |each| resolved_value(pod, each, name));
            values.map(String::from)
        };
        let node_label = |key| Some(tpu.node_label(key).ok()??.0.to_owned());
        let index = *self.by_name.entry(name.clone()).or_insert_with(|| {
            self.slices.push(Slice {
                name,
                accelerator: node_label(keys::ACCELERATOR),
                topology: node_label(keys::TOPOLOGY)
                    .or_else(|| Some(tpu.annotated_topology().ok()??.0.to_string())),
                chips: 0,
                megascale_id: values(env::SLICE_ID)
                    .next()
                    .or_else(|| expected?.megascale_id.clone()),
                hosts: Vec::new(),
            });
            self.slices.len() - 1
        });
        let [hostname, subdomain] =
            ["hostname", "subdomain"].map(|key| non_empty(&pod["spec"][key]));
        let slice = &mut self.slices[index];
        slice.chips = slice.chips.saturating_add(tpu.chips());
        slice.hosts.push(Host {
            pod: number,
            hostname: hostname.map(|hostname| match subdomain {
                Some(subdomain) => format!("{hostname}.{subdomain}"),
                None => hostname.into(),
            }),
            chips: tpu.chips(),
            worker_ids: expected
                .map_or_else(|| values(env::WORKER_ID).collect(), |gke| gke.worker_ids.clone()),
        });
        true
    }

    /// In the order of their first pods.
    pub fn into_vec(self) -> Vec<Slice> {
        self.slices
    }
}
