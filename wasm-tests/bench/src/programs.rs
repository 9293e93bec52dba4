//! The builds of slicegate that are measured.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use slicegate_harness::{Scratch, Serve, run};

#[derive(Clone, Debug, clap::Args)]
pub struct Programs {
    /// The binary of an archive or an image [default: the one beside this, precompiled]
    #[arg(long, value_name = "FILE", value_parser = existing)]
    shipped: Option<PathBuf>,
    /// Another slicegate, to measure side by side in `load`, `start-up` and `commands`
    #[arg(long, value_name = "FILE", value_parser = existing)]
    baseline: Option<PathBuf>,
}

static GIVEN: OnceLock<Programs> = OnceLock::new();

fn existing(path: &str) -> std::io::Result<PathBuf> {
    Path::new(path).canonicalize()
}

impl Programs {
    pub fn install(self) {
        GIVEN.set(self).expect("the flags are read once");
    }
}

pub fn baseline() -> Option<PathBuf> {
    GIVEN.get()?.baseline.clone()
}

/// slicegate as users get it, with its built-in modules as machine code.
pub fn shipped() -> PathBuf {
    static FOLDER: LazyLock<Scratch> = LazyLock::new(|| {
        let folder = Scratch::new();
        run(Serve::command().args(["precompile", "--output=slicegate"]).current_dir(folder.path()));
        folder
    });
    let given = GIVEN.get().and_then(|programs| programs.shipped.clone());
    given.unwrap_or_else(|| FOLDER.path().join("slicegate"))
}
