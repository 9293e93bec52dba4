//! Slices that are to work as one, and that nothing can join.

use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::env::{self, COORDINATOR, NUM_SLICES};
use slicegate_workloads::program::sets_variable;

use crate::literal::literals;
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("multislice-unsupported");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::NotMultislice), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for job in jobs(subject) {
        let first = job.iter().find_map(|slices| shape(slices)).map(|(shape, _)| shape);
        let found =
            job.iter().find_map(|slices| Some((slices.group, judge(slices, first.as_ref()?)?)));
        found.into_iter().for_each(|(group, finding)| rulings.add(group, finding));
    }
}

/// The templates of each job of several slices. A webhook joins the slices of one group only.
pub fn jobs<'a>(subject: &'a Subject<'a>) -> Vec<Vec<&'a TpuTemplate<'a>>> {
    let is_joined = |slices: &&TpuTemplate| {
        let is_told = || {
            sets_variable(slices.pod.object(), NUM_SLICES)
                && literals(&slices.pod, NUM_SLICES).iter().all(|literal| literal.value != "1")
        };
        (subject.workload.is_multislice && slices.several_hosts().is_some() || is_told())
            && !slices.is_pathways_worker()
    };
    let joined: Vec<_> = subject.slices().filter(is_joined).collect();
    let jobs = joined.chunk_by(|slices, _| !slices.is_by_webhook());
    // An autoscaler may yet add the others.
    let size =
        |slices: &&TpuTemplate| slices.layout().slices.max(slices.group.most_slices().into());
    jobs.filter(|job| job.iter().map(size).sum::<u64>() > 1).map(<[_]>::to_vec).collect()
}

fn shape(slices: &TpuTemplate) -> Option<(String, FieldPath)> {
    let ((accelerator, _), (topology, path)) =
        (slices.pod.accelerator().ok()??, slices.pod.slice_topology().ok()??);
    Some((format!("{} {topology}", accelerator.escape_debug()), path))
}

fn judge(slices: &TpuTemplate, first: &str) -> Option<Finding> {
    let ((own, path), pod) = (shape(slices)?, &slices.pod);
    let has_coordinator =
        || pod.containers.iter().all(|container| env::is_set(pod.env(container), COORDINATOR, 0));
    let independent =
        "If the slices are independent, put each shape in a workload of its own, or ignore this.";
    let (why, fix) = if own != first {
        (format!("slices of different shapes: another is {first}"), independent.into())
    } else if slices.hosts == Some(1) && !has_coordinator() {
        (
            "slices of one host, which get no coordinator that they can reach".into(),
            format!(
                "Set {COORDINATOR} to a headless Service of your own that selects only slice 0."
            ),
        )
    } else if pod.generation().is_some_and(|known| !known.has_multislice) {
        ("that generation".into(), independent.to_owned())
    } else {
        return None;
    };
    let problem =
        format!("{path} makes slices of {own}, but GKE supports no multislice over {why}.");
    Some(CODE.warning(&path, problem).with_fix(fix))
}
