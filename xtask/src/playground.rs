//! The policies that the playground links as crates.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::output::{Files, NOTICE};
use crate::policy::PolicyRegistration;
use crate::section;

pub fn files(root: &Path, policies: &[PolicyRegistration]) -> Result<Files> {
    const INDENT: &str = "        ";
    let (mut crates, mut links) = (format!("# {NOTICE}\n"), format!("{INDENT}// {NOTICE}\n"));
    for PolicyRegistration { name, .. } in policies {
        crates += &format!("{name} = {{ path = \"../policies/{name}\" }}\n");
        let path = format!("{}::{}", name.replace('-', "_"), exported_type(root, name)?);
        links += &format!("{INDENT}link!({name:?}, {path}),\n");
    }
    let comments = ["// <built-ins>", "// </built-ins>"];
    Ok(Files::from([
        section::replace(root, "playground/Cargo.toml", section::BUILT_INS, &crates)?,
        section::replace(root, "playground/src/linked.rs", comments, &(links + INDENT))?,
    ]))
}

fn exported_type(root: &Path, name: &str) -> Result<String> {
    let path = format!("policies/{name}/src/lib.rs");
    let source = fs::read_to_string(root.join(&path)).with_context(|| path.clone())?;
    let call = source.split_once("export_policy!(").and_then(|(_, rest)| rest.split_once(')'));
    Ok(call.with_context(|| format!("{path} has no export_policy!(…)"))?.0.into())
}
