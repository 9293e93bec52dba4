//! Builds each policy to Wasm, adds its metadata, and lists the modules for `builtin.rs`.

#[path = "src/engine/sections.rs"]
mod sections;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: &str = "policy";
/// A 256 KiB stack in 576 KiB. An ordinary request then never grows the memory, which would cost
/// the host two system calls.
const MEMORY_LAYOUT: [&str; 2] =
    ["-Clink-arg=-zstack-size=262144", "-Clink-arg=--initial-memory=589824"];

fn main() {
    if let Err(error) = embed_policies() {
        for line in format!("{error:#}").lines() {
            println!("cargo::error={line}");
        }
    }
}

fn embed_policies() -> Result<()> {
    let root = env_path("CARGO_MANIFEST_DIR")?.parent().context("no workspace")?.to_owned();
    let out = env_path("OUT_DIR")?;
    for input in ["libs/kit", "libs/tpu", "policies", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    require_wasm_target()?;
    // OUT_DIR is `<target>/<profile>/build/<crate>/out`. All profiles share one build of the modules.
    let target_dir = out.ancestors().nth(4).context("OUT_DIR is too shallow")?.join("policies");

    let mut list = String::from("&[");
    for name in policy_names(&root)? {
        let folder = root.join("policies").join(&name);
        let read = |file| fs::read_to_string(folder.join(file)).context(format!("{name}/{file}"));
        let mut module = compile(&root, &target_dir, &name)?;
        let metadata: serde_json::Value = serde_saphyr::from_str(&read("metadata.yml")?)
            .with_context(|| format!("{name}/metadata.yml"))?;
        let schema: serde_json::Value = serde_json::from_str(&read("settings.schema.json")?)?;
        sections::append(&mut module, sections::METADATA, metadata.to_string().as_bytes());
        sections::append(&mut module, sections::SETTINGS_SCHEMA, schema.to_string().as_bytes());
        let path = out.join(format!("{name}.wasm"));
        fs::write(&path, module)?;
        writeln!(list, "Builtin {{ name: {name:?}, wasm: include_bytes!({path:?}) }},")?;
    }
    Ok(fs::write(out.join("builtin.rs"), list + "]")?)
}

fn env_path(variable: &str) -> Result<PathBuf> {
    env::var_os(variable).map(PathBuf::from).with_context(|| format!("{variable} is not set"))
}

fn require_wasm_target() -> Result<()> {
    let arguments = ["--print", "target-libdir", "--target", TARGET];
    let output = Command::new(env_path("RUSTC")?).args(arguments).output()?;
    ensure!(
        Path::new(String::from_utf8(output.stdout)?.trim()).exists(),
        "the policies need Rust's Wasm target. Run: rustup target add {TARGET}"
    );
    Ok(())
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

fn compile(root: &Path, target_dir: &Path, name: &str) -> Result<Vec<u8>> {
    let mut cargo = Command::new(env_path("CARGO")?);
    cargo
        .current_dir(root)
        .args([
            "rustc",
            "--lib",
            "--crate-type",
            "cdylib",
            "--features",
            "module",
            "--manifest-path",
        ])
        .arg(root.join("policies").join(name).join("Cargo.toml"))
        .args(["--target", TARGET, "--profile", PROFILE, "--target-dir"])
        .arg(target_dir)
        .arg("--")
        .args(MEMORY_LAYOUT)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags()?.join("\x1f"))
        // Under clippy, this would lint the modules in place of building them.
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    let output = cargo.output().context("cannot start cargo")?;
    if !output.status.success() {
        bail!("policy {name} does not build:\n{}", String::from_utf8_lossy(&output.stderr));
    }
    let file = format!("{}.wasm", name.replace('-', "_"));
    Ok(fs::read(target_dir.join(TARGET).join(PROFILE).join(file))?)
}

/// Replaces the host's flags, and keeps this machine's paths out of the modules.
fn rustflags() -> Result<Vec<String>> {
    let home = env_path("CARGO_HOME").ok().or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let mut flags: Vec<String> = registries
        .into_iter()
        .flatten()
        .flatten()
        .map(|registry| format!("--remap-path-prefix={}=/crates", registry.path().display()))
        .collect();
    flags.sort();
    // With the rust-src component, the standard library's paths are this machine's too.
    let sysroot = Command::new(env_path("RUSTC")?).args(["--print", "sysroot"]).output()?.stdout;
    flags.push(format!("--remap-path-prefix={}=/rust", String::from_utf8(sysroot)?.trim()));
    Ok(flags)
}
