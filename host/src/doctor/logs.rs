//! Reads the logs that a report wants, through the API server, and examines the cluster again.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use futures::{AsyncReadExt, StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use kube::{Api, Client};
use slicegate_doctor::{LogName, Report, Settings, Snapshot, examine};

const AT_ONCE: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_LOGS: usize = 8192;
/// After this many failures in a row, the nodes are taken to be out of reach.
const MAX_FAILURES: usize = 16;

const HEAD: LogPart = LogPart { last_lines: None, bytes: 32 << 10 };
const TAIL: LogPart = LogPart { last_lines: Some(300), bytes: 96 << 10 };
/// The kubelet cuts off the end of a tail that has too many bytes, and the end matters most.
const END: LogPart = LogPart { last_lines: Some(16), bytes: 32 << 10 };

#[derive(Clone, Copy)]
struct LogPart {
    last_lines: Option<usize>,
    bytes: usize,
}

#[derive(Debug, thiserror::Error)]
enum LogError {
    #[error("it is forbidden")]
    Forbidden,
    /// The pod or its container has gone, or has not begun.
    #[error("there is none")]
    Absent,
    #[error("{0}")]
    Failed(String),
}

#[derive(Default)]
struct LogTally {
    /// The namespaces whose logs this user may not read.
    forbidden: BTreeSet<String>,
    failures: usize,
    in_a_row: usize,
    first_failure: Option<String>,
}

/// An alarming line in a sample makes the report want the other logs of its slice, so this goes
/// round until it wants no more. `progress` gets the number of logs that are done, and of all.
pub(crate) async fn examine_with_logs(
    client: &Client,
    snapshot: &mut Snapshot,
    settings: &Settings,
    mut progress: impl FnMut(usize, usize),
) -> Report {
    let (mut tried, tally) = (HashSet::new(), RefCell::new(LogTally::default()));
    loop {
        let mut report = examine(snapshot, settings);
        let mut new: Vec<_> =
            report.wanted_logs.iter().filter(|it| !tried.contains(*it)).cloned().collect();
        let beyond = new.split_off(new.len().min(MAX_LOGS - tried.len())).len();
        if new.is_empty() {
            report.notes.extend(tally.into_inner().notes());
            report.notes.extend((beyond > 0).then(|| {
                format!("At most {MAX_LOGS} logs are read, and {beyond} more were not. Pass -n or --workload.")
            }));
            return report;
        }
        let reads = stream::iter(&new).map(|name| async {
            let refusal = tally.borrow().refusal(name);
            let text = match refusal {
                Some(error) => Err(error),
                None => read(client, name).await,
            };
            (name.clone(), text)
        });
        let mut reads = reads.buffer_unordered(AT_ONCE).enumerate();
        while let Some((done, (name, text))) = reads.next().await {
            progress(done, new.len());
            tally.borrow_mut().count(&name, text.as_ref().err());
            text.iter().for_each(|text| snapshot.add_log(name.clone(), text));
            tried.insert(name);
        }
    }
}

/// Its head and its tail.
async fn read(client: &Client, name: &LogName) -> Result<String, LogError> {
    let tail = part(client, name, TAIL).await?;
    let is_cut = tail.len() >= TAIL.bytes;
    let is_whole =
        !is_cut && Some(tail.iter().filter(|it| **it == b'\n').count()) < TAIL.last_lines;
    let head = if is_whole { Vec::new() } else { part(client, name, HEAD).await? };
    let end = if is_cut { part(client, name, END).await? } else { Vec::new() };
    Ok(String::from_utf8_lossy(&[head, tail, end].join(&b'\n')).into_owned())
}

async fn part(client: &Client, name: &LogName, part: LogPart) -> Result<Vec<u8>, LogError> {
    let parameters = LogParams {
        container: Some(name.container.clone()),
        previous: name.is_previous,
        timestamps: true,
        tail_lines: part.last_lines.map(|lines| lines as i64),
        limit_bytes: Some(part.bytes as i64),
        ..LogParams::default()
    };
    let (pods, mut bytes) = (Api::<Pod>::namespaced(client.clone(), &name.namespace), Vec::new());
    let read = async {
        let log = pods.log_stream(&name.pod, &parameters).await.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 403 => LogError::Forbidden,
            kube::Error::Api(status) if matches!(status.code, 400 | 404) => LogError::Absent,
            kube::Error::Api(status) => LogError::Failed(status.message),
            other => LogError::Failed(other.to_string()),
        })?;
        let mut log = std::pin::pin!(log.take(part.bytes as u64));
        log.read_to_end(&mut bytes).await.map_err(|error| LogError::Failed(error.to_string()))
    };
    let late = |_| LogError::Failed(format!("no answer in {TIMEOUT:?}"));
    tokio::time::timeout(TIMEOUT, read).await.map_err(late)??;
    Ok(bytes)
}

impl LogTally {
    /// Why it is no use to ask for this log.
    fn refusal(&self, name: &LogName) -> Option<LogError> {
        if self.forbidden.contains(&name.namespace) {
            return Some(LogError::Forbidden);
        }
        (self.in_a_row >= MAX_FAILURES).then(|| LogError::Failed(String::new()))
    }

    fn count(&mut self, name: &LogName, error: Option<&LogError>) {
        match error {
            None => self.in_a_row = 0,
            Some(LogError::Absent) => {}
            Some(LogError::Forbidden) => _ = self.forbidden.insert(name.namespace.clone()),
            Some(LogError::Failed(cause)) => {
                (self.failures, self.in_a_row) = (self.failures + 1, self.in_a_row + 1);
                self.first_failure
                    .get_or_insert_with(|| format!("pod {}/{}: {cause}", name.namespace, name.pod));
            }
        }
    }

    fn notes(self) -> impl Iterator<Item = String> {
        let namespaces = Vec::from_iter(self.forbidden).join(", ");
        let forbidden = (!namespaces.is_empty()).then(|| {
            format!("This user may not get pods/log in {namespaces}. A cause in a log is not seen.")
        });
        let failed = self.first_failure.map(|first| {
            format!(
                "{} could not be read, such as that of {first}.",
                slicegate_tpu::count(self.failures as u64, "log")
            )
        });
        forbidden.into_iter().chain(failed)
    }
}
