use serde::Deserialize;
use serde_json::{Map, Value};
use slicegate_manifests::read_config;
use slicegate_rules::{Effect, rules};

use crate::example::{Bases, Example, Recipe};

/// All that is known about one code.
#[derive(Clone, Debug)]
pub struct Page {
    pub code: String,
    /// One sentence.
    pub summary: String,
    /// Paragraphs, in which only `code spans` are marked up.
    pub meaning: String,
    pub wrong: Example,
    pub right: Example,
    /// The test that causes the fault, where no file can.
    pub test: Option<String>,
    /// For the code of a rule, what will happen to the slice.
    pub effect: Option<Effect>,
    /// For a code that is no longer given, the one that its findings have now.
    pub successor: Option<String>,
    /// Its command is `doctor`.
    pub is_doctors: bool,
}

#[derive(Deserialize)]
struct Written {
    summary: String,
    meaning: String,
    test: Option<String>,
    successor: Option<String>,
    wrong: Recipe,
    #[serde(default)]
    right: Recipe,
    #[serde(flatten)]
    shared: Map<String, Value>,
}

impl Page {
    /// Reads a page's file. `bases` gives the text of a base by its name.
    pub fn read(code: &str, text: &str, bases: Bases) -> Result<Self, String> {
        let Written { summary, meaning, test, successor, wrong, right, shared } =
            read_config(code, text.as_bytes()).map_err(|error| error.to_string())?;
        let is_doctors = shared
            .get("command")
            .and_then(Value::as_str)
            .is_some_and(|it| it.starts_with("doctor"));
        let shared = Recipe::deserialize(shared).map_err(|error| format!("{code}: {error}"))?;
        let example = |side: &str, own: Recipe| {
            own.over(&shared).build(bases).map_err(|error| format!("{code}, {side}: {error}"))
        };
        Ok(Self {
            code: code.into(),
            summary: summary.trim().into(),
            meaning: meaning.trim().into(),
            wrong: example("wrong", wrong)?,
            right: example("right", right)?,
            test,
            effect: rules().find(|rule| rule.code.as_str() == code).map(|rule| rule.effect),
            successor,
            is_doctors,
        })
    }
}
