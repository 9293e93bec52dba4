//! MaxText lays a mesh over the devices of a slice, and another over the slices.

use std::collections::BTreeMap;
use std::fmt;

use slicegate_kit::Code;
use slicegate_kit::object::items;
use slicegate_tpu::count;

use super::command::{Program, ProgramRun, runs};
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("maxtext-mesh");
pub const RULE: Rule = Rule::new(CODE, Effect::Crashes, check);

const MODULES: [&str; 4] = [
    "MaxText.train",
    "MaxText/train.py",
    "maxtext.trainers.pre_train.train",
    "maxtext/trainers/pre_train/train.py",
];
/// Each is in a key `ici_AXIS_parallelism`, and in one that starts with `dcn_`.
const AXES: [&str; 13] = [
    "data",
    "diloco",
    "fsdp",
    "fsdp_transpose",
    "context",
    "context_autoregressive",
    "context_usp_ulysses",
    "tensor",
    "tensor_transpose",
    "tensor_sequence",
    "pipeline",
    "expert",
    "autoregressive",
];
/// With a key that starts so, the mesh is another, or lies over other devices.
const UNJUDGEABLE: [&str; 9] = [
    "custom_mesh",
    "mesh_axes",
    "subslice_shape",
    "elastic",
    "enable_single_controller",
    "compile_topology",
    "model_name=deepseek3-671b",
    "model_name=$",
    "num_slices",
];

/// By family and axis. -1 takes what the others leave.
#[derive(PartialEq)]
pub struct MaxText(BTreeMap<(&'static str, &'static str), i32>);

impl Program for MaxText {
    fn read(words: &[String]) -> Option<Self> {
        let start = words.iter().position(|word| MODULES.iter().any(|it| word.ends_with(it)))?;
        let mut axes = BTreeMap::from([(("ici", "fsdp"), -1), (("dcn", "data"), -1)]);
        for word in words[start + 1..].iter().take_while(|word| !word.contains('>')) {
            let Some((key, value)) = word.split_once('=') else {
                word.ends_with("base.yml").then_some(())?;
                continue;
            };
            if key.contains('$') || UNJUDGEABLE.iter().any(|it| word.starts_with(it)) {
                return None;
            }
            let family = ["ici", "dcn"].into_iter().find(|it| key.starts_with(it));
            if let Some((family, axis)) =
                family.zip(key.get(4..).and_then(|it| it.strip_suffix("_parallelism")))
            {
                let size = value.parse().ok().filter(|size| *size == -1 || *size > 0)?;
                axes.insert((family, AXES.into_iter().find(|it| *it == axis)?), size);
            }
        }
        Some(Self(axes))
    }
}

impl fmt::Display for MaxText {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(MODULES[0])?;
        self.0
            .iter()
            .try_for_each(|((family, axis), size)| write!(f, " {family}_{axis}_parallelism={size}"))
    }
}

impl MaxText {
    /// Why the family's sizes do not make `total`, as a clause that `has` ends.
    fn misfit(&self, family: &str, total: u64, has: &str) -> Option<String> {
        let sizes = self.0.iter().filter(|((its, _), _)| *its == family).map(|(_, size)| *size);
        let open = sizes.clone().filter(|size| *size < 0).count();
        let product =
            sizes.fold(1u64, |product, size| product.saturating_mul(size.unsigned_abs().into()));
        match open {
            0 if product != total => {
                Some(format!("the {family}_* values multiply to {product}, and {has}"))
            }
            1 if !total.is_multiple_of(product) => Some(format!(
                "the {family}_* values multiply to {product}, which leaves no whole number for the -1, as {has}"
            )),
            0 | 1 => None,
            _ => Some(format!(
                "{open} of the {family}_* values are -1, with the default, and only one may be"
            )),
        }
    }
}

fn check(subject: &Subject, rulings: &mut Rulings) {
    for ProgramRun { program, template, container, path, devices, hosts } in
        runs::<MaxText>(subject)
    {
        let mut names = items(&container["env"]).iter().filter_map(|it| it["name"].as_str());
        if names.any(|name| name.starts_with("M_")) {
            continue;
        }
        let (devices, slices) = (devices * hosts, template.layout().slices);
        let is_joined = subject.workload.is_multislice
            && hosts > 1
            && slices > 1
            && subject.slices().count() == 1;
        let ici =
            program.misfit("ici", devices, &format!("a slice has {}", count(devices, "device")));
        let dcn = || {
            program
                .misfit("dcn", slices, &format!("there are {slices} slices"))
                .filter(|_| is_joined)
        };
        if let Some(why) = ici.or_else(dcn) {
            let fix = "Make the ici_* values multiply to the devices of a slice, and the dcn_* values to the number of \
                       slices. ici_fsdp_parallelism and dcn_data_parallelism are -1 unless you set them.";
            let problem = format!("{path} gives MaxText a mesh that it refuses: {why}.");
            rulings.add(template.group, CODE.warning(&path, problem).with_fix(fix));
        }
    }
}
