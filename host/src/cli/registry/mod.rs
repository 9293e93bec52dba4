//! `push` and `pull`.

mod flags;

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Status;
use super::console::Console;
use crate::engine::Description;
use crate::oci::{Registries, Staleness, Uri, replace_file};
use crate::{progress, source};

/// Upload a policy to an OCI registry, and print its URI by digest
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slicegate push job-key registry://registry.example/ml/job-key:v1"
)]
pub struct Push {
    /// A built-in policy's name, a module's path or a URI
    module: String,

    /// registry://HOST/REPOSITORY:TAG
    uri: Uri,

    #[command(flatten)]
    registries: Registries,
}

/// Download a policy from an OCI registry, and print its URI by digest
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slicegate pull registry://registry.example/ml/job-key:v1 -o job-key.wasm"
)]
pub struct Pull {
    /// registry://HOST/REPOSITORY:TAG, or …@sha256:DIGEST
    uri: Uri,

    /// Where to write the module; without it, only the cache is filled
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    registries: Registries,
}

impl Push {
    pub async fn run(self) -> Result<Status> {
        let Self { module, uri, registries } = self;
        let wasm = source::read(&module, &registries).await?;
        let description =
            Description::read(&wasm).with_context(|| format!("cannot push {module}"))?;
        let bar = progress::pushing(&uri, wasm.len() as u64);
        let pinned = registries.push(&wasm, &description.metadata.annotations, &uri).await;
        drop(bar);
        let pinned = pinned.with_context(|| format!("cannot push to {uri}"))?;
        Console::print_all(&format!("{pinned}\n")).map(|()| Status::Success)
    }
}

impl Pull {
    pub async fn run(self) -> Result<Status> {
        let pulled = source::pull(&self.uri, &self.registries, Staleness::Never).await?;
        if let Some(path) = &self.output {
            replace_file(path, &pulled.module).with_context(|| format!("cannot write {path:?}"))?;
        }
        Console::print_all(&format!("{}\n", pulled.pinned)).map(|()| Status::Success)
    }
}
