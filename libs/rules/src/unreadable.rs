//! Faults that come of reading a template or a count, before any rule can look at it. tpu-pod meets
//! them too, so the libraries below find them, and their pages are in `libs/codes`.

use slicegate_kit::Code;
use slicegate_kit::code::WRONG_TYPE;
use slicegate_tpu::codes::{CHIPS_PER_POD, PLACEHOLDER, TOPOLOGY_INVALID, TOPOLOGY_SPELLING};

use crate::rule::{Effect, Rule};

pub const RULES: &[Rule] = &[
    found_by_reading(WRONG_TYPE),
    found_by_reading(PLACEHOLDER),
    found_by_reading(TOPOLOGY_SPELLING),
    found_by_reading(TOPOLOGY_INVALID),
    found_by_reading(CHIPS_PER_POD),
];

const fn found_by_reading(code: Code) -> Rule {
    Rule::new(code, Effect::NeverStarts, |_, _| ())
}
