mod edit;
mod fields;
mod plan;
mod read;
mod syntax;
