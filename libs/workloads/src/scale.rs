//! `kubectl scale` and autoscalers send only a count, so the workload has to be read.

use serde_json::Value;
use slicegate_kit::context::{ContextError, Get};
use slicegate_kit::{Context, GroupVersionKind, Request};

use crate::kinds::types;

/// A request to the subresource `scale`.
pub struct Scaling<'a> {
    request: &'a Request,
    api_version: &'static str,
    kind: &'static str,
    pub before: u64,
    pub after: u64,
}

impl<'a> Scaling<'a> {
    /// `None` unless it scales a workload, or one of the `others`: each an `apiVersion`, a kind and
    /// its resource.
    pub fn of(request: &'a Request, others: &[[&'static str; 3]]) -> Option<Self> {
        request.sub_resource.as_deref().filter(|name| *name == "scale")?;
        let known =
            types().filter(|it| it.is_scalable).map(|it| [it.api_version, it.kind, it.resource]);
        let [api_version, kind, _] =
            known.chain(others.iter().copied()).find(|[version, kind, resource]| {
                request.resource.resource == *resource
                    && request.resource.group == GroupVersionKind::new(version, kind).group
            })?;
        // A Scale leaves out a count of 0.
        let replicas = |scale: &Value| scale["spec"]["replicas"].as_u64().unwrap_or(0);
        let [before, after] = [&request.old_object, &request.object].map(replicas);
        Some(Self { request, api_version, kind, before, after })
    }

    /// The same change, made to the workload itself. Whoever may scale that need not have the right
    /// to read it, so findings on it are to be [withheld](slicegate_kit::Finding::withheld).
    pub fn as_update(&self, context: &dyn Context) -> Result<Request, ContextError> {
        let Self { request, api_version, kind, before, after } = *self;
        let name = request.object["metadata"]["name"].as_str().unwrap_or_default();
        let workload = context.get(&Get::new(api_version, kind, request.namespace(), name))?;
        let workload = workload.ok_or_else(|| ContextError::failed("it was not found"))?;
        let with = |replicas: u64| {
            let mut workload = workload.clone();
            if let Some(spec) = workload["spec"].as_object_mut() {
                spec.insert("replicas".into(), replicas.into());
            }
            workload
        };
        let namespace = Some(request.namespace().into());
        Ok(Request { namespace, ..Request::update(with(before), with(after)) })
    }
}
