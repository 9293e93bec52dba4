use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::pod::Pod;

/// One finding. Its JSON is the output of `doctor -o json`.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Fault {
    pub check: Check,
    /// These three are absent where the fault reaches past one of them.
    pub namespace: Option<String>,
    pub cluster: Option<String>,
    pub slice: Option<String>,
    /// Names; without a `namespace` above, `<namespace>/<name>`.
    pub pods: Vec<String>,
    pub message: String,
    /// What the command does, and what to do before it.
    pub fix: String,
    /// For a POSIX shell.
    pub command: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Check {
    #[default]
    UntouchedPod,
    DuplicateWorkerId,
    MissingWorkerId,
    UnexpectedWorkerId,
    HostnamesDisagree,
    NoMatchingService,
    SliceSpansPools,
    PoolShared,
    WebhookMissesPods,
    WebhookCaExpired,
    WebhookCaInvalid,
}

impl Check {
    pub fn name(self) -> &'static str {
        match self {
            Self::UntouchedPod => "untouched-pod",
            Self::DuplicateWorkerId => "duplicate-worker-id",
            Self::MissingWorkerId => "missing-worker-id",
            Self::UnexpectedWorkerId => "unexpected-worker-id",
            Self::HostnamesDisagree => "hostnames-disagree",
            Self::NoMatchingService => "no-matching-service",
            Self::SliceSpansPools => "slice-spans-pools",
            Self::PoolShared => "pool-shared",
            Self::WebhookMissesPods => "webhook-misses-pods",
            Self::WebhookCaExpired => "webhook-ca-expired",
            Self::WebhookCaInvalid => "webhook-ca-invalid",
        }
    }
}

impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Fault {
    /// A fault of these pods, placed as narrowly as they allow.
    pub(super) fn new(check: Check, pods: &[&Pod], message: String) -> Self {
        let shared = |field: fn(&Pod) -> Option<&String>| {
            let first = field(pods.first()?)?;
            pods.iter().all(|pod| field(pod) == Some(first)).then(|| first.clone())
        };
        let namespace = shared(|pod| Some(&pod.namespace));
        let cluster = shared(|pod| Some(&pod.cluster)).filter(|_| namespace.is_some());
        let slice = shared(|pod| pod.slice.as_ref()).filter(|_| cluster.is_some());
        let names = pods.iter().map(|pod| match namespace {
            Some(_) => pod.name.clone(),
            None => format!("{}/{}", pod.namespace, pod.name),
        });
        Self { check, pods: names.collect(), namespace, cluster, slice, message, ..Self::default() }
    }

    pub(super) fn mended_by(self, fix: impl Into<String>, command: String) -> Self {
        Self { fix: fix.into(), command, ..self }
    }
}

/// Writes kubectl commands in which no name can act as shell syntax or as a flag.
pub(super) struct Kubectl {
    flags: String,
}

impl Kubectl {
    pub fn new(kubeconfig: Option<&str>) -> Self {
        let flag = kubeconfig.map(|path| format!(" {}", quote(&format!("--kubeconfig={path}"))));
        Self { flags: flag.unwrap_or_default() }
    }

    pub fn command<S: AsRef<str>>(&self, words: impl IntoIterator<Item = S>) -> String {
        self.command_of("kubectl", words)
    }

    /// For another program that takes kubectl's `--kubeconfig`.
    pub fn command_of<S: AsRef<str>>(
        &self,
        program: &str,
        words: impl IntoIterator<Item = S>,
    ) -> String {
        let words = words.into_iter().map(|word| format!(" {}", quote(word.as_ref())));
        format!("{program}{}{}", self.flags, words.collect::<String>())
    }

    /// Pods go by name: a selector would also take their replacements, if it were run twice.
    pub fn delete(&self, pods: &[&Pod]) -> String {
        let commands = pods.chunk_by(|a, b| a.namespace == b.namespace).map(|pods| {
            let start = ["delete".into(), format!("--namespace={}", pods[0].namespace)];
            self.command(
                start.into_iter().chain(pods.iter().map(|pod| format!("pod/{}", pod.name))),
            )
        });
        commands.collect::<Vec<_>>().join(" && ")
    }
}

pub(super) fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./=,:".contains(&byte);
    match !word.is_empty() && word.bytes().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")).into(),
    }
}
