//! Pathways' head is told how many slices there are, and of which shape.

use slicegate_kit::object::items;
use slicegate_kit::{Code, FieldPath};
use slicegate_tpu::count;
use slicegate_workloads::Template;
use slicegate_workloads::program::PathwaysFlag;

use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("pathways-arguments");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::Nothing), check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let workers: Vec<_> = subject.slices().filter(|slices| slices.is_pathways_worker()).collect();
    let Some(first) = workers.first().filter(|first| !first.is_paused()) else { return };
    let (templates, heads): (Vec<_>, u64) = match &first.group.led {
        Some(spec) => (vec![&spec.leader], spec.replicas.value.max(1).into()),
        None => (subject.workload.groups.iter().map(|group| &group.template).collect(), 1),
    };
    let slices_of = |slices: &&TpuTemplate| {
        let pods = u64::from(slices.group.slices.value) * u64::from(slices.group.pods.value);
        slices
            .hosts
            .map(u64::from)
            .filter(|hosts| pods.is_multiple_of(*hosts))
            .map(|hosts| pods / hosts)
    };
    let total = workers.iter().map(slices_of).sum::<Option<u64>>().map(|total| total / heads);
    let shape = first.pod.slice_topology().ok().flatten().map(|(topology, _)| topology);
    for (flag, path) in templates.into_iter().flat_map(flags) {
        let (workers, right) = match (&flag, total, &shape) {
            (PathwaysFlag::InstanceCount(stated), Some(total), _) if *stated != total => {
                (format!("make {}", count(total, "slice")), PathwaysFlag::InstanceCount(total))
            }
            (PathwaysFlag::InstanceType { version, topology }, _, Some(shape))
                if topology != shape =>
            {
                (
                    format!("are on {shape}"),
                    PathwaysFlag::InstanceType { version, topology: shape.clone() },
                )
            }
            _ => continue,
        };
        let problem = format!("{path} has {flag}, but the Pathways workers {workers}.");
        let fix = format!("Write {right}, unless the setup is elastic.");
        rulings.add(first.group, CODE.warning(&path, problem).with_fix(fix));
    }
}

fn flags<'a>(template: &'a Template) -> Vec<(PathwaysFlag<'a>, FieldPath)> {
    let mut found = Vec::new();
    for list in ["containers", "initContainers"] {
        for (position, container) in items(&template.pod["spec"][list]).iter().enumerate() {
            for (index, argument) in items(&container["args"]).iter().enumerate() {
                let path =
                    || template.path.key("spec").key(list).index(position).key("args").index(index);
                found.extend(
                    PathwaysFlag::all_in(argument.as_str().unwrap_or_default())
                        .map(|flag| (flag, path())),
                );
            }
        }
    }
    found
}
