//! The licence texts of the crates that go into the binaries and the modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::certificates;

const BINARIES: [&str; 3] = ["slicegate", "slicegate-provisioner", "slicegate-task-groups"];
const FILE_PREFIXES: [&str; 5] = ["licen", "copying", "copyright", "notice", "unlicense"];
/// Deep enough for the C sources that a `-sys` crate carries.
const DEPTH: usize = 4;

#[derive(Deserialize)]
struct CargoMetadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    /// `None` for a crate of this workspace.
    source: Option<String>,
    manifest_path: PathBuf,
}

/// Each distinct text once, after the crates that carry it.
pub fn text(root: &Path, policies: &[&str]) -> Result<String> {
    let shipped = shipped(root, policies)?;
    let metadata: CargoMetadata =
        serde_json::from_str(&cargo(root, "metadata", &["--format-version=1", "--all-features"])?)?;
    let mut holders: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for package in metadata.packages {
        let id = format!("{} v{}", package.name, package.version);
        let is_shipped = shipped.contains(&id) || package.name == certificates::SOURCE;
        if package.source.is_none() || !is_shipped {
            continue;
        }
        let licence = package.license.as_deref().unwrap_or("see the text");
        for text in licence_texts(&package)? {
            holders.entry(text).or_default().insert(format!("{id} ({licence})\n"));
        }
    }
    let mut all = String::from(
        "slicegate's binaries, modules and image contain these crates. The static binaries also \
         contain musl libc (MIT), copyright Rich Felker and its other contributors.\n",
    );
    for (text, crates) in holders {
        write!(all, "\n{:=<80}\n{}\n{text}\n", "", String::from_iter(crates))?;
    }
    Ok(all)
}

/// As `name vVERSION`. Tools that only run during the build are left out.
fn shipped(root: &Path, policies: &[&str]) -> Result<BTreeSet<String>> {
    let mut ids = BTreeSet::new();
    let binaries = ["--target=x86_64-unknown-linux-musl"];
    let modules = ["--target=wasm32-unknown-unknown", "--features=module"];
    for (packages, options) in [(&BINARIES[..], &binaries[..]), (policies, &modules)] {
        let mut arguments = vec!["--edges=normal,no-proc-macro", "--prefix=none"];
        arguments.extend(packages.iter().flat_map(|name| ["--package", name]));
        arguments.extend(options);
        let tree = cargo(root, "tree", &arguments)?;
        ids.extend(tree.lines().filter_map(|line| line.split(" (").next()).map(String::from));
    }
    Ok(ids)
}

fn licence_texts(package: &Package) -> Result<Vec<String>> {
    let folder = package.manifest_path.parent().context("a manifest has no folder")?;
    let mut texts = Vec::new();
    for entry in walkdir::WalkDir::new(folder).max_depth(DEPTH) {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_licence = FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if is_licence && entry.file_type().is_file() && !name.ends_with(".rs") {
            let text = String::from_utf8_lossy(&fs::read(entry.path())?).replace('\r', "");
            texts.push(text.trim().to_owned());
        }
    }
    if texts.is_empty() {
        texts.push("These crates name their licence, and their packages hold no text.".into());
    }
    Ok(texts)
}

fn cargo(root: &Path, verb: &str, arguments: &[&str]) -> Result<String> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root).args([verb, "--locked", "--color=never"]).args(arguments);
    let output = cargo.output().context("cannot start cargo")?;
    ensure!(output.status.success(), "cargo {verb}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
