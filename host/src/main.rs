#[cfg(all(target_arch = "x86_64", any(target_env = "musl", test)))]
mod musl;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // It fails only if a provider is installed already.
    let _ = slicegate::tls_provider().install_default();
    slicegate::cli::main(std::env::args_os().collect())
}
