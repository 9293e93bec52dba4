mod context;
mod denials;
mod kserve;
mod patterns;
mod support;
mod updates;
mod warnings;
