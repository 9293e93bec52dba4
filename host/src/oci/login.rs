//! Credentials from Docker's `config.json` and the helpers that it names.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use glob::{MatchOptions, Pattern};
use oci_client::secrets::RegistryAuth;
use serde_json::Value;

/// A broken credential file must not stop a public pull. So its fault is kept in `story`, and
/// told only if the registry refuses.
pub(super) struct Login {
    pub auth: RegistryAuth,
    /// To be exchanged for a token, in place of `auth`.
    pub identity_token: Option<String>,
    /// What was sent and why, as the end of a sentence about a refusal.
    pub story: String,
}

impl Login {
    /// Blocks, as it may run a credential helper.
    pub fn find(host: &str, repository: &str) -> Self {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        match set("DOCKER_CONFIG").or_else(|| Some(set("HOME")?.join(".docker"))) {
            Some(folder) => Self::from_file(&folder.join("config.json"), host, repository),
            None => Self::anonymous("neither DOCKER_CONFIG nor HOME is set"),
        }
    }

    fn from_file(path: &Path, host: &str, repository: &str) -> Self {
        let file = path.display();
        match credential(path, host, repository) {
            Ok(Some(DockerCredential::UsernamePassword(user, password))) => Self {
                story: format!("the login of {user:?}, from {file}"),
                auth: RegistryAuth::Basic(user, password),
                identity_token: None,
            },
            Ok(Some(DockerCredential::IdentityToken(token))) => Self {
                story: format!("the identity token from {file}"),
                auth: RegistryAuth::Anonymous,
                identity_token: Some(token),
            },
            Ok(None) => Self::anonymous(&format!("{file} has none for this registry")),
            Err(fault) => Self::anonymous(&format!("{file} {fault}")),
        }
    }

    fn anonymous(reason: &str) -> Self {
        let story = format!("a request without a login ({reason})");
        Self { auth: RegistryAuth::Anonymous, identity_token: None, story }
    }
}

fn credential(
    path: &Path,
    host: &str,
    repository: &str,
) -> Result<Option<DockerCredential>, String> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| format!("cannot be read: {error}"))?,
    };
    let text = slicegate_manifests::decode_text(&bytes);
    let config: Value = serde_json::from_str(&text).unwrap_or_default();
    let keys = config["auths"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let best = keys.filter_map(|key| Some((closeness(key, host, repository)?, key))).max();
    // Docker gives Docker Hub to its helpers under this key.
    let own = if host == "index.docker.io" { "https://index.docker.io/v1/" } else { host };
    match best {
        Some(((1.., _), key)) => under_key(&text, &config, key),
        Some((_, key)) => under_key(&text, &config, own)?
            .map_or_else(|| under_key(&text, &config, key), |it| Ok(Some(it))),
        None => under_key(&text, &config, own),
    }
}

/// How closely a key of a pull Secret fits, if it does: the length of its path, and how much of its
/// host is written out. As for the kubelet, a `*` stays within one label of the host.
fn closeness(key: &str, host: &str, repository: &str) -> Option<(usize, usize)> {
    let key = key.split_once("://").map_or(key, |(_, rest)| rest);
    let (pattern, path) = key.split_once('/').unwrap_or((key, ""));
    let path =
        Some(path.trim_end_matches('/')).filter(|path| !["v1", "v2"].contains(path)).unwrap_or("");
    let parts = |name: &str| name.replace(['.', ':'], "/");
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let is_below = path.is_empty() || Path::new(repository).starts_with(path);
    let fits = Pattern::new(&parts(pattern)).ok()?.matches_with(&parts(host), options)
        && !pattern.contains("**")
        && pattern.contains(':') == host.contains(':');
    (fits && is_below).then(|| (path.len(), pattern.replace('*', "").len()))
}

fn under_key(text: &str, config: &Value, key: &str) -> Result<Option<DockerCredential>, String> {
    match get_credential_from_reader(text.as_bytes(), key) {
        Ok(credential) => Ok(Some(credential)),
        Err(CredentialRetrievalError::NoCredentialConfigured) => {
            Ok(written_out(&config["auths"][key]))
        }
        Err(CredentialRetrievalError::ConfigReadError) => Err("is not Docker's JSON".into()),
        Err(CredentialRetrievalError::CredentialDecodingError) => {
            Err("has an \"auth\" that is not USER:PASSWORD in base64".into())
        }
        Err(CredentialRetrievalError::HelperFailure { helper, stdout, .. }) => {
            match stdout.contains("credentials not found") {
                true => Ok(None),
                false => Err(format!("names the helper {helper}, which failed")),
            }
        }
        Err(_) => Err("names a credential helper that is missing or gave no answer".into()),
    }
}

/// The form with `username` and `password` and no `auth`, which pull Secrets often have.
fn written_out(entry: &Value) -> Option<DockerCredential> {
    let field = |name| Some(entry[name].as_str()?.to_owned());
    Some(DockerCredential::UsernamePassword(field("username")?, field("password")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(config: &[u8]) -> Login {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, config).unwrap();
        Login::from_file(file.path(), "r.example", "team/policy")
    }

    #[test]
    fn every_form_of_a_password_is_read() {
        let plain = r#"{"auths": {"r.example": {"auth": "dTpwOnE="}}}"#;
        let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for config in [
            plain.into(),
            utf16,
            format!("\u{feff}{plain}").into_bytes(),
            br#"{"auths": {"https://r.example/v1/": {"auth": "dTpwOnE="}}}"#.to_vec(),
            br#"{"auths": {"r.example": {"username": "u", "password": "p:q"}}}"#.to_vec(),
        ] {
            assert_eq!(login(&config).auth, RegistryAuth::Basic("u".into(), "p:q".into()));
        }
    }

    #[test]
    fn the_closest_key_of_a_pull_secret_is_used() {
        for (keys, expected) in [
            (&["*.example"][..], Some("*.example")),
            (&["*.example", "r.example"], Some("r.example")),
            (&["r.example", "r.example/team", "r.example/other"], Some("r.example/team")),
            (&["r.example/team", "*.example/team/policy"], Some("*.example/team/policy")),
            (&["https://r.example/team/"], Some("https://r.example/team/")),
            (&["r.example/te", "r.example/other", "*", "*.r.example", "r.example:5000"], None),
        ] {
            let entry = |key: &&str| {
                (key.to_string(), serde_json::json!({"username": key, "password": "p"}))
            };
            let config = serde_json::json!({"auths": keys.iter().map(entry).collect::<Value>()});
            let expected = expected
                .map_or(RegistryAuth::Anonymous, |key| RegistryAuth::Basic(key.into(), "p".into()));
            assert_eq!(login(config.to_string().as_bytes()).auth, expected, "{keys:?}");
        }
    }

    #[test]
    fn a_fault_in_the_file_is_kept_for_the_refusal() {
        for (config, story) in [
            ("{", "is not Docker's JSON"),
            (r#"{"auths": {"other.example": {"auth": "dTpw"}}}"#, "has none for this registry"),
            (r#"{"auths": {"r.example": {"auth": "u:p"}}}"#, "not USER:PASSWORD in base64"),
            (r#"{"credsStore": "not-installed"}"#, "helper that is missing"),
        ] {
            let login = login(config.as_bytes());
            assert_eq!(login.auth, RegistryAuth::Anonymous);
            assert!(login.story.contains(story), "{}", login.story);
        }
    }
}
