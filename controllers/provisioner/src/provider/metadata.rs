//! Defaults for the settings that name the cluster, from the metadata server of a GKE node.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};

use crate::pool::last_segment;
use crate::settings::{ApiSettings, segment};

#[derive(Debug, PartialEq, Eq)]
pub struct GkeLocation {
    pub project: String,
    pub cluster: String,
    pub location: String,
    pub zone: String,
}

/// Calls `ask` with a metadata path for each setting that is unset, and for no other.
pub async fn locate(
    api: &ApiSettings,
    ask: impl AsyncFn(&str) -> Result<String>,
) -> Result<GkeLocation> {
    let resolve = async |given: &Option<String>, variable: &str, path: &str| {
        if let Some(given) = given {
            return Ok(given.clone());
        }
        let answer = ask(path).await.and_then(|answer| {
            segment(last_segment(answer.trim())).map_err(|why| anyhow!("got {answer:.80?}; {why}"))
        });
        answer
            .with_context(|| format!("set {variable}, as the metadata server did not give {path}"))
    };
    Ok(GkeLocation {
        project: resolve(&api.project, "GCP_PROJECT_ID", "project/project-id").await?,
        cluster: resolve(&api.cluster, "GCP_CLUSTER", "instance/attributes/cluster-name").await?,
        location: resolve(
            &api.location,
            "GCP_CLUSTER_LOCATION",
            "instance/attributes/cluster-location",
        )
        .await?,
        zone: resolve(&api.zone, "GCP_ZONE", "instance/zone").await?,
    })
}

pub async fn ask_server(path: &str) -> Result<String> {
    let host = std::env::var("GCE_METADATA_HOST").unwrap_or("metadata.google.internal".into());
    let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(10)).build()?;
    let request = client.get(format!("http://{host}/computeMetadata/v1/{path}"));
    let response = request.header("Metadata-Flavor", "Google").send().await?;
    Ok(response.error_for_status()?.text().await?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::settings;

    #[tokio::test]
    async fn only_what_is_unset_is_asked_for() {
        let api = ApiSettings { zone: None, ..settings(&[]).api };
        let ask = async |path: &str| {
            assert_eq!(path, "instance/zone");
            Ok("projects/123/zones/us-east5-a\n".to_owned())
        };
        let place = locate(&api, ask).await.unwrap();
        assert_eq!((place.project.as_str(), place.zone.as_str()), ("project", "us-east5-a"));
    }

    #[tokio::test]
    async fn no_answer_or_an_empty_one_names_the_variable() {
        let api = ApiSettings { cluster: None, ..settings(&[]).api };
        let silent = locate(&api, async |_: &str| Err(anyhow!("timed out"))).await;
        let empty = locate(&api, async |_: &str| Ok(String::new())).await;
        for error in [silent.unwrap_err(), empty.unwrap_err()] {
            assert!(error.to_string().starts_with("set GCP_CLUSTER,"), "{error}");
        }
    }
}
