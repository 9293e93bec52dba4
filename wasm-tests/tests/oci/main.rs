//! `push`, `pull` and `registry://` against a real registry on loopback.

mod cache;
mod caller;
mod cosign;
mod faults;
mod image_script;
mod images;
mod keyless;
mod kwctl;
mod rights;
mod round_trip;
mod signatures;
mod trust_calls;
mod user;

use slicegate_harness::registry;
