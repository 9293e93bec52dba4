use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Status;
use crate::engine::precompiled_program;
use crate::oci::replace_file;

/// Write a copy of this program that starts without compiling its built-in policies
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slicegate precompile --output ~/.cargo/bin/slicegate")]
pub struct PrecompileArgs {
    /// Where to write it; this may be the program's own file
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl PrecompileArgs {
    pub fn run(self) -> Result<Status> {
        let path = &self.output;
        ensure!(
            path.is_file() || !path.exists(),
            "--output must name a file, and {path:?} is none"
        );
        replace_file(path, &precompiled_program()?)
            .and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o755)))
            .with_context(|| format!("cannot write {path:?}"))?;
        Ok(Status::Success)
    }
}
