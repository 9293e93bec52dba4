//! Confirms each proposal with uncached reads, and then calls the provider.

use std::time::Duration;

use futures::future::join_all;
use slicegate_tpu::provisioning::Owner;

use super::outcome::{ActionOutcome, PoolAction};
use super::state::PoolReconciler;
use crate::cluster::ClusterApi;
use crate::event::{ObjectRef, Reason};
use crate::jobset::JobSetPhase;
use crate::pending::PendingPod;
use crate::provider::Provider;
use crate::verdict::{Evidence, PendingDeletion, PoolVerdict};

/// How long the finding that a pool is idle may be relied on.
pub const USAGE_LIFETIME: Duration = Duration::from_secs(2);

impl<C: ClusterApi, P: Provider> PoolReconciler<'_, C, P> {
    /// Works through the queue until GKE or the API server cannot take more.
    pub(super) async fn carry_out(&mut self, queue: Vec<PoolAction>) {
        for batch in queue.chunks(self.settings.concurrency) {
            let attempts = join_all(batch.iter().map(|action| self.attempt(action))).await;
            let mut must_stop = false;
            for (action, attempt) in batch.iter().zip(attempts) {
                match attempt {
                    Ok((subject, outcome)) => {
                        must_stop |= matches!(
                            outcome,
                            ActionOutcome::Failed(ref error) if error.is_transient()
                        );
                        self.settle(action, subject, outcome);
                    }
                    Err(error) => {
                        must_stop = true;
                        self.settle_unconfirmed(action, &error);
                    }
                }
            }
            if must_stop {
                return;
            }
        }
    }

    /// Gives what happened, and the object to tell. An error is a failed read of the cluster.
    async fn attempt(
        &self,
        action: &PoolAction,
    ) -> anyhow::Result<(Option<ObjectRef>, ActionOutcome)> {
        match action {
            PoolAction::Create { pending, .. } => {
                Ok((Some(pending.pod.clone()), self.create(pending).await?))
            }
            PoolAction::Delete { name, owner, deletion, pending } => {
                self.delete(name, owner, deletion, pending.as_ref().map(|pending| &pending.pod))
                    .await
            }
        }
    }

    async fn create(&self, cached: &PendingPod) -> anyhow::Result<ActionOutcome> {
        let live = self.cluster.pending_pod(&cached.pod).await?;
        let (Some(live), Ok(spec)) = (live, &cached.pool) else { return Ok(ActionOutcome::Stale) };
        let jobset = self.cluster.jobset(&spec.owner).await?;
        let is_served = jobset.is_some_and(|it| {
            it.phase == JobSetPhase::Active && it.excludes(&spec.owner.job).is_none()
        });
        if live.pool != cached.pool || !is_served {
            return Ok(ActionOutcome::Stale);
        }
        let what = format!("{spec} for Job {}/{}.", spec.owner.namespace, spec.owner.job);
        if self.settings.dry_run {
            return Ok(ActionOutcome::DryRun { what });
        }
        let spec = if self.cluster.claims_nics(&live).await? {
            spec.clone().with_nics()
        } else {
            spec.clone()
        };
        Ok(ActionOutcome::of_call(self.provider.create(&spec).await, what))
    }

    async fn delete(
        &self,
        name: &str,
        owner: &Owner,
        deletion: &PendingDeletion,
        pod: Option<&ObjectRef>,
    ) -> anyhow::Result<(Option<ObjectRef>, ActionOutcome)> {
        let pool = match self.provider.get(name).await {
            Ok(pool) if pool.owner.as_ref() == Some(owner) => pool,
            Ok(_) => return Ok((None, ActionOutcome::Stale)),
            Err(error) => return Ok((pod.cloned(), ActionOutcome::Failed(error))),
        };
        // GKE's delete takes no precondition. So the slow read comes first, and those that
        // would show a new start of the Job come last.
        let usage = self.cluster.usage(name, owner).await?;
        let expires = self.cluster.now() + USAGE_LIFETIME;
        let pending = match pod {
            Some(pod) => self.cluster.pending_pod(pod).await?,
            None => None,
        };
        let jobset = self.cluster.jobset(owner).await?;
        anyhow::ensure!(self.cluster.now() < expires, "the API server answered too slowly");
        let wanted = pending.as_ref().and_then(|pending| pending.pool.as_ref().ok());
        let evidence = Evidence { pool: &pool, usage: &usage, jobset: jobset.as_deref(), wanted };

        let subject = pod.or(usage.newest_node.as_ref().map(|(node, _)| node)).cloned();
        let (namespace, job, cause) = (&owner.namespace, &owner.job, &deletion.cause);
        let whose = format!("node pool {name} of Job {namespace}/{job}");
        let kept = |reason, why| ActionOutcome::Kept {
            reason,
            why: format!("Keeping {whose} although {cause}: {why}."),
        };
        let what = format!("{whose}: {cause}.");
        let outcome = match deletion.judge(&evidence, self.settings, self.cluster.now()) {
            PoolVerdict::Unfounded => ActionOutcome::Stale,
            PoolVerdict::InUse(why) => kept(Reason::Kept, why),
            PoolVerdict::TooYoung(why) => kept(Reason::DeletionDelayed, why),
            PoolVerdict::Go if self.settings.dry_run => ActionOutcome::DryRun { what },
            PoolVerdict::Go => ActionOutcome::of_call(self.provider.delete(name).await, what),
        };
        Ok((subject, outcome))
    }
}
