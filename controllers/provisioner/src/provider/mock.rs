//! Pools in memory, with Node objects that a real scheduler binds pods to. No pod runs on them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use k8s_openapi::api::core::v1::Node;
use kube::api::{ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use slicegate_tpu::keys;
use slicegate_tpu::provisioning::keys::HOSTNAME;
use slicegate_tpu::provisioning::labels;

use super::api::{OperationProgress, Provider, ProviderError};
use crate::pool::{Pool, PoolSpec, PoolStatus};
use crate::static_pools::STATIC_MANAGER;

/// Marks the nodes that the mock made, and may delete. Its value is the pool.
const POOL_LABEL: &str = "slicegate.io/mock-pool";
/// On each node, the pool's shape and labels, so that a restart finds the pools again.
const CONFIG_ANNOTATION: &str = "slicegate.io/mock-pool-config";

pub struct Mock {
    nodes: Api<DynamicObject>,
    /// `None` until the first list, which comes after this replica has become the leader.
    pools: RefCell<Option<BTreeMap<String, Rc<Pool>>>>,
}

fn unavailable(error: kube::Error) -> ProviderError {
    ProviderError::Unavailable(format!("the mock cannot manage its nodes: {error}"))
}

impl Mock {
    pub fn new(client: Client) -> Self {
        let nodes = Api::all_with(client, &ApiResource::erase::<Node>(&()));
        Self { nodes, pools: RefCell::new(None) }
    }

    async fn recover(&self) -> kube::Result<BTreeMap<String, Rc<Pool>>> {
        let nodes = self.nodes.list_metadata(&ListParams::default().labels(POOL_LABEL)).await?;
        let pools = nodes.iter().filter_map(|node| {
            let name = node.labels().get(POOL_LABEL)?;
            let config = node.annotations().get(CONFIG_ANNOTATION)?;
            let (shape, labels) = serde_json::from_str(config).ok()?;
            Some((
                name.clone(),
                Rc::new(Pool::new(name.clone(), PoolStatus::Running, shape, labels)),
            ))
        });
        Ok(pools.collect())
    }

    fn node<O>(&self, spec: &PoolSpec<O>, name: &str) -> Value {
        let mut labels = json!(spec.node_labels);
        (labels[POOL_LABEL], labels[HOSTNAME]) = (spec.name.as_str().into(), name.into());
        let room = json!({
            keys::TPU_RESOURCE: spec.chips_per_host.to_string(),
            "pods": spec.shape.options.max_pods.to_string(),
            "cpu": "1000",
            "memory": "4Ti",
            "ephemeral-storage": "4Ti",
        });
        let config = json!([spec.shape, spec.labels]).to_string();
        json!({
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": name, "labels": labels, "annotations": {CONFIG_ANNOTATION: config}},
            "status": {
                "capacity": room,
                "allocatable": room,
                "conditions": [{"type": "Ready", "status": "True"}],
            },
        })
    }

    async fn register<O>(&self, spec: &PoolSpec<O>, name: &str) -> kube::Result<()> {
        let node =
            serde_json::from_value(self.node(spec, name)).map_err(kube::Error::SerdeError)?;
        self.nodes.create(&Default::default(), &node).await?;
        // The API server taints a new node as not ready, and no kubelet will say otherwise.
        let spot = json!({"key": keys::SPOT, "value": "true", "effect": "NoSchedule"});
        let taints = Vec::from_iter(spec.shape.tainted.then_some(spot));
        let patch = Patch::Merge(json!({"spec": {"taints": taints}}));
        self.nodes.patch(name, &PatchParams::default(), &patch).await.map(drop)
    }

    async fn unregister(&self, pool: &str) -> kube::Result<()> {
        let selector = format!(
            "{POOL_LABEL}={pool},{} in ({},{STATIC_MANAGER})",
            labels::MANAGER,
            crate::NAME
        );
        for node in self.nodes.list_metadata(&ListParams::default().labels(&selector)).await? {
            self.nodes.delete(&node.name_any(), &DeleteParams::default()).await?;
        }
        Ok(())
    }
}

impl Provider for Mock {
    async fn list(&self) -> Result<Vec<Rc<Pool>>, ProviderError> {
        if self.pools.borrow().is_none() {
            let recovered = self.recover().await.map_err(unavailable)?;
            self.pools.borrow_mut().get_or_insert(recovered);
        }
        Ok(self.pools.borrow().iter().flat_map(BTreeMap::values).cloned().collect())
    }

    async fn get(&self, name: &str) -> Result<Rc<Pool>, ProviderError> {
        let pool = self.pools.borrow().as_ref().and_then(|pools| pools.get(name).cloned());
        pool.ok_or_else(|| ProviderError::NotFound(format!("no pool {name}")))
    }

    async fn create<O>(&self, spec: &PoolSpec<O>) -> Result<String, ProviderError> {
        let mut pool = Pool::new(
            spec.name.clone(),
            PoolStatus::Running,
            spec.shape.clone(),
            spec.labels.clone(),
        );
        for host in 0..spec.hosts {
            // As in GKE, a pool whose nodes fail remains, in error.
            if let Err(error) = self.register(spec, &format!("mock-{}-{host}", spec.name)).await {
                (pool.status, pool.problem) = (PoolStatus::Error, unavailable(error).to_string());
                break;
            }
        }
        self.pools.borrow_mut().get_or_insert_default().insert(spec.name.clone(), Rc::new(pool));
        Ok(format!("create-{}", spec.name))
    }

    async fn delete(&self, name: &str) -> Result<String, ProviderError> {
        self.unregister(name).await.map_err(unavailable)?;
        self.pools.borrow_mut().get_or_insert_default().remove(name);
        Ok(format!("delete-{name}"))
    }

    async fn progress(&self, _operation: &str) -> Result<OperationProgress, ProviderError> {
        Ok(OperationProgress::Done)
    }
}
