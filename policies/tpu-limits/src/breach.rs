//! The ways in which a workload goes past a rule.

use slicegate_kit::Finding;
use slicegate_tpu::keys::{
    ACCELERATOR, COMPUTE_CLASS, DRA_ACCELERATOR, FLEX_START, RESERVATION_NAME, SPOT,
};

use crate::codes::{ACCELERATOR_NOT_ALLOWED, CAPACITY_NOT_ALLOWED, TOO_MANY_CHIPS};
use crate::demand::ChipDemand;
use crate::nodes;
use crate::settings::{Capacity, Rule};

pub struct Breach {
    /// What is not allowed. An update may keep as many chips of it as there were.
    pub subject: BreachSubject,
    pub chips: u64,
    pub finding: Finding,
}

#[derive(PartialEq, Eq)]
pub enum BreachSubject {
    /// `None` stands for any.
    Accelerator(Option<String>),
    Capacity(Capacity),
    Chips,
    Growth,
}

/// `title` is what messages call the rule.
pub fn find(demands: &[ChipDemand], rule: &Rule, title: &str) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for demand in demands {
        if let Some(allowed) = &rule.accelerators {
            breaches.extend(accelerators(demand, allowed, title));
        }
        if let Some(allowed) = &rule.capacity {
            breaches.extend(capacity(demand, allowed, title));
        }
        breaches.extend(rule.max_chips.and_then(|most| growth(demand, most, title)));
    }
    breaches.extend(rule.max_chips.and_then(|most| chips(demands, most, title)));
    breaches
}

/// The chips that these breaches have of one subject.
pub fn total(breaches: &[Breach], subject: &BreachSubject) -> Option<u64> {
    let same = breaches.iter().filter(|breach| breach.subject == *subject);
    same.map(|breach| breach.chips).reduce(u64::saturating_add)
}

fn accelerators(demand: &ChipDemand, allowed: &[String], title: &str) -> Vec<Breach> {
    let breach = |name: Option<&str>, path, found: String| {
        let problem = format!("{found}, but {title} allows {}.", only(allowed));
        let fix = match allowed.first() {
            Some(first) => format!("Select {ACCELERATOR}: {first}, with a topology of its own."),
            None => "Use a namespace that may have TPUs.".into(),
        };
        let finding = ACCELERATOR_NOT_ALLOWED.error(path, problem).with_fix(fix);
        Breach {
            subject: BreachSubject::Accelerator(name.map(Into::into)),
            chips: demand.chips,
            finding,
        }
    };
    let selectors = demand.path.join("/spec/nodeSelector");
    let selected = [ACCELERATOR, DRA_ACCELERATOR]
        .iter()
        .find_map(|key| nodes::allowed(&demand.pod, &demand.path, key));
    let Some((names, path)) = &selected else {
        let found = format!("{selectors} names no accelerator, so its pods may get any");
        return vec![breach(None, &selectors, found)];
    };
    let mut names = names.clone();
    names.sort_unstable();
    names.dedup();
    names.retain(|name| !allowed.iter().any(|each| each == name));
    names.iter().map(|name| breach(Some(name), path, format!("{path} selects {name:?}"))).collect()
}

fn capacity(demand: &ChipDemand, allowed: &[Capacity], title: &str) -> Vec<Breach> {
    let mut breaches: Vec<Breach> = Vec::new();
    for (kind, path) in nodes::capacities(&demand.pod, &demand.path) {
        let subject = BreachSubject::Capacity(kind);
        if allowed.contains(&kind) || total(&breaches, &subject).is_some() {
            continue;
        }
        let found = match kind {
            _ if path.segments().last().is_some_and(|key| key == COMPUTE_CLASS) => {
                format!("{path} leaves the kind of capacity to a compute class")
            }
            Capacity::OnDemand => format!("{path} selects no kind of capacity, which means {kind}"),
            _ => format!("{path} selects {kind} capacity"),
        };
        let fix = match allowed.first() {
            Some(Capacity::Spot) => format!("Select {SPOT}: \"true\", and no other kind."),
            Some(Capacity::FlexStart) => {
                format!("Select {FLEX_START}: \"true\", and no other kind.")
            }
            Some(Capacity::Reservation) => format!("Select {RESERVATION_NAME}, and no other kind."),
            Some(Capacity::OnDemand) => "Remove it.".into(),
            None => "Use a namespace that may have TPUs.".into(),
        };
        let problem = format!("{found}, but {title} allows {}.", only(allowed));
        let finding = CAPACITY_NOT_ALLOWED.error(&path, problem).with_fix(fix);
        breaches.push(Breach { subject, chips: demand.chips, finding });
    }
    breaches
}

fn growth(demand: &ChipDemand, most: u64, title: &str) -> Option<Breach> {
    let (path, step) = demand.unbounded.as_ref()?;
    let (found, fix): (String, String) = match path.pointer() {
        "/kind" => ("A DaemonSet takes chips on every node".into(), "Use a Deployment.".into()),
        _ => (
            format!("{path} sets no bound, so the autoscaler may add {step} chips again and again"),
            match most.checked_div(*step) {
                Some(0) | None => "Set it, and use a smaller topology.".into(),
                Some(slices) => format!("Set it to at most {slices}."),
            },
        ),
    };
    let problem = format!("{found}, but {title} allows one workload {most} chips.");
    let finding = TOO_MANY_CHIPS.error(path, problem).with_fix(fix);
    Some(Breach { subject: BreachSubject::Growth, chips: *step, finding })
}

fn chips(demands: &[ChipDemand], most: u64, title: &str) -> Option<Breach> {
    let chips = demands.iter().map(|demand| demand.chips).fold(0, u64::saturating_add);
    let largest = demands.iter().max_by_key(|demand| demand.chips).filter(|_| chips > most)?;
    let parts = demands.iter().filter(|demand| demand.chips > 0).map(|each| &*each.arithmetic);
    let problem = format!(
        "At its largest the workload has {chips} chips ({}), but {title} allows {most}.",
        parts.collect::<Vec<_>>().join(" + ")
    );
    let (path, fix) = match &largest.count_path {
        Some(path) => (path, format!("Lower {path}, or use a smaller topology.")),
        None => (&largest.path, "Use a smaller topology.".into()),
    };
    let finding = TOO_MANY_CHIPS.error(path, problem).with_fix(fix);
    Some(Breach { subject: BreachSubject::Chips, chips, finding })
}

fn only(allowed: &[impl ToString]) -> String {
    match allowed {
        [] => "none".into(),
        _ => format!(
            "only {}",
            allowed.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        ),
    }
}
