//! A workload that Kueue would not admit to an empty queue. Kueue's own config can exempt a resource,
//! and the queue can change, so this never denies. What cannot be read is taken to fit.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use slicegate_k8s::affinity::may_select;
use slicegate_k8s::labels::labels;
use slicegate_k8s::resources::{amount, names, requested};
use slicegate_k8s::{Quantity, Taint};
use slicegate_kit::Code;
use slicegate_kit::object::{annotation, items};
use slicegate_workloads::Group;
use slicegate_workloads::queue::{CLUSTER_QUEUE, FLAVOR, LOCAL_QUEUE, spec_of};

use super::partial_slice::MIN_PARALLELISM;
use crate::rule::{Effect, Rule};
use crate::rulings::Rulings;
use crate::subject::Subject;

pub const CODE: Code = Code::new("queue-never-fits");
pub const RULE: Rule = Rule::new(CODE, Effect::NeverStarts, check);

/// Each flavor is a read of its own. Any past this many are taken to fit.
const MAX_FLAVORS: usize = 16;

struct Queue {
    spec: Value,
    /// Those that could be read.
    flavors: BTreeMap<String, Value>,
}

fn check(subject: &Subject, rulings: &mut Rulings) {
    let workload = subject.workload;
    let mut by_queue = BTreeMap::<_, (_, Vec<&Group>)>::new();
    for group in workload
        .groups
        .iter()
        .filter(|it| it.unreadable.is_none() && it.pods_in_queue(workload) > 0)
    {
        if let Some((name, path)) = workload.queue(group) {
            by_queue.entry(name).or_insert((path, Vec::new())).1.push(group);
        }
    }
    for (name, (path, groups)) in by_queue {
        let Some(queue) = Queue::read(subject, name) else { continue };
        let Some((why, fix)) = queue.uncovered(&groups).or_else(|| queue.misfit(subject, &groups))
        else {
            continue;
        };
        let start =
            format!("{path} names the queue {name:?}, which can never admit the {}", workload.noun);
        let finding = CODE.warning(&path, format!("{start}: {why}.")).with_fix(fix);
        rulings.add_to_workload(finding.withheld_as(&format!("{start}.")));
    }
}

impl Queue {
    fn read(subject: &Subject, name: &str) -> Option<Self> {
        let get = |known, name: &str| {
            spec_of(known, subject.around.namespace, name, subject.around.context)
        };
        let spec = get(&CLUSTER_QUEUE, get(&LOCAL_QUEUE, name)?["clusterQueue"].as_str()?)?;
        let entries = items(&spec["resourceGroups"]).iter().flat_map(|it| items(&it["flavors"]));
        let names = entries.filter_map(|it| it["name"].as_str()).take(MAX_FLAVORS);
        let flavors = names.filter_map(|name| Some((name.into(), get(&FLAVOR, name)?))).collect();
        Some(Self { spec, flavors })
    }

    /// The entry of `resourceGroups` that covers the resource.
    fn covering(&self, resource: &str) -> Option<&Value> {
        let mut all = items(&self.spec["resourceGroups"]).iter();
        all.find(|it| items(&it["coveredResources"]).iter().any(|name| name == resource))
    }

    fn uncovered(&self, groups: &[&Group]) -> Option<(String, String)> {
        let lacking = resources_of(groups).into_iter().filter(|name| self.covering(name).is_none());
        let names = Some(Vec::from_iter(lacking).join(" and ")).filter(|it| !it.is_empty())?;
        Some((
            format!("its ClusterQueue does not cover {names}, which the pods ask for"),
            format!(
                "Add {names} to the ClusterQueue's coveredResources, unless Kueue is set to leave that out."
            ),
        ))
    }

    fn misfit(&self, subject: &Subject, groups: &[&Group]) -> Option<(String, String)> {
        let may_shrink = annotation(subject.workload.object, MIN_PARALLELISM).is_some();
        resources_of(groups).into_iter().find_map(|resource| {
            let (entries, mut usable, mut total) =
                (items(&self.covering(resource)?["flavors"]), BTreeMap::new(), 0i128);
            let lack = |asked: i128, most: i128| {
                let [asked, most] = [asked, most].map(Quantity::from_nanos);
                let why = format!(
                    "it needs {asked} of {resource} at once, and the quota for its nodes is {most}"
                );
                (why, "Ask for less, or raise the ClusterQueue's quota.".into())
            };
            for group in groups {
                let each = requested(&group.template.pod["spec"], resource).nanos();
                let asked = each.saturating_mul(group.pods_in_queue(subject.workload).into());
                let fitting =
                    entries.iter().enumerate().filter(|(_, it)| asked > 0 && self.suits(it, group));
                let quotas: Vec<_> =
                    fitting.map(|(index, it)| (index, self.most(it, resource))).collect();
                // All pods of a template get one flavor.
                match quotas.iter().map(|(_, most)| *most).max() {
                    None if asked > 0 => {
                        let why = format!(
                            "no flavor for {resource} suits the selectors and tolerations of {}",
                            group.title()
                        );
                        return Some((
                            why,
                            "Use a queue that has this hardware, or add a flavor for it.".into(),
                        ));
                    }
                    Some(most) if asked > most && !may_shrink => return Some(lack(asked, most)),
                    _ => total = total.saturating_add(asked),
                }
                usable.extend(quotas);
            }
            let most = usable.into_values().fold(0, i128::saturating_add);
            (total > most && !may_shrink).then(|| lack(total, most))
        })
    }

    fn suits(&self, entry: &Value, group: &Group) -> bool {
        let Some(flavor) = entry["name"].as_str().and_then(|name| self.flavors.get(name)) else {
            return true;
        };
        let pod = &group.template.pod;
        let is_tolerated = |taint: Taint| {
            let mut lists = [&pod["spec"], flavor].into_iter().map(|it| items(&it["tolerations"]));
            !taint.repels() || lists.any(|list| taint.is_tolerated_by(list))
        };
        may_select(pod, &labels(&flavor["nodeLabels"]))
            && items(&flavor["nodeTaints"]).iter().map(Taint::read).all(is_tolerated)
    }

    /// In a cohort it can borrow, and without a limit as much as the others have.
    fn most(&self, entry: &Value, resource: &str) -> i128 {
        let quota = items(&entry["resources"]).iter().find(|it| it["name"] == resource);
        let stated = |key| quota.and_then(|it| amount(&it[key])).map_or(i128::MAX, Quantity::nanos);
        let is_alone = ["cohort", "cohortName"]
            .iter()
            .all(|key| self.spec[key].as_str().is_none_or(str::is_empty));
        stated("nominalQuota").saturating_add(if is_alone { 0 } else { stated("borrowingLimit") })
    }
}

fn resources_of<'a>(groups: &[&'a Group]) -> BTreeSet<&'a str> {
    let specs = groups.iter().map(|group| &group.template.pod["spec"]);
    specs
        .flat_map(|spec| names(spec).filter(move |name| requested(spec, name).nanos() > 0))
        .collect()
}
