use std::fmt;
use std::str::FromStr;

use oci_client::Reference;

const FORM: &str = "registry://HOST/REPOSITORY:TAG or registry://HOST/REPOSITORY@sha256:DIGEST";

/// The address of a policy in a registry. The scheme `registry://` may be left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Uri(pub(super) Reference);

impl Uri {
    pub fn repository(&self) -> &str {
        self.0.repository()
    }

    pub fn is_pinned(&self) -> bool {
        self.0.digest().is_some()
    }

    pub const SCHEME: &str = "registry://";

    /// The same repository, at one manifest for ever.
    pub(super) fn pinned(&self, digest: &str) -> Self {
        Self(self.0.clone_with_digest(digest.into()))
    }
}

impl FromStr for Uri {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = |cause: &str| format!("{text:?} {cause}. Write {FORM}");
        let address = text.trim();
        let address = address.strip_prefix(Self::SCHEME).unwrap_or(address);
        if let Some((scheme, _)) = address.split_once("://") {
            return Err(refuse(&format!("has the scheme {scheme:?}")));
        }
        // Docker's rules would send a name without a host to Docker Hub, where it is anyone's.
        let (host, path) = address.split_once('/').unwrap_or_default();
        if !host.contains(['.', ':']) && host != "localhost" {
            return Err(refuse("does not start with a registry's host and a slash"));
        }
        let repository = path.split([':', '@']).next().unwrap_or_default();
        if repository.contains(char::is_uppercase) {
            return Err(refuse("has capitals in its repository, which registries refuse"));
        }
        if path.split_once('@').is_some_and(|(_, digest)| !super::cache::is_digest(digest)) {
            return Err(refuse("has a digest that is not sha256: and 64 lowercase hex digits"));
        }
        address.parse().map(Self).map_err(|error| refuse(&format!("cannot be read: {error}")))
    }
}

impl fmt::Display for Uri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::SCHEME, self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scheme_and_the_tag_have_defaults() {
        let uri: Uri = "localhost:5000/a/b".parse().unwrap();
        assert_eq!(uri.to_string(), "registry://localhost:5000/a/b:latest");
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, cause) in [
            ("", "does not start with a registry's host"),
            ("registry://policies/job-key:v1", "does not start with a registry's host"),
            ("registry://r.example", "does not start with a registry's host"),
            ("oci://r.example/a:v1", "has the scheme \"oci\""),
            ("registry://r.example/Team/a:v1", "has capitals"),
            ("registry://r.example/a@sha256:12", "64 lowercase hex digits"),
            ("registry://r.example/a b", "cannot be read"),
        ] {
            let message = text.parse::<Uri>().unwrap_err();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
