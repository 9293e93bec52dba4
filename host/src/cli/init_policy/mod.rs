//! `init-policy`: the manual's worked example as a project of its own, with a copy of the kit.

use std::fs;
use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use slicegate_kit::names::is_dns_label;

use super::Status;
use super::console::{Console, printable};
use super::inspect::object_name;

/// Write a project for a policy of your own, with unit tests and a suite
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slicegate init-policy team-label")]
pub struct InitPolicyArgs {
    /// Created if it does not exist; its name becomes the policy's
    dir: PathBuf,
}

/// It stands for the policy's name in the project's files and in their names.
const EXAMPLE: &str = "team-label";

macro_rules! files {
    ($($path:literal from $folder:literal $($suffix:literal)?,)*) => {
        &[$(($path, include_str!(concat!($folder, $path $(, $suffix)?)))),*]
    };
}

/// The suffix keeps cargo, git and `slicegate test` from heeding the templates here.
const PROJECT: &[(&str, &str)] = files![
    ".gitignore" from "template/" ".in",
    "Cargo.toml" from "template/" ".in",
    "README.md" from "template/" ".in",
    "team-label.slicegate-test.yaml" from "template/" ".in",
    "metadata.yml" from "../../../../docs/team-label/",
    "settings.schema.json" from "../../../../docs/team-label/",
    "src/lib.rs" from "../../../../docs/team-label/",
    "src/settings.rs" from "../../../../docs/team-label/",
    "src/tests.rs" from "../../../../docs/team-label/",
];

const KIT_FOLDER: &str = "vendor/slicegate-kit";
const KIT_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));
const KIT_PACKAGE: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        concat!(
            "# The kit of slicegate ",
            env!("CARGO_PKG_VERSION"),
            ".\n",
            include_str!("template/kit.toml.in")
        ),
    ),
    ("LICENSE", include_str!("../../../../LICENSE")),
];

impl InitPolicyArgs {
    pub fn run(self) -> Result<Status> {
        let files = files(&self.dir, &policy_name(&self.dir)?);
        if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
            bail!("{} exists, so nothing was written. Name a new folder", path.display());
        }
        for (path, text) in &files {
            create(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
        let readme = self.dir.join("README.md").display().to_string();
        Console::print_all(&format!(
            "Wrote the project. {} says how to build it.\n",
            printable(&readme)
        ))?;
        Ok(Status::Success)
    }
}

fn policy_name(dir: &Path) -> Result<String> {
    let whole = dir.canonicalize().or_else(|_| path::absolute(dir))?;
    let folder = whole.file_name().unwrap_or_default().to_string_lossy();
    let name = object_name(&folder);
    ensure!(
        is_dns_label(&name) && name.starts_with(char::is_alphabetic),
        "the folder {folder:?} gives no name for a policy, which starts with a letter and has at \
         most 63 characters"
    );
    Ok(name)
}

fn files(dir: &Path, name: &str) -> Vec<(PathBuf, String)> {
    let own = PROJECT
        .iter()
        .map(|(path, text)| (dir.join(path.replace(EXAMPLE, name)), text.replace(EXAMPLE, name)));
    let kit = KIT_PACKAGE.iter().chain(KIT_SOURCES);
    let kit = kit.map(|&(path, text)| (dir.join(KIT_FOLDER).join(path), text.into()));
    own.chain(kit).collect()
}

fn create(path: &Path, text: &str) -> std::io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::File::create_new(path)?.write_all(text.as_bytes())
}
