use std::future::ready;
use std::sync::Arc;

use serde_json::Value;
use slicegate_kit::context::Get;

use super::{Answer, ContextSource, FileContext, ListQuery};

impl ContextSource for FileContext {
    fn get<'a>(&'a self, query: &'a Get) -> Answer<'a, Option<Value>> {
        Box::pin(ready(Ok(self.find(query))))
    }

    fn list<'a>(&'a self, query: &'a ListQuery) -> Answer<'a, String> {
        Box::pin(ready(Ok(self.select(query))))
    }

    fn read_file(&self, query: &Get) -> Option<Arc<str>> {
        self.read(query)
    }

    fn can_i(&self, _: Value) -> Answer<'_, Value> {
        Box::pin(ready(Err("can_i needs a cluster, and files cannot answer it; use --live".into())))
    }
}
