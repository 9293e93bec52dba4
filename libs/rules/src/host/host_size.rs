//! One pod takes all chips of one host.

use slicegate_kit::Code;
use slicegate_tpu::count;

use super::topology_unknown::pool_shape;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::{Subject, TpuTemplate};

const CODE: Code = Code::new("host-size");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    for template @ TpuTemplate { group, pod, .. } in &subject.templates {
        let Some((accelerator, topology, _)) = pool_shape(template) else { continue };
        let sizes = accelerator.host_sizes_for(&topology).ok();
        let Some(sizes) = sizes.filter(|sizes| !sizes.contains(&pod.chips())) else { continue };
        let (path, chips) = (pod.first_chips_path(), count(pod.chips(), "chip"));
        let sizes = sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(" or ");
        let problem = format!(
            "{path} makes {chips} per pod, but {} {topology} has {sizes} per host.",
            accelerator.name
        );
        let fix = format!("Ask for {sizes}, so that one pod fills one host.");
        rulings.add(group, CODE.warning(&path, problem).with_fix(fix));
    }
}
