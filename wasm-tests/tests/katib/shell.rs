//! Runs the wrapped command under dash and bash.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rustix::process::{Pid, kill_process};
use serde_json::json;
use slicegate_harness::{Process, Scratch, Signal, tool};

use crate::kubelet;
use crate::lab::{Lab, primary, sidecar};

const SHELLS: [&str; 2] = ["dash", "bash"];

/// Each would leave the file `injected` or change the words, if a shell read it.
const HOSTILE: [&str; 11] = [
    "two words",
    "it's",
    "\"quoted\"",
    "a; touch injected",
    "$(touch injected)",
    "`touch injected`",
    "line\nbreak\n",
    "back\\slash",
    "$HOME *",
    "'; touch injected; '",
    "é # >x",
];

/// A container whose `sh` is `shell`, and whose metrics volume is a scratch folder.
struct Container {
    root: Scratch,
    process: Process,
    folder: PathBuf,
    command_line: String,
}

impl Container {
    /// `lab` is given the scratch folder, to put a metrics path in.
    fn start(shell: &str, lab: impl FnOnce(&str) -> Lab) -> Self {
        let root = Scratch::new();
        let home = root.path().to_str().unwrap();
        let pod = lab(home).injected();
        let rehome = |text: &str| text.replace("/var/log/katib", &format!("{home}/katib"));
        let folder = rehome(primary(&pod)["volumeMounts"][0]["mountPath"].as_str().unwrap());
        fs::create_dir_all(&folder).unwrap();
        symlink(tool(shell), root.path().join("sh")).unwrap();
        let argv: Vec<_> = kubelet::argv(primary(&pod)).iter().map(|word| rehome(word)).collect();
        let mut command = Command::new(&argv[0]);
        command.arg0(&argv[0]).args(&argv[1..]).current_dir(home).env("FOLDER", &folder);
        command.env("PATH", format!("{home}:{}", std::env::var("PATH").unwrap()));
        let process = Process::spawn(&mut command);
        Self { root, process, folder: folder.into(), command_line: argv.join(" ") }
    }

    fn exit_code(&self) -> Option<i32> {
        let code = self.process.wait().code();
        assert!(!self.root.path().join("injected").exists(), "{}", self.command_line);
        code
    }

    fn metrics(&self) -> String {
        fs::read_to_string(self.folder.join("metrics.log")).unwrap()
    }

    fn marker_path(&self) -> PathBuf {
        self.folder.join(format!("{}.pid", self.process.id()))
    }

    fn marker(&self) -> Option<String> {
        fs::read_to_string(self.marker_path()).ok()
    }

    #[track_caller]
    fn assert_completes(&self) {
        assert_eq!(self.exit_code(), Some(0), "{}\n{}", self.command_line, self.process.log());
        assert_eq!(self.marker().as_deref(), Some("completed\n"), "{}", self.command_line);
        let signature = format!("echo completed > {}", self.folder.display());
        assert!(self.command_line.contains(&signature), "{}", self.command_line);
    }

    /// Does what a collector does when a stopping rule is met.
    fn terminate_child(&self, marker: Option<&str>) {
        let children = format!("/proc/{0}/task/{0}/children", self.process.id());
        let child = self.process.wait_until("the wrapper has one child, the program", || {
            let child: i32 = fs::read_to_string(&children).ok()?.trim().parse().ok()?;
            (fs::read(format!("/proc/{child}/comm")).ok()? == b"sleep\n").then_some(child)
        });
        let wrapper = fs::read_link(format!("/proc/{}/exe", self.process.id())).unwrap();
        assert_eq!(wrapper, self.root.path().join("sh").canonicalize().unwrap());
        if let Some(marker) = marker {
            fs::write(self.marker_path(), marker).unwrap();
        }
        kill_process(Pid::from_raw(child).unwrap(), Signal::TERM).unwrap();
    }
}

/// A program that prints each of its arguments in brackets.
fn printing<'a>(words: &[&'a str]) -> Vec<&'a str> {
    [&["env", "printf", "[%s]"], words].concat()
}

fn bracketed(words: &[&str]) -> String {
    words.iter().map(|word| format!("[{word}]")).collect()
}

#[test]
fn the_program_sees_its_own_arguments() {
    let words = [&HOSTILE[..], &["", "--tag=a b"]].concat();
    for shell in SHELLS {
        let container = Container::start(shell, |_| Lab::new().running(&printing(&words)));
        container.assert_completes();
        assert_eq!(container.metrics(), bracketed(&words));
    }
}

#[test]
fn the_kubelet_still_expands_the_users_words_but_not_the_images() {
    let words = printing(&["$(RATE)", "$$(RATE)", "$$$"]);
    let own = Container::start("dash", |_| Lab::new().running(&words));
    own.assert_completes();
    assert_eq!(own.metrics(), "[0.01][$(RATE)][$$]");

    let from_image = Container::start("dash", |_| {
        let mut lab = Lab::new().running(&[]);
        lab.settings = json!({"imageCommands": {"fit": {"entrypoint": words}}});
        lab
    });
    from_image.assert_completes();
    assert_eq!(from_image.metrics(), "[$(RATE)][$$(RATE)][$$$]");
}

