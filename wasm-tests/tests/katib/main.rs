//! The built `katib-sidecar` module: on its own, under real shells, and behind a real API server.

mod cluster;
mod collector;
mod commands;
mod config;
mod faults;
mod host;
mod injection;
mod kubelet;
mod lab;
mod owners;
mod shell;
