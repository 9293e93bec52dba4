//! One authenticated conversation with one repository.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use futures::StreamExt;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{
    IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, ImageIndexEntry,
    OCI_IMAGE_INDEX_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE, OciDescriptor,
};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference, RegistryOperation};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use slicegate_manifests::decode_text;

use super::cache::{digest_of, is_digest};
use super::login::Login;
use super::{Error, Registries, TransferProgress, tokens};

/// Indexes too, or a registry would report a container image as missing.
const MANIFEST_TYPES: &[&str] = &[
    OCI_IMAGE_MEDIA_TYPE,
    IMAGE_MANIFEST_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
];

pub(super) struct RegistrySession {
    pub client: Client,
    pub reference: Reference,
    pub login: Login,
    registries: Registries,
    /// What the identity token was exchanged for.
    exchanged: OnceLock<RegistryAuth>,
}

impl Registries {
    /// Blocks, as it reads the system's certificates.
    fn client(&self) -> Result<Client, Error> {
        // Programs that embed this library may have installed their own.
        let _ = crate::tls_provider().install_default();
        // oci-client panics without them, even for plain HTTP or a private CA.
        if rustls_native_certs::load_native_certs().certs.is_empty() {
            return Err(Error::Other(
                "this system has no CA certificates. Install ca-certificates, or set \
                 SSL_CERT_FILE to a PEM file"
                    .into(),
            ));
        }
        let plain_hosts = self.plain_http_hosts.iter().map(|host| host.trim().into());
        let config = ClientConfig {
            protocol: match self.plain_http {
                true => ClientProtocol::Http,
                false => ClientProtocol::HttpsExcept(plain_hosts.collect()),
            },
            extra_root_certificates: self.extra_roots()?,
            platform_resolver: Some(Box::new(linux_image)),
            // Some registries, Google's among them, take no chunks.
            use_monolithic_push: true,
            connect_timeout: Some(Duration::from_secs(10)),
            read_timeout: Some(Duration::from_secs(60)),
            user_agent: concat!("slicegate/", env!("CARGO_PKG_VERSION")),
            ..ClientConfig::default()
        };
        Client::try_from(config)
            .map_err(|error| Error::Other(format!("TLS cannot be set up: {error:?}")))
    }

    pub(super) async fn session(&self, reference: &Reference) -> Result<RegistrySession, Error> {
        let registries = self.clone();
        let client = off_thread(move || registries.client()).await??;
        let (host, repository) =
            (reference.resolve_registry().to_owned(), reference.repository().to_owned());
        let login = off_thread(move || Login::find(&host, &repository)).await?;
        let login = login
            .or_workload_identity(reference.resolve_registry(), tokens::metadata_server())
            .await;
        let (reference, registries) = (reference.clone(), self.clone());
        Ok(RegistrySession { client, reference, login, registries, exchanged: OnceLock::new() })
    }

    fn extra_roots(&self) -> Result<Vec<Certificate>, Error> {
        self.ca_file
            .as_deref()
            .filter(|path| !path.as_os_str().is_empty())
            .map_or(Ok(Vec::new()), read_ca)
    }
}

impl RegistrySession {
    /// The client would do this by itself, but would hide a refusal and carry on without a login.
    pub async fn log_in(&self, operation: RegistryOperation) -> Result<(), Error> {
        if let Some(secret) = &self.login.identity_token {
            let token = self.exchange(secret, self.registries.extra_roots()?, operation).await;
            let _ = self.exchanged.set(token.map_err(|error| self.explain(error))?);
        }
        let token = self.client.auth(&self.reference, self.auth(), operation).await;
        token.map(drop).map_err(|error| self.explain(error))
    }

    pub fn auth(&self) -> &RegistryAuth {
        self.exchanged.get().unwrap_or(&self.login.auth)
    }

