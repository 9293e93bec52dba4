//! A Slice for each replica of a JobSet or a LeaderWorkerSet that asks for them.
//!
//! [`decide`] is asked of the watches first. Only if it wants a write is it asked again, of uncached
//! reads, and that answer is carried out. Nothing is remembered but how long to back off.

mod decide;
mod objects;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use tracing::warn;

pub use self::decide::WorkloadEdit;
use self::decide::{Inventory, Steps, decide};
pub use self::objects::{OwnerKind, Slice, SliceOwner, SliceWorkload};
#[cfg(test)]
pub use self::objects::{SliceState, Wants};
use crate::backoff::Backoff;
use crate::cluster::SliceApi;
use crate::event::{ObjectRef, PoolEvent, Reason, Recorder};
use crate::settings::ProvisionerSettings;

/// How long one uncached list of Slices serves the workloads of a pass.
const LIST_LIFETIME: Duration = Duration::from_secs(2);

pub struct SliceReconciler<'a, C> {
    cluster: &'a C,
    settings: &'a ProvisionerSettings,
    backoffs: BTreeMap<SliceOwner, Backoff>,
    recorder: Recorder,
}

impl<'a, C: SliceApi> SliceReconciler<'a, C> {
    pub fn new(cluster: &'a C, settings: &'a ProvisionerSettings) -> Self {
        Self {
            cluster,
            settings,
            backoffs: BTreeMap::new(),
            recorder: Recorder::new(settings.gc_interval),
        }
    }

    pub async fn pass(&mut self) {
        let (cluster, settings) = (self.cluster, self.settings);
        let (workloads, cached) =
            (cluster.cached_workloads(), Inventory::new(cluster.cached_slices()));
        let mut all: BTreeMap<_, _> = cached.owners().map(|owner| (owner, None)).collect();
        all.extend(workloads.iter().map(|workload| (&workload.owner, Some(&**workload))));
        self.backoffs.retain(|owner, _| all.contains_key(owner));
        let mut listed = None;
        for (owner, workload) in all {
            let steps = decide(owner, workload, &cached, &settings.slices, cluster.now());
            workload.inspect(|workload| self.tell_of_waits(workload, &steps));
            if !steps.has_writes()
                || self.backoffs.get(owner).is_some_and(|it| it.is_waiting(cluster.now()))
            {
                continue;
            }
            match self.reconcile(owner, &mut listed).await {
                Ok(()) if !settings.dry_run => drop(self.backoffs.remove(owner)),
                Ok(()) => self
                    .backoffs
                    .entry(owner.clone())
                    .or_default()
                    .pause(settings.gc_interval, cluster.now()),
                Err(error) => {
                    warn!(
                        error = format!("{error:#}"),
                        "cannot see to the Slices of {owner}; will try again"
                    );
                    self.backoffs.entry(owner.clone()).or_default().fail(settings, cluster.now());
                }
            }
        }
    }

    pub fn take_events(&mut self) -> Vec<PoolEvent> {
        self.recorder.take(self.cluster.now())
    }

    fn tell_of_waits(&mut self, workload: &SliceWorkload, steps: &Steps) {
        let mut tell = |topic: &str, reason, message| {
            self.recorder.record_state(
                Some(&workload.subject()),
                topic,
                reason,
                message,
                self.cluster.now(),
            );
        };
        if let Some(error) = workload.wants.as_ref().and_then(|wants| wants.error.as_ref()) {
            tell("", Reason::SliceCreateFailed, format!("No Slice is made or changed. {error}"));
        }
        if let Some((name, why)) = steps.waits.first() {
            let others = if steps.waits.len() > 1 { ", and others wait too" } else { "" };
            tell(
                "",
                Reason::SliceCreateSkipped,
                format!("Slice {name} must wait, as {why}{others}."),
            );
        }
    }

