//! Paths on the command line into decoded files.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use slicegate_manifests::{MAX_INPUT_BYTES, Manifest, ReadError, ReadErrorKind, Source};

use super::kustomize;
use super::walk::Walker;

pub const STDIN: &str = "<stdin>";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// A file to read.
#[derive(Clone)]
pub struct InputFile {
    pub path: PathBuf,
    /// Without links. Standard input is in the current folder.
    pub real: PathBuf,
    /// The folder that was searched, unless the file itself was named.
    pub folder: Option<PathBuf>,
}

pub struct Input {
    pub source: Source,
    pub file: InputFile,
}

impl Input {
    /// In a folder, YAML of other kinds is to be expected.
    pub fn manifests(
        &self,
        skip_other_yaml: bool,
    ) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
        let skips = skip_other_yaml || self.file.folder.is_some();
        let is_skipped = move |error: &ReadError| skips && error.kind == ReadErrorKind::OtherYaml;
        self.source.manifests().filter(move |each| !each.as_ref().is_err_and(is_skipped))
    }
}

impl InputFile {
    pub fn named(path: &Path) -> Self {
        let real = path.canonicalize().unwrap_or_else(|_| super::paths::absolute(path));
        Self { path: path.into(), real, folder: None }
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// The name to show for the file, and its bytes.
    pub fn read(&self, stdin_name: Option<&str>) -> Result<(String, Vec<u8>), ReadError> {
        let (name, bytes) = read(&self.path)?;
        Ok((stdin_name.filter(|_| self.is_stdin()).map_or(name, String::from), bytes))
    }
}

pub fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
        || kustomize::is_kustomization(path)
}

/// The files named, those in folders, and `-` for standard input.
pub fn find(paths: &[PathBuf], walker: &Walker) -> Vec<Result<InputFile, ReadError>> {
    let mut files = Vec::new();
    for path in paths {
        let is_stdin = path == Path::new("-");
        if !is_stdin && walker.excluded.iter().any(|pattern| pattern.covers(path)) {
            continue;
        }
        if is_stdin || !path.is_dir() {
            files.push(Ok(InputFile::named(path)));
        } else {
            let found = |(found, real)| InputFile { path: found, real, folder: Some(path.clone()) };
            files.extend(walker.files(path).into_iter().map(|each| each.map(found)));
        }
    }
    files
}

/// The files of a cluster's objects. Those are often kept out of git, so `.gitignore` hides none.
pub fn find_dumps(paths: &[PathBuf]) -> Vec<Result<InputFile, ReadError>> {
    find(paths, &Walker::new(is_manifest, &[], false))
}

/// Reads all that [`find_dumps`] finds, a file at a time.
pub fn files(paths: &[PathBuf]) -> impl Iterator<Item = Result<Input, ReadError>> {
    find_dumps(paths).into_iter().map(|file| {
        let file = file?;
        let (name, bytes) = file.read(None)?;
        Ok(Input { source: Source::decode(&name, bytes)?, file })
    })
}

/// The paths, or standard input if there are none.
pub fn or_stdin(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    if !paths.is_empty() {
        return Ok(paths);
    }
    if io::stdin().is_terminal() {
        bail!("no input: name a file or a folder, or pipe manifests in. --help has examples");
    }
    Ok(vec!["-".into()])
}

/// The name to show for the file, and its bytes.
pub fn read(path: &Path) -> Result<(String, Vec<u8>), ReadError> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { STDIN.into() } else { path.display().to_string() };
    let limit = MAX_INPUT_BYTES as u64 + 1;
    let file = path.metadata().ok().filter(|file| !is_stdin && file.is_file());
    let size = file.as_ref().map_or(0, |file| file.len());
    if size >= limit {
        return Err(ReadError::too_large(&name));
    }
    // Room that a pipe does not fill costs nothing, and growing would copy all that came so far.
    let mut bytes = Vec::with_capacity(if file.is_some() { size } else { limit } as usize);
    let outcome = if is_stdin {
        io::stdin().take(limit).read_to_end(&mut bytes)
    } else {
        File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes))
    };
    match outcome {
        Ok(length) if length > MAX_INPUT_BYTES => Err(ReadError::too_large(&name)),
        Ok(_) => Ok((name, bytes)),
        Err(error) => Err(ReadError::new(
            ReadErrorKind::Io,
            &name,
            format!("The file cannot be read: {error}."),
        )),
    }
}

/// A file that only helps to explain another, so that it may be missing or broken.
pub fn source(path: &Path) -> Option<Source> {
    let (_, bytes) = path.is_file().then(|| read(path).ok())??;
    Source::decode(&super::paths::shown(path), bytes).ok()
}
