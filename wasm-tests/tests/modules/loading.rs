//! The built-in modules as files, modules that cannot load, and the cache of compiled code.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::Arc;

use slicegate::builtin;
use slicegate::context::FileContext;
use slicegate::engine::{Description, Engine, EngineOptions};
use wasm_tests::{Subject, builtin_module, engine};

use crate::fixtures::*;
use crate::guests::Guest;

#[test]
fn each_built_in_module_is_small_and_describes_itself() {
    assert!(builtin::all().len() >= 3);
    for module in builtin::all() {
        assert!(module.wasm.len() <= 1 << 20, "{} has {} bytes", module.name, module.wasm.len());
        let description = Description::read(module.wasm).unwrap();
        assert_eq!(description.metadata.about("title"), Some(module.name));
        assert_eq!(description.metadata.about("version"), Some(env!("CARGO_PKG_VERSION")));
        assert_eq!(description.settings_schema.unwrap()["additionalProperties"], false);
    }
}

/// A module that is loaded on demand is taken to be so, without being asked.
#[test]
fn each_built_in_module_is_extended_and_its_schema_says_if_it_needs_settings() {
    for module in builtin::all() {
        assert!(builtin_module(module.name).is_extended(), "{}", module.name);
        let (subject, description) =
            (Subject::new(module.name), Description::read(module.wasm).unwrap());
        if description.settings_schema.unwrap()["required"].is_null() {
            subject.policy(Arc::new(FileContext::default()));
        } else {
            assert!(subject.settings_error().contains("has no rules, and would check nothing"));
        }
    }
}

#[test]
fn a_module_that_cannot_run_is_refused_with_the_cause() {
    let wasm = Guest::default().wasm();
    let rego = Guest {
        metadata: Guest::default().metadata.with("/executionMode", "opa"),
        ..Guest::default()
    };
    for (wasm, cause) in [
        (b"apiVersion: v1".to_vec(), "not a WebAssembly core module"),
        (wasm[..wasm.len() / 2].to_vec(), "damaged or cut short"),
        (wat::parse_str("(module)").unwrap(), "no io.kubewarden.metadata section"),
        (rego.wasm(), "executionMode is \"opa\""),
    ] {
        let error = format!("{:#}", engine().load(&wasm).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn compiled_code_is_reused_only_while_it_is_intact_and_private() {
    let folder = tempfile::tempdir().unwrap();
    let engine =
        Engine::new(EngineOptions { slots: 1, cache_dir: Some(folder.path().into()) }).unwrap();
    let wasm = Guest::default().wasm();
    engine.load(&wasm).unwrap();
    let file = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let intact = fs::read(&file).unwrap();
    let is_rewritten = || {
        let before = fs::File::open(&file).unwrap();
        engine.load(&wasm).unwrap();
        before.metadata().unwrap().ino() != fs::metadata(&file).unwrap().ino()
    };
    assert!(!is_rewritten());

    let mut flipped = intact.clone();
    flipped[intact.len() / 2] ^= 1;
    for damaged in [&flipped[..], &intact[..10]] {
        fs::write(&file, damaged).unwrap();
        assert!(is_rewritten() && fs::read(&file).unwrap() == intact);
    }
    fs::set_permissions(&file, fs::Permissions::from_mode(0o666)).unwrap();
    assert!(is_rewritten());
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let engine =
        Engine::new(EngineOptions { slots: 1, cache_dir: Some("/dev/null/cache".into()) }).unwrap();
    assert!(engine.load(&Guest::default().wasm()).unwrap().metadata().mutating);
}
