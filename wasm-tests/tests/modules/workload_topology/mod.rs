mod context;
mod denials;
mod patterns;
mod support;
mod updates;
mod warnings;
