use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use slicegate_manifests::read_config;

use super::{Status, input};
use crate::engine::{Engine, EngineOptions, Metadata, annotate};
use crate::oci::replace_file;

/// Store a policy's metadata and settings schema in its compiled module
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slicegate annotate built.wasm --metadata metadata.yml -o policy.wasm"
)]
pub struct AnnotateArgs {
    /// The compiled module
    module: PathBuf,

    /// Kubewarden's metadata.yml
    #[arg(long, value_name = "FILE")]
    metadata: PathBuf,

    /// A JSON Schema of the settings
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,

    /// Where to write the result; it may be MODULE
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl AnnotateArgs {
    pub fn run(self) -> Result<Status> {
        let (name, wasm) = input::read(&self.module)?;
        let (file, metadata) = input::read(&self.metadata)?;
        // Read as its type first, so that an error has a line and a column.
        read_config::<Metadata>(&file, &metadata)?;
        let metadata = read_config(&file, &metadata)?;
        let schema = self.schema.as_deref().map(read).transpose()?;
        let engine = Engine::new(EngineOptions { slots: 1, ..EngineOptions::default() })?;
        let module = annotate(&wasm, metadata, schema.as_ref())
            .and_then(|module| engine.load(&module).map(|_| module))
            .with_context(|| format!("cannot annotate {name}"))?;
        replace_file(&self.output, &module)
            .with_context(|| format!("cannot write {:?}", self.output))?;
        Ok(Status::Success)
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let (file, bytes) = input::read(path)?;
    Ok(read_config(&file, &bytes)?)
}
