use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use slicegate_k8s::WebhookRule;
use slicegate_kit::wire::EXTENDED_VALIDATE;
use slicegate_pipeline::{AdmissionRequest, Evaluator, Mode, Verdict, wire};

use crate::context::{
    Callbacks, ContextSource, Granted, Grants, Lookups, View, missing_callbacks, one_review,
};
use crate::engine::{Module, ModuleFault, ResourceKind};
use crate::source;

#[derive(Clone, Debug, Default)]
pub struct PolicyOptions {
    /// Null means none.
    pub settings: Value,
    pub mode: Mode,
    /// The kinds that the policy may read. By default, those that its metadata lists.
    pub context_aware_resources: Option<Vec<ResourceKind>>,
    /// The callbacks that it may make. By default, those that its metadata lists.
    pub host_capabilities: Option<Vec<String>>,
    /// The module comes from a registry's tag, so its metadata gives it nothing by default.
    pub is_by_tag: bool,
    /// Answers the callbacks that go to the network. By default, it refuses them.
    pub lookups: Arc<Lookups>,
}

/// A module with its settings and its access to the cluster.
#[derive(Clone)]
pub struct Policy {
    name: Arc<str>,
    module: Module,
    settings: Box<RawValue>,
    mode: Mode,
    callbacks: Arc<Callbacks>,
}

#[derive(Deserialize)]
struct SettingsReply {
    valid: bool,
    message: Option<String>,
}

impl Policy {
    /// Fails if the module refuses the settings.
    pub async fn new(
        name: &str,
        module: Module,
        options: PolicyOptions,
        context: Arc<dyn ContextSource>,
    ) -> Result<Self> {
        let settings = match options.settings {
            Value::Null => Value::Object(Default::default()),
            settings @ Value::Object(_) => settings,
            _ => bail!("the settings of policy {name} must be a map"),
        };
        let metadata = module.metadata();
        missing_callbacks(name, metadata).inspect(|warning| source::warn(warning));
        let granted = Granted {
            kinds: options.context_aware_resources,
            capabilities: options.host_capabilities,
            lookups: options.lookups,
            is_by_tag: options.is_by_tag,
        };
        let grants = Grants::new(name, metadata, granted)?;
        let views =
            View::declared_in(&metadata.annotations).with_context(|| format!("policy {name}"))?;
        let policy = Self {
            name: name.into(),
            settings: to_raw_value(&settings)?,
            mode: options.mode,
            callbacks: Arc::new(Callbacks::new(name, grants, views, context)),
            module,
        };
        policy.check_settings().await.map(|()| policy)
    }

    async fn check_settings(&self) -> Result<()> {
        // To ask a built-in would be to compile it, and its schema says whether it needs settings.
        let schema = self.module.description().settings_schema.as_ref();
        let needs_settings = schema.is_some_and(|schema| schema.get("required").is_some());
        if self.module.is_deferred() && !needs_settings && self.settings.get() == "{}" {
            return Ok(());
        }
        let name = &self.name;
        let reply = self.call("validate_settings", self.settings.get().into()).await;
        let reply = reply.and_then(|reply| {
            let unreadable =
                |error| ModuleFault::Failed(format!("its reply cannot be read: {error}"));
            serde_json::from_slice(&reply).map_err(unreadable)
        });
        let reply: SettingsReply =
            reply.map_err(|fault| anyhow!("on reading its settings, policy {name} {fault}"))?;
        if !reply.valid {
            let cause = reply.message.as_deref().unwrap_or("it gives no reason");
            bail!("the settings of policy {name} are not valid: {cause}");
        }
        Ok(())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What the policy says that it will list, among the kinds that it may read.
    pub fn views(&self) -> impl Iterator<Item = &Arc<View>> {
        self.callbacks.views()
    }

    /// Whether the rules in the module's metadata cover the request.
    pub fn matches(&self, request: &AdmissionRequest) -> bool {
        self.rules().iter().any(|rule| rule.matches(request.action()))
    }

    /// Runs the module, whatever its rules. A module that fails denies.
    pub async fn evaluate(&self, request: &AdmissionRequest) -> Verdict {
        let started = Instant::now();
        let failure = |fault| Verdict::failure(self.name.clone(), self.mode, &fault);
        let verdict = self.ask(request).await.unwrap_or_else(failure);
        Verdict { elapsed: started.elapsed(), ..verdict }
    }

    async fn call(
        &self,
        operation: &'static str,
        payload: Vec<u8>,
    ) -> Result<Vec<u8>, ModuleFault> {
        one_review(self.module.call(operation, payload, self.callbacks.clone())).await
    }

    async fn ask(&self, request: &AdmissionRequest) -> Result<Verdict, ModuleFault> {
        let failed = |error: wire::WireError| ModuleFault::Failed(error.to_string());
        let payload = wire::payload(request, &self.settings).map_err(failed)?;
        let operation = if self.module.is_extended() { EXTENDED_VALIDATE } else { "validate" };
        let reply = self.call(operation, payload).await?;
        let blank = Verdict { policy: self.name.clone(), mode: self.mode, ..Verdict::default() };
        wire::read_reply(&reply, request, self.mutates(), blank).map_err(failed)
    }
}

impl Evaluator for Policy {
    fn rules(&self) -> &[WebhookRule] {
        &self.module.metadata().rules
    }

    fn mutates(&self) -> bool {
        self.module.metadata().mutating
    }

    fn evaluate(&self, request: &AdmissionRequest) -> impl Future<Output = Verdict> + Send {
        Policy::evaluate(self, request)
    }
}
