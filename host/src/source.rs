//! Turns a reference to a module into its bytes.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};

use crate::engine::{Engine, EngineOptions};
use crate::oci::{Pulled, Registries, Staleness, Uri};
use crate::{builtin, progress};

/// An engine for the modules that [`read`] gives. Fails if their signatures could not be checked.
pub(crate) fn engine(slots: u32, registries: &Registries) -> Result<Engine> {
    let options = EngineOptions { slots, ..EngineOptions::default() };
    // No signature covers the machine code in the cache.
    let is_verifying = registries.verification()?.is_some();
    Engine::new(EngineOptions { cache_dir: options.cache_dir.filter(|_| !is_verifying), slots })
}

/// Reads a module named by a built-in's name, a path, or a `file://` or `registry://` URI.
pub async fn read(reference: &str, registries: &Registries) -> Result<Cow<'static, [u8]>> {
    if let Some(builtin) = builtin::find(reference) {
        return Ok(builtin.wasm.into());
    }
    let path = match reference.split_once("://") {
        Some(("file", path)) => path,
        Some(("registry", _)) => {
            let uri = reference.parse().map_err(anyhow::Error::msg)?;
            return Ok(pull(&uri, registries, Staleness::WhileRegistryIsDown).await?.module.into());
        }
        Some((scheme, _)) => {
            bail!(
                "cannot read {reference:?}: {scheme}:// is not supported, only registry:// and file://"
            )
        }
        None => reference,
    };
    if !reference.contains(['/', '.']) && !Path::new(path).exists() {
        let names: Vec<&str> = builtin::all().iter().map(|builtin| builtin.name).collect();
        bail!("{reference:?} is neither a file nor a built-in policy ({})", names.join(", "));
    }
    let wasm = tokio::fs::read(path).await.with_context(|| format!("cannot read {path:?}"))?;
    Ok(wasm.into())
}

/// Whether the reference names a module that whoever can push to its registry can change.
pub fn is_by_tag(reference: &str) -> bool {
    reference.starts_with(Uri::SCHEME) && reference.parse().is_ok_and(|uri: Uri| !uri.is_pinned())
}

/// Pulls a module, and passes any warning on to the user.
pub(crate) async fn pull(
    uri: &Uri,
    registries: &Registries,
    staleness: Staleness,
) -> Result<Pulled> {
    let bar = OnceLock::new();
    let show = |done, total| bar.get_or_init(|| progress::pulling(uri, total)).set_position(done);
    let pulled = registries.pull_with_progress(uri, staleness, &show).await;
    drop(bar);
    let pulled = pulled.with_context(|| format!("cannot pull {uri}"))?;
    match &pulled.warning {
        Some(warning) => warn(warning),
        None => tracing::info!(%uri, pinned = %pulled.pinned, "pulled a policy"),
    }
    Ok(pulled)
}

/// Tells the user of a doubt about a module. The server has a log, and the other commands have none.
pub(crate) fn warn(warning: &str) {
    match tracing::enabled!(tracing::Level::ERROR) {
        true => tracing::warn!("{warning}"),
        false => _ = writeln!(io::stderr(), "warning: {}", warning.replace(char::is_control, " ")),
    }
}
