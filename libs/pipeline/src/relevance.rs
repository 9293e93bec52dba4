//! Tells TPU work from all else that a repository holds.

use serde_json::Value;

/// Parts of the names by which a manifest asks for TPUs, in lower case. The bare word would not do:
/// names of images, buckets and models have it.
const MARKS: [&str; 6] = [
    "google.com/tpu",
    "/gke-tpu-",
    "tpu.google.com",
    "tpu_worker_",
    "megascale_",
    // This API is only for TPUs, and names them by their machine type.
    ".pathways.domain/",
];

/// For a file, which need not be readable.
pub fn text_mentions_tpus(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    MARKS.iter().any(|mark| text.contains(mark))
}

pub fn mentions_tpus(object: &Value) -> bool {
    match object {
        Value::Object(map) => {
            map.iter().any(|(key, value)| text_mentions_tpus(key) || mentions_tpus(value))
        }
        Value::Array(items) => items.iter().any(mentions_tpus),
        Value::String(text) => text_mentions_tpus(text),
        _ => false,
    }
}
