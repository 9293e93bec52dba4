//! Most policies pass over a pod at a glance, and would say the same of its thousands of siblings.

use std::collections::HashMap;

use serde_json::Value;
use slicegate_kit::FieldPath;

use crate::verdict::{Verdict, VerdictClass};

/// For the pods of one template: what each policy last saw at a glance, and said, by its place in
/// the chain.
#[derive(Default)]
pub(crate) struct Glances(HashMap<usize, (Vec<Value>, Verdict)>);

impl Glances {
    pub fn note(&mut self, place: usize, pod: &Value, verdict: &Verdict) {
        if !verdict.glanced.is_empty() && verdict.ruling() == VerdictClass::Allowed {
            let seen = verdict.glanced.iter().map(|path| part(pod, path).clone());
            self.0.insert(place, (seen.collect(), verdict.clone()));
        }
    }

    pub fn recall(&self, place: usize, pod: &Value) -> Option<Verdict> {
        let (seen, verdict) = self.0.get(&place)?;
        verdict.glanced.iter().map(|path| part(pod, path)).eq(seen).then(|| verdict.clone())
    }
}

/// All that a policy can have seen by this path. Past a list, that is the whole list.
fn part<'a>(object: &'a Value, path: &FieldPath) -> &'a Value {
    path.segments().fold(object, |value, key| if value.is_object() { &value[&*key] } else { value })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_verdict_holds_only_for_that_policy_and_for_pods_that_look_the_same() {
        let pod = |name, owner| json!({"metadata": {"name": name, "owners": [{"uid": owner}]}});
        let glanced = vec![FieldPath::new("/metadata/owners/uid")];
        let mut glances = Glances::default();
        glances.note(0, &pod("a", "1"), &Verdict { glanced, ..Verdict::default() });
        glances.note(1, &pod("a", "1"), &Verdict::default());
        let recalls = |place, pod| glances.recall(place, &pod).is_some();
        assert!(recalls(0, pod("b", "1")));
        assert!(!recalls(0, pod("a", "2")) && !recalls(1, pod("a", "1")));
    }
}
