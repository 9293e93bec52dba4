use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::console::Console;
use super::{Cli, Status};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArgs {
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  source <(slicegate completions bash)
  slicegate completions fish > ~/.config/fish/completions/slicegate.fish";

impl CompletionsArgs {
    pub fn run(self) -> Result<Status> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "slicegate", &mut script);
        Console::print_all(&String::from_utf8_lossy(&script)).map(|()| Status::Success)
    }
}
