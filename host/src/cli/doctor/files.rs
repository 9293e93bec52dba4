//! Dumps into a snapshot.

use std::path::PathBuf;

use slicegate_doctor::{Settings, Snapshot, dump};
use slicegate_manifests::{ReadError, ReadErrorKind};

use super::dump_file::DumpFile;
use crate::cli::console::Console;
use crate::cli::diagnostic::Diagnostic;
use crate::cli::{Status, input};

/// With the largest file and the tree of its largest document, this stays within 1 GiB.
const MAX_KEPT_BYTES: usize = 448 << 20;

pub(super) fn read(
    paths: &[PathBuf],
    settings: &Settings,
    mut file: Option<&mut DumpFile>,
    console: &mut Console,
) -> (Snapshot, Status) {
    let (mut snapshot, mut status) = (Snapshot::default(), Status::Success);
    let mut complain = |error: ReadError, input: Option<&input::Input>, console: &mut Console| {
        status = Status::BadInput;
        console.remark(&Diagnostic::unreadable(&error, input.map(|it| &it.source)).render());
    };
    for input in input::files(paths) {
        if let (Some(file), Ok(input)) = (&mut file, &input) {
            file.check_input(input);
        }
        match input {
            Err(error) => complain(error, None, console),
            // kubectl prints a List even if it finds nothing, so it must have failed.
            Ok(input) if input.source.text().trim().is_empty() => {
                complain(
                    ReadError::new(
                        ReadErrorKind::Unusable,
                        input.source.name(),
                        "The dump is empty.",
                    ),
                    None,
                    console,
                );
            }
            Ok(input) => {
                for manifest in input.manifests(false) {
                    let object = match manifest {
                        Ok(manifest) => manifest.object,
                        Err(error) => {
                            complain(error, Some(&input), console);
                            continue;
                        }
                    };
                    console.advance();
                    let namespace = settings.namespace.as_deref();
                    if let Some(file) = &mut file {
                        dump::trim(object.clone(), namespace).iter().for_each(|it| file.add(it));
                    }
                    snapshot.add_in(object, namespace.unwrap_or("default"));
                    if snapshot.weight() > MAX_KEPT_BYTES {
                        complain(too_much(input.source.name()), None, console);
                        return (Snapshot::default(), status);
                    }
                }
            }
        }
    }
    (snapshot, status)
}

fn too_much(file: &str) -> ReadError {
    let limit = MAX_KEPT_BYTES >> 20;
    let problem = format!("What doctor must keep of the dumps is past the limit of {limit} MiB.");
    ReadError::new(ReadErrorKind::Limit, file, problem)
        .with_fix("Examine the cluster with --live, or dump fewer namespaces.")
}