#[test]
fn all_output_of_a_script_reaches_the_metrics_file() {
    let bash = tool("bash");
    for shell in SHELLS {
        for program in ["sh", "bash", bash.to_str().unwrap()] {
            let argv = [program, "-c", "echo one; echo two >&2\necho \"$1\"\n", "name", "th ree"];
            let container = Container::start(shell, |_| Lab::new().running(&argv));
            container.assert_completes();
            assert_eq!(container.metrics(), "one\ntwo\nth ree\n");
        }
    }
}

#[test]
fn a_failure_stays_a_failure() {
    for shell in SHELLS {
        for wrapping in ["argv", "join"] {
            let failing = || Lab::new().running(&["sh", "-c", "(exit 7)\n"]).wrapping(wrapping);
            let missing = Lab::new().running(&["no-such-program"]).wrapping(wrapping);
            for (lab, code) in [(failing(), 7), (failing().stopping_early(), 1), (missing, 127)] {
                let container = Container::start(shell, |_| lab);
                assert_eq!((container.exit_code(), container.marker()), (Some(code), None));
            }
        }
    }
}

#[test]
fn only_the_early_stopped_marker_forgives_a_terminated_program() {
    for shell in SHELLS {
        for marker in [Some("early-stopped"), Some("other words"), None] {
            let lab = Lab::new().running(&["sleep", "300"]).stopping_early();
            let container = Container::start(shell, |_| lab);
            container.terminate_child(marker);
            if marker == Some("early-stopped") {
                container.assert_completes();
            } else {
                assert_eq!(
                    (container.exit_code(), container.marker().as_deref()),
                    (Some(1), marker)
                );
            }
        }
    }
}

#[test]
fn joining_lets_the_shell_strip_quotes() {
    for shell in SHELLS {
        let argv = ["printf", "'[%s]'", "--layers=\"a b\"", "c d"];
        let container = Container::start(shell, |_| Lab::new().running(&argv).wrapping("join"));
        container.assert_completes();
        assert_eq!(container.metrics(), "[--layers=a b][c][d]");
    }
}

#[test]
fn a_joined_script_keeps_its_result_however_it_ends() {
    for shell in SHELLS {
        for end in [";", "\n  ", " # why", "\n# why\n", " \\\n", " <<END\ninput\nEND\n"] {
            let start = |program: &str| {
                let script = format!("{program}{end}");
                let lab = Lab::new().running(&["sh", "-c", &script]).wrapping("join");
                Container::start(shell, |_| lab)
            };
            let (failing, printing) = (start("false"), start("echo loss=1"));
            assert_eq!((failing.exit_code(), failing.marker()), (Some(1), None), "{end:?}");
            printing.assert_completes();
            assert_eq!(printing.metrics(), "loss=1\n", "{end:?}");
        }
    }
}

/// Completes, fails and stops early, with the metrics in a folder called `name`.
fn assert_folder_works(shell: &str, wrapping: &str, name: &str) {
    let start = |argv: &[&str]| {
        Container::start(shell, |home| {
            let lab = Lab::new().collecting("File", &format!("{home}/v{name}/metrics.log"));
            lab.stopping_early().running(argv).wrapping(wrapping)
        })
    };
    let writing = start(&["sh", "-c", "echo loss=1 > \"$FOLDER/metrics.log\""]);
    writing.assert_completes();
    assert_eq!(writing.metrics(), "loss=1\n");

    let failing = start(&["false"]);
    assert_eq!((failing.exit_code(), failing.marker()), (Some(1), None));

    let stopped = start(&["sleep", "300"]);
    stopped.terminate_child(Some("early-stopped"));
    stopped.assert_completes();
}

#[test]
fn hostile_paths_stay_paths() {
    for name in HOSTILE.iter().chain(&["$(RATE)", "$$", "$"]) {
        for shell in SHELLS {
            assert_folder_works(shell, "argv", name);
            assert_folder_works(shell, "join", name);
        }
    }
}

#[test]
fn hostile_metric_names_reach_the_collector_as_written_and_never_the_shell() {
    for name in HOSTILE.into_iter().chain(["$(RATE)", "cost$$"]) {
        let mut lab = Lab::new().running(&["true"]);
        let script = primary(&lab.injected())["command"].clone();
        lab.trial["spec"]["objective"]["objectiveMetricName"] = json!(name);
        lab.trial["spec"]["metricsCollector"]["source"]["filter"]["metricsFormat"] = json!([name]);
        let pod = lab.injected();
        let args = kubelet::argv(sidecar(&pod));
        assert_eq!([&args[3], &args[11]], [&format!("{name};f1"), name]);
        assert_eq!(primary(&pod)["command"], script);
        for shell in SHELLS {
            Container::start(shell, |_| lab.clone()).assert_completes();
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 24, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn any_folder_name_stays_a_name(name in "[a$()'\"\\\\` ;\n]{1,10}", shell in 0..2_usize) {
        assert_folder_works(SHELLS[shell], "argv", &name);
    }
}
