//! A Job's completions against its parallelism. It holds for a JobSet's jobs without TPUs too.

use slicegate_kit::{Code, Finding, Mend};
use slicegate_workloads::IdSource;
use slicegate_workloads::facts::JobFacts;
use std::collections::BTreeMap;

use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

const CODE: Code = Code::new("completions");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

fn check(subject: &Subject, rulings: &mut Rulings) {
    let hosts: BTreeMap<_, _> =
        subject.multi_host().map(|(slices, hosts)| (&slices.group.path, hosts)).collect();
    for group in &subject.workload.groups {
        let Some(job) = group.job.as_ref().filter(|job| job.parallelism.given.is_u64()) else {
            continue;
        };
        let hosts = hosts.get(&group.path).copied();
        // A maker that has one field for both always sets both.
        if job.is_indexed
            && job.completions.given.is_null()
            && job.completions.path != job.parallelism.path
        {
            rulings.add(group, absent(job, hosts.filter(|_| group.ids == IdSource::Gke)));
        } else if hosts == Some(job.parallelism.value)
            && job.completions.value > job.parallelism.value
        {
            rulings.add(group, too_many(job));
        }
    }
}

fn absent(
    JobFacts { parallelism, completions, refusal, .. }: &JobFacts,
    hosts: Option<u32>,
) -> Finding {
    let path = &completions.path;
    let problem =
        format!("{path} is not set, though the Job is Indexed and has parallelism. {refusal}.");
    // Where parallelism is wrong too, both go to the slice's hosts.
    let right = hosts
        .filter(|hosts| !parallelism.value.is_multiple_of(*hosts))
        .unwrap_or(parallelism.value);
    CODE.error(path, problem)
        .with_fix(format!("Set completions: {right}."))
        .with_mend(Mend::set(path, right))
}

fn too_many(JobFacts { parallelism, completions, .. }: &JobFacts) -> Finding {
    let (path, hosts) = (&completions.path, parallelism.value);
    let problem = format!(
        "{path} is {}, above parallelism, and the pods from index {hosts} on have no place in a slice of {hosts} hosts.",
        completions.value
    );
    let fix = format!(
        "For one run, set completions: {hosts}. For a sweep, give each trial a Job of its own."
    );
    CODE.warning(path, problem).with_fix(fix)
}
