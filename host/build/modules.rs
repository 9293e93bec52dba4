//! One call of cargo for all modules. It builds one library as a `cdylib` at a time, but any
//! number of binaries, so each policy's module is its binary.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const PROFILE: &str = "policy";
/// A 256 KiB stack in 576 KiB. An ordinary request then never grows the memory, which would cost
/// the host two system calls.
const MEMORY_LAYOUT: [&str; 2] =
    ["-Clink-arg=-zstack-size=262144", "-Clink-arg=--initial-memory=589824"];

pub struct BuiltModule {
    pub wasm: Vec<u8>,
    /// The files of this workspace that it is made from.
    pub inputs: BTreeSet<PathBuf>,
}

pub fn build(root: &Path, target_dir: &Path, names: &[String]) -> Result<Vec<BuiltModule>> {
    ensure!(
        Path::new(&rustc(&["--print", "target-libdir", "--target", TARGET])?).exists(),
        "the policies need Rust's Wasm target. Run: rustup target add {TARGET}"
    );
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(root)
        .args(["build", "--features", "module", "--target", TARGET, "--profile", PROFILE])
        .args(names.iter().flat_map(|name| ["--package", name, "--bin", name]))
        .arg("--target-dir")
        .arg(target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags()?.join("\x1f"))
        .env_remove("CARGO_BUILD_DEP_INFO_BASEDIR")
        // Under clippy, this would lint the modules in place of building them.
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    run_in_view(&mut cargo)?;

    let read = |name: &String| {
        let stem = target_dir.join(TARGET).join(PROFILE).join(name);
        let wasm = fs::read(stem.with_extension("wasm"))?;
        Ok(BuiltModule { wasm, inputs: inputs(&fs::read_to_string(stem.with_extension("d"))?) })
    };
    names.iter().map(read).collect()
}

/// Cargo shows a build script's output only if it fails, so progress also goes to the terminal.
fn run_in_view(cargo: &mut Command) -> Result<()> {
    let mut child = cargo.stderr(Stdio::piped()).spawn().context("cannot start cargo")?;
    let mut terminal = fs::File::options().write(true).open("/dev/tty").ok();
    for line in BufReader::new(child.stderr.take().context("no pipe")?).lines() {
        let line = line?;
        eprintln!("{line}");
        if let Some(terminal) = &mut terminal
            && line.trim_start().starts_with("Compiling")
        {
            // This takes the place of the outer progress bar, which is then drawn again.
            let _ = writeln!(terminal, "\r\x1b[K{line} for Wasm");
        }
    }
    ensure!(child.wait()?.success(), "the policies do not build for Wasm; the cause is below");
    Ok(())
}

/// The sources in one of cargo's dep-info files, and the manifests of their crates.
fn inputs(dep_info: &str) -> BTreeSet<PathBuf> {
    let listed = dep_info.split_once(": ").map_or("", |(_module, sources)| sources.trim_end());
    let unsplit = listed.replace("\\ ", "\0");
    let sources = unsplit.split(' ').map(|source| PathBuf::from(source.replace('\0', " ")));
    let with_manifest = |source: PathBuf| {
        let manifest = source.ancestors().map(|it| it.join("Cargo.toml")).find(|it| it.exists());
        manifest.into_iter().chain([source])
    };
    sources.flat_map(with_manifest).collect()
}

/// Replaces the host's flags, and keeps this machine's paths out of the modules.
fn rustflags() -> Result<Vec<String>> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let mut flags: Vec<String> = registries
        .into_iter()
        .flatten()
        .flatten()
        .map(|registry| format!("--remap-path-prefix={}=/crates", registry.path().display()))
        .collect();
    flags.sort();
    // With the rust-src component, the standard library's paths are this machine's too.
    flags.push(format!("--remap-path-prefix={}=/rust", rustc(&["--print", "sysroot"])?));
    flags.extend(MEMORY_LAYOUT.map(String::from));
    Ok(flags)
}

fn rustc(arguments: &[&str]) -> Result<String> {
    let output = Command::new(env::var("RUSTC")?).args(arguments).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
