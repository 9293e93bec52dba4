//! Policies and the host's contract, on built modules.

mod callbacks;
mod fixtures;
mod guests;
mod hostile;
mod job_key;
mod loading;
mod properties;
mod ray_hangs;
mod ray_topology;
mod rulebook;
mod slice_selector;
mod slot_histories;
mod slots;
mod sub_slices;
mod task_group;
mod tpu_limits;
mod tpu_pod;
mod workload_topology;
