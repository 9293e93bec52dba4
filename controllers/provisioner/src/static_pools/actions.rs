//! Confirms each proposal with uncached reads, and then calls the provider.

use anyhow::Result;

use super::declared::StaticPool;
use super::proposals::Proposal;
use super::{StaticReconciler, verdict};
use crate::cluster::StaticPoolApi;
use crate::event::Reason;
use crate::provider::{Provider, ProviderError};
use crate::reconcile::{ActionOutcome, OperationKind, USAGE_LIFETIME};
use crate::verdict::DeletionCause;

impl<C: StaticPoolApi, P: Provider> StaticReconciler<'_, C, P> {
    /// Works through the proposals that have a turn, until GKE or the API server cannot take more.
    pub(super) async fn carry_out(&mut self, proposals: Vec<Proposal>) {
        for proposal in proposals {
            let (name, kind) = match &proposal {
                Proposal::Delete(name, _) => (name, OperationKind::Deletion),
                Proposal::Create(pool) => (&pool.name, OperationKind::Creation),
            };
            if !self.settings.dry_run && self.free_turns(kind) == 0 {
                continue;
            }
            let outcome = match &proposal {
                Proposal::Delete(name, cause) => self.delete(name, cause).await,
                Proposal::Create(pool) => self.create(pool).await,
            };
            let must_stop =
                matches!(&outcome, Ok(ActionOutcome::Failed(error)) if error.is_transient());
            if let (Proposal::Create(pool), Ok(ActionOutcome::Failed(error))) =
                (&proposal, &outcome)
                && matches!(error, ProviderError::Refused(_) | ProviderError::NotFound(_))
            {
                self.records.entry(name.clone()).or_default().refused = Some(pool.clone());
            }
            self.settle(name, kind, outcome);
            if must_stop {
                return;
            }
        }
    }

    async fn create(&self, pool: &StaticPool) -> Result<ActionOutcome> {
        let what = format!("{pool} on {}.", pool.owner.subblock);
        if self.settings.dry_run {
            return Ok(ActionOutcome::DryRun { what });
        }
        if self
            .cluster
            .declared()
            .await?
            .is_none_or(|live| live.pools.get(&pool.name) != Some(pool))
        {
            return Ok(ActionOutcome::Stale);
        }
        Ok(ActionOutcome::of_call(self.provider.create(pool).await, what))
    }

    async fn delete(&self, name: &str, cause: &DeletionCause) -> Result<ActionOutcome> {
        let pool = match self.provider.get(name).await {
            Ok(pool) => pool,
            Err(error) => return Ok(ActionOutcome::Failed(error)),
        };
        let declared = self.cluster.declared().await?;
        if declared.and_then(|live| verdict::cause(&pool, &live, self.settings)).as_ref()
            != Some(cause)
        {
            return Ok(ActionOutcome::Stale);
        }
        // GKE's delete takes no precondition, so what shows a new user is read last.
        let occupancy = self.cluster.occupancy(name).await?;
        let expires = self.cluster.now() + USAGE_LIFETIME;
        if let Some(user) = occupancy.user(&self.cluster.slices().await?) {
            let why = format!("Keeping node pool {name} although {cause}: {user}.");
            return Ok(ActionOutcome::Kept { reason: Reason::Kept, why });
        }
        anyhow::ensure!(self.cluster.now() < expires, "the API server answered too slowly");
        let what = format!("node pool {name}: {cause}.");
        if self.settings.dry_run {
            return Ok(ActionOutcome::DryRun { what });
        }
        Ok(ActionOutcome::of_call(self.provider.delete(name).await, what))
    }

    fn settle(&mut self, name: &str, kind: OperationKind, outcome: Result<ActionOutcome>) {
        let (now, settings, verb) = (self.cluster.now(), self.settings, kind.verb());
        let record = self.records.entry(name.into()).or_default();
        let (reason, message) = match outcome {
            Ok(ActionOutcome::Started { operation, what }) => {
                let (reason, message) = kind.start(&what);
                self.recorder.record(self.subject.as_ref(), reason, message);
                return self.begin(name, kind, Some(operation));
            }
            // The next list shows what has become of the pool.
            Ok(ActionOutcome::Stale | ActionOutcome::Failed(ProviderError::Exists(_))) => {
                return record.deletion = None;
            }
            Ok(ActionOutcome::DryRun { what }) => {
                record.backoff.pause(settings.gc_interval, now);
                (Reason::DryRun, format!("Dry run: would {verb} {what}"))
            }
            Ok(ActionOutcome::Kept { reason, why }) => {
                record.backoff.pause(settings.gc_interval, now);
                (reason, why)
            }
            Ok(ActionOutcome::Failed(ProviderError::Busy(why))) => {
                // The others get to try first.
                record.backoff.pause(settings.backoff(0), now);
                (
                    kind.delayed(),
                    format!("Waiting to {verb} node pool {name}, as GKE is busy: {why}"),
                )
            }
            Ok(ActionOutcome::Failed(error)) => {
                record.backoff.fail(settings, now);
                (kind.failed(), format!("Could not {verb} node pool {name}: {error}"))
            }
            Err(error) => {
                record.backoff.fail(settings, now);
                (
                    kind.delayed(),
                    format!("Waiting to {verb} node pool {name}, as a check failed: {error:#}"),
                )
            }
        };
        self.tell(name, reason, message);
    }
}
