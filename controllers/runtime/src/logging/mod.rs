//! Logs on standard error.

use std::io::{IsTerminal, stderr};

use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// For people.
    Console,
    /// An object a line. `with_target` adds the Rust module that wrote it.
    Json { with_target: bool },
}

/// `RUST_LOG` overrides `filter`, which has its syntax. A second call does nothing.
pub fn init(filter: &str, format: Format) {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(filter));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    let _ = match format {
        Format::Console => logs.with_target(false).with_ansi(stderr().is_terminal()).try_init(),
        Format::Json { with_target } => {
            logs.json().flatten_event(true).with_target(with_target).try_init()
        }
    };
}
