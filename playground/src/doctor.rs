//! `slicegate doctor`, on a dump.

use futures::executor::block_on;
use serde::Serialize;
use slicegate_doctor::{
    RULEBOOK_POLICIES, Report, Settings, Snapshot, examine, installed_config, is_from_cluster,
};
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
        let (defaults, objects) = Default::default();
        let builtins = linked::built_ins(&defaults, &objects)?;
        let builtins = builtins.iter().map(|policy| policy.name.into()).collect();
        let settings = Settings { now, builtins, ..Settings::default() };
        let installed = installed_config(&snapshot, &settings).and_then(|config| {
            let enforced = config.policies.iter().filter(|it| it["mode"] != "monitor");
            let given = enforced.filter_map(|it| {
                Some((it["module"].as_str()?.into(), it.get("settings")?.clone()))
            });
            Some((linked::chain(&given.collect(), &objects).ok()?, Some(config.note)))
        });
        let (mut chain, origin) = match installed {
            Some(installed) => installed,
            None => (linked::chain(&defaults, &objects)?, None),
        };
        chain.retain(|policy| !RULEBOOK_POLICIES.contains(&policy.name));
        let notes = block_on(chain.audit(&mut snapshot, None, &mut Default::default(), |_, _| ()))?;
        let mut report = examine(&snapshot, &settings);
        report.notes.extend(origin);
        report.notes.extend(notes);
        Ok(Self { summary: report.summary(), report, unreadable })
    }
}

/// Whether any of its objects was read from a cluster.
pub fn is_dump(source: &Source) -> bool {
    source.manifests().flatten().any(|manifest| is_from_cluster(&manifest.object))
}
