//! The labels and annotations of Slice objects, and of the workloads that ask for them.

pub use slicegate_tpu::provisioning::keys::{INJECT_SELECTOR, SLICE_PREFIX, SLICE_PROVISIONING};

/// Annotation of a workload: the partitions of each of its Slices, as JSON.
pub const SELECTION: &str = "tpu-provisioner.cloud.google.com/slice-selection";
/// Keeps a workload until its Slices are gone.
pub const FINALIZER: &str = "tpu-provisioner.cloud.google.com/slice-cleanup";
/// Annotation of a JobSet that `sync` has suspended: its generation at that time.
pub const HOLD: &str = "slicegate.io/suspended-for-slices";
/// Annotation of a JobSet: those of its Slices that keep the longer names of older provisioners.
pub const LONG_NAMES: &str = "slicegate.io/long-slice-names";

/// Labels of a Slice.
pub const OWNER_KIND: &str = "tpu-provisioner.cloud.google.com/owner-kind";
pub const OWNER_NAME: &str = "tpu-provisioner.cloud.google.com/owner-name";
pub const OWNER_NAMESPACE: &str = "tpu-provisioner.cloud.google.com/owner-namespace";
