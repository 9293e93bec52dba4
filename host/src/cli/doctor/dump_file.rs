//! Writes a dump: one List, so that a file cut short is a syntax error and not a healthy cluster.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::cli::input::{self, Input};
use crate::cli::replace::Draft;

/// The first line of every dump. No other program breaks the line just there.
const OPENING: &str = "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n";

pub(super) struct DumpFile {
    path: PathBuf,
    draft: Draft,
    writer: BufWriter<File>,
    separator: &'static str,
    outcome: io::Result<()>,
}

impl DumpFile {
    /// `inputs` are the paths that the dump is made from.
    pub fn create(path: PathBuf, inputs: &[PathBuf]) -> Result<Self> {
        if let Some(earlier) = earlier_dump(&path)? {
            let is_it = |file: Metadata| (file.dev(), file.ino()) == (earlier.dev(), earlier.ino());
            let mut inputs = input::find_dumps(inputs).into_iter().flatten();
            ensure!(
                !inputs.any(|input| fs::metadata(input.path).is_ok_and(is_it)),
                being_read(&path)
            );
        }
        let cannot = || format!("cannot write {}", path.display());
        let draft = Draft::beside(&path).with_context(cannot)?;
        let mut writer = BufWriter::new(draft.file.try_clone().with_context(cannot)?);
        let outcome = write!(writer, "{}", OPENING.trim_end());
        Ok(Self { path, draft, writer, separator: "", outcome })
    }

    /// A pipe does not tell which file it comes from, so its text is compared.
    pub fn check_input(&mut self, input: &Input) {
        let text = input.source.text().as_bytes();
        let is_as_long = fs::metadata(&self.path).is_ok_and(|file| file.len() == text.len() as u64);
        if input.source.name() == input::STDIN
            && is_as_long
            && fs::read(&self.path).is_ok_and(|own| own == text)
        {
            self.outcome = Err(io::Error::other(being_read(&self.path)));
        }
    }

    pub fn add(&mut self, object: &Value) {
        if self.outcome.is_ok() {
            self.outcome = write!(self.writer, "{}\n{object}", self.separator);
            self.separator = ",";
        }
    }

    pub fn finish(self) -> Result<()> {
        let Self { path, draft, mut writer, outcome, .. } = self;
        // Reading a cluster takes a while, in which another file may have got the name.
        earlier_dump(&path)?;
        let written =
            outcome.and_then(|()| writeln!(writer, "\n]}}")).and_then(|()| writer.flush());
        written
            .and_then(|()| draft.replace(&path))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

fn being_read(path: &Path) -> String {
    format!("--dump would replace {}, which is being read. Name another file", path.display())
}

/// `None` if nothing has that name. Anything but a dump, or an empty file, is an error.
fn earlier_dump(path: &Path) -> Result<Option<Metadata>> {
    let (name, file) = (path.display(), path.symlink_metadata().ok());
    if path == Path::new("-") || file.as_ref().is_some_and(|file| !file.is_file()) {
        bail!("--dump takes the name of a plain file, and {name} is none");
    }
    let Some(file) = file else { return Ok(None) };
    let mut opening = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(OPENING.len() as u64).read_to_end(&mut opening));
    read.with_context(|| format!("cannot tell whether {name} is an earlier dump"))?;
    ensure!(
        opening.is_empty() || opening == OPENING.as_bytes(),
        "--dump replaces only an earlier dump, and {name} is none. Name another file"
    );
    ensure!(!file.permissions().readonly(), "--dump cannot replace {name}, which is read-only");
    Ok(Some(file))
}
