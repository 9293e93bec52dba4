//! Turns a reference to a module into its bytes.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::builtin;

/// Reads a module named by a built-in's name, a path or a `file://` URI.
pub async fn read(reference: &str) -> Result<Cow<'static, [u8]>> {
    if let Some(builtin) = builtin::find(reference) {
        return Ok(builtin.wasm.into());
    }
    let path = match reference.split_once("://") {
        Some(("file", path)) => path,
        Some((scheme, _)) => bail!("cannot read {reference:?}: {scheme}:// is not supported"),
        None => reference,
    };
    if !reference.contains(['/', '.']) && !Path::new(path).exists() {
        let names: Vec<&str> = builtin::all().iter().map(|builtin| builtin.name).collect();
        bail!("{reference:?} is neither a file nor a built-in policy ({})", names.join(", "));
    }
    let wasm = tokio::fs::read(path).await.with_context(|| format!("cannot read {path:?}"))?;
    Ok(wasm.into())
}
