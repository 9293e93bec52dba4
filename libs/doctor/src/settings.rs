use std::collections::BTreeSet;

/// What an examination needs beside the cluster's objects.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Seconds since 1970. A dump that states its own time is judged as of then.
    pub now: i64,
    /// Only this namespace is reported. All are looked at.
    pub namespace: Option<String>,
    /// These two go into the commands, so that they act on the cluster that was read.
    pub kubeconfig: Option<String>,
    pub kube_context: Option<String>,
    /// The webhook configurations that serve TPU pods. With none, they are told by their names.
    pub webhooks: Vec<String>,
    /// The built-in policies, whose webhooks the chart names after them.
    pub builtins: Vec<String>,
    /// These namespaces are not reported. A dump adds those of which it has only a part.
    pub left_out: BTreeSet<String>,
}

impl Settings {
    pub(crate) fn reports(&self, namespace: &str) -> bool {
        self.namespace.as_deref().is_none_or(|only| only == namespace)
            && !self.left_out.contains(namespace)
    }
}
