use slicegate_kit::Code;

use crate::rulings::Rulings;
use crate::subject::Subject;

pub struct Rule {
    pub code: Code,
    pub effect: Effect,
    pub(crate) check: fn(&Subject, &mut Rulings),
    /// It also looks at a workload that asks for no chips.
    pub(crate) is_for_chipless: bool,
}

/// What will happen to the slice. Whether a finding denies is another matter: that of how sure it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Its pods run, and do no work.
    Hangs(Disproof),
    Crashes,
    NeverStarts,
    Advice,
}

/// What a running slice can show, to prove that it does not hang for that reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disproof {
    Nothing,
    /// Its pods lay it out themselves, or pass their own readiness probes.
    OwnLayout,
    /// That, or they have IDs that differ.
    WorkerIds,
    /// It has a pod for each host, or may yet get them.
    AllPods,
    /// Its pods are in no job of several slices.
    NotMultislice,
    /// Doctor looks at the very thing, such as the nodes or the Service, and has found it right.
    Inspection,
}

impl Rule {
    pub(crate) const fn new(code: Code, effect: Effect, check: fn(&Subject, &mut Rulings)) -> Self {
        Self { code, effect, check, is_for_chipless: false }
    }

    pub(crate) const fn for_chipless(
        code: Code,
        effect: Effect,
        check: fn(&Subject, &mut Rulings),
    ) -> Self {
        Self { code, effect, check, is_for_chipless: true }
    }
}

impl Effect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hangs(_) => "hangs",
            Self::Crashes => "crashes",
            Self::NeverStarts => "never-starts",
            Self::Advice => "advice",
        }
    }
}
