//! `slicegate doctor`, on a dump.

use futures::executor::block_on;
use serde::Serialize;
use slicegate_doctor::{RULEBOOK_POLICIES, Report, Settings, Snapshot, examine, is_from_cluster};
use slicegate_manifests::Source;

use crate::report::Remark;
use crate::{PlaygroundError, linked};

/// js/src/doctor.ts describes the JSON.
#[derive(Serialize)]
pub struct DumpDiagnosis {
    #[serde(flatten)]
    report: Report,
    summary: String,
    unreadable: Vec<Remark>,
}

impl DumpDiagnosis {
    /// `now` is in seconds since 1970.
    pub fn new(dump: &Source, now: i64) -> Result<Self, PlaygroundError> {
        let (mut snapshot, mut unreadable) = (Snapshot::default(), Vec::new());
        for manifest in dump.manifests() {
            match manifest {
                Ok(manifest) => snapshot.add_in(manifest.object, "default"),
                Err(error) => unreadable.push(error.into()),
            }
        }
        let (settings, objects) = Default::default();
        let mut chain = linked::chain(&settings, &objects)?;
        chain.retain(|policy| !RULEBOOK_POLICIES.contains(&policy.name));
        let notes = block_on(chain.audit(&mut snapshot, None, |_, _| ()))?;
        let builtins = linked::built_ins(&settings, &objects)?
            .iter()
            .map(|policy| policy.name.into())
            .collect();
        let mut report = examine(&snapshot, &Settings { now, builtins, ..Settings::default() });
        report.notes.extend(notes);
        Ok(Self { summary: report.summary(), report, unreadable })
    }
}

/// Whether any of its objects was read from a cluster.
pub fn is_dump(source: &Source) -> bool {
    source.manifests().flatten().any(|manifest| is_from_cluster(&manifest.object))
}
