//! The names that JobSet's controller makes from those in its spec.

use serde_json::Value;
use slicegate_kit::FieldPath;
use slicegate_kit::names::MAX_LABEL_LENGTH;
use slicegate_kit::object::non_empty;
use slicegate_tpu::is_placeholder;

use super::spec::coordinator;
use crate::facts::{DerivedName, NameForm};
use crate::identity::future_name;
use crate::job;
use crate::workload::Group;

/// The longest `<set>-<replicated job>-<job>-<pod>`. JobSet keeps room for the random end of a
/// pod's name.
pub(crate) const MAX_HOSTNAME_LENGTH: usize = 57;

pub(super) fn derived(set: &Value, groups: &[Group]) -> Vec<DerivedName> {
    let (path, name) = future_name(set);
    let label = |what, name, form, path: &FieldPath| {
        DerivedName::new(what, name, MAX_LABEL_LENGTH, form, path)
    };
    let mut names = Vec::new();
    for group in groups {
        let job = format!("{name}-{}-{}", group.name, group.slices.value.saturating_sub(1));
        // Otherwise the fault would be laid to the JobSet's own name.
        let is_odd =
            !group.name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        let own_path = group.name_path.as_ref().filter(|_| is_odd);
        names.extend(own_path.map(|path| label("Job", job.clone(), NameForm::Label, path)));
        names.extend(job::last_hostname(&job, group).map(|hostname| {
            DerivedName::new(
                "hostname",
                hostname,
                MAX_HOSTNAME_LENGTH,
                NameForm::ServiceName,
                &path,
            )
        }));
        names.push(label("Job", job, NameForm::ServiceName, &path));
    }
    if let Some(subdomain) =
        non_empty(&set["spec"]["network"]["subdomain"]).filter(|it| !is_placeholder(it))
    {
        let path = FieldPath::new("/spec/network/subdomain");
        names.push(label("Service", subdomain.into(), NameForm::ServiceName, &path));
    }
    names.extend(
        coordinator(set, &name)
            .map(|host| label("coordinator label", host, NameForm::Subdomain, &path)),
    );
    names
}
