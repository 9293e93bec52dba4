pub mod commands;
pub mod doctor;
pub mod large_group;
pub mod load;
pub mod overload;
pub mod slices;
pub mod soak;
pub mod start_up;
