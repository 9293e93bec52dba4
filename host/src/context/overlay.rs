use std::collections::HashSet;
use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::context::Get;

use super::{Answer, ClusterContext, ContextSource, FileContext, ListQuery, View};

/// A cluster as it would be with some files applied. An object in the files hides its namesake.
pub struct Overlay {
    files: Arc<FileContext>,
    cluster: ClusterContext,
}

impl Overlay {
    pub fn new(files: Arc<FileContext>, cluster: ClusterContext) -> Self {
        Self { files, cluster }
    }
}

/// Both lists, and the result, are items joined by commas.
fn merge(view: &View, upper: &str, lower: &str) -> serde_json::Result<String> {
    let parse = |items| serde_json::from_str::<Vec<Value>>(&format!("[{items}]"));
    let identity = |item| ["/metadata/namespace", "/metadata/name"].map(|at| view.field(item, at));
    let (upper, lower) = (parse(upper)?, parse(lower)?);
    let hidden: HashSet<_> = upper.iter().map(identity).collect();
    let shown = lower.iter().filter(|item| !hidden.contains(&identity(item)));
    Ok(upper.iter().chain(shown).map(Value::to_string).collect::<Vec<_>>().join(","))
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
            let query = &query.without_runs();
            let (upper, lower) = (self.files.list(query).await?, self.cluster.list(query).await?);
            merge(&query.view, &upper, &lower)
                .map_err(|error| format!("a listed object is unreadable: {error}"))
        })
    }

    fn can_i(&self, spec: Value) -> Answer<'_, Value> {
        self.cluster.can_i(spec)
    }

    fn can_i_cached(&self, spec: Value) -> Answer<'_, Value> {
        self.cluster.can_i_cached(spec)
    }
}
