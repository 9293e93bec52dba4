//! Variables in a template that all its pods would share.

use slicegate_kit::object::non_empty;
use slicegate_kit::{Code, FieldPath, Finding};
use slicegate_tpu::{TpuPod, env};
use slicegate_workloads::program::READ_VARIABLES;

/// A value that is the same in every pod of a template.
pub struct Literal<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub path: FieldPath,
    /// tpu-pod replaces such a value, and nothing else does.
    pub is_stand_in: bool,
}

/// The variable `name` of each TPU container that sets it to such a value.
pub fn literals<'a>(pod: &TpuPod<'a>, name: &'a str) -> Vec<Literal<'a>> {
    debug_assert!(READ_VARIABLES.contains(&name), "a dump would not keep {name}");
    let found = pod.containers.iter().enumerate().filter_map(|(position, container)| {
        let (index, variable) = env::find(pod.env(container), name)?;
        let value = non_empty(&variable["value"]).filter(|value| !value.contains("$("))?;
        let path = pod.container_path(container).key("env").index(index);
        Some(Literal { name, value, path, is_stand_in: env::is_placeholder(variable, position) })
    });
    found.collect()
}

impl Literal<'_> {
    /// An error. `by` names those that would share it, such as `all slices of the group`.
    pub fn shared(&self, code: Code, by: &str) -> Finding {
        let Self { name, path, .. } = self;
        code.error(path, format!("{path} sets one fixed {name}, which {by} would share."))
            .with_fix("Remove it, and each pod gets its own.")
    }
}
