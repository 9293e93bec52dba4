//! The chips that a workload can keep others from using at its largest, template by template.

use serde_json::Value;
use slicegate_kit::{Context, FieldPath, Finding};
use slicegate_tpu::count;
use slicegate_tpu::keys::NODE_POOL;
use slicegate_workloads::facts::Reference;
use slicegate_workloads::{Count, Group, IdSource, Template, lws};

use crate::codes::SIZE_UNKNOWN;
use crate::hardware;

/// Kinds that nobody trains with, but that could get round a limit.
pub const REPLICATED: [[&str; 3]; 2] = [
    ["apps/v1", "ReplicaSet", "replicasets"],
    ["v1", "ReplicationController", "replicationcontrollers"],
];
const ON_EVERY_NODE: &str = "DaemonSet";

/// The pods of one template.
pub struct ChipDemand {
    pub pod: Value,
    pub path: FieldPath,
    pub chips: u64,
    /// How `chips` comes about, as in `2 × 4 pods × 4 chips`.
    pub arithmetic: String,
    /// The field to lower, if there is one.
    pub count_path: Option<FieldPath>,
    /// Where nothing bounds the count: the field that would, and the chips of one more step.
    pub unbounded: Option<(FieldPath, u64)>,
    /// A count that could not be read. `chips` has the kind's default in its place.
    pub unreadable: Option<Finding>,
}

/// Owners are not looked at: a part of an allowed workload is allowed by itself.
pub fn of(
    object: &Value,
    namespace: &str,
    context: &dyn Context,
) -> Result<Vec<ChipDemand>, Finding> {
    let counter = Counter { namespace, context, is_exclusive: false };
    let Some(workload) = slicegate_workloads::read(object, context)? else {
        return Ok(Vec::from_iter(counter.of_replicas(object)?));
    };
    if let Some(Reference { path, noun, .. }) = &workload.unread {
        let fix = format!(
            "Let the policy get the {noun}. Offline, add it to the input, or give it with --context."
        );
        return Err(SIZE_UNKNOWN
            .warning(path, format!("{path} names no {noun} that can be read."))
            .with_fix(fix));
    }
    let mut demands = Vec::new();
    for group in &workload.groups {
        let is_exclusive = group.exclusive.as_ref().is_some_and(|(label, _)| label == NODE_POOL);
        let counter = Counter { is_exclusive, ..counter };
        match &group.led {
            Some(spec) => demands.extend(counter.of_led(spec)?),
            None => demands.extend(counter.of_group(group)),
        }
    }
    Ok(demands)
}

#[derive(Clone, Copy)]
struct Counter<'a> {
    namespace: &'a str,
    context: &'a dyn Context,
    /// The controller gives each slice a node pool to itself.
    is_exclusive: bool,
}

