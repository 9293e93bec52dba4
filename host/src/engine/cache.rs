//! Keeps compiled modules on disk. They are machine code, so only our own intact files are loaded.
//! wasmtime's own cache checks neither the owner of a file nor its content, so it is not used.

use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};
use wasmtime::{Engine, Module};

const CHECKSUM_BYTES: usize = 32;

/// A cache that cannot be read or written costs only time.
pub fn compile(engine: &Engine, wasm: &[u8], folder: Option<&Path>) -> Result<Module> {
    let Some(folder) = folder else { return Ok(Module::from_binary(engine, wasm)?) };
    let key = key(engine, wasm);
    if let Some(module) = read(engine, folder, &key) {
        return Ok(module);
    }
    let module = Module::from_binary(engine, wasm)?;
    if let Err(error) = write(&module, folder, &key) {
        tracing::warn!("cannot keep the compiled module in {}: {error:#}", folder.display());
    }
    Ok(module)
}

fn key(engine: &Engine, wasm: &[u8]) -> String {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    format!("{}-{:016x}", hex::encode(Sha256::digest(wasm)), settings.finish())
}

/// The key is part of the checksum, so that one module's file cannot pass for another's.
fn checksum(key: &str, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
    Sha256::new().chain_update(key).chain_update(code).finalize().into()
}

#[allow(unsafe_code)]
fn read(engine: &Engine, folder: &Path, key: &str) -> Option<Module> {
    let mut file = File::open(folder.join(key)).ok()?;
    let facts = file.metadata().ok()?;
    let others_can_write = facts.mode() & 0o022 != 0;
    if facts.uid() != rustix::process::geteuid().as_raw() || others_can_write {
        return None;
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content).ok()?;
    let (stored, code) = content.split_at_checked(CHECKSUM_BYTES)?;
    if stored != checksum(key, code) {
        return None;
    }
    // SAFETY: only this user can write the file, and its checksum shows that it holds, unchanged,
    // what `write` took from `Module::serialize`.
    unsafe { Module::deserialize(engine, code) }.ok()
}

fn write(module: &Module, folder: &Path, key: &str) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let code = module.serialize()?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&checksum(key, &code))?;
    file.write_all(&code)?;
    Ok(fs::rename(file.into_temp_path(), folder.join(key))?)
}
