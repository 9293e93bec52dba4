//! The worker pods that KubeRay creates for a Ray resource.
//!
//! They are those of KubeRay 1.6 with its default options. What KubeRay draws at random is
//! derived from the input here, so a plan is the same every time.

mod cluster;
mod pod;
mod probes;
mod start;

use serde_json::{Value, json};
use slicegate_kit::object::{checked_items, items, map_at, non_empty, wrong_type};
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::keys;

use self::cluster::Cluster;
use super::resource::{desired_replicas, holding};
use crate::codes::{MISSING_FIELD, NO_PODS};
use crate::identity::generated_name;
use crate::plan::{Batch, Plan, PlanOptions, check_size};

struct ClusterPlan {
    cluster: Cluster,
    groups: Vec<GroupPlan>,
    notes: Vec<Finding>,
}

#[derive(Clone)]
struct GroupPlan {
    name: String,
    /// After clamping to `minReplicas` and `maxReplicas`; 0 while suspended.
    replicas: u32,
    hosts: u32,
    path: FieldPath,
    /// What all of its pods share.
    pod: Value,
}

/// The pods come in KubeRay's order: by group, replica, then host.
pub(super) fn plan(object: &Value, options: &PlanOptions) -> Result<Plan, Finding> {
    let Some(holding) = object["kind"].as_str().and_then(holding) else {
        return Ok(Plan::default());
    };
    let spec = object.pointer(holding.pointer).unwrap_or(&Value::Null);
    let cluster = Cluster::new(object, spec, options.namespace, holding.infix)?;
    let mut plan = ClusterPlan { cluster, groups: Vec::new(), notes: Vec::new() };
    let job = object["spec"].get("jobTemplate").unwrap_or(&object["spec"]);
    if job["clusterSelector"].as_object().is_some_and(|keys| !keys.is_empty()) {
        plan.note("It runs on the cluster that spec.clusterSelector names, and creates none.");
    } else if object["spec"]["suspend"] == true || spec["suspend"] == true {
        plan.note("It is suspended, so it has no pods. Remove `suspend` to see them.");
    } else {
        let path = FieldPath::new(holding.pointer).key("workerGroupSpecs");
        let groups = checked_items(&spec["workerGroupSpecs"], &path)?;
        if groups.is_empty() {
            plan.note("It has no worker groups.");
        }
        for (index, group) in groups.iter().enumerate() {
            plan.add_group(group, path.index(index))?;
        }
    }
    Ok(plan.into_batches(options.index_labels))
}

impl ClusterPlan {
    fn note(&mut self, text: impl Into<String>) {
        self.notes.push(NO_PODS.note(text));
    }

    fn add_group(&mut self, group: &Value, path: FieldPath) -> Result<(), Finding> {
        let missing = |path: FieldPath| MISSING_FIELD.error(&path, format!("{path} is not set."));
        let name = non_empty(&group["groupName"]).ok_or_else(|| missing(path.key("groupName")))?;
        if items(&group["template"]["spec"]["containers"]).is_empty() {
            return Err(missing(path.join("/template/spec/containers")));
        }
        let number = |key, default| match &group[key] {
            Value::Null => Ok(default),
            value => (value.as_u64().and_then(|number| u32::try_from(number).ok()))
                .filter(|number| *number <= i32::MAX as u32)
                .ok_or_else(|| wrong_type(&path.key(key), value, "a number from 0 to 2147483647")),
        };
        let (wanted, hosts) = (number("replicas", 0)?, number("numOfHosts", 1)?);
        number("minReplicas", 0).and(number("maxReplicas", 0))?;
        let replicas = desired_replicas(group);
        if group["suspend"] == true {
            self.note(format!("Group {name:?} is suspended, so it has no pods."));
        } else if replicas == 0 {
            self.note(format!("Group {name:?} starts with no replicas. Set some to see its pods."));
        } else if replicas != wanted && !group["replicas"].is_null() {
            let bound = if wanted < replicas { "minReplicas" } else { "maxReplicas" };
            self.note(format!("Group {name:?} asks for {wanted} replicas; {bound} is {replicas}."));
        }
        let pods = self.pod_count() + u64::from(replicas) * u64::from(hosts);
        check_size(pods, &path.key("replicas"))?;
        let pod = pod::worker(&self.cluster, name, group).map_err(|finding| {
            let problem = format!("In {path}.template, {}", finding.problem);
            Finding { path: path.key("template").join(finding.path.pointer()), problem, ..finding }
        })?;
        self.groups.push(GroupPlan { name: name.into(), replicas, hosts, path, pod });
        Ok(())
    }

    fn pod_count(&self) -> u64 {
        self.groups.iter().map(|group| u64::from(group.replicas) * u64::from(group.hosts)).sum()
    }

    /// What exists before the first pod: the RayCluster, and its headless Service if it has one.
    fn context(&self) -> Vec<Value> {
        let service = self.groups.iter().any(|group| group.hosts > 1);
        let service = service.then(|| self.cluster.headless_service());
        std::iter::once(self.cluster.object.clone()).chain(service).collect()
    }

    fn into_batches(self, index_labels: bool) -> Plan {
        let context = self.context();
        let batches = self.groups.into_iter().map(|group| {
            let (children, source) = (group.replicas * group.hosts, group.clone());
            Batch {
                name: group.name.clone(),
                pods: children.into(),
                children,
                make: Box::new(move |serial| group.pod(serial, index_labels).into()),
                source: Box::new(move |path| source.source_path(path)),
            }
        });
        Plan { notes: self.notes, context, batches: batches.collect(), own_pod: None }
    }
}

impl GroupPlan {
    /// The field of the Ray resource that a field of one of this group's pods comes from.
    fn source_path(&self, in_pod: &FieldPath) -> FieldPath {
        let from_name = [keys::RAY_GROUP, keys::SLICE]
            .map(|key| FieldPath::new("/metadata/labels").key(key))
            .contains(in_pod);
        if from_name || in_pod.pointer() == "/spec/hostname" {
            return self.path.key("groupName");
        }
        self.path.key("template").join(in_pod.pointer())
    }

    fn pod(&self, serial: u32, index_labels: bool) -> Value {
        let mut pod = self.pod.clone();
        if index_labels {
            self.add_index_labels(&mut pod, serial / self.hosts, serial % self.hosts);
        }
        pod
    }

    fn add_index_labels(&self, pod: &mut Value, replica: u32, host: u32) {
        let Ok(labels) = map_at(pod, &FieldPath::new("/metadata/labels")) else { return };
        labels.insert(keys::RAY_REPLICA_INDEX.into(), json!(replica.to_string()));
        if self.hosts > 1 {
            let name = generated_name(&format!("{}-", self.name), replica.into());
            labels.insert(keys::RAY_REPLICA_NAME.into(), json!(name));
            labels.insert(keys::RAY_HOST_INDEX.into(), json!(host.to_string()));
        }
    }
}
