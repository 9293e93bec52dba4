//! The functions that JavaScript calls. Values cross as JSON text; js/src/index.ts types them.

use serde::de::DeserializeOwned;
use serde_json::json;
use slicegate_codes::Detail;
use slicegate_manifests::codes::NOT_TEXT;
use slicegate_manifests::{Source, to_yaml};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::{Archived, DumpDiagnosis, OrderForm, PlanSession};

#[wasm_bindgen]
pub struct Session(PlanSession);

#[wasm_bindgen]
impl Session {
    #[wasm_bindgen(constructor)]
    pub fn new(
        manifest: Vec<u8>,
        context: Option<Vec<u8>>,
        options: &str,
    ) -> Result<Self, JsError> {
        Ok(Self(PlanSession::new(manifest, context, parse(options)?)?))
    }

    pub fn report(&self) -> Result<String, JsError> {
        Ok(serde_json::to_string(self.0.report())?)
    }

    pub fn entries(&self) -> Vec<String> {
        self.0.entries()
    }

    pub fn object(&self, id: usize) -> Result<String, JsError> {
        self.judge(id, |judgement| judgement.object().to_string())
    }

    pub fn change(&self, id: usize) -> Result<String, JsError> {
        self.judge(id, |judgement| {
            let [before, after] = [&judgement.original, judgement.object()].map(to_yaml);
            json!({"before": before, "after": after}).to_string()
        })
    }

    pub fn mend(&self, finding: usize) -> Result<String, JsError> {
        Ok(self.0.mend(finding)?)
    }

    fn judge(&self, id: usize, read: fn(&Archived) -> String) -> Result<String, JsError> {
        self.0.judge(id, read).ok_or_else(|| JsError::new(&format!("Nothing has the ID {id}.")))
    }
}

#[wasm_bindgen]
pub fn decode(name: &str, bytes: Vec<u8>) -> Result<String, JsError> {
    Ok(Source::decode(name, bytes)?.text().into())
}

#[wasm_bindgen]
pub fn read(name: &str, bytes: Vec<u8>) -> Result<String, JsError> {
    let source = Source::decode(name, bytes)?;
    let mut errors = source.manifests().filter_map(Result::err);
    match errors.find(|error| error.code() == NOT_TEXT) {
        Some(error) => Err(error.into()),
        None => Ok(source.text().into()),
    }
}

#[wasm_bindgen]
pub fn explain(code: &str) -> Result<String, JsError> {
    let page = slicegate_codes::page(code).map_err(thrown)?;
    Ok(page.markdown(Detail::UpTo(8)))
}

#[wasm_bindgen]
pub fn is_dump(bytes: Vec<u8>) -> bool {
    Source::decode("dump", bytes).is_ok_and(|source| crate::is_dump(&source))
}

#[wasm_bindgen]
pub fn doctor(dump: Vec<u8>, now: f64) -> Result<String, JsError> {
    let diagnosis = DumpDiagnosis::new(&Source::decode("dump", dump)?, now as i64)?;
    Ok(serde_json::to_string(&diagnosis)?)
}

#[wasm_bindgen]
pub fn catalog() -> Result<String, JsError> {
    Ok(crate::catalog()?.to_string())
}

#[wasm_bindgen]
pub fn scaffold(order: &str) -> Result<String, JsError> {
    Ok(parse::<OrderForm>(order)?.write()?.to_string())
}

fn parse<Options: DeserializeOwned>(json: &str) -> Result<Options, JsError> {
    // Through a value, the error names no place in JSON that the caller never saw.
    serde_json::from_value(serde_json::from_str(json)?)
        .map_err(|error| thrown(format!("The options are not valid: {error}.")))
}

fn thrown(message: impl ToString) -> JsError {
    JsError::new(&message.to_string())
}