impl Counter<'_> {
    /// An unreadable count does not end the counting: KubeRay takes `minReplicas` in place of a
    /// negative `replicas`, and a JobSet still runs its other replicated jobs.
    fn of_group(&self, group: &Group) -> Option<ChipDemand> {
        let bound = |key| group.slice_bounds.iter().find(|bound| bound.key() == key);
        let (least, most) = (bound("minReplicas"), bound("maxReplicas"));
        let mut slices = group.most_slices();
        if group.spec["suspend"] == true {
            let written = group.slices.given.as_u64().and_then(|given| u32::try_from(given).ok());
            let resumed = written.max(least.map(|bound| bound.value)).unwrap_or(0);
            slices = slices.max(resumed.min(most.map_or(u32::MAX, |bound| bound.value)));
        }
        let pods = group.pod_group.as_ref().map_or(group.pods.value, |size| size.value.max(1));
        let demand = self.demand(&group.template, slices, pods)?;
        let unreadable = group.pods.checked().and(group.slices.checked()).err();
        let count = match slices {
            _ if group.slices.given == slices && slices > 1 => Some(&group.slices),
            _ if slices > group.slices.value => {
                most.filter(|it| it.value == slices).or(least).or(most)
            }
            0 | 1 => Some(&group.pods).filter(|pods| !pods.given.is_null()),
            _ => least.filter(|it| it.value == slices).or(Some(&group.slices)),
        };
        let is_unbounded = group.max_slices.is_none() && group.ids == IdSource::RayWebhook;
        let step = self.demand(&group.template, 1, pods).filter(|_| is_unbounded);
        let unbounded = step.map(|step| (group.path.key("maxReplicas"), step.chips));
        Some(ChipDemand {
            count_path: count.map(|it| it.path.clone()),
            unbounded,
            unreadable,
            ..demand
        })
    }

    /// A leader may differ from the workers in chips and in nodes.
    fn of_led(&self, spec: &lws::Spec) -> Result<Vec<ChipDemand>, Finding> {
        let [leader, worker] = [&spec.leader, &spec.worker].map(|template| self.chips(template));
        if [&spec.leader, &spec.worker].iter().all(|template| self.demand(template, 1, 1).is_none())
        {
            return Ok(Vec::new());
        }
        let (groups, size) = (spec.replicas.checked()?, spec.size.checked()?);
        let count_path = Some(if groups > 1 { &spec.replicas } else { &spec.size }.path.clone());
        // A leader with TPUs is counted as one more worker, so that they round up to slices together.
        let members = size.saturating_sub(u32::from(leader == 0));
        let (slices, pods) = match spec.subgroup_size.as_ref().map(|size| size.value) {
            Some(pods) if (1..members).contains(&pods) => {
                (groups.saturating_mul(members.div_ceil(pods)), pods)
            }
            _ => (groups, members),
        };
        let workers = self.demand(&spec.worker, slices, pods).filter(|_| size > 1);
        let counted = workers.as_ref().map(|workers| workers.chips);
        let leaders = self.demand(&spec.leader, groups, 1);
        let leaders =
            leaders.filter(|_| spec.has_own_leader() || counted.is_none()).map(|leaders| {
                let Some(counted) = counted else { return leaders };
                let more = leader.saturating_sub(worker).saturating_mul(groups.into());
                let chips = more.max(leaders.chips.saturating_sub(counted));
                ChipDemand { chips, arithmetic: format!("{chips} more for the leaders"), ..leaders }
            });
        let all = workers.into_iter().chain(leaders);
        Ok(all.map(|demand| ChipDemand { count_path: count_path.clone(), ..demand }).collect())
    }

    fn of_replicas(&self, object: &Value) -> Result<Option<ChipDemand>, Finding> {
        let is_on_every_node = object["kind"] == ON_EVERY_NODE;
        if !is_on_every_node && !REPLICATED.iter().any(|[_, kind, _]| object["kind"] == *kind) {
            return Ok(None);
        }
        let (spec, path) = (&object["spec"], FieldPath::new("/spec"));
        let template = Template::new(&spec["template"], path.key("template"));
        let replicas = Count::read(spec, &path, "replicas", 1);
        let Some(demand) = self.demand(&template, 1, replicas.value) else { return Ok(None) };
        replicas.checked()?;
        let unbounded = is_on_every_node.then(|| (FieldPath::new("/kind"), demand.chips));
        Ok(Some(ChipDemand { count_path: Some(replicas.path), unbounded, ..demand }))
    }

    fn chips(&self, template: &Template) -> u64 {
        hardware::chips(template, self.namespace, self.context)
    }

    /// `None` for a template that takes no TPUs, and keeps nobody from them.
    fn demand(&self, template: &Template, groups: u32, pods: u32) -> Option<ChipDemand> {
        let Template { pod, path } = template;
        let holds_pool = self.is_exclusive || hardware::holds_pool(pod);
        let (each, slices) = (self.chips(template), hardware::slices(pod, holds_pool));
        if each == 0 && (!holds_pool || slices.is_empty()) {
            return None;
        }
        let mut arithmetic = format!("{} × {}", count(pods, "pod"), count(each, "chip"));
        if groups != 1 {
            arithmetic = format!("{groups} × {arithmetic}");
        }
        // One pod is enough to make a whole slice start, and each group may land on another.
        let (parts, pods) = if hardware::repels_its_like(pod) {
            (u64::from(groups) * u64::from(pods), 1)
        } else {
            (groups.into(), u64::from(pods))
        };
        let mut chips = each.saturating_mul(pods);
        let rounded = slices.iter().map(|it| {
            (chips.max(pods.min(1)).div_ceil(it.chips().max(1)).saturating_mul(it.chips()), it)
        });
        if let Some((whole, topology)) =
            rounded.max_by_key(|(whole, _)| *whole).filter(|it| it.0 > chips)
        {
            let each = if parts > 1 { "each " } else { "" };
            arithmetic += &format!(
                ", {each}rounded up to whole {topology} slices of {} chips",
                topology.chips()
            );
            chips = whole;
        }
        Some(ChipDemand {
            pod: pod.clone().into_owned(),
            path: path.clone(),
            chips: chips.saturating_mul(parts),
            arithmetic,
            count_path: None,
            unbounded: None,
            unreadable: None,
        })
    }
}
