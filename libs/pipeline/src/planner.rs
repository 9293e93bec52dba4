//! Admits all that controllers would make of a workload, down to its pods, and sums them up.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use slicegate_doctor::PeerCheck;
use slicegate_kit::context::MemoryContext;
use slicegate_kit::{FieldPath, Finding, Severity};
use slicegate_tpu::{count, requests_tpu};
use slicegate_workloads::codes::PLAN_TOO_LARGE;
use slicegate_workloads::slice_objects::{SliceRequest, WantedSlice};
use slicegate_workloads::{
    Counted, Expected, Joining, MAX_PODS, Plan, PlanOptions, Slice, Slices, Tally, Workload,
    is_made_by_workload, ray, type_of, without_peer_lists,
};

use crate::admitter::{Admitter, Surroundings};
use crate::coverage;
use crate::entry::Located;
use crate::evaluator::Evaluator;
use crate::glances::Glances;
use crate::judgement::Judgement;
use crate::verdict::is_skip;

/// One object that a controller would make, once it has been through the policies.
pub struct Made<'a> {
    /// Counts the objects of one plan from 1, after the workload itself. A slice's hosts name
    /// their pods by it.
    pub number: usize,
    pub judgement: &'a Judgement,
    pub findings: &'a [Located],
    pub expected: Option<&'a Expected>,
}

#[derive(Default)]
pub struct Planned {
    /// Why there are fewer or more pods than the manifest seems to ask for.
    pub notes: Vec<Located>,
    pub slices: Vec<PlannedSlice>,
    /// The Slice objects that the provisioner would make.
    pub slice_objects: Vec<WantedSlice>,
    pub groups: Vec<GroupSummary>,
    /// What is wrong with the plan as a whole, though each object of it was admitted.
    pub findings: Vec<Located>,
    /// Whether the cluster has room for its slices. `None` if that was not checked.
    pub fits: Option<bool>,
}

#[derive(Serialize)]
pub struct PlannedSlice {
    #[serde(flatten)]
    pub slice: Slice,
    /// Its IDs are those that GKE is expected to give. No planned pod holds them.
    pub expected: bool,
}

/// What became of the objects of one kind that come from one template.
#[derive(Default)]
pub struct GroupSummary {
    pub name: String,
    /// `pod`, or a kind such as `Job`.
    pub noun: String,
    pub denied: u64,
    /// Admitted pods that are in no slice.
    pub sliceless: u64,
    /// Each kind of finding once.
    pub findings: Vec<Located>,
}

/// What came of planning an object.
pub enum Expansion {
    /// It is no workload, or it was denied or could not be checked.
    Nothing,
    /// Why its controller's work cannot be foreseen.
    Refused(Finding),
    Planned(Planned),
}

/// Is told of a plan while it is made. No object is kept whole, as the pods of one large slice
/// hold over 100 MiB of hostnames.
pub trait PlanObserver {
    /// Comes once, before any object.
    fn start(&mut self, _pods: u64) -> Result<()> {
        Ok(())
    }

    fn add(&mut self, made: &Made) -> Result<()>;
}

/// Whether `plan` reports the object. Any other only serves as context.
pub fn is_planned(object: &Value) -> bool {
    is_tpu_workload(object)
        || coverage::unrendered(object, &|| false).or_else(|| coverage::unchecked(object)).is_some()
}

fn is_tpu_workload(object: &Value) -> bool {
    // A Ray resource without TPUs is shown too: its plan says why it has no slice.
    if type_of(object).is_some_and(|known| known.peers == Joining::ByWebhook) {
        return true;
    }
    let read = || slicegate_workloads::read(object, &MemoryContext::default());
    let may_ask = |workload: Workload| workload.requests_tpu() || workload.unread.is_some();
    !is_made_by_workload(object) && read().map_or(true, |read| read.is_some_and(may_ask))
}

