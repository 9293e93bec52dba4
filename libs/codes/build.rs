//! Embeds `pages/` and `bases/`, so that a new file needs no line in a list.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for folder in ["pages", "bases"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut names: Vec<String> = Vec::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.file_name();
            names.extend(file.to_string_lossy().strip_suffix(".yaml").map(String::from));
        }
        names.sort();
        let rows = names.iter().map(|name| {
            let path = format!("/{folder}/{name}.yaml");
            format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n")
        });
        fs::write(out.join(format!("{folder}.rs")), format!("&[{}]", rows.collect::<String>()))?;
    }
    Ok(())
}
