//! Confirms each proposal with uncached reads, and then calls the provider.

use std::time::Duration;

use futures::future::join_all;
use slicegate_tpu::provisioning::Owner;

use super::outcome::{Action, Outcome};
use super::state::Reconciler;
use crate::cluster::Cluster;
use crate::event::{ObjectRef, Reason};
use crate::jobset::Phase;
use crate::pending::PendingPod;
use crate::provider::Provider;
use crate::verdict::{Evidence, PendingDeletion, Verdict};

/// How long the finding that a pool is idle may be relied on.
const USAGE_LIFETIME: Duration = Duration::from_secs(2);

impl<C: Cluster, P: Provider> Reconciler<'_, C, P> {
    /// Works through the queue until GKE or the API server cannot take more.
    pub(super) async fn carry_out(&mut self, queue: Vec<Action>) {
        for batch in queue.chunks(self.settings.concurrency) {
            let attempts = join_all(batch.iter().map(|action| self.attempt(action))).await;
            let mut must_stop = false;
            for (action, attempt) in batch.iter().zip(attempts) {
                match attempt {
                    Ok((subject, outcome)) => {
                        must_stop |= matches!(
                            outcome,
                            Outcome::Failed(ref error) if error.is_transient()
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
    async fn attempt(&self, action: &Action) -> anyhow::Result<(Option<ObjectRef>, Outcome)> {
        match action {
            Action::Create { pending, .. } => {
                Ok((Some(pending.pod.clone()), self.create(pending).await?))
            }
            Action::Delete { name, owner, deletion, pending } => {
                self.delete(name, owner, deletion, pending.as_ref().map(|pending| &pending.pod))
                    .await
            }
        }
    }

    async fn create(&self, cached: &PendingPod) -> anyhow::Result<Outcome> {
        let live = self.cluster.pending_pod(&cached.pod).await?;
        let (Some(live), Ok(spec)) = (live, &cached.pool) else { return Ok(Outcome::Stale) };
        let jobset = self.cluster.jobset(&spec.owner).await?;
        let is_served = jobset
            .is_some_and(|it| it.phase == Phase::Active && it.excludes(&spec.owner.job).is_none());
        if live.pool != cached.pool || !is_served {
            return Ok(Outcome::Stale);
        }
        let what = format!("{spec} for Job {}/{}.", spec.owner.namespace, spec.owner.job);
        if self.settings.dry_run {
            return Ok(Outcome::DryRun { what });
        }
        let started = self.provider.create(spec).await;
        Ok(started.map_or_else(Outcome::Failed, |operation| Outcome::Started { operation, what }))
    }

    async fn delete(
        &self,
        name: &str,
        owner: &Owner,
        deletion: &PendingDeletion,
        pod: Option<&ObjectRef>,
    ) -> anyhow::Result<(Option<ObjectRef>, Outcome)> {
        let pool = match self.provider.get(name).await {
            Ok(pool) if pool.owner.as_ref() == Some(owner) => pool,
            Ok(_) => return Ok((None, Outcome::Stale)),
            Err(error) => return Ok((pod.cloned(), Outcome::Failed(error))),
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
        let kept = |reason, why| Outcome::Kept {
            reason,
            why: format!("Keeping {whose} although {cause}: {why}."),
        };
        let what = format!("{whose}: {cause}.");
        let outcome = match deletion.judge(&evidence, self.settings, self.cluster.now()) {
            Verdict::Unfounded => Outcome::Stale,
            Verdict::InUse(why) => kept(Reason::Kept, why),
            Verdict::TooYoung(why) => kept(Reason::DeletionDelayed, why),
            Verdict::Go if self.settings.dry_run => Outcome::DryRun { what },
            Verdict::Go => (self.provider.delete(name).await)
                .map_or_else(Outcome::Failed, |operation| Outcome::Started { operation, what }),
        };
        Ok((subject, outcome))
    }
}
