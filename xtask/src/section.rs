//! The generated part of a file that people also write in.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The markers of a list of the built-in policies, in YAML and TOML.
pub const BUILT_INS: [&str; 2] = ["# <built-ins>", "# </built-ins>"];

/// The file at `path`, with `text` between the two lines of `markers`.
pub fn replace(
    root: &Path,
    path: impl Into<PathBuf>,
    [start, end]: [&str; 2],
    text: &str,
) -> Result<(PathBuf, String)> {
    let path = path.into();
    let old = fs::read_to_string(root.join(&path)).with_context(|| path.display().to_string())?;
    let parts = old.split_once(start).and_then(|(head, rest)| Some((head, rest.split_once(end)?)));
    let (head, (_, tail)) =
        parts.with_context(|| format!("{} lacks the lines {start} and {end}", path.display()))?;
    Ok((path, format!("{head}{start}\n{text}{end}{tail}")))
}
