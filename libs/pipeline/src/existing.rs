//! Tells the objects of a dump from the new ones that were written around it.

use serde_json::Value;
use slicegate_doctor::is_from_cluster;
use slicegate_manifests::Source;
use slicegate_workloads::is_made_by_workload;

/// Whether the text shows a cluster. Whoever plans an exported workload means that workload, and
/// nodes that were written by hand say nothing of the objects around them.
pub fn is_dump(source: &Source) -> bool {
    source.manifests().flatten().any(|manifest| {
        let object = &manifest.object;
        match object["kind"].as_str() {
            Some("Node") => is_stamped(object),
            Some("Pod") => is_from_cluster(object) && is_made_by_workload(object),
            _ => is_from_cluster(object),
        }
    })
}

/// For each readable object of the text, whether it exists in the cluster already.
pub fn existing(source: &Source) -> Vec<bool> {
    let objects = || source.manifests().flatten().map(|manifest| manifest.object);
    let mut marks: Vec<_> = objects().map(|it| is_stamped(&it) || is_from_cluster(&it)).collect();
    // A dump that was written by hand has no stamps. It reaches from its first sign to its last.
    if let (Some(first), Some(last)) =
        (marks.iter().position(|it| *it), marks.iter().rposition(|it| *it))
        && !objects().any(|object| is_stamped(&object))
    {
        marks[first..last].fill(true);
    }
    marks
}

fn is_stamped(object: &Value) -> bool {
    ["uid", "creationTimestamp"].iter().any(|key| object["metadata"][key].is_string())
}
