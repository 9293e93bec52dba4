//! The manual: the commands of its task pages do what the pages say, and its links lead somewhere.
//!
//! docs/writing-a-policy.md is run in `kubewarden::worked_example`.

#[allow(dead_code, reason = "shared with the tests of doctor")]
#[path = "../doctor/lab.rs"]
mod lab;
mod links;
mod reader;
#[allow(dead_code, reason = "shared with the tests of doctor")]
#[path = "../doctor/site.rs"]
mod site;
#[path = "../doctor/stand_ins.rs"]
mod stand_ins;
#[allow(dead_code, reason = "shared with the tests of the commands")]
#[path = "../cli/support.rs"]
mod support;
mod tasks;
