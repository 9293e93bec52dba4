//! As much of WASI preview 1 as a language's runtime needs to start: clocks, random bytes, and
//! output that goes to the log. There are no arguments, variables, files or sockets to give.

use std::sync::LazyLock;
use std::time::{Instant, SystemTime};

use wasmtime::{Extern, FuncType, Linker, Val, ValType};

use super::metadata::Metadata;
use super::state::{Guest, InstanceState};

const MODULE: &str = "wasi_snapshot_preview1";

type Errno = i32;
const SUCCESS: Errno = 0;
const BAD_DESCRIPTOR: Errno = 8;
const BAD_ADDRESS: Errno = 21;
const INVALID: Errno = 28;
const IO: Errno = 29;
const NOT_SUPPORTED: Errno = 58;

/// What one instance may print, so that a loop cannot flood the log.
const OUTPUT_LIMIT: usize = 16 << 10;

/// Calls that always give the same answer, and their parameters: `i` is an i32, `I` an i64.
#[rustfmt::skip]
const FIXED: &[(Errno, &[(&str, &str)])] = &[
    (SUCCESS, &[("args_get", "ii"), ("environ_get", "ii"), ("sched_yield", "")]),
    (NOT_SUPPORTED, &[("poll_oneoff", "iiii"), ("proc_raise", "i")]),
    (BAD_DESCRIPTOR, &[
        ("fd_advise", "iIIi"), ("fd_allocate", "iII"), ("fd_close", "i"), ("fd_datasync", "i"),
        ("fd_fdstat_set_flags", "ii"), ("fd_fdstat_set_rights", "iII"), ("fd_filestat_get", "ii"),
        ("fd_filestat_set_size", "iI"), ("fd_filestat_set_times", "iIIi"), ("fd_pread", "iiiIi"),
        ("fd_prestat_dir_name", "iii"), ("fd_prestat_get", "ii"), ("fd_pwrite", "iiiIi"),
        ("fd_read", "iiii"), ("fd_readdir", "iiiIi"), ("fd_renumber", "ii"), ("fd_seek", "iIii"),
        ("fd_sync", "i"), ("fd_tell", "ii"),
        ("path_create_directory", "iii"), ("path_filestat_get", "iiiii"),
        ("path_filestat_set_times", "iiiiIIi"), ("path_link", "iiiiiii"),
        ("path_open", "iiiiiIIii"), ("path_readlink", "iiiiii"), ("path_remove_directory", "iii"),
        ("path_rename", "iiiiii"), ("path_symlink", "iiiii"), ("path_unlink_file", "iii"),
        ("sock_accept", "iii"), ("sock_recv", "iiiiii"), ("sock_send", "iiiii"),
        ("sock_shutdown", "ii"),
    ]),
];

#[derive(Debug, thiserror::Error)]
#[error("it exited with status {0}")]
struct Exit(u32);

/// Status 0 is how `_start` may end, and the module is then ready for calls.
pub(super) fn allow_clean_exit(error: wasmtime::Error) -> wasmtime::Result<()> {
    if matches!(error.downcast_ref(), Some(Exit(0))) { Ok(()) } else { Err(error) }
}

/// Logs what an instance printed. It is one event at the end, so that lines stay whole.
pub(super) fn log_output(state: &InstanceState, metadata: &Metadata) {
    if !state.printed.is_empty() {
        let (policy, text) = (metadata.about("title"), String::from_utf8_lossy(&state.printed));
        tracing::info!(policy, text = text.trim_end(), "a policy printed");
    }
}

