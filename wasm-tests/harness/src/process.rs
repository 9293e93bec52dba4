//! Child processes and folders that do not outlive the test binary.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use rustix::process::Signal;
use rustix::process::{Pid, WaitId, WaitIdOptions, kill_process, waitid};

use crate::{Outcome, eventually};

/// A shell that cleans up when its input closes. That covers what `Drop` cannot: values in statics,
/// and a test binary that is killed.
struct Janitor(Child);

impl Janitor {
    fn new(action: &str, argument: impl AsRef<OsStr>) -> Self {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("read -r _; {action}")).arg("janitor").arg(argument);
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // Its own group, so that Ctrl-C spares it.
        Self(shell.process_group(0).spawn().expect("sh starts"))
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A temporary folder, removed on drop or when the test binary ends.
pub struct Scratch {
    folder: tempfile::TempDir,
    _janitor: Janitor,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::TempDir::with_prefix("slicegate-").expect("a temporary folder");
        // The pause lets the processes that write here die first.
        Self { _janitor: Janitor::new(r#"sleep 1; rm -rf -- "$1""#, folder.path()), folder }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file in one step, with the folders above it, and returns its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let (path, draft) = (self.path().join(name), self.path().join(format!("{name}.draft")));
        fs::create_dir_all(path.parent().expect("a file name"))
            .and_then(|()| fs::write(&draft, contents))
            .and_then(|()| fs::rename(&draft, &path))
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        path
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

/// A running program. It is killed on drop, and a failing test prints the end of its log.
pub struct Process {
    name: String,
    state: Mutex<(Child, Option<Janitor>)>,
    scratch: Scratch,
}

impl Process {
    /// Starts `command`, with both its outputs going to [`Self::log`].
    pub fn spawn(command: &mut Command) -> Self {
        let name = command.get_program().to_string_lossy().into_owned();
        let scratch = Scratch::new();
        let log = File::create(scratch.path().join("log")).expect("a log file");
        command.stdin(Stdio::null()).stdout(log.try_clone().expect("a log file")).stderr(log);
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot start {name}: {error}"));
        let janitor = Janitor::new(r#"kill -KILL "$1""#, child.id().to_string());
        Self { name, state: Mutex::new((child, Some(janitor))), scratch }
    }

    pub fn id(&self) -> u32 {
        self.state().0.id()
    }

    /// All that it has printed so far.
    pub fn log(&self) -> String {
        let bytes = fs::read(self.scratch.path().join("log")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The lines of [`Self::log`], without one that is still being written.
    pub fn log_lines(&self) -> Vec<String> {
        let log = self.log();
        let lines = log.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        lines.map(str::to_owned).collect()
    }

    /// Waits for a log line that contains `text`, and returns it.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) -> String {
        self.wait_until(&format!("{} logs {text:?}", self.name), || {
            self.log_lines().into_iter().find(|line| line.contains(text))
        })
    }

    /// As [`eventually`], but fails at once if the process ends first.
    #[track_caller]
    pub fn wait_until<O: Outcome>(&self, what: &str, mut check: impl FnMut() -> O) -> O::Value {
        eventually(what, || {
            let ended = self.status();
            let outcome = check().into_result();
            if let (Some(status), Err(_)) = (ended, &outcome) {
                panic!("{} ended ({status}) before {what}:\n{}", self.name, self.log_tail());
            }
            outcome
        })
    }

    /// Sends a signal, unless it has ended. After `STOP`, it has stopped when this returns.
    pub fn signal(&self, signal: Signal) {
        let state = self.state();
        if state.1.is_some() {
            let pid = Pid::from_child(&state.0);
            if kill_process(pid, signal).is_ok() && signal == Signal::STOP {
                let peek = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
                waitid(WaitId::Pid(pid), peek).expect("our own child");
            }
        }
    }

    /// Its exit status, or `None` while it runs.
    pub fn status(&self) -> Option<ExitStatus> {
        let mut state = self.state();
        let status = state.0.try_wait().expect("our own child");
        if status.is_some() {
            // The id is free for reuse now, so nothing may signal it.
            state.1 = None;
        }
        status
    }

    #[track_caller]
    pub fn wait(&self) -> ExitStatus {
        eventually(&format!("{} ends", self.name), || self.status())
    }

    /// Sends SIGKILL and waits.
    pub fn kill(&self) {
        let mut state = self.state();
        let _ = state.0.kill();
        let _ = state.0.wait();
        state.1 = None;
    }

    /// Resident memory, in bytes.
    pub fn rss(&self) -> u64 {
        let pid = self.id();
        let by_ps =
            || from_kib(&run(Command::new("ps").args(["-o", "rss=", "-p", &pid.to_string()])));
        memory(pid, "VmRSS").or_else(by_ps).expect("a size in KiB")
    }

    fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(30)..].join("\n")
    }

    fn state(&self) -> MutexGuard<'_, (Child, Option<Janitor>)> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- the log of {} ends with:\n{}", self.name, self.log_tail());
        }
    }
}

/// Bytes by Linux's count: `VmRSS`, or `VmHWM` for the peak. `None` once the process has ended.
pub fn memory(pid: u32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    from_kib(status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?)
}

fn from_kib(text: &str) -> Option<u64> {
    Some(text.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|b| String::from_utf8_lossy(b));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}
