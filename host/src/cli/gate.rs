//! The flags that say what is checked, and which findings count.

use super::exclude::Exclude;
use super::project::Project;

#[derive(clap::Args)]
pub struct GateArgs {
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    pub deny_warnings: bool,

    /// Let warnings pass, whatever the project's file says
    #[arg(long, conflicts_with = "deny_warnings")]
    no_deny_warnings: bool,

    /// Do not look for a .slicegate.yaml
    #[arg(long)]
    pub no_project: bool,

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
    /// The flags add to the project's lists.
    pub fn adopt(&mut self, project: &Project) {
        self.deny_warnings |= project.deny_warnings && !self.no_deny_warnings;
        self.ignore.extend_from_slice(&project.ignore);
        self.exclude.extend_from_slice(&project.exclude);
    }
}