    async fn exchange(
        &self,
        secret: &str,
        roots: Vec<Certificate>,
        operation: RegistryOperation,
    ) -> Result<RegistryAuth, OciDistributionError> {
        let roots = roots.iter().map(|root| reqwest::Certificate::from_der(&root.data));
        // A redirect would take the secret along.
        let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let http = http
            .tls_certs_merge(roots.collect::<Result<Vec<_>, _>>()?)
            .timeout(Duration::from_secs(30));
        let (host, Registries { plain_http, plain_http_hosts, .. }) =
            (self.reference.resolve_registry(), &self.registries);
        let is_plain = *plain_http || plain_http_hosts.iter().any(|plain| plain.trim() == host);
        let registry = format!("{}://{host}", if is_plain { "http" } else { "https" });
        let actions = if operation == RegistryOperation::Push { "pull,push" } else { "pull" };
        let scope = format!("repository:{}:{actions}", self.reference.repository());
        tokens::exchange(&http.build()?, &registry, &scope, secret).await
    }

    pub fn explain(&self, error: OciDistributionError) -> Error {
        let repository = self.reference.repository();
        let wanted = match (self.reference.digest(), self.reference.tag()) {
            (Some(digest), _) => format!("digest {digest} in {repository}"),
            (None, tag) => format!("tag {:?} in {repository}", tag.unwrap_or_default()),
        };
        self.explain_for(error, &wanted)
    }

    fn explain_for(&self, error: OciDistributionError, wanted: &str) -> Error {
        Error::explain(error, self.reference.registry(), &self.login.story, wanted)
    }

    /// A manifest or an index of this repository. One by digest has been checked against it.
    pub async fn manifest(&self, reference: &Reference) -> Result<Vec<u8>, Error> {
        let reply = self.client.pull_manifest_raw(reference, self.auth(), MANIFEST_TYPES).await;
        reply.map(|(manifest, _)| manifest.into()).map_err(|error| self.explain(error))
    }

    /// Downloads a blob of at most `limit` bytes, and checks its size and digest.
    pub async fn blob(
        &self,
        blob: &OciDescriptor,
        limit: u64,
        progress: TransferProgress<'_>,
    ) -> Result<Vec<u8>, Error> {
        let OciDescriptor { digest, size, .. } = blob;
        let Some(expected) = u64::try_from(*size).ok().filter(|size| *size <= limit) else {
            let limit = limit >> 20;
            return Err(Error::Other(format!("it has {size} bytes, and the limit is {limit} MiB")));
        };
        if !is_digest(digest) {
            return Err(Error::Other(format!("its digest {digest:?} is not a SHA-256")));
        }
        progress(0, expected);
        // By digest alone, so that the URLs which a manifest may list are never visited.
        let stream = self.client.pull_blob_stream(&self.reference, digest.as_str()).await;
        let mut stream =
            stream.map_err(|error| self.explain_for(error, &format!("blob {digest}")))?;
        let mut bytes = Vec::new();
        // Whatever ends the stream, the two checks below say what is wrong.
        while let Some(Ok(chunk)) = stream.next().await {
            bytes.extend_from_slice(&chunk);
            progress(bytes.len() as u64, expected);
            if bytes.len() as u64 > expected {
                break;
            }
        }
        if (bytes.len() as u64) < expected {
            return Err(Error::Cut { received: bytes.len() as u64, expected });
        }
        match digest_of(&bytes) {
            actual if actual == *digest => Ok(bytes),
            actual => Err(Error::Corrupt { expected: digest.clone(), actual }),
        }
    }
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Other(error.to_string()))
}

fn read_ca(path: &Path) -> Result<Vec<Certificate>, Error> {
    let fault = |cause: String| Error::Other(format!("the CA file {} {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| fault(format!("cannot be read: {error}")))?;
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(decode_text(&bytes).as_bytes())
        .collect::<Result<_, _>>()
        .map_err(|error| fault(format!("is not PEM: {error}")))?;
    if certificates.is_empty() {
        return Err(fault("holds no PEM certificate".into()));
    }
    let der = |der: CertificateDer| Certificate {
        encoding: CertificateEncoding::Der,
        data: der.to_vec(),
    };
    Ok(certificates.into_iter().map(der).collect())
}

/// The image for linux/amd64, which TPU hosts are, or else the first for Linux. The platform of
/// this program says nothing about the pod's.
fn linux_image(entries: &[ImageIndexEntry]) -> Option<String> {
    let is_linux = |entry: &&ImageIndexEntry| {
        entry.platform.as_ref().is_some_and(|platform| platform.os.to_string() == "linux")
    };
    oci_client::client::linux_amd64_resolver(entries)
        .or_else(|| Some(entries.iter().find(is_linux)?.digest.clone()))
}
