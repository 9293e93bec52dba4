use serde_json::Value;
use slicegate::admission::{AdmissionRequest, Outcome, Verdict};
use slicegate_kit::{Finding, Severity};

/// What a policy made of one request.
#[derive(Clone, Debug)]
pub struct Answer {
    pub allowed: bool,
    /// This and the warnings are whole, as the command line and the log have them.
    pub message: Option<String>,
    pub warnings: Vec<String>,
    /// The denial and the warnings that a caller of the webhook gets.
    pub public: (Option<String>, Vec<String>),
    pub findings: Vec<Finding>,
    /// The object after the patch.
    pub object: Value,
    pub changed: bool,
    pub counters: Vec<(String, u32)>,
}

impl Answer {
    pub fn new(request: &AdmissionRequest, outcome: &Outcome) -> Self {
        let verdicts = || outcome.verdicts.iter().cloned();
        let whole = Outcome { verdicts: verdicts().map(with_whole_texts).collect() };
        Self {
            allowed: outcome.allowed(),
            message: whole.message(),
            warnings: whole.warnings(),
            public: (outcome.message(), outcome.warnings()),
            findings: verdicts().flat_map(|verdict| verdict.findings).collect(),
            object: outcome.object(request).expect("the patch applies"),
            changed: outcome.patch().is_some(),
            counters: verdicts().flat_map(|verdict| verdict.counters).collect(),
        }
    }

    /// The object, which must have been admitted.
    #[track_caller]
    pub fn admitted(&self) -> &Value {
        assert!(self.allowed, "denied: {}", self.message.as_deref().unwrap_or_default());
        &self.object
    }

    /// The message of what must be a denial.
    #[track_caller]
    pub fn denial(&self) -> &str {
        assert!(!self.allowed, "admitted, with warnings {:?}", self.warnings);
        self.message.as_deref().expect("a denial has a message")
    }

    #[track_caller]
    pub fn assert_denied(&self, part_of_message: &str) {
        let message = self.denial();
        assert!(message.contains(part_of_message), "{message:?} lacks {part_of_message:?}");
    }

    /// Admitted with exactly one warning.
    #[track_caller]
    pub fn assert_warned(&self, part_of_warning: &str) {
        self.admitted();
        let is_right = matches!(&self.warnings[..], [only] if only.contains(part_of_warning));
        assert!(is_right, "{:?} is not one warning with {part_of_warning:?}", self.warnings);
    }

    /// Admitted unchanged, with a note that says why.
    #[track_caller]
    pub fn assert_skipped(&self, part_of_note: &str) {
        assert!(self.allowed && !self.changed, "not left alone: {self:?}");
        let mut notes = self.findings.iter().filter(|finding| finding.severity == Severity::Note);
        let has_note = notes.any(|note| note.problem.contains(part_of_note));
        assert!(has_note, "no note in {:?} has {part_of_note:?}", self.findings);
    }
}

fn with_whole_texts(verdict: Verdict) -> Verdict {
    if verdict.findings.iter().all(|finding| finding.code.is_none()) {
        return verdict;
    }
    let texts = |severity| {
        let findings = verdict.findings.iter().filter(|finding| finding.severity == severity);
        findings.map(Finding::text).collect::<Vec<_>>()
    };
    let denial = verdict.denial.as_ref().map(|_| texts(Severity::Error).join("\n"));
    Verdict { denial, warnings: texts(Severity::Warning), ..verdict }
}
