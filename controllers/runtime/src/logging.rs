use std::io::{IsTerminal, stderr};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

use crate::flags::{Encoder, LogFlags};

pub fn init(flags: &LogFlags) {
    let level = flags.zap_log_level;
    // Libraries log request bodies at their lower levels.
    let libraries = level.min(LevelFilter::WARN);
    let filter = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| EnvFilter::new(format!("{libraries},slicegate={level}")));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    let default = if flags.zap_devel { Encoder::Console } else { Encoder::Json };
    // An error means that logs are set up already.
    let _ = match flags.zap_encoder.unwrap_or(default) {
        Encoder::Console => logs.with_target(false).with_ansi(stderr().is_terminal()).try_init(),
        Encoder::Json => logs.json().flatten_event(true).try_init(),
    };
}
