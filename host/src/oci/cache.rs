//! Manifests and modules on disk under their digests, the digest that each tag last had, and the
//! signatures that each manifest last had.
//!
//! Files appear by rename and are checked when read. So processes may share the folder, and a
//! damaged file is only a miss.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Uri;
use crate::engine::cache_root;
use crate::signatures::Signature;

pub(super) struct PullCache(Option<PathBuf>);

impl PullCache {
    pub fn open() -> Self {
        Self(cache_root().map(|root| root.join("oci")))
    }

    pub fn blob(&self, digest: &str) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path("blobs", digest).ok()?).ok()?;
        (digest_of(&bytes) == digest).then_some(bytes)
    }

    pub fn last_digest(&self, uri: &Uri) -> Option<String> {
        fs::read_to_string(self.path_for("tags", uri).ok()?).ok()
    }

    /// Whoever reads these must verify them again.
    pub fn signatures(&self, pinned: &Uri) -> Vec<Signature> {
        let json = self.path_for("signatures", pinned).and_then(fs::read).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    pub fn store_signatures(&self, pinned: &Uri, signatures: &[Signature]) -> io::Result<()> {
        write_atomically(&self.path_for("signatures", pinned)?, &serde_json::to_vec(signatures)?)
    }

    /// The tag moves last, so that it never leads to a module that is not there.
    pub fn store(&self, uri: &Uri, manifest: &[u8], module: &[u8]) -> io::Result<()> {
        let digest = digest_of(manifest);
        write_atomically(&self.path("blobs", &digest_of(module))?, module)?;
        write_atomically(&self.path("blobs", &digest)?, manifest)?;
        match uri.0.digest() {
            Some(_) => Ok(()),
            None => write_atomically(&self.path_for("tags", uri)?, digest.as_bytes()),
        }
    }

    fn path_for(&self, kind: &str, uri: &Uri) -> io::Result<PathBuf> {
        self.path(kind, &digest_of(uri.to_string().as_bytes()))
    }

    fn path(&self, kind: &str, digest: &str) -> io::Result<PathBuf> {
        let root = self.0.as_ref().ok_or_else(|| io::Error::other("HOME is not set"))?;
        match is_digest(digest) {
            true => Ok(root.join(kind).join(digest.replace(':', "-"))),
            false => Err(io::Error::other("not a digest")),
        }
    }
}

fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A cache that was filled beforehand may be mounted read-only.
    if fs::read(path).is_ok_and(|stored| stored == bytes) {
        return Ok(());
    }
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        replace_file(path, bytes)
    };
    write().map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
}

/// Writes a file so that a reader, or a crash, finds the old content or the new.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A rename would replace a link, a pipe or /dev/stdout in place of writing to it.
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Unlike a plain temporary file, this one gets the usual permissions.
    let mut file = tempfile::Builder::new()
        .make_in(folder.unwrap_or(Path::new(".")), |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

pub fn digest_of(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub(super) fn is_digest(text: &str) -> bool {
    text.strip_prefix("sha256:").is_some_and(|hex| {
        hex.len() == 64 && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    })
}
