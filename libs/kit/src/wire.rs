//! The JSON of the waPC operation that slicegate adds to Kubewarden's, and of settings.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::narrowed::Narrowed;
use crate::output::Output;
use crate::{Context, Decision, Finding, Policy, Settings, patch};

/// Takes the input of `validate`. Its reply has `patch`, a JSON Patch, in place of
/// `mutated_object`, and adds `findings`, `counters` and `glanced`. A host that calls it honours
/// `disable_cache` on lists.
pub const EXTENDED_VALIDATE: &str = "slicegate/validate";

/// The export by which a module says that it has [`EXTENDED_VALIDATE`].
pub const EXTENDED_MARKER: &str = "slicegate_v1";

/// The HTTP status of a denial.
pub(crate) const DENIED: u16 = 400;

#[derive(Deserialize)]
pub(crate) struct Call<R, S> {
    pub request: R,
    pub settings: Option<S>,
}

#[derive(Serialize)]
struct ValidateReply<'a> {
    accepted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<u16>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    findings: &'a [Finding],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    counters: &'a [(&'static str, u32)],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    glanced: &'a [&'a str],
}

pub(crate) fn to_json(value: &impl Serialize) -> serde_json::Result<Vec<u8>> {
    let mut output = Output::new();
    output.serialize(value).map(|()| output.into_bytes())
}

/// Answers [`EXTENDED_VALIDATE`].
pub fn validate_extended<P: Policy>(
    payload: &str,
    context: &dyn Context,
) -> serde_json::Result<Vec<u8>> {
    let call: Call<Narrowed<P, true>, P::Settings> = serde_json::from_str(payload)?;
    let (Narrowed { mut request, is_glanced, .. }, settings) =
        (call.request, call.settings.unwrap_or_default());
    let read_again = || {
        let call: Call<Narrowed<P, false>, IgnoredAny> = serde_json::from_str(payload)?;
        serde_json::Result::Ok(call.request.request)
    };
    if is_glanced {
        match P::glance(&request, &settings, context) {
            Some(decision) => return reply(decision, None, P::GLANCED_FIELDS),
            None => request = read_again()?,
        }
    }
    // A whole object is large, and seldom edited: it is read again if it was.
    let before = (!P::FIELDS.is_empty()).then(|| request.object.clone());
    let decision = P::admit(request, &settings, context);
    match before {
        None if decision.object.is_some() => reply(decision, Some(read_again()?.object), &[]),
        before => reply(decision, before, &[]),
    }
}

fn reply(
    decision: Decision,
    before: Option<Value>,
    glanced: &[&str],
) -> serde_json::Result<Vec<u8>> {
    let accepted = decision.allowed();
    let mut output = Output::new();
    output.serialize(&ValidateReply {
        accepted,
        message: decision.message(),
        code: (!accepted).then_some(DENIED),
        warnings: decision.warnings(),
        findings: &decision.findings,
        counters: &decision.counters,
        glanced,
    })?;
    if let Some((before, after)) = before.as_ref().zip(decision.object.as_ref())
        && accepted
        && before != after
    {
        output.reopen();
        output.push(r#""patch":"#);
        patch::write(&mut output, before, after);
        output.push("}");
    }
    // A module's instance ends with this call, so freeing its trees would only take time.
    if cfg!(all(feature = "wapc", target_arch = "wasm32")) {
        std::mem::forget((before, decision));
    }
    Ok(output.into_bytes())
}

/// Parses and checks the input of `validate_settings`.
pub fn read_settings<S: Settings>(payload: &str) -> Result<S, String> {
    let parse = |json: &str| serde_json::from_str::<Option<S>>(json).map_err(|error| cause(&error));
    let settings = parse(payload).map_err(|cause| {
        // serde does not say where a wrong value is, so each key is tried alone.
        let keys = serde_json::from_str::<Value>(payload).unwrap_or_default();
        let fails_alone = |(key, value): &(&String, &Value)| {
            let mut alone = Value::Null;
            alone[*key] = (*value).clone();
            let json = to_json(&alone).ok().and_then(|json| String::from_utf8(json).ok());
            json.and_then(|json| parse(&json).err()).as_ref() == Some(&cause)
        };
        let is_in_no_key = parse("{}").err().as_ref() == Some(&cause);
        match keys.as_object().into_iter().flatten().find(fails_alone) {
            Some((key, _)) if !is_in_no_key && !cause.contains(&format!("field `{key}`")) => {
                format!("{key}: {cause}")
            }
            _ => cause,
        }
    })?;
    let settings = settings.unwrap_or_default();
    settings.check().map(|()| settings)
}

/// Without its place, which is one in JSON that the host made and not in the user's file.
fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause).to_owned()
}
