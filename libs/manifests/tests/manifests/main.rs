mod edit;
mod fields;
mod read;
mod syntax;
