//! Kubewarden's artifact: an empty config and one layer, which is the module.

use std::collections::BTreeMap;

use oci_client::manifest::{
    IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor,
    OciManifest, WASM_CONFIG_MEDIA_TYPE, WASM_LAYER_MEDIA_TYPE,
};
use serde_json::json;

use super::Error;
use super::cache::digest_of;

pub(super) const CONFIG: &[u8] = b"{}";

/// The manifest of a module. It holds no time, so one module has one digest in every registry.
pub(super) fn manifest(module: &[u8], metadata: &BTreeMap<String, String>) -> Vec<u8> {
    let mut annotations: BTreeMap<&str, &str> = metadata
        .iter()
        .map(|(key, value)| (key.as_str(), value.trim()))
        .filter(|(_, value)| !value.contains('\n'))
        .collect();
    if let Some(&source) = annotations.get("io.kubewarden.policy.source") {
        annotations.entry("org.opencontainers.image.source").or_insert(source);
    }
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": {
            "mediaType": WASM_CONFIG_MEDIA_TYPE,
            "digest": digest_of(CONFIG),
            "size": CONFIG.len(),
        },
        "layers": [{
            "mediaType": WASM_LAYER_MEDIA_TYPE,
            "digest": digest_of(module),
            "size": module.len(),
        }],
        "annotations": annotations,
    });
    manifest.to_string().into_bytes()
}

/// The layer that is the module.
pub(super) fn module_layer(manifest: &[u8]) -> Result<OciDescriptor, Error> {
    let other = |what: &str| Err(Error::NotAPolicy(what.into()));
    let manifest = match serde_json::from_slice(manifest) {
        Ok(OciManifest::Image(manifest)) => manifest,
        Ok(OciManifest::ImageIndex(_)) => return other("a container image for several platforms"),
        Err(_) => return other("something without an OCI manifest"),
    };
    let is_image = [IMAGE_CONFIG_MEDIA_TYPE, IMAGE_DOCKER_CONFIG_MEDIA_TYPE]
        .contains(&manifest.config.media_type.as_str());
    let foreign = manifest.layers.iter().find(|layer| layer.media_type != WASM_LAYER_MEDIA_TYPE);
    match (foreign, manifest.layers.first()) {
        (None, Some(layer)) => Ok(layer.clone()),
        _ if is_image => other("a container image"),
        (Some(layer), _) => other(&format!("an artifact of type {:?}", layer.media_type)),
        (None, None) => other("an artifact without layers"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn single_lines_are_copied_and_the_source_gets_its_oci_name() {
        let metadata = [("io.kubewarden.policy.source", "s\n"), ("usage", "two\nlines")];
        let metadata = metadata.map(|(key, value)| (key.into(), value.into())).into();
        let manifest: Value = serde_json::from_slice(&manifest(b"m", &metadata)).unwrap();
        assert_eq!(
            manifest["annotations"],
            json!({"io.kubewarden.policy.source": "s", "org.opencontainers.image.source": "s"})
        );
    }

    #[test]
    fn other_artifacts_are_named() {
        let ours = String::from_utf8(manifest(b"m", &BTreeMap::new())).unwrap();
        assert_eq!(module_layer(ours.as_bytes()).unwrap().digest, digest_of(b"m"));
        for (manifest, what) in [
            (ours.replace(WASM_LAYER_MEDIA_TYPE, "a/chart"), "an artifact of type \"a/chart\""),
            (r#"{"schemaVersion": 2, "manifests": []}"#.into(), "for several platforms"),
            ("<html>".into(), "without an OCI manifest"),
        ] {
            let message = module_layer(manifest.as_bytes()).unwrap_err().to_string();
            assert!(message.contains(what), "{message}");
        }
    }
}
