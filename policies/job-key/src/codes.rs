//! The kinds of finding, besides those of `slicegate_tpu::provisioning`.

use slicegate_kit::Code;

pub const JOB_UNNAMED: Code = Code::new("job-unnamed");
pub const JOB_STARTED: Code = Code::new("job-started");
/// A note: what an earlier Kueue flavor left in the Job was removed.
pub const STALE_SELECTOR: Code = Code::new("stale-selector");
