use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // It fails only if a provider is installed already.
    let _ = slicegate::tls_provider().install_default();
    slicegate::cli::main(std::env::args_os().collect())
}
