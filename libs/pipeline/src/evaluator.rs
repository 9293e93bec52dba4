use slicegate_k8s::WebhookRule;

use crate::request::AdmissionRequest;
use crate::verdict::Verdict;

/// One policy, with its settings and its access to the cluster.
pub trait Evaluator {
    fn rules(&self) -> &[WebhookRule];

    fn mutates(&self) -> bool;

    /// Runs the policy, whatever its rules. [`wire`](crate::wire) makes the call and reads the reply.
    fn evaluate(&self, request: &AdmissionRequest) -> impl Future<Output = Verdict> + Send;
}
