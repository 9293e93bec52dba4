//! The built controller against a real API server, with no rights but those of the chart's role.

mod admission;
mod chart;
mod creating;
mod faults;
mod gates;
mod partners;
mod phases;
mod process;
mod support;
