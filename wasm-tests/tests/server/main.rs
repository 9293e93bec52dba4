//! The `slicegate serve` binary, over HTTPS.

mod bad_requests;
mod flags;
mod floods;
mod load;
mod logs;
mod operations;
mod reload;
mod routes;
mod support;
