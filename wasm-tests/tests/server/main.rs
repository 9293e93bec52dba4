//! The `slicegate serve` binary, over HTTPS.

mod bad_requests;
mod flags;
mod load;
mod operations;
mod reload;
mod routes;
mod support;
