//! `slicegate doctor` on dumps, and the commands that read a real API server.

mod causes;
mod dump;
mod fixture;
mod go_webhook;
mod kueue;
mod lab;
mod live;
mod registration;
mod room;
mod site;
mod stand_ins;
#[allow(dead_code, reason = "shared with the tests of the other commands")]
#[path = "../cli/support.rs"]
mod support;
