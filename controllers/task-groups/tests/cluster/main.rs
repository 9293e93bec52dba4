//! The built controller against a real API server, with no rights but those of the chart's role.

mod admission;
#[path = "../../../../runtime/tests/support/alerts.rs"]
mod alerts;
mod chart;
mod creating;
mod faults;
mod gates;
mod partners;
mod phases;
mod process;
mod support;
