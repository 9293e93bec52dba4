//! `slicegate doctor`, on a dump.

use futures::executor::block_on;
use serde::Serialize;
use slicegate_doctor::{Report, Settings, Snapshot, examine, is_from_cluster};
use slicegate_manifests::Source;

use crate::linked;
use crate::report::Remark;
use crate::store::Objects;

/// js/src/types.ts describes the JSON.
#[derive(Serialize)]
pub struct Diagnosis {
    #[serde(flatten)]
    report: Report,
    summary: String,
    unreadable: Vec<Remark>,
}

impl Diagnosis {
    /// `now` is in seconds since 1970.
    pub fn new(dump: &Source, now: i64) -> Result<Self, String> {
        let (mut snapshot, mut unreadable) = (Snapshot::default(), Vec::new());
        for manifest in dump.manifests() {
            match manifest {
                Ok(manifest) => snapshot.add_in(manifest.object, "default"),
                Err(error) => unreadable.push(error.into()),
            }
        }
        let chain = linked::chain(Default::default(), &Objects::default())?;
        let notes = block_on(chain.audit(&mut snapshot, None, |_, _| ()))
            .map_err(|error| format!("{error:#}"))?;
        let builtins = chain.policies().iter().map(|policy| policy.name.into()).collect();
        let mut report = examine(&snapshot, &Settings { now, builtins, ..Settings::default() });
        report.notes.extend(notes);
        Ok(Self { summary: report.summary(), report, unreadable })
    }
}

/// Whether any of its objects was read from a cluster.
pub fn is_dump(source: &Source) -> bool {
    source.manifests().flatten().any(|manifest| is_from_cluster(&manifest.object))
}
