//! Writes every file that follows from others: from the policies' metadata, or from `Cargo.lock`.

mod artifacthub;
mod certificates;
mod chart;
mod kubewarden;
mod notices;
mod output;
mod playground;
mod policy;
mod section;
mod settings;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use crate::output::{Addresses, Files, NOTICE, write};
use crate::policy::PolicyRegistration;

#[derive(Parser)]
#[command(about)]
struct XtaskArgs {
    /// The checkout
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/.."), hide_default_value = true)]
    root: PathBuf,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Update all that follows from the policies' metadata and settings schemas
    Generate,
    /// Fail if `generate` would change anything
    Check,
    /// Print the licences of the crates in the binaries and modules
    Notices,
    /// Print the root certificates of the image
    RootCertificates,
    /// Write deploy/kubewarden and artifacthub, with real addresses, into another folder
    Publish {
        folder: PathBuf,
        /// Where the modules are pushed, as HOST/PATH
        #[arg(long)]
        registry: String,
        /// The URL of the source repository
        #[arg(long)]
        repository: Option<String>,
    },
}

fn main() -> Result<()> {
    let XtaskArgs { root, task } = XtaskArgs::parse();
    let print = |text: String| Ok(io::stdout().write_all(text.as_bytes())?);
    match task {
        Task::Generate => {
            let (changed, orphans) = stale(&root)?;
            for path in orphans {
                fs::remove_file(root.join(&path))
                    .with_context(|| format!("removing {}", path.display()))?;
            }
            write(&root, &changed)
        }
        Task::Check => {
            let (changed, orphans) = stale(&root)?;
            let paths: Vec<_> = changed.keys().chain(&orphans).collect();
            ensure!(paths.is_empty(), "stale: {paths:?}. Run `cargo run -p xtask generate`");
            Ok(())
        }
        Task::Notices => {
            let policies = policy::read_all(&root)?;
            let names: Vec<&str> = policies.iter().map(|policy| policy.name.as_str()).collect();
            print(notices::text(&root, &names)?)
        }
        Task::RootCertificates => print(certificates::bundle()),
        Task::Publish { folder, registry, repository } => {
            let addresses = Addresses { registry: registry_path(&registry)?, repository };
            write(&folder, &packages(&root, &policy::read_all(&root)?, &addresses)?)
        }
    }
}

fn registry_path(given: &str) -> Result<String> {
    let registry = given.trim_start_matches("registry://").trim_end_matches('/');
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-:/".contains(c);
    ensure!(
        !registry.is_empty() && registry.chars().all(is_plain) && !registry.contains("//"),
        "--registry is {registry:?}, but must be HOST/PATH in lower case"
    );
    Ok(registry.into())
}

/// The generated files that differ from the checkout's, and those that should be gone from it.
fn stale(root: &Path) -> Result<(Files, Vec<PathBuf>)> {
    let policies = policy::read_all(root)?;
    let placeholder = Addresses { registry: "${REGISTRY}".into(), repository: None };
    let mut files = packages(root, &policies, &placeholder)?;
    files.extend(chart::files(root, &policies)?);
    files.extend(playground::files(root, &policies)?);
    for policy in &policies {
        files.extend(settings::readme(root, policy)?);
    }
    let orphans = orphans(root, &files);
    files.retain(|path, text| fs::read_to_string(root.join(path)).ok().as_ref() != Some(text));
    Ok((files, orphans))
}

fn packages(root: &Path, policies: &[PolicyRegistration], addresses: &Addresses) -> Result<Files> {
    let mut files = kubewarden::files(policies, addresses)?;
    for policy in policies {
        files.extend(artifacthub::files(root, policy, addresses)?);
    }
    Ok(files)
}

/// Generated files of policies and versions that are gone.
fn orphans(root: &Path, wanted: &Files) -> Vec<PathBuf> {
    [kubewarden::FOLDER, artifacthub::FOLDER]
        .into_iter()
        .flat_map(|folder| walkdir::WalkDir::new(root.join(folder)))
        .flatten()
        .filter(|entry| fs::read_to_string(entry.path()).is_ok_and(|text| text.contains(NOTICE)))
        .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_owned()))
        .filter(|path| !wanted.contains_key(path))
        .collect()
}
