//! Users have stored the codes of findings in flags and annotations.

use serde_json::Value;
use slicegate_harness::run;

use crate::commands::answer;
use crate::record::{assert_as_recorded, program};

#[test]
fn every_code_can_still_be_explained_and_ignored() {
    let list = run(program("slicegate").arg("explain"));
    let codes: Vec<&str> = list.lines().filter_map(|line| line.split(' ').next()).collect();
    let explained = codes.iter().filter(|code| answer(&format!("explain {code}"))["exit"] == 0);
    let explained: Value = explained.map(|code| (*code, true)).collect();
    assert_as_recorded("codes", &[("explained", explained)].into_iter().collect());

    let line = format!("run examples/broken/wrong-host-count.yaml --ignore {}", codes.join(","));
    assert_eq!(answer(&line)["exit"], 0);
}
