//! Standard output, standard error and the progress bar between them.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::os::fd::AsFd;
use std::sync::Once;
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;
use tokio::io::Interest;
use tokio::net::unix::pipe;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const RED: Style = AnsiColor::Red.on_default();

/// A run that ends sooner shows no progress.
const QUIET_START: Duration = Duration::from_millis(500);

pub struct Console {
    stdout: BufWriter<Stdout>,
    is_terminal: bool,
    has_color: bool,
    /// Once a write fails, output is dropped and the work goes on, so the exit status stays true.
    failure: Option<io::Error>,
    bar: ProgressBar,
    show_bar_at: Option<Instant>,
}

impl Console {
    pub fn new() -> Self {
        let stdout = io::stdout();
        Self {
            is_terminal: stdout.is_terminal(),
            has_color: AutoStream::choice(&stdout) != ColorChoice::Never,
            stdout: BufWriter::with_capacity(64 << 10, stdout),
            failure: None,
            bar: ProgressBar::hidden(),
            show_bar_at: Some(Instant::now() + QUIET_START),
        }
    }

    /// Prints `text` and ends. For a command with one result.
    pub fn print_all(text: &str) -> Result<()> {
        let mut console = Self::new();
        console.print_styled(text);
        console.finish()
    }

    /// Prints data, byte for byte.
    pub fn print(&mut self, text: &str) {
        if self.failure.is_none() {
            let written = if self.is_terminal {
                self.bar.suspend(|| {
                    self.stdout.write_all(text.as_bytes()).and_then(|()| self.stdout.flush())
                })
            } else {
                self.stdout.write_all(text.as_bytes())
            };
            self.failure = written.err();
        }
    }

    /// Prints text for people. Users' text in it must have gone through [`printable`].
    pub fn print_styled(&mut self, text: &str) {
        if self.has_color {
            self.print(text);
        } else {
            self.print(&anstream::adapter::strip_str(text).to_string());
        }
    }

    /// Prints to standard error, after all that went to standard output.
    pub fn remark(&mut self, text: &str) {
        self.flush();
        self.bar.suspend(|| to_stderr(text));
    }

    /// Counts `unit`s from zero, towards `total` if that is known.
    pub fn start_progress(&mut self, unit: &'static str, total: Option<u64>) {
        let template = match total {
            Some(_) => "{bar:30} {human_pos}/{human_len} {msg}, {eta} left",
            None => "{spinner} {human_pos} {msg}",
        };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.bar.set_style(style);
        }
        self.bar.set_message(unit);
        self.bar.set_length(total.unwrap_or_default());
        self.bar.reset();
    }

    /// Shows that one more of `all` is at hand. The first starts the count.
    pub fn count(&mut self, unit: &'static str, done: usize, all: usize) {
        if done == 0 {
            self.start_progress(unit, Some(all as u64));
        }
        self.advance();
    }

    pub fn advance(&mut self) {
        if self.show_bar_at.take_if(|time| *time <= Instant::now()).is_some() {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(1);
    }

    /// Fails if output was lost, unless its reader left, as `head` does.
    pub fn finish(mut self) -> Result<()> {
        self.bar.finish_and_clear();
        self.flush();
        match self.failure.take() {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(error).context("cannot write to standard output")
            }
            _ => Ok(()),
        }
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.stdout.flush().err();
        }
    }
}

/// Ends the program, as SIGPIPE would, once the reader of standard output has left. A plan prints
/// most of its output at its end, so a write would show that too late.
pub fn exit_when_output_closes() {
    static WATCHER: Once = Once::new();
    let watch = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        // A file cannot be watched, and has no reader to lose.
        runtime.block_on(async {
            let output =
                pipe::Sender::from_owned_fd_unchecked(io::stdout().as_fd().try_clone_to_owned()?)?;
            output.ready(Interest::ERROR).await.map(drop)
        })
    };
    WATCHER.call_once(|| _ = std::thread::spawn(move || watch().map(|()| std::process::exit(141))));
}

pub fn to_stderr(styled: &str) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(styled.as_bytes());
}

/// Whether a terminal would act on the character, or reorder the text around it.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Users' text as one inert line. Each character stays one, so columns do not move.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    let pictures = text.chars().map(|character| match character {
        '\t' => ' ',
        '\0'..' ' => char::from_u32(0x2400 + u32::from(character)).unwrap_or(' '),
        _ if is_active(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    });
    pictures.collect()
}

/// JSON on one line. It also escapes the control characters that JSON allows raw.
pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(escape_active(serde_json::to_string(value)?))
}

pub fn pretty_json(value: &impl Serialize) -> Result<String> {
    Ok(escape_active(serde_json::to_string_pretty(value)?) + "\n")
}

fn escape_active(json: String) -> String {
    if json.is_ascii() && !json.contains('\u{7f}') {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut text, character| {
        if character > '~' && is_active(character) {
            // Writing to a String cannot fail.
            _ = write!(text, "\\u{:04x}", u32::from(character));
        } else {
            text.push(character);
        }
        text
    })
}
