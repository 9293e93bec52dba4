use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use slicegate_kit::wire::EXTENDED_VALIDATE;
use slicegate_kit::{FieldPath, Finding, Severity};

use super::{Request, Verdict, rules};
use crate::context::{Callbacks, ContextSource, ImageAccess, View, missing_callbacks};
use crate::engine::{Fault, Module, ResourceKind};
use crate::oci::ImageConfigs;
use crate::source;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Protect,
    /// Denies and changes nothing, and warns of what it would have done.
    Monitor,
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Protect => "protect",
            Self::Monitor => "monitor",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct PolicyOptions {
    /// Null means none.
    pub settings: Value,
    pub mode: Mode,
    /// The kinds that the policy may read. By default, those that its metadata lists.
    pub context_aware_resources: Option<Vec<ResourceKind>>,
    /// Answers lookups of container images, which are refused without it.
    pub images: Option<Arc<ImageConfigs>>,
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

#[derive(Serialize)]
struct Call<'a, R> {
    request: &'a R,
    settings: &'a RawValue,
}

#[derive(Deserialize)]
struct SettingsReply {
    valid: bool,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    accepted: bool,
    message: Option<String>,
    code: Option<u16>,
    warnings: Option<Vec<String>>,
    audit_annotations: Option<BTreeMap<String, String>>,
    mutated_object: Option<Value>,
    patch: Option<Box<RawValue>>,
    findings: Option<Vec<Finding>>,
    counters: Option<Vec<(String, u32)>>,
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
        let allowed = options.context_aware_resources;
        let allowed = allowed.unwrap_or_else(|| metadata.context_aware_resources.clone());
        let views = View::declared_in(metadata).with_context(|| format!("policy {name}"))?;
        let images = ImageAccess::new(metadata, options.images);
        let policy = Self {
            name: name.into(),
            settings: to_raw_value(&settings)?,
            mode: options.mode,
            callbacks: Arc::new(Callbacks::new(name, allowed, views, context, images)),
            module,
        };
        policy.check_settings().await.map(|()| policy)
    }

    async fn check_settings(&self) -> Result<()> {
        let name = &self.name;
        let reply = self.call("validate_settings", self.settings.get().into()).await;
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
    pub fn matches(&self, request: &Request) -> bool {
        self.module.metadata().rules.iter().any(|rule| rules::matches(rule, request))
    }

    /// Runs the module, whatever its rules. A module that fails denies.
    pub async fn evaluate(&self, request: &Request) -> Verdict {
        let started = Instant::now();
        let verdict = self.ask(request).await.unwrap_or_else(|fault| self.failure(&fault));
        Verdict { elapsed: started.elapsed(), ..verdict }
    }

    pub(super) fn failure(&self, fault: &Fault) -> Verdict {
        let message = format!("policy {} {fault}", self.name);
        Verdict {
            findings: vec![Finding::error(&FieldPath::default(), &message)],
            denial: Some(message),
            code: Some(500),
            failed: true,
            ..self.blank_verdict()
        }
    }

    fn blank_verdict(&self) -> Verdict {
        Verdict { policy: self.name.clone(), mode: self.mode, ..Verdict::default() }
    }

    async fn call<T: serde::de::DeserializeOwned>(
        &self,
        operation: &'static str,
        payload: Vec<u8>,
    ) -> Result<T, Fault> {
        let reply = self.module.call(operation, payload, self.callbacks.clone()).await?;
        serde_json::from_slice(&reply)
            .map_err(|error| Fault::Failed(format!("its reply cannot be read: {error}")))
    }

    async fn ask(&self, request: &Request) -> Result<Verdict, Fault> {
        let mut payload = Vec::with_capacity(request.json_bytes() + self.settings.get().len() + 32);
        let call = Call { request: request.as_json(), settings: &self.settings };
        serde_json::to_writer(&mut payload, &call).map_err(unreadable_request)?;
        let operation = if self.module.is_extended() { EXTENDED_VALIDATE } else { "validate" };
        let mut reply: Reply = self.call(operation, payload).await?;

        let patch = if reply.accepted { self.patch_in(&mut reply, request)? } else { None };
        let unexplained = || format!("policy {} denied the request and gave no reason", self.name);
        let denial = (!reply.accepted).then(|| reply.message.unwrap_or_else(unexplained));
        let warnings = reply.warnings.unwrap_or_default();
        let findings = reply.findings.unwrap_or_else(|| {
            let errors = denial.iter().map(|text| (Severity::Error, text));
            let texts = errors.chain(warnings.iter().map(|text| (Severity::Warning, text)));
            texts
                .map(|(severity, text)| Finding::new(severity, &FieldPath::default(), text))
                .collect()
        });
        Ok(Verdict {
            code: reply.code,
            audit_annotations: reply.audit_annotations.unwrap_or_default(),
            counters: reply.counters.unwrap_or_default(),
            denial,
            warnings,
            findings,
            patch,
            ..self.blank_verdict()
        })
    }

    /// The reply's change as a JSON Patch that is not empty.
    fn patch_in(&self, reply: &mut Reply, request: &Request) -> Result<Option<String>, Fault> {
        let refuse = |cause: &str| Err(Fault::Failed(cause.into()));
        let patch: String = match (reply.patch.take(), &reply.mutated_object) {
            (None, None) => return Ok(None),
            _ if !request.has_object() => return refuse("it changed a request that has no object"),
            (_, Some(after @ Value::Object(_))) => {
                let before = request.object().map_err(unreadable_request)?;
                json_patch::diff(&before, after).to_string()
            }
            (Some(patch), None) if patch.get().starts_with('[') => Box::<str>::from(patch).into(),
            _ => return refuse("its change is neither an object nor a patch"),
        };
        match patch[1..].trim_start().starts_with(']') {
            true => Ok(None),
            false if self.module.metadata().mutating => Ok(Some(patch)),
            false => refuse("it changed the object, but its metadata says mutating: false"),
        }
    }
}

fn unreadable_request(error: serde_json::Error) -> Fault {
    Fault::Failed(format!("the request cannot be read: {error}"))
}
