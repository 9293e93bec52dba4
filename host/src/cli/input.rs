//! Paths on the command line into decoded files.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use slicegate_manifests::{MAX_INPUT_BYTES, Manifest, ReadError, ReadErrorKind, Source};
use walkdir::{DirEntry, WalkDir};

use super::exclude::Exclude;

pub const STDIN: &str = "<stdin>";
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub struct Input {
    pub source: Source,
    /// Found in a folder, where YAML of other kinds is to be expected.
    is_from_folder: bool,
}

impl Input {
    pub fn manifests(
        &self,
        skip_other_yaml: bool,
    ) -> impl Iterator<Item = Result<Manifest<'_>, ReadError>> {
        let skips = skip_other_yaml || self.is_from_folder;
        self.source.manifests().filter(move |each| {
            !each.as_ref().is_err_and(|error| skips && error.kind == ReadErrorKind::OtherYaml)
        })
    }
}

/// A file to read.
pub struct Found {
    pub path: PathBuf,
    /// The folder that was searched, unless the file itself was named.
    pub folder: Option<PathBuf>,
}

impl Found {
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// The name to show for the file, and its bytes.
    pub fn read(&self, stdin_name: Option<&str>) -> Result<(String, Vec<u8>), ReadError> {
        let (name, bytes) = read(&self.path)?;
        Ok((stdin_name.filter(|_| self.is_stdin()).map_or(name, String::from), bytes))
    }

    pub fn load(&self, stdin_name: Option<&str>) -> Result<Input, ReadError> {
        let (name, bytes) = self.read(stdin_name)?;
        self.decode(&name, bytes)
    }

    pub fn decode(&self, name: &str, bytes: Vec<u8>) -> Result<Input, ReadError> {
        Ok(Input { source: Source::decode(name, bytes)?, is_from_folder: self.folder.is_some() })
    }
}

/// The files named, those in folders, and `-` for standard input.
pub fn find(
    paths: &[PathBuf],
    excluded: &[Exclude],
) -> impl Iterator<Item = Result<Found, ReadError>> {
    let is_wanted = |path: &&PathBuf| {
        *path == Path::new("-") || !excluded.iter().any(|pattern| pattern.covers(path))
    };
    paths.iter().filter(is_wanted).flat_map(|path| {
        let is_from_folder = path != Path::new("-") && path.is_dir();
        let named = (!is_from_folder).then(|| Ok(path.clone()));
        let found = is_from_folder.then(|| walk(path, excluded)).into_iter().flatten();
        let folder = is_from_folder.then(|| path.clone());
        named
            .into_iter()
            .chain(found)
            .map(move |path| Ok(Found { path: path?, folder: folder.clone() }))
    })
}

/// Reads all that [`find`] finds, a file at a time.
pub fn files(paths: &[PathBuf]) -> impl Iterator<Item = Result<Input, ReadError>> {
    find(paths, &[]).map(|file| file?.load(None))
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

/// The name to show for the file, and its bytes up to just past the limit.
pub fn read(path: &Path) -> Result<(String, Vec<u8>), ReadError> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { STDIN.into() } else { path.display().to_string() };
    let limit = MAX_INPUT_BYTES as u64 + 1;
    let size = if is_stdin { 0 } else { path.metadata().map_or(0, |file| file.len()) };
    if size >= limit {
        return Err(ReadError::too_large(&name));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    let outcome = match is_stdin {
        true => io::stdin().take(limit).read_to_end(&mut bytes),
        false => File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)),
    };
    match outcome {
        Ok(_) => Ok((name, bytes)),
        Err(error) => Err(ReadError::new(
            ReadErrorKind::Io,
            &name,
            format!("The file cannot be read: {error}."),
        )),
    }
}

fn walk(folder: &Path, excluded: &[Exclude]) -> impl Iterator<Item = Result<PathBuf, ReadError>> {
    let is_left_out = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            || excluded.iter().any(|pattern| pattern.matches(path))
    };
    let is_manifest = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries
        .filter_entry(move |entry: &DirEntry| entry.depth() == 0 || !is_left_out(entry.path()));
    entries.filter_map(move |entry| match entry {
        Ok(entry) => (entry.file_type().is_file() && is_manifest(entry.path()))
            .then(|| Ok(entry.into_path())),
        Err(error) => {
            // A link back to a parent leads to nothing new.
            let (path, cause) = (error.path().unwrap_or(folder), error.io_error()?);
            let matters = !is_left_out(path) && (is_manifest(path) || !path.is_symlink());
            let problem = format!("The path cannot be read: {cause}.");
            matters.then(|| {
                Err(ReadError::new(ReadErrorKind::Io, &path.display().to_string(), problem))
            })
        }
    })
}
