use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use slicegate_kit::context::Get;

use super::metrics::Metrics;
use crate::context::{Answer, ClusterContext, ContextSource, ListQuery};

/// The server's context, with each call counted and timed.
pub struct MeteredContext {
    pub cluster: Option<Arc<ClusterContext>>,
    pub metrics: Arc<Metrics>,
}

impl MeteredContext {
    fn observe<'a, T: Send + 'a>(
        &'a self,
        operation: &'static str,
        kind: &'a str,
        call: impl FnOnce(&'a ClusterContext) -> Answer<'a, T> + Send + 'a,
    ) -> Answer<'a, T> {
        Box::pin(async move {
            let started = Instant::now();
            let answer = match &self.cluster {
                Some(cluster) => call(cluster).await,
                None => Err("the server found no cluster at start-up; give it --kubeconfig or a service account".into()),
            };
            self.metrics.count_context_call(operation, kind, answer.is_ok(), started.elapsed());
            answer
        })
    }
}

impl ContextSource for MeteredContext {
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>> {
        self.observe("get", &query.kind, |cluster| cluster.get(query))
    }

    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String> {
        let operation = if query.call.disable_cache { "list_uncached" } else { "list" };
        self.observe(operation, &query.call.kind, |cluster| cluster.list(query))
    }

    fn prefers_gets(&self) -> bool {
        self.cluster.as_ref().is_some_and(|cluster| cluster.prefers_gets())
    }

    fn is_cluster(&self) -> bool {
        true
    }

    fn can_i(&self, spec: Value) -> Answer<'_, Value> {
        self.observe("can_i", "SubjectAccessReview", |cluster| cluster.can_i(spec))
    }

    fn can_i_cached(&self, spec: Value) -> Answer<'_, Value> {
        self.observe("can_i", "SubjectAccessReview", |cluster| cluster.can_i_cached(spec))
    }
}
