//! Where tools, built binaries, peers and upstream files are.

use std::env;
use std::path::{Path, PathBuf};

/// A program from the folder in `SLICEGATE_TOOLS`, else the user's cache, else `PATH`.
pub fn tool(name: &str) -> PathBuf {
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let path = env::var_os("PATH").unwrap_or_default();
    let roots = [variable("SLICEGATE_TOOLS"), cache.map(|cache| cache.join("slicegate/tools"))];
    roots
        .into_iter()
        .flatten()
        .flat_map(|root| [root.join("bin"), root])
        .chain(env::split_paths(&path))
        .map(|folder| folder.join(name))
        .find(|file| file.is_file())
        .unwrap_or_else(|| panic!("{name} is not installed: run scripts/install-tools"))
}

/// A binary of this workspace, from the build that holds the running test.
pub fn binary(name: &str) -> PathBuf {
    let test = env::current_exe().expect("the test's own path");
    let found = test.ancestors().skip(1).take(2).map(|dir| dir.join(name)).find(|f| f.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built: run `cargo build -p {name}`"))
}

/// The root of the source tree.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("wasm-tests/harness")
}

/// The folder of other projects' CRDs and samples, for a test that cannot run without it.
pub fn upstream() -> PathBuf {
    upstream_if_set().expect("set SLICEGATE_UPSTREAM to the upstream files: see docs/testing.md")
}

/// The folder in `SLICEGATE_UPSTREAM`, for a test that has a stand-in.
pub fn upstream_if_set() -> Option<PathBuf> {
    let folder = variable("SLICEGATE_UPSTREAM")?;
    assert!(folder.is_dir(), "SLICEGATE_UPSTREAM is {}, which is not a folder", folder.display());
    Some(folder)
}

/// Another project's program: `peer("KWCTL")` is the path in `SLICEGATE_PEER_KWCTL`.
pub fn peer(name: &str) -> PathBuf {
    peer_if_set(name).unwrap_or_else(|| panic!("set SLICEGATE_PEER_{name}: see docs/testing.md"))
}

pub fn peer_if_set(name: &str) -> Option<PathBuf> {
    let key = format!("SLICEGATE_PEER_{name}");
    let path = variable(&key)?;
    assert!(path.exists(), "{key} is {}, which does not exist", path.display());
    Some(path)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
