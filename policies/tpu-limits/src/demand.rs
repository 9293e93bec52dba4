//! The chips that a workload asks for at its largest, template by template.

use serde_json::Value;
use slicegate_k8s::resources::{amount, of_containers};
use slicegate_kit::object::annotation;
use slicegate_kit::{Context, FieldPath, Finding, GroupVersionKind};
use slicegate_tpu::keys::{SLICE_TOPOLOGY, TOPOLOGY, TPU_RESOURCE};
use slicegate_tpu::{Topology, count};
use slicegate_workloads::{Count, Group, IdSource, Template, bare_pod, lws};

use crate::codes::SIZE_UNKNOWN;
use crate::nodes;

/// The pods of one template.
pub struct Demand {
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

/// Owners are not looked at: anyone can write an owner reference, and a part of an allowed
/// workload is allowed by itself.
pub fn of(object: &Value, context: &dyn Context) -> Result<Vec<Demand>, Finding> {
    let kind = GroupVersionKind::of(object).kind;
    match kind.as_str() {
        "DaemonSet" | "ReplicaSet" | "ReplicationController" => {
            return Ok(Vec::from_iter(of_replicas(object, kind == "DaemonSet")?));
        }
        "LeaderWorkerSet" => return of_leader_worker_set(&lws::Spec::of(object)),
        "Pod" => {
            let group = annotation(object, bare_pod::POD_GROUP_SIZE).and_then(|n| n.parse().ok());
            let pod = Template::new(object, FieldPath::default());
            return Ok(Vec::from_iter(Demand::new(&pod, 1, group.unwrap_or(1).max(1))));
        }
        _ => {}
    }
    let groups = slicegate_workloads::read(object, context)?.map_or_else(Vec::new, |it| it.groups);
    if kind == "TrainJob" && groups.is_empty() {
        return Err(missing_runtime());
    }
    Ok(groups.iter().filter_map(of_group).collect())
}

fn missing_runtime() -> Finding {
    let path = FieldPath::new("/spec/runtimeRef");
    SIZE_UNKNOWN.warning(&path, format!("{path} names no runtime that can be read.")).with_fix(
        "Let the policy get the runtime. Offline, put it before the TrainJob, or give it with \
         --context.",
    )
}

/// An unreadable count does not end the counting: KubeRay takes `minReplicas` in place of a
/// negative `replicas`, and a JobSet still runs its other replicated jobs.
fn of_group(group: &Group) -> Option<Demand> {
    let (slices, pods) = (group.most_slices(), group.pods.value);
    let demand = Demand::new(&group.template, slices, pods)?;
    let unreadable = group.pods.checked().and(group.slices.checked()).err();
    let [minimum, maximum] = ["minReplicas", "maxReplicas"].map(|key| group.path.key(key));
    let count_path = match slices {
        _ if slices > group.slices.value => Some(&maximum),
        0 | 1 => Some(&group.pods.path).filter(|_| !group.pods.given.is_null()),
        _ if group.spec["minReplicas"] == slices && group.slices.given != slices => Some(&minimum),
        _ => Some(&group.slices.path),
    };
    let is_unbounded = group.max_slices.is_none() && group.ids == IdSource::RayWebhook;
    let step = Demand::new(&group.template, 1, pods).filter(|_| is_unbounded);
    let (count_path, unbounded) = (count_path.cloned(), step.map(|step| (maximum, step.chips)));
    Some(Demand { count_path, unbounded, unreadable, ..demand })
}

/// Its leader may differ from the workers in chips and in nodes.
fn of_leader_worker_set(spec: &lws::Spec) -> Result<Vec<Demand>, Finding> {
    let [leader, worker] = [&spec.leader, &spec.worker].map(|template| pod_chips(&template.pod));
    if leader == 0 && worker == 0 {
        return Ok(Vec::new());
    }
    let (groups, size) = (spec.replicas.checked()?, spec.size.checked()?);
    let count_path = Some(if groups > 1 { &spec.replicas } else { &spec.size }.path.clone());
    // A leader with TPUs is counted as one more worker, so that they round up to slices together.
    let pods = size.saturating_sub(u32::from(leader == 0));
    let workers = Demand::new(&spec.worker, groups, pods).filter(|_| size > 1);
    let counted = workers.as_ref().map(|workers| workers.chips);
    let leaders = Demand::new(&spec.leader, groups, 1);
    let leaders = leaders.filter(|_| spec.has_own_leader() || counted.is_none()).map(|leaders| {
        let Some(counted) = counted else { return leaders };
        let more = leader.saturating_sub(worker).saturating_mul(groups.into());
        let chips = more.max(leaders.chips.saturating_sub(counted));
        Demand { chips, arithmetic: format!("{chips} more for the leaders"), ..leaders }
    });
    let all = workers.into_iter().chain(leaders);
    Ok(all.map(|demand| Demand { count_path: count_path.clone(), ..demand }).collect())
}

/// Kinds that nobody trains with, but that could get round a limit.
fn of_replicas(object: &Value, is_daemon_set: bool) -> Result<Option<Demand>, Finding> {
    let (spec, path) = (&object["spec"], FieldPath::new("/spec"));
    let template = Template::new(&spec["template"], path.key("template"));
    let replicas = Count::read(spec, &path, "replicas", 1);
    let Some(demand) = Demand::new(&template, 1, replicas.value) else { return Ok(None) };
    replicas.checked()?;
    let unbounded = is_daemon_set.then(|| (FieldPath::new("/kind"), demand.chips));
    Ok(Some(Demand { count_path: Some(replicas.path), unbounded, ..demand }))
}

impl Demand {
    /// `None` for a template without TPUs.
    fn new(Template { pod, path }: &Template, groups: u32, pods: u32) -> Option<Self> {
        let each = Some(pod_chips(pod)).filter(|chips| *chips > 0)?;
        let mut arithmetic = format!("{} × {}", count(pods, "pod"), count(each, "chip"));
        if groups != 1 {
            arithmetic = format!("{groups} × {arithmetic}");
        }
        let mut chips = each.saturating_mul(u64::from(groups) * u64::from(pods));
        // One pod is enough to make a whole slice start.
        if let Some((topology, slice)) = largest_slice(pod, path)
            && !chips.is_multiple_of(slice)
        {
            chips = chips.div_ceil(slice).saturating_mul(slice);
            arithmetic += &format!(", rounded up to whole {topology} slices of {slice} chips");
        }
        let (pod, path) = (pod.clone().into_owned(), path.clone());
        Some(Self {
            pod,
            count_path: None,
            path,
            chips,
            arithmetic,
            unbounded: None,
            unreadable: None,
        })
    }
}

/// `slicegate.io/hosts` is left out: it would let a workload waive its own limit.
fn largest_slice(pod: &Value, path: &FieldPath) -> Option<(Topology, u64)> {
    let annotated = pod["metadata"]["annotations"][SLICE_TOPOLOGY].as_str();
    let largest = |texts: Vec<&str>| {
        let topologies = texts.into_iter().filter_map(|text| text.parse::<Topology>().ok());
        topologies.map(|each| (each.chips(), each)).max_by_key(|(chips, _)| *chips)
    };
    let selected = || largest(nodes::allowed(pod, path, TOPOLOGY)?.0);
    let (chips, topology) = largest(annotated.into_iter().collect()).or_else(selected)?;
    Some((topology, chips))
}

/// As the scheduler counts, but with the larger of a container's request and limit.
fn pod_chips(pod: &Value) -> u64 {
    let larger = |resources: &Value| {
        let amounts = ["requests", "limits"].map(|side| amount(&resources[side][TPU_RESOURCE]));
        amounts.into_iter().flatten().filter(|chips| chips.whole() > Some(0)).max()
    };
    let chips = of_containers(&pod["spec"], larger).unwrap_or_default();
    // Each term is whole, so only a sum past all bounds is not.
    chips.whole().map_or(u64::MAX, i64::unsigned_abs)
}
