//! The policy that the manual teaches. It is a member of the workspace, so as long as its source
//! stays the same, every build shows that policies written after it still compile.

use std::fs;

use sha2::{Digest, Sha256};
use slicegate_harness::repository;

use crate::record::assert_as_recorded;

#[test]
fn its_source_is_unchanged() {
    let files = [
        "Cargo.toml",
        "metadata.yml",
        "settings.schema.json",
        "src/lib.rs",
        "src/settings.rs",
        "src/tests.rs",
    ];
    let read = |file| fs::read(repository().join("docs/team-label").join(file)).expect(file);
    let digests = files.into_iter().map(|file| (file, hex::encode(Sha256::digest(read(file)))));
    assert_as_recorded("worked-example", &digests.collect());
}
