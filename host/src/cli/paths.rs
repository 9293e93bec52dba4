//! One path, as seen from several places.

use std::env;
use std::path::{Component, Path, PathBuf};

/// The path from the current folder, if it is below it, and without `./`.
pub fn from_here(path: &Path) -> PathBuf {
    let here = path.is_absolute().then(env::current_dir).and_then(Result::ok);
    let path = here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    path.components().filter(|part| *part != Component::CurDir).collect()
}

/// [`from_here`], as text.
pub fn shown(path: &Path) -> String {
    let path = from_here(path);
    if path.as_os_str().is_empty() { ".".into() } else { path.display().to_string() }
}

/// The absolute path, without `..`. It follows no link, and need not exist.
pub fn absolute(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        if part != Component::ParentDir || !whole.pop() {
            whole.push(part);
        }
    }
    whole
}

/// The root of the git repository that holds an absolute path.
pub fn repository_of(path: &Path) -> Option<&Path> {
    let stated = env::var_os("GIT_WORK_TREE").and_then(|root| Path::new(&root).canonicalize().ok());
    path.ancestors()
        .find(|folder| Some(*folder) == stated.as_deref() || folder.join(".git").exists())
}

/// As GitHub knows a file, whichever folder a step runs in.
pub fn from_repository(path: &Path) -> PathBuf {
    let whole = absolute(path);
    let inside = repository_of(&whole).and_then(|root| whole.strip_prefix(root).ok());
    inside.map_or_else(|| from_here(path), Path::to_owned)
}
