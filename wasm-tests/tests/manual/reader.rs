//! Follows a page from top to bottom, as a reader at a terminal would.
//!
//! | Block | What is done with it |
//! |---|---|
//! | `sh` | it is run, and must succeed |
//! | `console` | each `$` line is run until it prints the lines below it, in which `…` is any text |
//! | any that starts with `# NAME.yaml` | it is saved as that file |

use std::collections::VecDeque;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use slicegate_harness::{Scratch, binary, eventually, output_in_time, repository, tool};

pub struct PageReader {
    pub files: Scratch,
    kubeconfig: PathBuf,
    /// The blocks that are still to come: each one's heading, language and text.
    blocks: VecDeque<[String; 3]>,
}

impl PageReader {
    pub fn new(page: &str, kubeconfig: impl AsRef<Path>) -> Self {
        let (files, page) =
            (Scratch::new(), std::fs::read_to_string(repository().join(page)).unwrap());
        let (mut heading, mut blocks) = ("", VecDeque::new());
        for (index, part) in page.split("```").enumerate() {
            if index % 2 == 0 {
                heading = part.lines().rfind(|line| line.starts_with('#')).unwrap_or(heading);
            } else {
                let (language, text) = part.split_once('\n').unwrap();
                blocks.push_back([heading, language, text].map(String::from));
            }
        }
        Self { files, kubeconfig: kubeconfig.as_ref().into(), blocks }
    }

    /// Gives the reader's folder the repository's examples and chart.
    pub fn in_checkout(self) -> Self {
        for folder in ["examples", "deploy", "playground"] {
            std::os::unix::fs::symlink(repository().join(folder), self.files.path().join(folder))
                .unwrap();
        }
        self
    }

    /// Leaves out the one block that holds this text, which cannot run in a test.
    pub fn without(mut self, text: &str) -> Self {
        let before = self.blocks.len();
        self.blocks.retain(|[.., own]| !own.contains(text));
        assert_eq!(self.blocks.len(), before - 1, "blocks with {text:?}");
        self
    }

    /// Stops before the next block that holds this text, for the test to play the cluster's part.
    pub fn read_up_to(&mut self, text: &str) {
        let count = self.blocks.iter().position(|[.., own]| own.contains(text)).expect(text);
        self.read(count);
    }

    pub fn read_to_end(&mut self) {
        self.read(self.blocks.len());
    }

    fn read(&mut self, count: usize) {
        for [heading, language, text] in self.blocks.drain(..count).collect::<Vec<_>>() {
            let title = text.lines().next().and_then(|line| line.strip_prefix("# "));
            let file = title.filter(|it| !it.contains(' ') && it.ends_with(".yaml"));
            if let Some(file) = file {
                self.files.write(file, &text);
            } else if language == "sh" {
                let (has_succeeded, output) = self.shell(&text);
                assert!(has_succeeded, "under {heading:?}:\n{text}\n{output}");
            } else if language == "console" {
                for exchange in format!("\n{text}").split("\n$ ").skip(1) {
                    let (command, shown) = exchange.split_once('\n').unwrap_or((exchange, ""));
                    eventually(command, || shows(&self.shell(command).1, shown));
                }
            }
        }
    }

    /// Whether the script succeeded, and all that it printed.
    pub fn shell(&self, script: &str) -> (bool, String) {
        let programs = [binary("slicegate"), tool("kubectl"), tool("helm")];
        let folders = programs.iter().map(|program| program.parent().unwrap().to_owned());
        let path = env::var_os("PATH").unwrap();
        let mut shell = Command::new("sh");
        shell.current_dir(self.files.path()).args(["-ec", &format!("exec 2>&1\n{script}")]);
        shell.env("PATH", env::join_paths(folders.chain(env::split_paths(&path))).unwrap());
        shell
            .env("KUBECONFIG", &self.kubeconfig)
            .env("KUBECACHEDIR", self.files.path().join(".kube"));
        let output = output_in_time(|| {
            shell.env_remove("KUBERNETES_SERVICE_HOST").env("NO_COLOR", "1").output()
        });
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    }
}

/// A page may wrap a long line, and columns may be wider.
fn shows(output: &str, shown: &str) -> Result<(), String> {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let all = squeezed(output);
    let mut rest = all.as_str();
    for part in shown.split('…').map(squeezed) {
        rest = rest.split_once(&part).ok_or_else(|| format!("no {part:?} in:\n{output}"))?.1;
    }
    Ok(())
}

#[test]
fn output_must_hold_all_that_is_shown_in_its_order() {
    assert_eq!(shows("a  b\nc d\n", "a\nb…d"), Ok(()));
    assert!(shows("a b c", "a c").is_err() && shows("a b c", "c…a").is_err());
}
