//! Builds the policies to Wasm, adds their metadata, and lists the modules for `builtin.rs`. The
//! kit's sources are embedded too.

mod kit;
mod modules;
#[path = "../src/engine/sections.rs"]
mod sections;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

fn main() {
    if let Err(error) = embed_policies() {
        for line in format!("{error:#}").lines() {
            println!("cargo::error={line}");
        }
    }
}

fn embed_policies() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = package.parent().context("no workspace")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // A new policy changes the lock file.
    watch(&root.join("Cargo.lock"));
    watch(&root.join("Cargo.toml"));
    let kit = root.join("libs/kit");
    watch(&kit.join("src"));
    fs::write(out.join("kit.rs"), kit::sources(&kit)?)?;
    let names = policy_names(root)?;
    let built = modules::build(root, &shared_target_dir(&out)?, &names)?;

    let mut list = String::from("&[");
    for (name, mut module) in names.iter().zip(built) {
        let read = |file| {
            let path = root.join("policies").join(name).join(file);
            watch(&path);
            fs::read_to_string(path).context(format!("{name}/{file}"))
        };
        let metadata: Value = serde_saphyr::from_str(&read("metadata.yml")?)
            .with_context(|| format!("{name}/metadata.yml"))?;
        let schema: Value = serde_json::from_str(&read("settings.schema.json")?)?;
        module.inputs.iter().for_each(|input| watch(input));
        let wasm = &mut module.wasm;
        sections::append(wasm, sections::METADATA, metadata.to_string().as_bytes());
        sections::append(wasm, sections::SETTINGS_SCHEMA, schema.to_string().as_bytes());
        let path = out.join(format!("{name}.wasm"));
        fs::write(&path, wasm)?;
        writeln!(list, "Builtin {{ name: {name:?}, wasm: include_bytes!({path:?}) }},")?;
    }
    Ok(fs::write(out.join("builtin.rs"), list + "]")?)
}

fn watch(input: &Path) {
    println!("cargo::rerun-if-changed={}", input.display());
}

/// All profiles share one build of the modules. `out` is `<target>/<profile>/build/<crate>/out`.
fn shared_target_dir(out: &Path) -> Result<PathBuf> {
    let above_profile = out.ancestors().nth(4).context("OUT_DIR is too shallow")?;
    let target = match above_profile.ends_with(env::var("TARGET")?) {
        true => above_profile.parent().unwrap_or(above_profile),
        false => above_profile,
    };
    Ok(target.join("policies"))
}

fn policy_names(root: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(root.join("policies"))? {
        let entry = entry?;
        if entry.path().join("metadata.yml").exists() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}
