//! Logins that take a request of their own.

use std::env;
use std::time::Duration;

use http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use oci_client::errors::OciDistributionError as Failure;
use oci_client::secrets::RegistryAuth;
use reqwest::redirect::Policy;
use reqwest::{Client, Response, Url};
use serde::Deserialize;

use super::login::Login;

const METADATA_LIMIT: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct RegistryToken {
    access_token: String,
}

async fn token_in(reply: Response) -> Result<String, Failure> {
    if !reply.status().is_success() {
        // The body may repeat the request, which holds the secret.
        let (code, url) = (reply.status().as_u16(), reply.url().to_string());
        let code = if code == 400 { 401 } else { code };
        return Err(Failure::ServerError {
            code,
            url,
            message: "its token service refused".into(),
        });
    }
    Ok(reply.json::<RegistryToken>().await?.access_token)
}

/// Posts an identity token, as `az acr login` stores one, to the registry's token service as OAuth's
/// refresh token. `registry` is its URL.
pub async fn exchange(
    http: &Client,
    registry: &str,
    scope: &str,
    secret: &str,
) -> Result<RegistryAuth, Failure> {
    let reply = http.get(format!("{registry}/v2/")).send().await?;
    let Some(header) = reply.headers().get(WWW_AUTHENTICATE) else {
        return Ok(RegistryAuth::Anonymous);
    };
    let challenges =
        http_auth::parse_challenges(header.to_str().unwrap_or_default()).unwrap_or_default();
    let bearer = challenges.iter().find(|it| it.scheme.eq_ignore_ascii_case("Bearer"));
    let parameter =
        |name| Some(bearer?.params.iter().find(|(key, _)| *key == name)?.1.to_unescaped());
    let is_as_safe = |realm: &Url| realm.scheme() == "https" || registry.starts_with("http:");
    let realm = parameter("realm").and_then(|realm| realm.parse().ok()).filter(is_as_safe);
    let no_service = "it names no token service, or one without TLS, to take an identity token";
    let realm = realm.ok_or_else(|| Failure::GenericError(Some(no_service.into())))?;

    let mut form = realm.clone();
    form.query_pairs_mut().clear().extend_pairs([
        ("grant_type", "refresh_token"),
        ("refresh_token", secret),
        ("service", &parameter("service").unwrap_or_default()),
        ("scope", scope),
        ("client_id", "slicegate"),
    ]);
    let post = http.post(realm).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    let reply = post.body(form.query().unwrap_or_default().to_owned()).send().await?;
    token_in(reply).await.map(RegistryAuth::Bearer)
}

/// The address of Google's metadata server, in a pod or where the variable of Google's own libraries
/// names one.
pub fn metadata_server() -> Option<String> {
    let named = env::var("GCE_METADATA_HOST").ok().filter(|host| !host.is_empty());
    named.or_else(|| {
        env::var_os("KUBERNETES_SERVICE_HOST").map(|_| "metadata.google.internal".into())
    })
}

impl Login {
    /// Where nothing else logs in to one of Google's registries, the pod's own identity does.
    pub async fn or_workload_identity(self, host: &str, metadata_server: Option<String>) -> Self {
        let is_googles =
            host.ends_with("-docker.pkg.dev") || host == "gcr.io" || host.ends_with(".gcr.io");
        let has_none = self.auth == RegistryAuth::Anonymous && self.identity_token.is_none();
        let Some(server) = metadata_server.filter(|_| is_googles && has_none) else { return self };
        let fetch = async {
            let http = Client::builder()
                .no_proxy()
                .redirect(Policy::none())
                .timeout(METADATA_LIMIT)
                .build()?;
            let url = format!(
                "http://{server}/computeMetadata/v1/instance/service-accounts/default/token"
            );
            token_in(http.get(url).header("Metadata-Flavor", "Google").send().await?).await
        };
        match fetch.await {
            Ok(token) => Self {
                auth: RegistryAuth::Basic("oauth2accesstoken".into(), token),
                story: "the pod's Workload Identity, which needs roles/artifactregistry.reader"
                    .into(),
                identity_token: None,
            },
            // A public repository still answers.
            Err(_) => {
                Self { story: format!("{}; {server} gave no token either", self.story), ..self }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use axum::Router;
    use axum::http::{HeaderMap, StatusCode};
    use axum::routing::get;
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn workload_identity_goes_only_to_googles_registries() {
        let _ = crate::tls_provider().install_default();
        let serve = async |routes: Router| {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap().to_string();
            tokio::spawn(axum::serve(listener, routes).into_future());
            Some(address)
        };
        let token = get(async |headers: HeaderMap| {
            headers
                .get("metadata-flavor")
                .map(|_| r#"{"access_token": "t"}"#)
                .ok_or(StatusCode::FORBIDDEN)
        });
        let path = "/computeMetadata/v1/instance/service-accounts/default/token";
        let (working, broken) =
            (serve(Router::new().route(path, token)).await, serve(Router::new()).await);
        let login = |auth| Login { auth, identity_token: None, story: "none".into() };
        let basic = |user: &str| RegistryAuth::Basic(user.into(), "t".into());
        for (host, before, after) in [
            ("us-east5-docker.pkg.dev", RegistryAuth::Anonymous, basic("oauth2accesstoken")),
            ("eu.gcr.io", RegistryAuth::Anonymous, basic("oauth2accesstoken")),
            ("us-east5-docker.pkg.dev", basic("own"), basic("own")),
            ("us-docker.pkg.dev.example", RegistryAuth::Anonymous, RegistryAuth::Anonymous),
            ("notgcr.io", RegistryAuth::Anonymous, RegistryAuth::Anonymous),
        ] {
            assert_eq!(
                login(before).or_workload_identity(host, working.clone()).await.auth,
                after,
                "{host}"
            );
        }
        let without = login(RegistryAuth::Anonymous).or_workload_identity("gcr.io", broken).await;
        assert!(
            without.auth == RegistryAuth::Anonymous
                && without.story.ends_with("gave no token either")
        );
    }
}
