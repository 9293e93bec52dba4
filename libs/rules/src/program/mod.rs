//! What the program in the containers expects of its slices.

pub mod pathways_arguments;
