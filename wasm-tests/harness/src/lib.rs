//! Real parts for tests: etcd and kube-apiserver on loopback, and the built binaries.
//!
//! Every call blocks, and panics with the cause unless it returns a `Result`. The calls are safe
//! inside an async test too, but they stall its thread: run a fake server on [`runtime`], or use a
//! multi-threaded test.
//!
//! ```no_run
//! use serde_json::json;
//! use slicegate_harness::{Cluster, eventually};
//!
//! let cluster = Cluster::shared();
//! let namespace = cluster.namespace("example");
//! cluster.create(&json!({
//!     "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": namespace, "name": "a"},
//! }));
//! let maps = cluster.objects("v1", "ConfigMap", &namespace);
//! let map = eventually("the map exists", || maps.get("a"));
//! ```

mod certs;
mod cluster;
mod http;
mod kubewarden;
mod paths;
mod ports;
mod process;
mod proxy;
pub mod ray;
pub mod registry;
mod review;
mod serve;
mod time_limit;
mod wait;
mod watch;
mod yaml;

pub use certs::{Authority, Identity};
pub use cluster::{ApiError, Cluster, Objects, Registration, Webhook};
pub use http::{Http, Reply, block_on, runtime};
pub use kubewarden::{Kubewarden, PolicyServer};
pub use paths::{binary, peer, repository, tool, upstream, upstream_if_set};
pub use ports::free_port;
pub use process::{Process, Scratch, Signal, memory, run};
pub use proxy::{Faults, Proxy};
pub use review::{creation_review, denial, patch_in, patched};
pub use serve::{Serve, ServeBuilder};
pub use time_limit::{call_in_time, in_time, is_too_slow, output_in_time};
pub use wait::{Outcome, PATIENCE, eventually};
pub use watch::{Sample, Watch};
pub use yaml::{documents, render_chart};
