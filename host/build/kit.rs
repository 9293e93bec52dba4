//! Lists the kit's sources, which `init-policy` copies into a project.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// A Rust expression: each file's path in the crate, and its text.
pub fn sources(kit: &Path) -> anyhow::Result<String> {
    let mut list = String::from("&[");
    for path in files_below(&kit.join("src"))? {
        list += &format!("({:?}, include_str!({path:?})),\n", path.strip_prefix(kit)?);
    }
    Ok(list + "]")
}

fn files_below(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_below(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
