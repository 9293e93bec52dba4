//! Searches a folder, and comes to each file once however many links lead to it.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::WalkBuilder;
use slicegate_manifests::{ReadError, ReadErrorKind};

use super::exclude::Exclude;
use super::paths::repository_of;

#[derive(Clone)]
pub struct Walker {
    pub is_wanted: fn(&Path) -> bool,
    pub excluded: Arc<[Exclude]>,
    pub heeds_gitignore: bool,
    /// The real paths of the files and folders so far.
    seen: Arc<Mutex<HashSet<PathBuf>>>,
}

/// A path as it was reached, and without links.
pub type Walked = Result<(PathBuf, PathBuf), ReadError>;

impl Walker {
    pub fn new(is_wanted: fn(&Path) -> bool, excluded: &[Exclude], heeds_gitignore: bool) -> Self {
        Self { is_wanted, excluded: excluded.into(), heeds_gitignore, seen: Arc::default() }
    }

    /// In name order. Links come last, so that a file is known by its own name where it can be.
    pub fn files(&self, folder: &Path) -> Vec<Walked> {
        let (mut files, mut links) = (Vec::new(), VecDeque::from([folder.to_owned()]));
        while let Some(path) = links.pop_front() {
            // A link that leads nowhere holds nothing to check.
            let Ok(real) = path.canonicalize() else { continue };
            if real.is_dir() && self.is_new(&real) {
                self.search(&path, real, &mut files, &mut links);
            } else if real.is_file() && (self.is_wanted)(&path) && self.is_new(&real) {
                files.push(Ok((path, real)));
            }
        }
        files
    }

    fn is_new(&self, real: &Path) -> bool {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).insert(real.to_owned())
    }

    fn search(
        &self,
        folder: &Path,
        real: PathBuf,
        files: &mut Vec<Walked>,
        links: &mut VecDeque<PathBuf>,
    ) {
        let is_in_repository = repository_of(&real).is_some();
        let (walker, root) = (self.clone(), folder.to_owned());
        let real_of = move |path: &Path| real.join(path.strip_prefix(&root).unwrap_or(path));
        let real_in_filter = real_of.clone();
        let entries = WalkBuilder::new(folder)
            .standard_filters(self.heeds_gitignore)
            .ignore(false)
            .hidden(true)
            // An unpacked archive has its own rules, and none of the folders around it.
            .require_git(is_in_repository)
            .parents(self.heeds_gitignore && is_in_repository)
            .sort_by_file_name(Ord::cmp)
            .filter_entry(move |entry| {
                let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
                !walker.excluded.iter().any(|pattern| pattern.matches(entry.path()))
                    && (!is_folder || walker.is_new(&real_in_filter(entry.path())))
            })
            .build();
        for entry in entries {
            match entry {
                Ok(entry) if entry.depth() == 0 => {}
                Ok(entry) if entry.path_is_symlink() => links.push_back(entry.into_path()),
                Ok(entry)
                    if entry.file_type().is_some_and(|it| it.is_file())
                        && (self.is_wanted)(entry.path()) =>
                {
                    let real = real_of(entry.path());
                    files.extend(self.is_new(&real).then(|| Ok((entry.into_path(), real))));
                }
                Ok(_) => {}
                Err(error) => files
                    .extend(error.io_error().map(|cause| Err(unreadable(&error, cause, folder)))),
            }
        }
    }
}

fn unreadable(error: &ignore::Error, cause: &io::Error, folder: &Path) -> ReadError {
    let path = match error {
        ignore::Error::WithPath { path, .. } => path,
        _ => folder,
    };
    let problem = format!("The path cannot be read: {}.", cause.kind());
    ReadError::new(ReadErrorKind::Io, &path.display().to_string(), problem)
}
