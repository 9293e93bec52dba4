//! The host's side of [`slicegate_doctor`]: it reads the cluster.

pub(crate) mod lister;
pub(crate) mod live;
pub(crate) mod logs;
pub(crate) mod sources;

use std::time::{SystemTime, UNIX_EPOCH};

use slicegate_doctor::Settings;

use crate::builtin;

pub(crate) fn settings_at(now: SystemTime) -> Settings {
    Settings {
        now: now.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs() as i64),
        builtins: builtin::all().iter().map(|builtin| builtin.name.into()).collect(),
        ..Settings::default()
    }
}
