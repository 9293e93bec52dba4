//! The codes of the findings that only Ray's resources get.

use slicegate_kit::Code;

pub const NO_CHIPS: Code = Code::new("no-chips");
