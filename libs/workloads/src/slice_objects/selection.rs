//! The annotation in which an outside scheduler gives each Slice its partitions.

use std::collections::BTreeSet;

use serde_json::Value;
use slicegate_kit::names::is_label_value;
use slicegate_kit::{FieldPath, Finding};
use slicegate_tpu::catalog::CHIPS_IN_DYNAMIC_POOL;
use slicegate_tpu::count;

use super::SLICE_SELECTION;
use super::keys::SELECTION;
use super::series::{LEADER, Series, WORKERS};

/// For each key, one list of partitions for each Slice.
#[derive(Debug, Default)]
pub(super) struct Selection(Vec<(String, Vec<Vec<String>>)>);

fn path() -> FieldPath {
    FieldPath::new("/metadata/annotations").key(SELECTION)
}

/// `what` follows the annotation's path in the sentence.
pub(super) fn fault(what: &str, fix: &str) -> Finding {
    let path = path();
    SLICE_SELECTION.error(&path, format!("{path} {what}.")).with_fix(fix)
}

fn partitions(list: &Value) -> Option<Vec<String>> {
    list.as_array()?.iter().map(|id| id.as_str().map(String::from)).collect()
}

impl Selection {
    /// `has_leader`: it is a LeaderWorkerSet's.
    pub fn read(annotation: &Value, has_leader: bool) -> Result<Self, Finding> {
        let fix = if has_leader {
            r#"Write it as text like {"workers": [["ID", "ID"], ["ID", "ID"]]}, with a list for each group."#
        } else {
            r#"Write it as text like {"JOB": [["ID", "ID"], ["ID", "ID"]]}, with a list for each replica."#
        };
        let text = match annotation {
            Value::Null => return Ok(Self::default()),
            Value::String(text) if text.trim().is_empty() => return Ok(Self::default()),
            Value::String(text) => text,
            _ => return Err(fault("is not a string", fix)),
        };
        let entries = match serde_json::from_str(text) {
            Ok(Value::Object(map)) => map.into_iter().collect(),
            Ok(list @ Value::Array(_)) if has_leader => vec![(WORKERS.to_owned(), list)],
            Ok(_) => return Err(fault("is not a JSON object", fix)),
            Err(error) => return Err(fault(&format!("is not JSON: {error}"), fix)),
        };
        let mut selection = Self::default();
        for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
            let lists = if has_leader && key == LEADER {
                partitions(&value).map(|list| if list.is_empty() { Vec::new() } else { vec![list] })
            } else {
                value.as_array().and_then(|lists| lists.iter().map(partitions).collect())
            };
            let lists =
                lists.ok_or_else(|| fault(&format!("has the wrong form under {key:?}"), fix))?;
            selection.0.push((key, lists));
        }
        Ok(selection)
    }

    pub fn lists(&self, key: &str) -> &[Vec<String>] {
        self.0.iter().find(|(known, _)| known == key).map_or(&[], |(_, lists)| lists)
    }

    /// Lists past the last replica are spare, and only their IDs are checked.
    pub fn check(&self, all: &[Series]) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.bad_partition());
        for (key, _) in self.0.iter().filter(|(_, lists)| !lists.is_empty()) {
            if !all.iter().any(|series| series.key == *key) {
                let known: Vec<_> = all.iter().map(|series| format!("{:?}", series.key)).collect();
                let what = format!("has the key {key:?}, which names nothing that gets a Slice");
                let fix = format!("Those that select tpu7x do: [{}].", known.join(", "));
                findings.push(fault(&what, &fix).into_warning());
            }
        }
        for series in all {
            findings.extend(self.misfit(series));
            findings.extend(self.shortfall(series).filter(|_| !self.0.is_empty()));
        }
        findings
    }

    fn bad_partition(&self) -> Option<Finding> {
        let mut seen = BTreeSet::new();
        self.0.iter().flat_map(|(_, lists)| lists).flatten().find_map(|id| {
            if id.is_empty() || !is_label_value(id) {
                let fix =
                    "Use the values of the node label cloud.google.com/gke-tpu-partition-SHAPE-id.";
                return Some(fault(&format!("has {id:?}, which is no partition's ID"), fix));
            }
            let fix = "A partition can be in only one Slice, so name another.";
            (!seen.insert(id.as_str()))
                .then(|| fault(&format!("gives the partition {id:?} twice"), fix))
        })
    }

    fn misfit(&self, series: &Series) -> Option<Finding> {
        let topology = series.topology.as_ref().ok()?;
        let needed = topology.chips().div_ceil(CHIPS_IN_DYNAMIC_POOL);
        let mut lists = self.lists(&series.key).iter().take(series.count as usize).enumerate();
        let (index, list) = lists.find(|(_, list)| list.len() as u64 != needed)?;
        let what = format!(
            "gives Slice {index} of {:?} {}, but the {} chips of {topology} take {needed}",
            series.key,
            count(list.len() as u64, "partition"),
            topology.chips()
        );
        Some(fault(&what, "Give one for each 64 chips, or just one for a smaller shape."))
    }

    /// Whatever writes the selection may not have come to these yet.
    fn shortfall(&self, series: &Series) -> Option<Finding> {
        let (key, given) = (&series.key, self.lists(&series.key).len() as u64);
        let (slices, surge) = (u64::from(series.count), u64::from(series.surge));
        let (needs, fix) = if given < slices {
            (
                format!("there are {slices}"),
                "Add a list for each. The pods of the others stay Pending.",
            )
        } else if given < slices + surge {
            let fix =
                "Add a spare list for each, or set maxSurge to 0. The update would wait for ever.";
            (format!("a rolling update adds {surge} to the {slices}"), fix)
        } else {
            return None;
        };
        let what = format!("has partitions for {} of {key:?}, but {needs}", count(given, "Slice"));
        Some(fault(&what, fix).into_warning())
    }
}
