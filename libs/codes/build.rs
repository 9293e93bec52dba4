//! Embeds the pages and `bases/`, so that a new file needs no line in a list.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    // The page of a rule lies beside the rule.
    for (name, folders) in [("pages", &["pages", "../rules/src"][..]), ("bases", &["bases"])] {
        let mut files = BTreeMap::new();
        for folder in folders {
            println!("cargo::rerun-if-changed={folder}");
            collect(Path::new(folder), &mut files)?;
        }
        let rows = files.iter().map(|(name, path)| {
            format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n")
        });
        fs::write(out.join(format!("{name}.rs")), format!("&[{}]", rows.collect::<String>()))?;
        let places =
            files.iter().filter_map(|(name, path)| Some((name, path.parent()?.file_name()?)));
        fs::write(
            out.join(format!("{name}-folders.rs")),
            format!("&{:?}", Vec::from_iter(places)),
        )?;
    }
    Ok(())
}

fn collect(folder: &Path, files: &mut BTreeMap<String, PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), files)?;
        } else if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".yaml") {
            files.insert(name.replace('_', "-"), entry.path());
        }
    }
    Ok(())
}
