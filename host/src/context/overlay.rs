use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::context::Get;

use super::{Answer, ClusterContext, ContextSource, FileContext, ListQuery};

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

/// The JSON of those of the cluster's `items` that have no namesake in the files. A namesake need
/// not match the query: applying it would take the cluster's object out of the list.
fn unhidden(files: &FileContext, query: &ListQuery, items: &str) -> Result<Vec<String>, String> {
    let is_hidden = |item: &Value| {
        let text = |pointer| query.view.field(item, pointer).and_then(Value::as_str);
        let namespace = text("/metadata/namespace").or(query.call.namespace.as_deref());
        text("/metadata/name").is_some_and(|name| files.contains(&query.view.kind, namespace, name))
    };
    let items: Vec<Value> = serde_json::from_str(&format!("[{items}]"))
        .map_err(|error| format!("a listed object is unreadable: {error}"))?;
    Ok(items.iter().filter(|item| !is_hidden(item)).map(Value::to_string).collect())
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
            let in_files = Some(self.files.list(query).await?).filter(|items| !items.is_empty());
            let in_cluster = unhidden(&self.files, query, &self.cluster.list(query).await?)?;
            Ok(in_files.into_iter().chain(in_cluster).collect::<Vec<_>>().join(","))
        })
    }

    fn read_file(&self, query: &Get) -> Option<Arc<str>> {
        self.files.read(query)
    }

    fn is_cluster(&self) -> bool {
        true
    }

    fn can_i(&self, spec: Value) -> Answer<'_, Value> {
        self.cluster.can_i(spec)
    }

    fn can_i_cached(&self, spec: Value) -> Answer<'_, Value> {
        self.cluster.can_i_cached(spec)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use slicegate_kit::context::List;

    use super::*;
    use crate::context::View;

    /// What is left of the cluster's `items`, when the files have an object `a` with no labels.
    fn left(kind: &str, views: Value, items: &[Value]) -> Vec<Value> {
        let files = FileContext::default();
        files.insert(json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}}), "ml");
        let call = List {
            api_version: "v1".into(),
            kind: kind.into(),
            label_selector: Some("team".into()),
            ..List::default()
        };
        let query = ListQuery::new(call, &View::parse(&views.to_string()).unwrap()).unwrap();
        let items = items.iter().map(Value::to_string).collect::<Vec<_>>().join(",");
        let left = unhidden(&files, &query, &items).unwrap();
        left.iter().map(|item| item.parse().unwrap()).collect()
    }

    #[test]
    fn an_object_hides_its_namesake_even_if_it_no_longer_matches() {
        let pods = [("ml", "a"), ("other", "a"), ("ml", "b")]
            .map(|(namespace, name)| json!({"metadata": {"namespace": namespace, "name": name}}));
        assert_eq!(left("Pod", json!([]), &pods), pods[1..]);
    }

    #[test]
    fn an_object_without_a_namespace_is_hidden_too() {
        let nodes = ["a", "b"].map(|name| json!({"metadata": {"name": name}}));
        assert_eq!(left("Node", json!([]), &nodes), nodes[1..]);
    }

    #[test]
    fn nothing_is_hidden_in_a_view_that_keeps_no_names() {
        let keep = ["/metadata/labels/team"];
        let views = json!([{"apiVersion": "v1", "kind": "Pod", "keep": keep, "rows": true}]);
        let rows = [json!(["a"]), json!(["b"])];
        assert_eq!(left("Pod", views, &rows), rows);
    }
}
