//! Fills in what a group leaves out.

use serde_json::Value;
use sha1_smol::Sha1;
use slicegate_kit::object::map_at;
use slicegate_kit::{FieldPath, Finding};

use crate::codes::GROUP_DURATION;
use crate::group::{Party, TaskResourceGroup};

const SUFFIX_DIGITS: usize = 12;
const MAX_PREFIX: usize = 253 - 1 - SUFFIX_DIGITS;

/// Sets the quorum and the durations. Gives a warning for each 0 that it replaces.
pub(crate) fn fill_numbers(
    object: &mut Value,
    group: &TaskResourceGroup,
) -> Result<Vec<Finding>, Finding> {
    let spec_path = FieldPath::new("/spec");
    let spec = map_at(object, &spec_path)?;
    if group.min_reserved_members.is_none() {
        spec.insert("minReservedMembers".into(), group.quorum().into());
    }
    let mut warnings = Vec::new();
    for ((field, default), stated) in group.durations() {
        if matches!(stated, None | Some(0)) {
            spec.insert(field.into(), default.into());
        }
        if stated == Some(0) {
            let path = spec_path.key(field);
            let problem = format!("{path} is 0, which means unset, so it becomes {default}.");
            warnings
                .push(GROUP_DURATION.warning(&path, problem).with_fix("The shortest time is 1."));
        }
    }
    Ok(warnings)
}

/// Gives unnamed parties the names that they had. `kubectl apply` replaces a list whole, so it
/// drops the names that were filled in.
pub(crate) fn keep_names(
    object: &mut Value,
    group: &mut TaskResourceGroup,
    stored: &TaskResourceGroup,
) -> Result<(), Finding> {
    let in_use = |old: &&Party| {
        let same = |new: &Party| new.domain == old.domain && new.resource_name == old.resource_name;
        group.parties.iter().any(same)
    };
    let mut free: Vec<&Party> = stored.parties.iter().filter(|old| !in_use(old)).collect();
    for party in group.parties.iter_mut().filter(|party| party.resource_name.is_empty()) {
        let same = |old: &&Party| old.domain == party.domain && old.role == party.role;
        let same_pods = free.iter().position(|old| same(old) && old.pods == party.pods);
        if let Some(index) = same_pods.or_else(|| free.iter().position(same)) {
            party.resource_name.clone_from(&free.remove(index).resource_name);
            set_name(object, party, &party.resource_name)?;
        }
    }
    Ok(())
}

/// Writes a [`generated_name`] into each party of `object` that has none.
pub fn name_resources(object: &mut Value, group: &TaskResourceGroup) -> Result<(), Finding> {
    // With `generateName` there is no prefix yet. The controller names such a group's parties.
    if group.name.is_empty() {
        return Ok(());
    }
    let mut unnamed = group.parties.iter().filter(|party| party.resource_name.is_empty());
    unnamed.try_for_each(|party| set_name(object, party, &generated_name(group, party)))
}

/// `<group>-<12 hex digits>`. It is a hash, so that work that is done twice names one object.
pub fn generated_name(group: &TaskResourceGroup, party: &Party) -> String {
    let mut hash = Sha1::new();
    let parts = [&group.name, &group.uid, &party.domain, &party.role].into_iter();
    for part in parts.chain(&party.pods).map(String::as_str).chain([party.path.pointer()]) {
        hash.update(part.as_bytes());
        hash.update(&[0]);
    }
    let prefix: String = group.name.chars().take(MAX_PREFIX).collect();
    format!("{}-{}", prefix.trim_end_matches('.'), &hash.digest().to_string()[..SUFFIX_DIGITS])
}

fn set_name(object: &mut Value, party: &Party, name: &str) -> Result<(), Finding> {
    map_at(object, &party.path)?.insert("taskResourceName".into(), name.into());
    Ok(())
}
