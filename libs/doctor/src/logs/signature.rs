//! The lines that mean something. `signatures.yaml` lists them.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;
use slicegate_manifests::read_config;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub texts: Vec<String>,
    pub class: LineClass,
    pub only: Option<Circumstance>,
    /// Lines below it that hold one of these are quoted with it.
    #[serde(default)]
    pub also: Vec<String>,
    /// A clause.
    pub meaning: String,
    pub fix: String,
    pub source: String,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum LineClass {
    Cause,
    /// A cause that still holds while the program makes progress.
    Lasting,
    /// The fault is a peer's.
    Symptom,
    /// A symptom that is in order while the peers are starting.
    Waiting,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Circumstance {
    WithChips,
    WithBucket,
    WithFailedProbe,
    /// Otherwise it is a symptom.
    WhileFirstRuns,
    /// Nothing follows it.
    AtTheEnd,
}

static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    read_config("signatures.yaml", include_bytes!("signatures.yaml")).expect("a valid list")
});

/// Finds the start of every text in one pass.
static STARTS: LazyLock<(AhoCorasick, Vec<(&Signature, &str)>)> = LazyLock::new(|| {
    let texts = SIGNATURES.iter().flat_map(|it| it.texts.iter().map(move |text| (it, &**text)));
    let texts: Vec<_> = texts.collect();
    let starts = texts.iter().filter_map(|(_, text)| text.split('*').next());
    (AhoCorasick::new(starts).expect("a few short texts"), texts)
});

pub fn signatures() -> &'static [Signature] {
    &SIGNATURES
}

/// The line's signature, and where it starts.
pub(super) fn find(line: &str) -> Option<(&'static Signature, usize)> {
    let (starts, texts) = &*STARTS;
    // Each start is followed up a few times at most, so that a line costs no more than its length.
    let mut found = starts.find_iter(line).take(16).collect::<Vec<_>>();
    found.sort_by_key(aho_corasick::Match::pattern);
    found.into_iter().find_map(|found| {
        let start = &line[found.range()];
        let mut alike = texts.iter().filter(|(_, text)| text.split('*').next() == Some(start));
        let (signature, _) = alike.find(|(_, text)| {
            let mut parts = text.split('*').skip(1);
            parts
                .try_fold(&line[found.end()..], |rest, part| Some(rest.split_once(part)?.1))
                .is_some()
        })?;
        Some((*signature, found.start()))
    })
}
