//! Two groups may list one pod, such as a finished run of a task and its next run.

use std::collections::BTreeMap;
use std::sync::Arc;

use kube::ResourceExt;
use kube::api::DynamicObject;
use slicegate_kit::object::items;

use super::{ObjectKey, Observed, Summary};

/// Fills in [`Observed::conflicts`]. A pod stays with the unfinished group that it is linked to,
/// and a finished group leaves a new pod that names no group to an unfinished one that lists it.
pub fn find(seen: &mut Observed, all_groups: impl Fn() -> Vec<Arc<DynamicObject>>) {
    let mut unfinished = None;
    let mut conflicts = BTreeMap::new();
    for (key, pod) in seen.pods.iter().filter(|(_, pod)| pod.group_name.is_none() && !pod.ended) {
        let linked_to = pod.group_uid();
        if linked_to.map_or(!seen.status.is_complete(), |uid| uid == seen.group.uid) {
            continue;
        }
        let groups: &Vec<_> = unfinished
            .get_or_insert_with(|| all_groups().into_iter().filter(is_unfinished).collect());
        let other_group = groups.iter().find(|group| match linked_to {
            Some(uid) => group.metadata.uid.as_deref() == Some(uid),
            None => group.name_any() != seen.group.name && lists(group, key),
        });
        conflicts.extend(other_group.map(|group| (key.clone(), group.name_any())));
    }
    seen.conflicts = conflicts;
}

fn is_unfinished(group: &Arc<DynamicObject>) -> bool {
    group.metadata.deletion_timestamp.is_none() && group.data["status"]["completionTime"].is_null()
}

fn lists(group: &DynamicObject, pod: &ObjectKey) -> bool {
    let parties = items(&group.data["spec"]["parties"]).iter();
    let mut listed = parties
        .filter(|party| party["domainID"] == pod.namespace)
        .flat_map(|party| items(&party["pods"]));
    listed.any(|listed| listed["name"] == pod.name)
}
