//! Replaces a file all at once, so that a crash or a full disk leaves the old one whole.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    // A link stays a link.
    let path = fs::canonicalize(path)?;
    let before = fs::metadata(&path)?;
    ensure!(before.is_file(), "it is not a regular file");
    let folder = path.parent().context("it has no folder")?;
    let mut file = NamedTempFile::new_in(folder).context("no file can be made beside it")?;
    file.write_all(new)?;
    // Only root may give a file away. Anyone else still keeps the group, if they are in it.
    let _ = fchown(&file, Some(before.uid()), Some(before.gid()))
        .or_else(|_| fchown(&file, None, Some(before.gid())));
    file.as_file().set_permissions(before.permissions())?;
    file.as_file().sync_all()?;
    ensure!(fs::read(&path)? == old, "it changed while it was being checked");
    file.persist(&path)?;
    Ok(())
}
