//! A dump that a release wrote is still read whole.

use serde_json::json;

use crate::commands::answers;
use crate::record::assert_as_recorded;

#[test]
fn a_stored_dump_gives_the_same_slices_pools_and_findings() {
    let mut all = answers([
        "doctor dump.json -o report",
        "doctor dump.json -n ml -o json",
        "doctor dump.json -n absent",
        "plan examples/leaderworkerset.yaml --context dump.json -o json",
    ]);
    // Of the plan, only what the dump's nodes add to it.
    let plan = &mut all["plan examples/leaderworkerset.yaml --context dump.json -o json"]["output"];
    *plan = json!({"findings": plan[0]["findings"]});
    assert_as_recorded("dump", &all);
}
