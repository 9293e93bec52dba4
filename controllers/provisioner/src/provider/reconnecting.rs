//! Makes a new client after each failure of its credentials.
//!
//! Google's library stops refreshing a token for good once the token endpoint has answered 403 or
//! 404, as it does until Workload Identity is bound. Every later call then fails with that error.

use std::cell::RefCell;
use std::rc::Rc;

use prometheus_client::metrics::counter::Counter;

use super::api::{OperationProgress, Provider, ProviderError};
use crate::pool::{Pool, PoolSpec};

pub struct Reconnecting<P, F> {
    client: RefCell<Option<Rc<P>>>,
    connect: F,
    errors: Counter,
}

impl<P, F: AsyncFn() -> anyhow::Result<P>> Reconnecting<P, F> {
    pub fn new(client: P, connect: F, errors: Counter) -> Self {
        Self { client: RefCell::new(Some(Rc::new(client))), connect, errors }
    }

    async fn client(&self) -> Result<Rc<P>, ProviderError> {
        if let Some(client) = self.client.borrow().clone() {
            return Ok(client);
        }
        let client = (self.connect)().await.map(Rc::new);
        let client =
            client.map_err(|error| ProviderError::Unauthenticated(format!("{error:#}")))?;
        Ok(self.client.borrow_mut().insert(client).clone())
    }

    async fn call<T>(
        &self,
        request: impl AsyncFnOnce(&P) -> Result<T, ProviderError>,
    ) -> Result<T, ProviderError> {
        let result = async { request(&*self.client().await?).await }.await;
        if let Err(ProviderError::Unauthenticated(_)) = result {
            self.errors.inc();
            self.client.take();
        }
        result
    }
}

impl<P: Provider, F: AsyncFn() -> anyhow::Result<P>> Provider for Reconnecting<P, F> {
    async fn list(&self) -> Result<Vec<Rc<Pool>>, ProviderError> {
        self.call(async |client| client.list().await).await
    }

    async fn get(&self, name: &str) -> Result<Rc<Pool>, ProviderError> {
        self.call(async |client| client.get(name).await).await
    }

    async fn create<O>(&self, spec: &PoolSpec<O>) -> Result<String, ProviderError> {
        self.call(async |client| client.create(spec).await).await
    }

    async fn delete(&self, name: &str) -> Result<String, ProviderError> {
        self.call(async |client| client.delete(name).await).await
    }

    async fn progress(&self, operation: &str) -> Result<OperationProgress, ProviderError> {
        self.call(async |client| client.progress(operation).await).await
    }
}
