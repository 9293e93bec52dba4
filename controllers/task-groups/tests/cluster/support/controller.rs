use std::path::Path;
use std::process::Command;

use slicegate_harness::{Http, Process};

/// The built binary. It is killed on drop.
pub struct Controller(pub Process);

impl Controller {
    pub fn start(kubeconfig: &Path, flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_slicegate-task-groups"));
        command.env_remove("RUST_LOG").arg("--kubeconfig").arg(kubeconfig).args(flags);
        command.args([
            "--metrics-bind-address=127.0.0.1:0",
            "--health-probe-bind-address=127.0.0.1:0",
        ]);
        Self(Process::spawn(&mut command))
    }

    /// The URL of `path` on the `probes` or the `metrics` port.
    pub fn url(&self, port: &str, path: &str) -> String {
        let line = self.0.wait_for_log(&format!("serving {port} on "));
        format!(
            "{}{path}",
            line.split_whitespace().find(|word| word.starts_with("http")).expect("a URL")
        )
    }

    /// The value of one series, written as `/metrics` writes it.
    pub fn metric(&self, series: &str) -> u64 {
        let url = self.url("metrics", "/metrics");
        self.0.wait_until(&format!("{series} is served"), || {
            let text = Http::new().get(&url).ok()?.body;
            text.lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok())
        })
    }

    pub fn passes(&self, result: &str) -> u64 {
        self.metric(&format!("slicegate_task_groups_reconciles_total{{result=\"{result}\"}}"))
    }
}
