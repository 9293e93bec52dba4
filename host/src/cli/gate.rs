//! The flags that say what is checked, and which findings count.

use std::path::PathBuf;

use slicegate_manifests::ReadError;

use super::exclude::Exclude;
use super::input::{self, Input};

#[derive(clap::Args)]
pub struct GateArgs {
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    pub deny_warnings: bool,

    /// Drop the findings of this code; repeatable. `slicegate explain` lists the codes
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub ignore: Vec<String>,

    /// Do not read the files and folders that match, such as `templates`; repeatable
    #[arg(long, value_name = "GLOB", value_parser = Exclude::parse)]
    pub exclude: Vec<Exclude>,

    /// The name to show for standard input
    #[arg(long, value_name = "PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub stdin_name: Option<String>,
}

// Apart from the rest, because `plan` does not take it.
#[derive(clap::Args)]
pub struct OtherYamlArgs {
    /// Pass over documents that are no Kubernetes objects, such as Helm values
    #[arg(long)]
    pub skip_other_yaml: bool,
}

impl GateArgs {
    /// Reads the files one at a time.
    pub fn files(&self, paths: &[PathBuf]) -> impl Iterator<Item = Result<Input, ReadError>> {
        input::find(paths, &self.exclude).map(|file| file?.load(self.stdin_name.as_deref()))
    }
}
