//! What a mend does to the size of a workload. It is measured, and not taken from the rule's word,
//! so that no rule or foreign module can resize a workload unasked.

use std::fmt;

use serde_json::Value;
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{FieldPath, Mend};
use slicegate_tpu::count;
use slicegate_workloads::{Group, Template};

use crate::admitter::{Admitter, Surroundings};
use crate::evaluator::Evaluator;

/// An object as the mends so far have left it. Two mends can resize together what neither does.
pub struct Mending {
    object: Value,
    /// What it refers to, such as a TrainJob's runtime.
    context: MemoryContext,
}

/// A change of a workload's pods or chips. It shows as `from … to …`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resize {
    /// `None` if the workload cannot be counted.
    pub before: Option<Totals>,
    pub after: Option<Totals>,
}

/// Of the pods that ask for TPUs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Totals {
    pub slices: u64,
    pub pods: u64,
    pub chips: u64,
    /// With each group at its stated maximum.
    pub most_chips: u64,
}

/// No mend is made that would leave part of a sweep undone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("It would run {after} of the {before} completions.")]
pub struct DropsWork {
    before: u64,
    after: u64,
}

#[derive(PartialEq)]
struct GroupSize {
    replicas: u64,
    most_replicas: u64,
    slices: u64,
    /// In each replica: those that run at once, and those that must finish.
    pods: u64,
    completions: u64,
    /// Of each pod, and of a first pod that has its own template.
    chips: u64,
    leader_chips: Option<u64>,
    is_suspended: bool,
}

impl<E: Evaluator, S: Surroundings> Admitter<E, S> {
    pub async fn mending(&self, object: &Value) -> Mending {
        Mending::new(object.clone(), self.referred(object).await)
    }
}

impl Mending {
    pub fn new(object: Value, context: MemoryContext) -> Self {
        Self { object, context }
    }

    /// `None` if the mend keeps the pods and the chips as they are.
    pub fn weigh(&self, mend: &Mend) -> Result<Option<Resize>, DropsWork> {
        let (respelled, changed): (Vec<_>, Vec<_>) = values(mend)
            .partition(|(path, new)| is_respelling(self.object.pointer(path.pointer()), new));
        if changed.is_empty() {
            return Ok(None);
        }
        let mut object = self.object.clone();
        respelled.into_iter().for_each(|(path, value)| set(&mut object, path, value));
        let before = self.measure(&object);
        changed.into_iter().for_each(|(path, value)| set(&mut object, path, value));
        let after = self.measure(&object);
        for (old, new) in before.iter().flatten().zip(after.iter().flatten()) {
            if old.completions > old.pods && new.completions < old.completions {
                return Err(DropsWork { before: old.completions, after: new.completions });
            }
        }
        // Of TPU work that cannot be counted, any value may be the size.
        let is_unknown = before.is_none() && crate::relevance::mentions_tpus(&object);
        let totals = |groups: Option<Vec<GroupSize>>| groups.as_deref().map(Totals::of);
        Ok((before != after || is_unknown)
            .then(|| Resize { before: totals(before), after: totals(after) }))
    }

    /// Takes the mend to be made.
    pub fn accept(&mut self, mend: &Mend) {
        values(mend).for_each(|(path, value)| set(&mut self.object, path, value));
    }

    fn measure(&self, object: &Value) -> Option<Vec<GroupSize>> {
        let workload = slicegate_workloads::read(object, &self.context).ok()??;
        workload.groups.iter().map(|group| GroupSize::of(group, workload.is_suspended)).collect()
    }
}

impl GroupSize {
    fn of(group: &Group, is_suspended: bool) -> Option<Self> {
        let chips = |template: &Template| Some(template.tpu().ok()?.map_or(0, |pod| pod.chips()));
        let pods = group.pods.value.into();
        Some(Self {
            replicas: group.slices.value.into(),
            most_replicas: group.most_slices().into(),
            slices: group.layout().slices,
            pods,
            completions: whole(&group.spec["completions"]).unwrap_or(pods),
            chips: chips(&group.template)?,
            leader_chips: group.leader.as_ref().and_then(chips),
            is_suspended,
        })
    }
}

