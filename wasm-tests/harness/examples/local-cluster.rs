//! Runs etcd, kube-apiserver and kube-scheduler on loopback until Ctrl-C, for trying the docs'
//! examples. Pods are bound to its one node, but never run.

use serde_json::json;
use slicegate_harness::{Cluster, tool};

fn main() {
    let cluster = Cluster::start();
    cluster.add_node("local", &json!({}), &json!({}));
    let _scheduler = cluster.start_scheduler();
    let kubectl = tool("kubectl");
    println!("# Ready. Paste this into another shell:");
    println!("export KUBECONFIG='{}'", cluster.kubeconfig().display());
    println!("export PATH='{}':\"$PATH\"", kubectl.parent().expect("a folder").display());
    loop {
        std::thread::park();
    }
}
