//! What is kept of a pod, or of a pod template.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::mask::Mask;
use slicegate_kit::object::items;
use slicegate_tpu::env;

use crate::snapshot::{BOUNDS_VARIABLES, PEER_LISTS, references, text};

/// The message with which a container ends is the tail of its log, and is left out.
pub(super) const POD: &str = "spec status/phase status/reason status/message status/conditions \
    status/containerStatuses/name status/containerStatuses/restartCount \
    status/containerStatuses/state/waiting status/containerStatuses/state/running \
    status/containerStatuses/state/terminated/exitCode \
    status/containerStatuses/state/terminated/reason \
    status/containerStatuses/state/terminated/finishedAt \
    status/containerStatuses/lastState/terminated/exitCode \
    status/containerStatuses/lastState/terminated/reason \
    status/containerStatuses/lastState/terminated/finishedAt \
    status/initContainerStatuses/name status/initContainerStatuses/state/waiting \
    status/initContainerStatuses/state/terminated/exitCode \
    status/initContainerStatuses/state/terminated/reason \
    status/initContainerStatuses/lastState/terminated/exitCode \
    status/initContainerStatuses/lastState/terminated/reason";

const SPEC: &str = "nodeName nodeSelector affinity tolerations schedulingGates schedulerName \
    priority priorityClassName hostname subdomain hostNetwork dnsPolicy restartPolicy resources \
    overhead resourceClaims";
const CONTAINER: &str =
    "name image resources restartPolicy env command args readinessProbe/periodSeconds";

/// The variables whose values doctor or the policies read, with [`PEER_LISTS`] and [`BOUNDS_VARIABLES`].
const VARIABLES: [&str; 6] = [
    env::WORKER_ID,
    env::SLICE_NAME,
    env::PROCESS_PORT,
    env::NUM_SLICES,
    env::SLICE_ID,
    env::COORDINATOR,
];
/// The flags of Pathways that the policies read.
const FLAGS: [&str; 3] = ["--resource_manager_address", "--instance_count", "--instance_type"];

static MASK: LazyLock<Mask> = LazyLock::new(|| {
    let lists = ["containers", "initContainers"].iter();
    let inner =
        lists.flat_map(|list| CONTAINER.split(' ').map(move |path| format!("/{list}/{path}")));
    let paths = SPEC.split_whitespace().map(|path| format!("/{path}")).chain(inner);
    Mask::from_paths(&paths.map(|path| FieldPath::new(&path)).collect::<Vec<_>>())
});

fn read_variables() -> impl Iterator<Item = &'static str> {
    VARIABLES.into_iter().chain(PEER_LISTS).chain(BOUNDS_VARIABLES)
}

pub(super) fn redact(spec: &mut Value) {
    MASK.prune(spec);
    for list in ["containers", "initContainers"] {
        for container in spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
            container.get_mut("env").into_iter().for_each(redact_variables);
            for key in ["command", "args"] {
                container.get_mut(key).into_iter().for_each(redact_words);
            }
        }
    }
}

/// Every entry stays, so that the paths in findings do.
fn redact_variables(list: &mut Value) {
    let read =
        items(list).iter().filter(|entry| read_variables().any(|name| entry["name"] == name));
    let names =
        read.flat_map(|entry| references(text(&entry["value"])).chain([text(&entry["name"])]));
    let names: HashSet<String> = names.map(String::from).collect();
    for entry in list.as_array_mut().into_iter().flatten() {
        if !names.contains(text(&entry["name"])) {
            entry
                .as_object_mut()
                .into_iter()
                .for_each(|entry| entry.retain(|key, _| key == "name"));
        }
    }
}

/// A script keeps the flags that are read, and the names of the variables that it sets.
fn redact_words(list: &mut Value) {
    for word in list.as_array_mut().into_iter().flatten() {
        let script = text(word);
        let flags =
            script.split_whitespace().filter(|it| FLAGS.iter().any(|flag| it.starts_with(flag)));
        let mut kept: Vec<_> = flags.collect();
        kept.extend(read_variables().filter(|name| script.contains(name)).map(|name| name as &str));
        *word = kept.join(" ").into();
    }
}