impl Totals {
    fn of(groups: &[GroupSize]) -> Self {
        let add = |sum: u64, times: u64, each: u64| sum.saturating_add(times.saturating_mul(each));
        groups.iter().filter(|group| group.chips > 0).fold(Self::default(), |sum, group| {
            let first = group.leader_chips.unwrap_or(group.chips) * group.pods.min(1);
            let chips = add(first, group.pods.saturating_sub(1), group.chips);
            Self {
                slices: add(sum.slices, 1, group.slices),
                pods: add(sum.pods, group.replicas, group.pods),
                chips: add(sum.chips, group.replicas, chips),
                most_chips: add(sum.most_chips, group.most_replicas, chips),
            }
        })
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (pods, chips) = (count(self.pods, "pod"), count(self.chips, "chip"));
        write!(f, "{pods} with {chips} in {}", count(self.slices, "slice"))?;
        if self.most_chips > self.chips {
            write!(f, " ({} when scaled up)", count(self.most_chips, "chip"))?;
        }
        Ok(())
    }
}

impl fmt::Display for Resize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, after] = [self.before, self.after]
            .map(|totals| totals.map_or("an unknown size".into(), |totals| totals.to_string()));
        write!(f, "from {before} to {after}")
    }
}

fn values(mend: &Mend) -> impl Iterator<Item = &(FieldPath, Value)> {
    match mend {
        Mend::Set { values, .. } => values.iter(),
        Mend::Ambiguous(_) => [].iter(),
    }
}

/// A count in quotes means that count to its author.
fn whole(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// Such as `"4"` for `4`, or `4 X 4` for `4x4`. The model cannot read the first of each pair.
fn is_respelling(old: Option<&Value>, new: &Value) -> bool {
    let words = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
        let words =
            text.split(|next: char| next == 'x' || !next.is_alphanumeric() && !"-.".contains(next));
        words.filter(|word| !word.is_empty()).map(String::from).collect::<Vec<_>>()
    };
    old.is_some_and(|old| words(old) == words(new))
}

/// A field may be absent, but not the map that holds it.
fn set(object: &mut Value, path: &FieldPath, value: &Value) {
    if let Some(field) = object.pointer_mut(path.pointer()) {
        field.clone_from(value);
    } else if let Some((parent, _)) = path.pointer().rsplit_once('/')
        && let Some(Value::Object(map)) = object.pointer_mut(parent)
    {
        map.extend(path.segments().last().map(|key| (key.into_owned(), value.clone())));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const CHIPS: &str = "/spec/template/spec/containers/0/resources/limits/google.com~1tpu";

    fn job(parallelism: impl Into<Value>, completions: impl Into<Value>) -> Mending {
        let container = json!({"name": "main", "resources": {"limits": {"google.com/tpu": 4}}});
        let spec = json!({
            "parallelism": parallelism.into(), "completions": completions.into(),
            "template": {"spec": {"containers": [container]}},
        });
        let object = json!({"apiVersion": "batch/v1", "kind": "Job", "spec": spec});
        Mending::new(object, MemoryContext::default())
    }

    fn mend(pointer: &str, value: impl Into<Value>) -> Mend {
        Mend::set(&FieldPath::new(pointer), value)
    }

    #[test]
    fn what_keeps_pods_and_chips_is_no_resize() {
        assert_eq!(job("4", 4).weigh(&mend("/spec/parallelism", 4)), Ok(None));
        assert_eq!(job(4, ()).weigh(&mend("/spec/completions", 4)), Ok(None));
        assert_eq!(job(4, 4).weigh(&mend("/spec/backoffLimit", 0)), Ok(None));
    }

    #[test]
    fn a_resize_has_both_totals_whatever_the_mend_claims() {
        let told = |mending: Mending, mend| mending.weigh(&mend).unwrap().unwrap().to_string();
        assert_eq!(
            told(job(3, 4), mend("/spec/parallelism", 4)),
            "from 3 pods with 12 chips in 1 slice to 4 pods with 16 chips in 1 slice"
        );
        assert!(told(job(2, 2), mend(CHIPS, 8)).ends_with("2 pods with 16 chips in 1 slice"));
        assert!(told(job(2, 2), mend(CHIPS, "many")).ends_with("to an unknown size"));
    }

    #[test]
    fn a_mend_is_weighed_after_those_before_it() {
        let (mut mending, more) = (job(2, 2), mend("/spec/parallelism", 4));
        assert_eq!(mending.weigh(&more), Ok(None));
        mending.accept(&mend("/spec/completions", 4));
        assert_eq!(mending.weigh(&more).unwrap().unwrap().after.unwrap().chips, 16);
    }

    #[test]
    fn a_sweep_keeps_its_completions() {
        for completions in [json!(100), json!("100")] {
            let refusal = job(2, completions).weigh(&mend("/spec/completions", 4)).unwrap_err();
            assert_eq!(refusal.to_string(), "It would run 4 of the 100 completions.");
        }
        assert!(job(8, 8).weigh(&mend("/spec/completions", 4)).unwrap().is_some());
    }
}
