//! Generated files, and writing them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Starts each generated file, and tells it from what people put beside it.
pub const NOTICE: &str = "Generated from policies/ by `cargo run -p xtask generate`. Do not edit.";

/// Contents by path, relative to the checkout.
pub type Files = BTreeMap<PathBuf, String>;

/// Where the modules and the source are published.
pub struct Addresses {
    pub registry: String,
    pub repository: Option<String>,
}

pub fn write(root: &Path, files: &Files) -> Result<()> {
    for (path, text) in files {
        let target = root.join(path);
        fs::create_dir_all(target.parent().unwrap_or(root))
            .and_then(|()| fs::write(&target, text))
            .with_context(|| format!("writing {}", target.display()))?;
        eprintln!("wrote {}", path.display());
    }
    Ok(())
}

pub fn yaml_file(documents: &[serde_json::Value]) -> Result<String> {
    let documents: Result<Vec<_>, _> = documents.iter().map(serde_saphyr::to_string).collect();
    Ok(format!("# {NOTICE}\n{}", documents?.join("---\n")))
}
