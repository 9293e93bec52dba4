//! All that touches the API server.

mod cache;
mod client;
mod error;

use kube::api::ApiResource;
use task_group::keys;

pub use cache::{ObservedCache, Table};
pub use client::Client;
pub use error::ClusterError;

const API_VERSION: &str = "kuscia.secretflow/v1alpha1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WatchedKind {
    Group,
    TaskResource,
    Pod,
    Namespace,
}

impl WatchedKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Group => keys::GROUP_KIND,
            Self::TaskResource => "TaskResource",
            Self::Pod => "Pod",
            Self::Namespace => "Namespace",
        }
    }

    pub fn resource(self) -> ApiResource {
        let api_version = match self {
            Self::Group | Self::TaskResource => API_VERSION,
            Self::Pod | Self::Namespace => "v1",
        };
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        ApiResource {
            group: group.into(),
            version: version.into(),
            api_version: api_version.into(),
            kind: self.name().into(),
            plural: slicegate_k8s::plural(self.name()),
        }
    }
}