/// The kinds count their pods. A Job that has none is work to plan all the same.
fn within_limit(plan: Plan) -> Result<Plan, Finding> {
    let objects: u64 = plan.batches.iter().map(|batch| batch.children().size_hint().0 as u64).sum();
    if objects <= MAX_PODS {
        return Ok(plan);
    }
    let problem = format!("The plan has {objects} objects, past its limit of {MAX_PODS}.");
    Err(PLAN_TOO_LARGE.error(&FieldPath::default(), problem).with_fix("Plan with fewer replicas."))
}

/// Gives the field of the manifest that a field of a planned object comes from.
type SourceMap<'a> = &'a dyn Fn(&FieldPath) -> FieldPath;

struct Descent<'a> {
    index_labels: bool,
    observer: &'a mut dyn PlanObserver,
    made: usize,
    slices: Slices,
    expected: HashSet<usize>,
    groups: Vec<GroupTally>,
    /// The index of each group, by its name and noun.
    places: HashMap<(String, String), usize>,
    planned: Planned,
}

#[derive(Default)]
struct GroupTally {
    summary: GroupSummary,
    has_stray_chips: bool,
    tally: Tally<(Option<Arc<str>>, FieldPath)>,
    /// Its Ray pods, and the template that they come from. The policies check other kinds' IDs.
    peers: PeerCheck,
    template: FieldPath,
}

impl<E: Evaluator, S: Surroundings> Admitter<E, S> {
    /// What the object's controller would make of it. `None` if it is no workload.
    pub async fn expand(
        &self,
        object: &Value,
        index_labels: bool,
    ) -> Result<Option<Plan>, Finding> {
        let context = self.referred(object).await;
        let options = PlanOptions { namespace: self.namespace(), index_labels, context: &context };
        slicegate_workloads::plan(object, &options)?.map(within_limit).transpose()
    }

    /// What the object's size depends on, such as a TrainJob's runtime.
    pub async fn referred(&self, object: &Value) -> MemoryContext {
        let mut context = MemoryContext::default();
        for query in slicegate_workloads::references(object, self.namespace()) {
            match self.objects.find(&query) {
                Some(object) => context.objects.push(object),
                None => context.objects.extend(self.surroundings.get(&query).await),
            }
        }
        context
    }

    /// Admits all that controllers would make of a judged object, in their order, and then finds
    /// it nodes. Those are no longer free for the workloads after it.
    pub async fn plan(
        &self,
        judgement: &Judgement,
        index_labels: bool,
        observer: &mut dyn PlanObserver,
    ) -> Result<Expansion> {
        let is_admitted = judgement.outcome.allowed() && judgement.gap.is_none();
        if !is_admitted || !is_planned(judgement.original()) {
            return Ok(Expansion::Nothing);
        }
        let plan = match self.expand(judgement.object(), index_labels).await {
            Ok(Some(plan)) => plan,
            Ok(None) => return Ok(Expansion::Nothing),
            Err(finding) => return Ok(Expansion::Refused(finding)),
        };
        observer.start(plan.pod_count())?;
        let (made, slices, expected, groups, places, planned) = Default::default();
        let mut run =
            Descent { index_labels, observer, made, slices, expected, groups, places, planned };
        if let Some(pod) = &plan.own_pod {
            run.slices.add(0, pod);
        }
        self.descend(plan, &FieldPath::clone, &mut run).await?;
        let mut planned = run.finish();
        let request = SliceRequest::of(judgement.object(), self.namespace());
        planned.slice_objects = request.map(|request| request.slices()).unwrap_or_default();

        let fit = self.capacity.borrow_mut().check(judgement.object(), self.namespace());
        planned.fits =
            (!fit.is_empty()).then(|| fit.iter().all(|it| it.severity == Severity::Note));
        planned.findings.extend(fit.into_iter().map(|finding| {
            let path = finding.path.clone();
            Located::new(None, finding, path)
        }));
        Ok(Expansion::Planned(planned))
    }

