//! The three core policies and the host's contract, on built modules.

mod callbacks;
mod fixtures;
mod guests;
mod hostile;
mod job_key;
mod loading;
mod properties;
mod ray_topology;
mod slot_histories;
mod slots;
mod tpu_pod;