pub(super) fn link(linker: &mut Linker<InstanceState>) -> wasmtime::Result<()> {
    for &(errno, calls) in FIXED {
        for (name, parameters) in calls {
            let types =
                parameters.chars().map(|c| if c == 'I' { ValType::I64 } else { ValType::I32 });
            let signature = FuncType::new(linker.engine(), types, [ValType::I32]);
            linker.func_new(MODULE, name, signature, move |_, _, results| {
                results[0] = Val::I32(errno);
                Ok(())
            })?;
        }
    }
    for name in ["args_sizes_get", "environ_sizes_get"] {
        linker.func_wrap(MODULE, name, |guest: Guest, count: u32, size: u32| {
            answer(guest, |memory, _| put(memory, count, &[0; 4]).and(put(memory, size, &[0; 4])))
        })?;
    }
    linker.func_wrap(MODULE, "clock_res_get", |guest: Guest, clock: u32, at: u32| {
        answer(guest, |memory, _| now(clock).and_then(|_| put(memory, at, &1000u64.to_le_bytes())))
    })?;
    linker.func_wrap(MODULE, "clock_time_get", |guest: Guest, clock: u32, _: u64, at: u32| {
        answer(guest, |memory, _| put(memory, at, &now(clock)?.to_le_bytes()))
    })?;
    linker.func_wrap(MODULE, "random_get", |guest: Guest, at: u32, length: u32| {
        answer(guest, |memory, _| getrandom::fill(slice(memory, at, length)?).map_err(|_| IO))
    })?;
    linker.func_wrap(MODULE, "fd_fdstat_get", |guest: Guest, fd: u32, at: u32| {
        let mut status = [0; 24];
        status[0] = 2; // A character device,
        status[8] = 1 << 6; // with the right to write.
        answer(guest, |memory, _| check_output(fd).and_then(|()| put(memory, at, &status)))
    })?;
    linker.func_wrap(MODULE, "fd_write", fd_write)?;
    linker.func_wrap(MODULE, "proc_exit", |status: u32| -> wasmtime::Result<()> {
        Err(wasmtime::Error::new(Exit(status)))
    })?;
    Ok(())
}

fn fd_write(guest: Guest, fd: u32, list: u32, count: u32, written: u32) -> Errno {
    answer(guest, |memory, state| {
        check_output(fd)?;
        // A write may be short, and POSIX stops at this many buffers too.
        let list = slice(memory, list, count.min(1024) * 8)?.to_vec();
        let mut total = 0u32;
        for &[at, length] in list.as_chunks::<4>().0.as_chunks::<2>().0 {
            let length = u32::from_le_bytes(length);
            let bytes = slice(memory, u32::from_le_bytes(at), length)?;
            state.printed.extend(bytes.iter().take(OUTPUT_LIMIT - state.printed.len()));
            total = total.checked_add(length).ok_or(INVALID)?;
        }
        put(memory, written, &total.to_le_bytes())
    })
}

fn check_output(fd: u32) -> Result<(), Errno> {
    matches!(fd, 1 | 2).then_some(()).ok_or(BAD_DESCRIPTOR)
}

/// Nanoseconds on the wall clock (0) or the monotonic one (1).
fn now(clock: u32) -> Result<u64, Errno> {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    match clock {
        0 => Ok(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64),
        // Go takes a reading of zero for a broken clock.
        1 => Ok(ORIGIN.elapsed().as_nanos() as u64 + 1),
        _ => Err(INVALID),
    }
}

fn answer(
    mut guest: Guest,
    call: impl FnOnce(&mut [u8], &mut InstanceState) -> Result<(), Errno>,
) -> Errno {
    let Some(Extern::Memory(memory)) = guest.get_export("memory") else { return BAD_ADDRESS };
    let (memory, data) = memory.data_and_store_mut(&mut guest);
    call(memory, data).err().unwrap_or(SUCCESS)
}

fn slice(memory: &mut [u8], at: u32, length: u32) -> Result<&mut [u8], Errno> {
    let rest = memory.get_mut(at as usize..);
    rest.and_then(|rest| rest.get_mut(..length as usize)).ok_or(BAD_ADDRESS)
}

fn put(memory: &mut [u8], at: u32, bytes: &[u8]) -> Result<(), Errno> {
    slice(memory, at, bytes.len() as u32).map(|target| target.copy_from_slice(bytes))
}
