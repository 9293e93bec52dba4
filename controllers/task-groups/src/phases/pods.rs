//! The labels and annotations that Kuscia's scheduler reads on pods.

use crate::observed::{GroupLink, ObjectKey, Observed};
use crate::plan::PassPlan;
use crate::status::phase;

/// Links each pod of `parties` to its TaskResource, once both exist.
pub fn link(seen: &Observed, plan: &mut PassPlan) {
    for party in seen.group.parties.iter().filter(|party| party.controlled) {
        let Some((resource_key, resource)) = seen.resource_of(party) else { continue };
        let link = GroupLink {
            group_uid: seen.group.uid.clone(),
            resource_uid: resource.uid.clone(),
            resource_name: resource_key.name.clone(),
        };
        for (key, pod) in seen.pods_of(party) {
            let Ok(pod) = pod else { continue };
            // Only Creating takes a pod over, or two finished groups would take turns for ever.
            let is_free = ["", &link.group_uid].contains(&pod.link.group_uid.as_str());
            if pod.link != link && (is_free || seen.status.phase == phase::CREATING) {
                plan.edit_pod(&key).link = Some(link.clone());
            }
        }
    }
}

/// Whether the pod carries the group's UID once the plan is carried out.
pub fn is_linked(seen: &Observed, plan: &PassPlan, key: &ObjectKey) -> bool {
    plan.pods.get(key).is_some_and(|edit| edit.link.is_some())
        || seen.pods.get(key).is_some_and(|pod| pod.link.group_uid == seen.group.uid)
}

/// Wakes the scheduler for the group's pods. The stamp is the time that the attempt began, so a
/// pod gets it once.
pub fn stamp(seen: &Observed, plan: &mut PassPlan) {
    let Some(began) = plan.status.last_transition_time.clone() else { return };
    for (key, pod) in &seen.pods {
        if is_linked(seen, plan, key) && !pod.ended && pod.stamp.as_ref() != Some(&began) {
            plan.edit_pod(key).stamp = Some(began.clone());
        }
    }
}
