//! The warnings of an AdmissionReview. Once those of a request pass 4,096 characters, the API server
//! cuts each to 256 and drops the rest, so they are merged, ordered and counted here.

use std::collections::{HashMap, HashSet};

use slicegate_kit::{Code, Finding, Severity};
use slicegate_rules::{Effect, effect_of};

use crate::verdict::Verdict;

/// The rest of the 4,096 is for the request's other webhooks, and the API server's own warnings.
const BUDGET: usize = 3072;
/// What one warning may take when there is no room for all, and the line on those that are left out.
const LONGEST: usize = 768;
const LAST_LINE: usize = 384;
/// How many places a merged warning names beside its own.
const PLACES: usize = 3;

struct Warning<'a> {
    text: String,
    finding: Option<&'a Finding>,
}

/// Warnings that are alike. The first speaks for all.
struct Merged<'a>(Vec<&'a Warning<'a>>);

pub(crate) fn for_api_server(verdicts: &[Verdict]) -> Vec<String> {
    let mut all: Vec<Warning> = verdicts.iter().flat_map(of_verdict).collect();
    all.sort_by_cached_key(Warning::rank);
    let mut seen = HashSet::new();
    all.retain(|warning| seen.insert(warning.text.clone()));

    // Nothing shows whether two texts without a code differ in what matters.
    let alike = merge(&all, |it| it.code().map_or_else(|| it.text.clone(), |_| wording(&it.text)));
    let texts: Vec<String> = alike.iter().map(Merged::text).collect();
    if length(&texts) <= BUDGET {
        return texts;
    }
    let by_code = merge(&all, |it| it.code().map_or_else(|| wording(&it.text), |_| String::new()));
    let mut texts: Vec<String> = by_code.iter().map(|each| cut(&each.text(), LONGEST)).collect();
    if length(&texts) > BUDGET {
        let fits = |count: &usize| length(&texts[..*count]) <= BUDGET - LAST_LINE;
        let kept = (1..texts.len()).take_while(fits).count();
        texts.truncate(kept);
        texts.push(left_out(&by_code[kept..]));
    }
    texts
}

fn of_verdict(verdict: &Verdict) -> Vec<Warning<'_>> {
    let pair = |texts: Vec<String>, severity| {
        let findings: Vec<_> =
            verdict.findings.iter().filter(|it| it.severity == severity).collect();
        let are_paired = findings.len() == texts.len();
        let warning =
            |(index, text)| Warning { text, finding: are_paired.then(|| findings[index]) };
        texts.into_iter().enumerate().map(warning).collect::<Vec<_>>()
    };
    let mut all = pair(verdict.monitor_warnings(), Severity::Error);
    all.extend(pair(verdict.warnings.clone(), Severity::Warning));
    all
}

impl Warning<'_> {
    fn code(&self) -> Option<&Code> {
        self.finding?.code.as_ref()
    }

    /// The lowest is the worst.
    fn rank(&self) -> u8 {
        match self.code().and_then(effect_of) {
            _ if self.finding.is_some_and(|finding| finding.severity == Severity::Error) => 0,
            Some(Effect::Hangs(_)) => 1,
            Some(Effect::Crashes | Effect::NeverStarts) => 2,
            None => 3,
            Some(Effect::Advice) => 4,
        }
    }
}

/// Groups those of one rank and code that have the same `key`, and keeps their order.
fn merge<'a>(all: &'a [Warning<'a>], key: impl Fn(&Warning) -> String) -> Vec<Merged<'a>> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for warning in all {
        let place =
            *places.entry((warning.rank(), warning.code(), key(warning))).or_insert_with(|| {
                groups.push(Merged(Vec::new()));
                groups.len() - 1
            });
        groups[place].0.push(warning);
    }
    groups
}

/// A text without its numbers and what it quotes.
fn wording(text: &str) -> String {
    text.split('"').step_by(2).flat_map(str::chars).filter(|it| !it.is_ascii_digit()).collect()
}

impl Merged<'_> {
    fn text(&self) -> String {
        let (first, others) = (self.0[0], &self.0[1..]);
        if others.is_empty() {
            return first.text.clone();
        }
        let paths = others.iter().take(PLACES).filter_map(|each| Some(&each.finding?.path));
        let mut places: Vec<String> =
            paths.filter(|path| !path.pointer().is_empty()).map(ToString::to_string).collect();
        places.dedup();
        let places = match (places.join(", "), others.len()) {
            (places, _) if places.is_empty() => places,
            (places, ..=PLACES) => format!(", at {places}"),
            (places, _) => format!(", at {places} and elsewhere"),
        };
        format!("{} ({} more like this{places}.)", first.text, others.len())
    }
}

fn left_out(groups: &[Merged]) -> String {
    let count: usize = groups.iter().map(|group| group.0.len()).sum();
    let codes = groups.iter().filter_map(|group| group.0[0].code());
    let codes = codes.map(Code::as_str).collect::<Vec<_>>().join(", ");
    let codes = if codes.is_empty() { codes } else { format!(" Their codes: {codes}.") };
    cut(
        &format!("There is no room for {count} more; `slicegate run` shows them all.{codes}"),
        LAST_LINE,
    )
}

/// The API server counts characters, and not bytes.
fn length(texts: &[String]) -> usize {
    texts.iter().map(|text| text.chars().count()).sum()
}

fn cut(text: &str, most: usize) -> String {
    if text.chars().count() <= most {
        return text.into();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use slicegate_kit::{Decision, FieldPath};

    use super::*;
    use crate::verdict::Mode;

    fn told(findings: impl IntoIterator<Item = Finding>) -> Vec<String> {
        let decision = Decision::allow().with_findings(findings);
        for_api_server(&[Verdict {
            policy: "p".into(),
            mode: Mode::Monitor,
            denial: decision.message(),
            warnings: decision.warnings(),
            findings: decision.findings,
            ..Verdict::default()
        }])
    }

    fn warning(code: &'static str, index: usize, text: &str) -> Finding {
        let path = FieldPath::new("/jobs").index(index);
        Code::new(code).warning(&path, format!("{path} of \"w{index}\" {text}"))
    }

    #[test]
    fn those_that_are_alike_become_one_and_the_worst_comes_first() {
        let alike = (0..40).map(|index| warning("a", index, "is slow."));
        let error = Code::new("b").error(&FieldPath::default(), "It hangs.");
        assert_eq!(
            told(alike.chain([warning("a", 0, "is odd."), error])),
            [
                "policy p (monitor mode) would deny: It hangs.",
                "jobs[0] of \"w0\" is slow. (39 more like this, at jobs[1], jobs[2], jobs[3] and elsewhere.)",
                "jobs[0] of \"w0\" is odd.",
            ]
        );
    }

    #[test]
    fn what_has_no_room_is_counted_and_named() {
        let long = "é".repeat(5000);
        let texts = told(
            ["a", "b", "c", "d", "e", "f"].map(|code| warning(code, 0, &format!("{code} {long}"))),
        );
        assert!(length(&texts) <= BUDGET);
        assert_eq!(
            texts[3..],
            ["There is no room for 3 more; `slicegate run` shows them all. Their codes: d, e, f."]
        );
    }
}
