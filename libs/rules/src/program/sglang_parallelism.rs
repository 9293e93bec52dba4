//! sglang-jax lays its mesh over all devices of all its pods.

use std::fmt;

use slicegate_kit::Code;
use slicegate_tpu::count;

use super::command::{Program, ProgramFlags, ProgramRun, has_variable, runs};
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("sglang-parallelism");
pub const RULE: Rule = Rule::new(CODE, Effect::Crashes, check);

const MODULE: &str = "sgl_jax.launch_server";

#[derive(PartialEq)]
pub struct Sglang {
    tensor: u64,
    data: u64,
    nodes: u64,
    has_address: bool,
}

impl Program for Sglang {
    fn read(words: &[String]) -> Option<Self> {
        let flags = ProgramFlags::after(words, |word| word == MODULE)?;
        let is_other = flags.text(&["--device-indexes", "--multimodal"]).is_some()
            || flags.text(&["--device"]).is_some_and(|it| it != "tpu");
        Some(Self {
            tensor: flags
                .number(&["--tp-size", "--tensor-parallel-size", "--tp"])
                .filter(|_| !is_other)?,
            data: flags.number(&["--dp-size", "--data-parallel-size", "--dp"])?,
            nodes: flags.number(&["--nnodes"])?,
            has_address: flags.text(&["--dist-init-addr"]).is_some(),
        })
    }
}

impl fmt::Display for Sglang {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { tensor, data, nodes, has_address } = self;
        let address = if *has_address { " --dist-init-addr" } else { "" };
        write!(f, "{MODULE} --tp={tensor} --dp={data} --nnodes={nodes}{address}")
    }
}

fn check(subject: &Subject, rulings: &mut Rulings) {
    for ProgramRun { program, template, container, path, devices, hosts } in runs::<Sglang>(subject)
    {
        let (Sglang { tensor, data, nodes, has_address }, all) = (program, devices * hosts);
        let (why, fix) = if has_variable(container, "JAX_BACKEND_TARGET") {
            continue;
        } else if nodes != hosts {
            (
                format!("--nnodes is {nodes}, and a slice has {}", count(hosts, "host")),
                format!("Set --nnodes={hosts}."),
            )
        } else if tensor != all {
            (
                format!("--tp-size is {tensor}, and it must be all {}", count(all, "device")),
                format!("Set --tp-size={all}."),
            )
        } else if !tensor.is_multiple_of(data) {
            (
                format!("--dp-size is {data}, which does not divide --tp-size"),
                format!("Use a divisor of {tensor}."),
            )
        } else if nodes > 1 && !has_address {
            (
                "its hosts have no --dist-init-addr".into(),
                "Give it the first pod's name, and a port.".into(),
            )
        } else {
            continue;
        };
        let problem = format!("{path} starts sglang-jax in a way that it refuses: {why}.");
        rulings.add(template.group, CODE.warning(&path, problem).with_fix(fix));
    }
}
