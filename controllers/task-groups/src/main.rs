//! Runs Kuscia's TaskResourceGroups, so that the pods of several parties start together.
//!
//! ```text
//! watches → cluster::Cache → Observed → phases::plan → Plan → cluster::Client
//! ```
//!
//! The cache only proposes. When a plan holds a write, `reconcile` reads the objects again from
//! the API server and plans once more, and every patch names the version that it was planned on.

mod cluster;
mod controller;
mod kuscia;
mod metrics;
mod observed;
mod phases;
mod plan;
mod reconcile;
mod retries;
mod status;

use std::process::ExitCode;

use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use slicegate_runtime::{Flags, Runtime};
use task_group::Mode;

use crate::metrics::GroupMetrics;

const NAME: &str = "slicegate-task-groups";

/// Starts the pods of several parties together, by Kuscia's TaskResourceGroups
#[derive(Parser)]
#[command(name = NAME, version)]
struct TaskGroupsCli {
    /// What holds pods back: Kuscia's scheduler, or scheduling gates, which reserve no capacity
    #[arg(long, default_value = "kuscia", value_parser = mode_parser())]
    mode: Mode,

    /// How often a refused request is tried again, from 5 ms and doubling, before its group fails
    #[arg(long, value_name = "COUNT", default_value_t = retries::DEFAULT_LIMIT)]
    max_retries: u32,

    #[command(flatten)]
    flags: Flags,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["kuscia", "gates"])
        .map(|mode| if mode == "gates" { Mode::Gates } else { Mode::Kuscia })
}

fn main() -> ExitCode {
    let cli = TaskGroupsCli::parse();
    slicegate_runtime::main(async {
        let mut runtime = Runtime::start(NAME, cli.flags).await?;
        let metrics = GroupMetrics::register(runtime.registry());
        let client = cluster::Client::new(runtime.client(), metrics.clone());
        client.check_access().await?;
        let work = async || {
            controller::run(client.clone(), metrics.clone(), cli.mode, cli.max_retries).await
        };
        let work = kuscia::unless_running(runtime.client(), &metrics, work);
        runtime.run(work).await
    })
}
