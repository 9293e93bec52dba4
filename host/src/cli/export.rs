use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Status;
use super::console::{Console, printable};
use crate::builtin;

/// Write each built-in policy to DIR/<policy>.wasm
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slicegate export modules/")]
pub struct ExportArgs {
    /// Created if it does not exist
    dir: PathBuf,
}

impl ExportArgs {
    pub fn run(self) -> Result<Status> {
        fs::create_dir_all(&self.dir)
            .with_context(|| format!("cannot create the folder {}", self.dir.display()))?;
        let mut written = String::new();
        for builtin in builtin::all() {
            let path = self.dir.join(format!("{}.wasm", builtin.name));
            let shown = path.display().to_string();
            fs::write(&path, builtin.wasm).with_context(|| format!("cannot write {shown}"))?;
            written += &format!("{}\n", printable(&shown));
        }
        Console::print_all(&written).map(|()| Status::Success)
    }
}
