//! Each cause, planted in a cluster that exists only as objects. Its pods come from `plan`.

mod advice;
mod capacity;
mod dump;
mod healthy;
mod queue;
mod running;
mod scheduling;
mod world;
