//! torchrun waits until as many nodes have come as `--nnodes` asks for.

use std::fmt;

use slicegate_kit::Code;
use slicegate_tpu::count;
use slicegate_workloads::Joining;

use super::command::{Program, ProgramFlags, runs};
use crate::rule::{Disproof, Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("torchrun-nodes");
pub const RULE: Rule = Rule::new(CODE, Effect::Hangs(Disproof::OwnLayout), check);

/// The least number of nodes.
#[derive(PartialEq)]
pub struct Torchrun(u64);

impl Program for Torchrun {
    fn read(words: &[String]) -> Option<Self> {
        // What follows the script is the script's.
        let own =
            &words[..words.iter().position(|word| word.ends_with(".py")).unwrap_or(words.len())];
        let flags = ProgramFlags::after(own, |word| {
            word.ends_with("torchrun") || word == "torch.distributed.run"
        })?;
        flags.text(&["--nnodes"])?.split(':').next()?.parse().ok().map(Self)
    }
}

impl fmt::Display for Torchrun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "torchrun --nnodes={}", self.0)
    }
}

fn check(subject: &Subject, rulings: &mut Rulings) {
    // Pods of several Jobs may meet.
    let is_whole =
        subject.workload.kind.peers != Joining::Apart && subject.workload.groups.len() == 1;
    for run in runs::<Torchrun>(subject).filter(|_| is_whole) {
        let (group, path, Torchrun(least)) = (run.template.group, &run.path, &run.program);
        let pods = group
            .led
            .as_ref()
            .map_or(u64::from(group.slices.value) * run.pods(subject), |it| it.size.value.into());
        if *least > pods {
            let problem = format!(
                "{path} makes torchrun wait for {least} nodes, and only {} can come.",
                count(pods, "pod")
            );
            rulings
                .add(group, CODE.warning(path, problem).with_fix(format!("Set --nnodes={pods}.")));
        }
    }
}
