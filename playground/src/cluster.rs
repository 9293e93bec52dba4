//! Tells the objects of a dump from the new ones that were written around it.

use serde_json::Value;
use slicegate_doctor::is_from_cluster;
use slicegate_manifests::Source;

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