    async fn descend(
        &self,
        plan: Plan,
        source: SourceMap<'_>,
        run: &mut Descent<'_>,
    ) -> Result<()> {
        let locate = |finding: Finding| {
            let path = source(&finding.path);
            Located::new(None, finding, path)
        };
        for note in plan.notes {
            if !run.planned.notes.iter().any(|known| known.finding == note) {
                run.planned.notes.push(locate(note));
            }
        }
        plan.context.into_iter().for_each(|object| self.remember(object));
        for batch in &plan.batches {
            let source = |path: &FieldPath| source(&batch.source_path(path));
            let mut glances = Glances::default();
            for child in batch.children() {
                let judgement = self.judge_new(child.object, &mut glances).await?;
                run.add(&batch.name, &judgement, child.expected.as_ref(), &source)?;
                if !judgement.outcome.allowed() {
                    continue;
                }
                if judgement.kind() == "Pod" {
                    self.remember(without_peer_lists(judgement.into_object()));
                    continue;
                }
                self.store(judgement.object(), self.namespace());
                match self.expand(judgement.object(), run.index_labels).await {
                    Ok(plan) => {
                        Box::pin(self.descend(plan.unwrap_or_default(), &source, run)).await?
                    }
                    Err(finding) => {
                        let path = source(&finding.path);
                        run.planned.findings.push(Located::new(None, finding, path));
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Descent<'_> {
    fn add(
        &mut self,
        name: &str,
        judgement: &Judgement,
        expected: Option<&Expected>,
        source: SourceMap,
    ) -> Result<()> {
        self.made += 1;
        let (number, object, is_pod) = (self.made, judgement.object(), judgement.kind() == "Pod");
        let allowed = judgement.outcome.allowed();
        let is_sliceless =
            allowed && is_pod && !self.slices.add_expecting(number, object, expected);
        self.expected.extend(expected.map(|_| number));

        let mut findings = Located::all_of(judgement);
        findings.iter_mut().for_each(|each| each.source = source(&each.finding.path));
        let group = self.group(name, if is_pod { "pod" } else { judgement.kind() });
        group.summary.denied += u64::from(!allowed);
        group.summary.sliceless += u64::from(is_sliceless);
        group.has_stray_chips |= is_sliceless && requests_tpu(object);
        if allowed && is_pod && ray::member(object).is_some() {
            group.peers.add(object);
            group.template = source(&FieldPath::new("/spec"));
        }
        let keyed =
            findings.iter().map(|each| ((each.policy.clone(), each.source.clone()), &each.finding));
        group.tally.add_pod(keyed);
        self.observer.add(&Made { number, judgement, findings: &findings, expected })
    }

    fn group(&mut self, name: &str, noun: &str) -> &mut GroupTally {
        let index = *self.places.entry((name.into(), noun.into())).or_insert_with(|| {
            let summary =
                GroupSummary { name: name.into(), noun: noun.into(), ..Default::default() };
            self.groups.push(GroupTally { summary, ..GroupTally::default() });
            self.groups.len() - 1
        });
        &mut self.groups[index]
    }

    fn finish(mut self) -> Planned {
        // Denied pods leave gaps, which are no news.
        for group in self.groups.iter().filter(|group| group.summary.denied == 0) {
            let locate = |(_, finding)| Located::new(None, finding, group.template.clone());
            self.planned.findings.extend(group.peers.findings().into_iter().map(locate));
        }
        let slices = self.slices.into_vec().into_iter().map(|slice| {
            let expected = slice.hosts.iter().any(|host| self.expected.contains(&host.pod));
            PlannedSlice { slice, expected }
        });
        let groups = self.groups.into_iter().map(GroupTally::summarize).collect();
        Planned { slices: slices.collect(), groups, ..self.planned }
    }
}

impl GroupTally {
    fn summarize(self) -> GroupSummary {
        let GroupSummary { name, noun, .. } = &self.summary;
        // Why a policy left a pod alone is of interest only if that leaves its chips in no slice.
        let counted = self.tally.into_vec().into_iter();
        let told = counted.filter(|each| self.has_stray_chips || !is_skip(&each.finding));
        let findings = told.map(|Counted { policy: (policy, source), finding, pods }| Located {
            found_in: pods,
            remark: Some(format!("Found in {} of group {name:?}.", count(pods, noun))),
            ..Located::new(policy, finding, source)
        });
        GroupSummary { findings: findings.collect(), ..self.summary }
    }
}
