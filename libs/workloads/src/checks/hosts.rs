//! The pods of a slice against its hosts.

use serde_json::Value;
use slicegate_kit::{FieldPath, Mend};
use slicegate_tpu::codes::SUB_SLICE;
use slicegate_tpu::keys::HOSTS_OVERRIDE;
use slicegate_tpu::{TpuPod, catalog, count};

use super::report::Report;

/// The parts of a message on a wrong host count that are the same for every kind.
pub struct HostCount {
    /// The arithmetic, such as `topology 4x4 is 16 chips, at 4 chips per pod`.
    pub reason: String,
    /// A sentence with the right count and, where one exists, a topology that fits the wrong one.
    pub fix: String,
    pub mend: Mend,
}

/// A slice has `given` pods for `needed` hosts. `values` are the fields that would make it right.
pub fn host_count(
    pod: &TpuPod,
    given: i64,
    needed: u32,
    values: &[(&FieldPath, u32)],
) -> HostCount {
    let key = |path: &FieldPath| path.segments().last().unwrap_or_default().into_owned();
    let fields: Vec<_> = values.iter().map(|(path, to)| format!("{}: {to}", key(path))).collect();
    let fields = fields.join(" and ");
    let chips = |pods: i64| i128::from(pods) * i128::from(pod.chips());
    let mut mend = Mend::Set {
        values: values.iter().map(|(path, to)| ((*path).clone(), Value::from(*to))).collect(),
        effect: Some(format!(
            "Each slice then uses {} chips, and not {}.",
            chips(needed.into()),
            chips(given.max(0))
        )),
    };
    let is_stated = pod.stated_hosts().is_ok_and(|stated| stated.is_some());
    let Some((topology, _)) = pod.slice_topology().ok().flatten().filter(|_| !is_stated) else {
        let reason = format!("its annotation {HOSTS_OVERRIDE} says so");
        let fix = format!("Set {fields}, or change the annotation.");
        let mend = Mend::Ambiguous(format!("Either {fields} or the annotation could be right."));
        return HostCount { reason, fix, mend };
    };
    let accelerator = pod.accelerator().ok().flatten().and_then(|(name, _)| catalog::find(name));
    let fitting =
        accelerator.and_then(|known| known.topology_for(given.try_into().ok()?, pod.chips()));
    // Where the catalog doubts the topology or the chips, a count that follows from them is no
    // one right answer.
    let sizes = accelerator.map(|known| known.host_sizes_for(&topology));
    if sizes.as_ref().is_some_and(|sizes| !sizes.as_ref().is_ok_and(|s| s.contains(&pod.chips()))) {
        let doubt = "The topology or the chips per pod are as likely to be wrong as the count.";
        mend = Mend::Ambiguous(doubt.into());
    }
    let fix = match fitting {
        Some(fitting) if matches!(sizes, Some(Err(_))) => {
            format!("Use topology {fitting}, or set {fields} if GKE offers {topology}.")
        }
        Some(fitting) => format!("Set {fields}, or use topology {fitting}."),
        None => format!("Set {fields}."),
    };
    let (chips, per_pod) = (count(topology.chips(), "chip"), count(pod.chips(), "chip"));
    HostCount { reason: format!("topology {topology} is {chips}, at {per_pod} per pod"), fix, mend }
}

/// A part of a pool cannot be larger than the pool.
pub fn sub_slice(pod: &TpuPod, report: &mut Report) {
    let (Ok(Some(hosts)), Ok(Some((topology, _)))) = (pod.stated_hosts(), pod.topology()) else {
        return;
    };
    let chips = pod.chips().saturating_mul(hosts.into());
    if chips > topology.chips() {
        let path = pod.path.join("/metadata/annotations").key(HOSTS_OVERRIDE);
        let problem = format!(
            "{path} is {hosts}, which is {chips} chips, but topology {topology} has only {}.",
            topology.chips()
        );
        let fix = "Lower it, or use a larger topology.";
        report.add(SUB_SLICE.warning(&path, problem).with_fix(fix));
    }
}
