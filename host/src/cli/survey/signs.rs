//! What a file's text shows without being parsed. It may be a template, or broken.

use slicegate_pipeline::text_mentions_tpus;

const DEFINITION: &str = "\nkind: CustomResourceDefinition";

/// By the names that ask for TPUs or, in what is a workload and no template, by the bare word.
pub fn speaks_of_tpus(text: &str) -> bool {
    // A file in an encoding that is refused must get its error.
    if text.contains('\0') {
        return text_mentions_tpus(&text.replace('\0', ""));
    }
    let lower = text.to_ascii_lowercase();
    let is_word = |(at, _): (usize, &str)| !lower[..at].ends_with(char::is_alphabetic);
    let is_workload = |kind| {
        slicegate_workloads::types().any(|it| it.kind == kind && text.contains(it.api_version))
    };
    asks_for_tpus(text)
        || lower.contains("tpu")
            && lower.match_indices("tpu").any(is_word)
            && !["{{", "${", "%{", "{%"].iter().any(|mark| text.contains(mark))
            && kinds(text).any(is_workload)
}

/// A comment asks for nothing, and neither does the schema of a workload.
pub fn asks_for_tpus(text: &str) -> bool {
    let documents = text.split("\n---").filter(|it| !it.contains(DEFINITION));
    let mut lines =
        documents.flat_map(str::lines).filter(|line| !line.trim_start().starts_with('#'));
    text_mentions_tpus(text) && lines.any(text_mentions_tpus)
}

/// The word after each `kind`. Those in a schema are left out, as schemas are slow to parse.
pub fn kinds(text: &str) -> impl Iterator<Item = &str> {
    let documents = text.split("\n---").filter(|it| !it.contains(DEFINITION));
    let rests = documents.flat_map(|document| document.split("kind").skip(1));
    rests.filter_map(|rest| {
        rest.split(|next: char| !next.is_alphanumeric()).find(|word| !word.is_empty())
    })
}
