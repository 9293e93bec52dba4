//! Each cause, planted in a cluster that exists only as objects. Its pods come from `plan`.

mod advice;
mod capacity;
mod dump;
mod dump_properties;
mod hangs;
mod harm;
mod healthy;
mod logs;
mod queue;
mod rulebook;
mod running;
mod scheduling;
mod slice_objects;
mod world;
