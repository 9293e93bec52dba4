use std::borrow::Cow;

use crate::settings::Settings;
use crate::snapshot::Pod;

/// Writes kubectl commands in which no name can act as shell syntax or as a flag.
pub(crate) struct Kubectl {
    flags: String,
}

impl Kubectl {
    pub fn new(settings: &Settings) -> Self {
        let flags = [("kubeconfig", &settings.kubeconfig), ("context", &settings.kube_context)];
        let flags = flags.into_iter().filter_map(|(name, value)| {
            Some(format!(" {}", quote(&format!("--{name}={}", value.as_ref()?))))
        });
        Self { flags: flags.collect() }
    }

    pub fn command<S: AsRef<str>>(&self, words: impl IntoIterator<Item = S>) -> String {
        self.command_of("kubectl", words)
    }

    /// For another program that takes kubectl's flags.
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

pub(crate) fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_./=,:".contains(&byte);
    match !word.is_empty() && word.bytes().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")).into(),
    }
}
