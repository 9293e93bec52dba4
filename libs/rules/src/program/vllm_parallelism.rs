//! vLLM may use fewer devices than it has, and never more.

use std::fmt;

use slicegate_kit::Code;
use slicegate_tpu::count;
use slicegate_workloads::Joining;

use super::command::{Program, ProgramFlags, has_variable, runs};
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("vllm-parallelism");
pub const RULE: Rule = Rule::new(CODE, Effect::Crashes, check);

/// These shard in another way, or reach to other pods.
const UNJUDGEABLE: [&str; 8] = [
    "--config",
    "--additional-config",
    "--data-parallel-size-local",
    "-dpl",
    "--data-parallel-address",
    "--data-parallel-rank",
    "--data-parallel-backend",
    "--nnodes",
];

#[derive(PartialEq)]
pub struct Vllm {
    /// Tensor, pipeline and data parallelism, where the arguments tell.
    sizes: Option<[u64; 3]>,
    uses_ray: bool,
}

impl Program for Vllm {
    fn read(words: &[String]) -> Option<Self> {
        let is_served =
            words.windows(2).any(|pair| pair[0].ends_with("vllm") && pair[1] == "serve");
        let is_program =
            |word: &str| word.starts_with("vllm.entrypoints.") || is_served && word == "serve";
        words.iter().any(|word| is_program(word)).then_some(())?;
        let flags =
            ProgramFlags::after(words, is_program).filter(|it| it.text(&UNJUDGEABLE).is_none());
        let sizes = flags.as_ref().and_then(|flags| {
            Some([
                flags.number(&["--tensor-parallel-size", "-tp"])?,
                flags.number(&["--pipeline-parallel-size", "-pp"])?,
                flags.number(&["--data-parallel-size", "-dp"])?,
            ])
        });
        let backend = flags.and_then(|it| it.text(&["--distributed-executor-backend"]));
        Some(Self { sizes, uses_ray: sizes.is_some() && backend == Some("ray") })
    }
}

impl fmt::Display for Vllm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let backend = if self.uses_ray { " --distributed-executor-backend=ray" } else { "" };
        match self.sizes {
            Some([tensor, pipeline, data]) => {
                write!(f, "vllm serve -tp={tensor} -pp={pipeline} -dp={data}{backend}")
            }
            None => write!(f, "vllm serve --config"),
        }
    }
}

fn check(subject: &Subject, rulings: &mut Rulings) {
    for run in runs::<Vllm>(subject) {
        let Some([tensor, pipeline, data]) = run.program.sizes else { continue };
        let has = |name| has_variable(run.container, name);
        // Nothing tells which other pods are in its Ray cluster.
        let is_loose =
            subject.workload.kind.peers == Joining::Apart || subject.slices().count() > 1;
        if has("RAY_ADDRESS")
            || has("JAX_BACKEND_TARGET")
            || is_loose && (run.program.uses_ray || has("TPU_MULTIHOST_BACKEND"))
        {
            continue;
        }
        let (asked, devices, path) =
            (tensor * pipeline * data, run.devices * run.pods(subject), &run.path);
        let (why, most) = if asked > devices {
            let product = if asked == tensor {
                String::new()
            } else {
                format!(" ({tensor} × {pipeline} × {data})")
            };
            (
                format!("needs {asked} devices{product}, and it has {}", count(devices, "device")),
                devices / (pipeline * data),
            )
        } else if pipeline > 1 && tensor > run.devices {
            (
                format!(
                    "needs {tensor} devices on each host of its pipeline, and a host has {}",
                    run.devices
                ),
                run.devices,
            )
        } else {
            continue;
        };
        let fix = format!(
            "Set --tensor-parallel-size to at most {}, or use a larger slice.",
            most.max(1)
        );
        let problem = format!("{path} starts vLLM with a parallelism that {why}.");
        rulings.add(run.template.group, CODE.warning(path, problem).with_fix(fix));
    }
}
