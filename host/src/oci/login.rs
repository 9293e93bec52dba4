//! Credentials from Docker's `config.json` and the helpers that it names.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use oci_client::secrets::RegistryAuth;

/// A broken credential file must not stop a public pull. So its fault is kept in `story`, and
/// told only if the registry refuses.
pub(super) struct Login {
    pub auth: RegistryAuth,
    /// What was sent and why, as the end of a sentence about a refusal.
    pub story: String,
}

impl Login {
    /// Blocks, as it may run a credential helper.
    pub fn find(host: &str) -> Self {
        let set = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        match set("DOCKER_CONFIG").or_else(|| Some(set("HOME")?.join(".docker"))) {
            Some(folder) => Self::from_file(&folder.join("config.json"), host),
            None => Self::anonymous("neither DOCKER_CONFIG nor HOME is set"),
        }
    }

    fn from_file(path: &Path, host: &str) -> Self {
        let file = path.display();
        match credential(path, host) {
            Ok(Some((user, password))) => Self {
                story: format!("the login of {user:?}, from {file}"),
                auth: RegistryAuth::Basic(user, password),
            },
            Ok(None) => Self::anonymous(&format!("{file} has none for this registry")),
            Err(fault) => Self::anonymous(&format!("{file} {fault}")),
        }
    }

    fn anonymous(reason: &str) -> Self {
        let story = format!("a request without a login ({reason})");
        Self { auth: RegistryAuth::Anonymous, story }
    }
}

fn credential(path: &Path, host: &str) -> Result<Option<(String, String)>, String> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.map_err(|error| format!("cannot be read: {error}"))?,
    };
    let text = slicegate_manifests::decode_text(&bytes);
    // Docker gives Docker Hub to its helpers under this key.
    let key = if host == "index.docker.io" { "https://index.docker.io/v1/" } else { host };
    match get_credential_from_reader(text.as_bytes(), key) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(Some((user, password))),
        Ok(DockerCredential::IdentityToken(_)) => {
            Err("gives an identity token, and only passwords are supported".into())
        }
        Err(CredentialRetrievalError::NoCredentialConfigured) => Ok(written_out(&text, key)),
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
fn written_out(config: &str, host: &str) -> Option<(String, String)> {
    let config: serde_json::Value = serde_json::from_str(config).ok()?;
    let field = |name| Some(config["auths"][host][name].as_str()?.to_owned());
    field("username").zip(field("password"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(config: &[u8]) -> Login {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, config).unwrap();
        Login::from_file(file.path(), "r.example")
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
    fn a_fault_in_the_file_is_kept_for_the_refusal() {
        for (config, story) in [
            ("{", "is not Docker's JSON"),
            (r#"{"auths": {"other.example": {"auth": "dTpw"}}}"#, "has none for this registry"),
            (r#"{"auths": {"r.example": {"auth": "u:p"}}}"#, "not USER:PASSWORD in base64"),
            (r#"{"auths": {"r.example": {"identitytoken": "t"}}}"#, "identity token"),
            (r#"{"credsStore": "not-installed"}"#, "helper that is missing"),
        ] {
            let login = login(config.as_bytes());
            assert_eq!(login.auth, RegistryAuth::Anonymous);
            assert!(login.story.contains(story), "{}", login.story);
        }
    }
}
