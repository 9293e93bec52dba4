//! Logs on standard error.

mod line;

use std::io::{self, IsTerminal, Write, stderr};

use tracing_subscriber::EnvFilter;

#[derive(Clone, Copy, Debug)]
pub enum LogFormat {
    /// For people.
    Console,
    /// An object a line. `with_target` adds the Rust module that wrote it.
    Json { with_target: bool },
}

/// `RUST_LOG` overrides `filter`, which has its syntax. A second call does nothing.
pub fn init(filter: &str, format: LogFormat) {
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(filter));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(move || Lines(format));
    let _ = match format {
        LogFormat::Console => logs.with_target(false).with_ansi(stderr().is_terminal()).try_init(),
        LogFormat::Json { with_target } => {
            logs.json().flatten_event(true).with_target(with_target).try_init()
        }
    };
}

/// Standard error. The formatter writes each event in one call.
struct Lines(LogFormat);

impl Write for Lines {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event.strip_suffix(b"\n").unwrap_or(event));
        let line = match self.0 {
            LogFormat::Console => line::text(&text, stderr().is_terminal()),
            LogFormat::Json { .. } => line::json(&text),
        };
        stderr().write_all([&line, "\n"].concat().as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
