//! `slicegate doctor` on dumps, and the commands that read a real API server.

mod causes;
mod claims;
mod dump;
mod fixture;
mod go_webhook;
#[allow(dead_code, reason = "shared with the tests of modules")]
#[path = "../modules/guests.rs"]
mod guests;
mod hangs;
mod kueue;
mod lab;
mod live;
mod log_server;
mod logs;
mod on_call;
#[cfg(target_os = "linux")]
mod progress;
mod registration;
mod room;
mod site;
mod stand_ins;
#[allow(dead_code, reason = "shared with the tests of the other commands")]
#[path = "../cli/support.rs"]
mod support;
mod watch;
