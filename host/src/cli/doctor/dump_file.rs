//! Writes a dump: one List, so that a file cut short is a syntax error and not a healthy cluster.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use tempfile::NamedTempFile;

pub(super) struct DumpFile {
    path: PathBuf,
    writer: BufWriter<NamedTempFile>,
    separator: &'static str,
    outcome: io::Result<()>,
}

impl DumpFile {
    pub fn create(path: PathBuf) -> Result<Self> {
        // The file takes the path's place, which must not happen to a device.
        if path == Path::new("-") || path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            bail!("--dump takes the name of a plain file, and {} is none", path.display());
        }
        let folder =
            path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file = NamedTempFile::new_in(folder)
            .with_context(|| format!("cannot write {}", path.display()))?;
        let mut writer = BufWriter::new(file);
        let outcome = write!(writer, r#"{{"apiVersion":"v1","kind":"List","items":["#);
        Ok(Self { path, writer, separator: "", outcome })
    }

    pub fn add(&mut self, object: &Value) {
        if self.outcome.is_ok() {
            self.outcome = write!(self.writer, "{}\n{object}", self.separator);
            self.separator = ",";
        }
    }

    pub fn finish(self) -> Result<()> {
        let Self { path, mut writer, outcome, .. } = self;
        let written = outcome.and_then(|()| writeln!(writer, "\n]}}")).and_then(|()| {
            writer.into_inner()?.persist(&path)?;
            Ok(())
        });
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}
