//! How to mend a wrong number of pods, for `host_count`.

use slicegate_kit::Mend;
use slicegate_tpu::keys::HOSTS_OVERRIDE;
use slicegate_tpu::{Topology, TpuPod, catalog, count};
use slicegate_workloads::Count;

use crate::subject::TpuTemplate;

/// Fields, each with the number that it should stand for.
type Values<'a> = Vec<(&'a Count, u32)>;

pub struct Recount {
    /// A sentence with the right count and, where one exists, a topology that fits the wrong one.
    pub fix: String,
    pub mend: Mend,
}

/// The arithmetic, such as `topology 4x4 is 16 chips, at 4 chips per pod`.
pub fn reason(pod: &TpuPod) -> String {
    let Some(topology) = counted_topology(pod) else {
        return format!("its annotation {HOSTS_OVERRIDE} says so");
    };
    format!(
        "topology {topology} is {}, at {} per pod",
        count(topology.chips(), "chip"),
        count(pod.chips(), "chip")
    )
}

/// `None` where the pod states its hosts outright.
fn counted_topology(pod: &TpuPod) -> Option<Topology> {
    let is_stated = pod.stated_hosts().is_ok_and(|stated| stated.is_some());
    pod.slice_topology().ok()?.filter(|_| !is_stated).map(|(topology, _)| topology)
}

impl Recount {
    /// `values` would give each slice `hosts` pods.
    pub fn new<'a>(slices: &TpuTemplate<'a>, hosts: u32, mut values: Values<'a>) -> Self {
        // One field of a kind may stand for two of what it makes.
        values.dedup_by_key(|(field, _)| &field.path);
        let (group, pod) = (slices.group, &slices.pod);
        let Some(topology) = counted_topology(pod) else {
            let fields = listed(&values);
            let mend =
                Mend::Ambiguous(format!("Either {fields} or the annotation could be right."));
            return Self { fix: format!("Set {fields}, or change the annotation."), mend };
        };
        let (pods, replicas) = (group.pods.value, group.slices.value);
        if pods == 1 && replicas > 1 && replicas.is_multiple_of(hosts) {
            return Self::of_hosts_in_replicas(slices, hosts, values);
        }

        let fields = listed(&values);
        let accelerator =
            pod.accelerator().ok().flatten().and_then(|(name, _)| catalog::find(name));
        let fitting = accelerator.and_then(|known| known.topology_for(pods.into(), pod.chips()));
        let sizes = accelerator.map(|known| known.host_sizes_for(&topology));
        let fix = match &fitting {
            Some(fitting) if matches!(sizes, Some(Err(_))) => {
                format!("Use topology {fitting}, or set {fields} if GKE offers {topology}.")
            }
            Some(fitting) => format!("Set {fields}, or use topology {fitting}."),
            None => format!("Set {fields}."),
        };
        let chips = |pods: u32| u128::from(pods) * u128::from(pod.chips());
        let total = |pods| chips(pods) * u128::from(replicas.max(1));
        let mend = match fitting.filter(|_| !group.pods.given.is_null()) {
            // Someone wrote both numbers, and each is right for a slice that exists.
            Some(fitting) => Mend::Ambiguous(format!(
                "Either could be meant: {fields} makes {} chips in all, and topology {fitting} keeps {}.",
                total(hosts),
                total(pods)
            )),
            None if sizes
                .is_some_and(|sizes| !sizes.is_ok_and(|sizes| sizes.contains(&pod.chips()))) =>
            {
                Mend::Ambiguous(
                    "The topology or the chips per pod are as likely to be wrong as the count."
                        .into(),
                )
            }
            None => set(
                &values,
                format!("Each slice then uses {} chips, and not {}.", chips(hosts), chips(pods)),
            ),
        };
        Self { fix, mend }
    }

    /// The hosts were counted in the field for slices.
    fn of_hosts_in_replicas<'a>(
        slices: &TpuTemplate<'a>,
        hosts: u32,
        mut values: Values<'a>,
    ) -> Self {
        let (group, replicas) = (slices.group, slices.group.slices.value);
        let bounds =
            group.slice_bounds.iter().filter(|bound| (2..i32::MAX as u32).contains(&bound.value));
        values.extend(
            [&group.slices].into_iter().chain(bounds).map(|it| (it, it.value.div_ceil(hosts))),
        );
        let fix = format!("Each replica is a slice of its own, so set {}.", listed(&values));
        let mend = if replicas == hosts {
            set(&values, format!("Its {hosts} pods then make one slice."))
        } else {
            Mend::Ambiguous(format!(
                "{} could mean {replicas} slices or {replicas} hosts.",
                group.slices.key()
            ))
        };
        Self { fix, mend }
    }
}

fn written((field, value): &(&Count, u32)) -> u64 {
    u64::from(*value) * u64::from(field.step)
}

fn set(values: &Values, effect: String) -> Mend {
    let values = values.iter().map(|each| (each.0.path.clone(), written(each).into()));
    Mend::Set { values: values.collect(), effect: Some(effect) }
}

/// `a: 1, b: 2 and c: 3`.
fn listed(values: &Values) -> String {
    let mut fields: Vec<_> =
        values.iter().map(|each| format!("{}: {}", each.0.key(), written(each))).collect();
    let last = fields.pop().unwrap_or_default();
    if fields.is_empty() { last } else { format!("{} and {last}", fields.join(", ")) }
}
