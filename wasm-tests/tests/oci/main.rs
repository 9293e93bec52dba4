//! `push`, `pull` and `registry://` against a real registry on loopback.

mod cache;
mod faults;
mod image_script;
mod images;
mod kwctl;
mod registry;
mod rights;
mod round_trip;
mod user;
