use std::collections::HashSet;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use slicegate_kit::context::Get;

use super::{Answer, ClusterContext, ContextSource, FileContext, ListQuery};

/// A cluster as it would be with some files applied. An object in the files hides its namesake.
pub struct Overlay {
    files: Arc<FileContext>,
    cluster: ClusterContext,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Identity {
    metadata: Name,
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Name {
    namespace: Option<String>,
    name: Option<String>,
}

impl Overlay {
    pub fn new(files: Arc<FileContext>, cluster: ClusterContext) -> Self {
        Self { files, cluster }
    }
}

/// Both arguments, and the result, are objects joined by commas.
fn merge(mut upper: String, lower: &str) -> serde_json::Result<String> {
    let hidden: HashSet<Identity> = serde_json::from_str(&format!("[{upper}]"))?;
    for item in serde_json::from_str::<Vec<&RawValue>>(&format!("[{lower}]"))? {
        if !hidden.contains(&serde_json::from_str::<Identity>(item.get())?) {
            upper.extend([if upper.is_empty() { "" } else { "," }, item.get()]);
        }
    }
    Ok(upper)
}

impl ContextSource for Overlay {
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>> {
        Box::pin(async move {
            match self.files.get(query).await? {
                None => self.cluster.get(query).await,
                found => Ok(found),
            }
        })
    }

    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String> {
        Box::pin(async move {
            let (upper, lower) = (self.files.list(query).await?, self.cluster.list(query).await?);
            merge(upper, &lower).map_err(|error| format!("a listed object is unreadable: {error}"))
        })
    }

    fn can_i(&self, spec: Value) -> Answer<'_, Value> {
        self.cluster.can_i(spec)
    }
}
