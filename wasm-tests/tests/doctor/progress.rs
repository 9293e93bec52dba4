//! What a user sees while doctor reads.

use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::thread;
use std::time::Duration;

use slicegate_harness::{Scratch, binary, run, tool};

use crate::fixture::pods;
use crate::support::{Output, command, finish, stream};

/// Longer than the time for which a command shows no progress.
const DELAY: Duration = Duration::from_millis(600);

/// Runs the command beside a named pipe, `dump`, that answers late.
fn with_slow_dump(command: &mut Command, dump: String) -> Output {
    let files = Scratch::new();
    let path = files.path().join("dump");
    run(Command::new(tool("mkfifo")).arg(&path));
    thread::spawn(move || {
        // This waits for the reader, so the delay cannot pass before doctor has started.
        let mut pipe = File::options().write(true).open(path).unwrap();
        thread::sleep(DELAY);
        pipe.write_all(dump.as_bytes()).unwrap();
    });
    finish(command.current_dir(files.path()), "").exits(0).prints("No faults in 2 slices")
}

#[test]
fn a_slow_read_is_counted_on_a_terminal_and_not_in_a_log() {
    let dump = stream(&pods("ml", &[]));

    let mut terminal = Command::new(tool("script"));
    terminal.args(["-qec", r#""$PROGRAM" doctor dump"#, "/dev/null"]);
    terminal.env("PROGRAM", binary("slicegate")).envs([("SHELL", "/bin/sh"), ("TERM", "xterm")]);
    with_slow_dump(terminal.env_remove("NO_COLOR"), dump.clone()).prints("8 objects read");

    let Output { stdout, stderr, .. } = with_slow_dump(command().args(["doctor", "dump"]), dump);
    assert!(!(stdout + &stderr).contains("objects read"), "{stderr}");
}