    async fn reconcile(
        &mut self,
        owner: &SliceOwner,
        listed: &mut Option<(Inventory, SystemTime)>,
    ) -> Result<()> {
        let cluster = self.cluster;
        let workload = cluster.workload(owner).await?;
        let inventory = match listed.take().filter(|(_, at)| cluster.now() < *at + LIST_LIFETIME) {
            Some(recent) => recent,
            None => (Inventory::new(cluster.slices().await?), cluster.now()),
        };
        let (inventory, _) = listed.insert(inventory);
        let steps =
            decide(owner, workload.as_deref(), inventory, &self.settings.slices, cluster.now());
        let subject = workload.as_ref().map(|workload| workload.subject());
        if self.settings.dry_run {
            self.describe(owner, subject.as_ref(), &steps);
            return Ok(());
        }
        // The finalizer must be there before any Slice, and the pods gone before theirs is.
        if let Some(workload) = workload.filter(|_| steps.edit != WorkloadEdit::default())
            && !self.edit(&workload, &steps.edit).await?
        {
            return Ok(());
        }
        for (slice, cause) in &steps.deletions {
            let what = format!("Slice {} of {owner}: {cause}", slice.name);
            let result = cluster.delete_slice(slice).await;
            let reasons = [Reason::SliceDeleted, Reason::SliceDeleteFailed];
            self.tell(subject.as_ref(), reasons, ["Deleted", "delete"], &what, result)?;
        }
        for (name, spec) in &steps.creations {
            // A creation that seems to fail may have worked.
            inventory.take(name, spec);
            let what =
                format!("Slice {name} ({}) of {}", spec.topology, spec.partitions.join(", "));
            let result = cluster.create_slice(owner, name, spec).await;
            let reasons = [Reason::SliceCreated, Reason::SliceCreateFailed];
            self.tell(subject.as_ref(), reasons, ["Created", "create"], &what, result)?;
        }
        Ok(())
    }

    /// Gives false if the workload has changed since it was read. The next pass then decides anew.
    async fn edit(&mut self, workload: &SliceWorkload, edit: &WorkloadEdit) -> Result<bool> {
        let result = self.cluster.edit(workload, edit).await;
        let (reasons, verbs, what) = match (edit.suspend, &result) {
            (None, _) | (_, Ok(false)) => return result,
            (Some(true), _) => (
                [Reason::JobSetSuspended, Reason::JobSetSuspendFailed],
                ["Suspended", "suspend"],
                "the JobSet until all its Slices are ready",
            ),
            (Some(false), _) => (
                [Reason::JobSetUnsuspended, Reason::JobSetUnsuspendFailed],
                ["Resumed", "resume"],
                "the JobSet, which waits for no Slice",
            ),
        };
        self.tell(Some(&workload.subject()), reasons, verbs, what, result)
    }

    fn tell<T>(
        &mut self,
        subject: Option<&ObjectRef>,
        [succeeded, failed]: [Reason; 2],
        [done, verb]: [&str; 2],
        what: &str,
        result: Result<T>,
    ) -> Result<T> {
        match &result {
            Ok(_) => self.recorder.record(subject, succeeded, format!("{done} {what}.")),
            Err(error) => {
                self.recorder.record(subject, failed, format!("Could not {verb} {what}: {error:#}"))
            }
        }
        result
    }

    fn describe(&mut self, owner: &SliceOwner, subject: Option<&ObjectRef>, steps: &Steps) {
        let verb = steps.edit.suspend.map(|suspends| if suspends { "suspend" } else { "resume" });
        let edit = verb.map(|verb| ("", format!("{verb} {owner}")));
        let deletions = steps
            .deletions
            .iter()
            .map(|(it, cause)| (&*it.name, format!("delete Slice {}: {cause}", it.name)));
        let creations = steps.creations.iter().map(|(name, spec)| {
            (
                &**name,
                format!(
                    "create Slice {name} ({}) of {}",
                    spec.topology,
                    spec.partitions.join(", ")
                ),
            )
        });
        for (topic, what) in edit.into_iter().chain(deletions).chain(creations) {
            let message = format!("Dry run: would {what}.");
            self.recorder.record_state(
                subject,
                topic,
                Reason::SliceDryRun,
                message,
                self.cluster.now(),
            );
        }
    }
}
