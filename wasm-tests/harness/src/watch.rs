//! The built `slicegate watch`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{Http, Process, Serve, free_port};

pub struct Watch {
    pub process: Process,
    pub port: u16,
    http: Http,
}

/// The labels and the value of one series.
pub type Sample = (BTreeMap<String, String>, f64);

impl Watch {
    /// Waits until it serves its metrics, and not until it has seen the cluster.
    pub fn start(kubeconfig: &Path, flags: &[&str]) -> Self {
        let (mut command, port, http) = (Serve::command(), free_port(), Http::new());
        command.args(["watch", &format!("--metrics-address=127.0.0.1:{port}")]).args(flags);
        let watch = Self {
            process: Process::spawn(command.arg("--kubeconfig").arg(kubeconfig)),
            port,
            http,
        };
        watch.process.wait_until("watch listens", || watch.probe("/healthz"));
        watch
    }

    pub fn probe(&self, path: &str) -> Result<(), String> {
        self.http.probe(&format!("http://127.0.0.1:{}{path}", self.port))
    }

    /// The series of `slicegate_<name>`. No label may hold a comma or a quote.
    pub fn series(&self, name: &str) -> Vec<Sample> {
        let page = self
            .http
            .get(&format!("http://127.0.0.1:{}/metrics", self.port))
            .expect("metrics")
            .body;
        let lines = page
            .lines()
            .filter_map(|it| it.strip_prefix("slicegate_")?.strip_prefix(name)?.rsplit_once(' '));
        let samples =
            lines.filter(|(set, _)| set.is_empty() || set.starts_with('{')).map(|(set, value)| {
                let pairs =
                    set.trim_matches(['{', '}']).split(',').filter_map(|pair| pair.split_once('='));
                let labels = pairs.map(|(key, text)| (key.into(), text.trim_matches('"').into()));
                (labels.collect(), value.parse().expect("a number"))
            });
        samples.collect()
    }

    /// The sum of those that have all these labels.
    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let has = |(own, _): &Sample| labels.iter().all(|(key, text)| own[*key] == *text);
        self.series(name).into_iter().filter(has).fold(0.0, |sum, (_, value)| sum + value)
    }
}
