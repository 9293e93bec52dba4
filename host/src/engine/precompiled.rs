//! Machine code for the built-in modules, appended to the program's own file. It is then as
//! trustworthy as the program, and cannot be left behind when that is copied.
//!
//! The file ends with the code of each module, an index in JSON, the index's length, and [`MARK`].

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use wasmtime::{Engine, Module};

use super::runtime;
use crate::builtin::{self, Builtin};

/// Unlike the program's path, this is the running file even after an upgrade has replaced it.
const OWN_FILE: &str = "/proc/self/exe";
const MARK: &[u8; 16] = b"slicegate code 1";

#[derive(Default, Deserialize, Serialize)]
struct Index {
    /// The length of the file without all this.
    program: u64,
    /// The offset and length of each built-in's code.
    modules: BTreeMap<String, (u64, u64)>,
}

/// The running program, followed by its built-in modules as machine code for any CPU of its
/// architecture.
pub fn precompiled_program() -> Result<Vec<u8>> {
    ensure!(cfg!(target_os = "linux"), "modules can be precompiled only on Linux");
    let mut program = Vec::new();
    let file =
        File::open(OWN_FILE).and_then(|mut file| file.read_to_end(&mut program).map(|_| file));
    if let Some(earlier) = read_index(&file.context("cannot read this program's own file")?) {
        program.truncate(earlier.program as usize);
    }
    // A named target keeps the features of this machine's CPU out of the code.
    let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let engine = Engine::new(runtime::config().target(&target)?)?;
    let mut index = Index { program: program.len() as u64, ..Index::default() };
    for Builtin { name, wasm } in builtin::all() {
        let code = engine.precompile_module(wasm)?;
        index.modules.insert((*name).into(), (program.len() as u64, code.len() as u64));
        program.extend(code);
    }
    let index = serde_json::to_vec(&index)?;
    program.extend([&index[..], &(index.len() as u64).to_le_bytes(), MARK].concat());
    Ok(program)
}

/// `None` in a plain build, and for an engine that the code was not made for.
#[allow(unsafe_code)]
pub fn find(engine: &Engine, builtin: &Builtin) -> Option<Module> {
    let file = File::open(OWN_FILE).ok()?;
    let &(offset, length) = read_index(&file)?.modules.get(builtin.name)?;
    let code = read(&file, offset, length).ok()?;
    // SAFETY: `precompiled_program` took these bytes from wasmtime, and whoever can change them can
    // change the program itself.
    let module = unsafe { Module::deserialize(engine, code) };
    module.inspect_err(|error| tracing::warn!("{} must be compiled: {error:#}", builtin.name)).ok()
}

fn read_index(file: &File) -> Option<Index> {
    let footer_at = file.metadata().ok()?.len().checked_sub(8 + MARK.len() as u64)?;
    let footer = read(file, footer_at, 8 + MARK.len() as u64).ok()?;
    let length = u64::from_le_bytes(footer.strip_suffix(MARK)?.try_into().ok()?);
    serde_json::from_slice(&read(file, footer_at.checked_sub(length)?, length).ok()?).ok()
}

fn read(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    file.read_exact_at(&mut bytes, offset).map(|()| bytes)
}
