//! The host's side of the waPC protocol.

use wasmtime::{Extern, Linker, Memory, Result};

use super::limits::ModuleFault;
use super::state::{Guest, HostCall, InstanceState};

/// The most of a module's error or log line that is passed on.
const MAX_TEXT_BYTES: usize = 4096;

pub fn link(linker: &mut Linker<InstanceState>) -> Result<()> {
    linker
        .func_wrap("wapc", "__guest_request", |mut guest: Guest, operation: u32, payload: u32| {
            write(&mut guest, operation, |state| state.operation.as_bytes())?;
            write(&mut guest, payload, |state| &state.payload)
        })?
        .func_wrap("wapc", "__guest_response", |mut guest: Guest, pointer: u32, length: u32| {
            guest.data_mut().guest_reply = Some(read(&mut guest, pointer, length)?.to_vec());
            Result::<()>::Ok(())
        })?
        .func_wrap("wapc", "__guest_error", |mut guest: Guest, pointer: u32, length: u32| {
            guest.data_mut().guest_error = Some(read_text(&mut guest, pointer, length)?);
            Result::<()>::Ok(())
        })?
        .func_wrap("wapc", "__console_log", |mut guest: Guest, pointer: u32, length: u32| {
            let line = read_text(&mut guest, pointer, length)?;
            tracing::debug!(line, "a policy wrote to its console");
            Result::<()>::Ok(())
        })?
        .func_wrap("wapc", "__host_response_len", |guest: Guest| {
            guest.data().host_reply.len() as u32
        })?
        .func_wrap("wapc", "__host_response", |mut guest: Guest, pointer: u32| {
            write(&mut guest, pointer, |state| &state.host_reply)
        })?
        .func_wrap("wapc", "__host_error_len", |guest: Guest| guest.data().host_error.len() as u32)?
        .func_wrap("wapc", "__host_error", |mut guest: Guest, pointer: u32| {
            write(&mut guest, pointer, |state| &state.host_error)
        })?
        .func_wrap_async("wapc", "__host_call", |guest, spans| Box::new(host_call(guest, spans)))?;
    Ok(())
}

/// Four pairs of pointer and length.
type Spans = (u32, u32, u32, u32, u32, u32, u32, u32);

async fn host_call(mut guest: Guest<'_>, spans: Spans) -> Result<u32> {
    let call = HostCall {
        binding: read_text(&mut guest, spans.0, spans.1)?,
        namespace: read_text(&mut guest, spans.2, spans.3)?,
        operation: read_text(&mut guest, spans.4, spans.5)?,
        payload: read(&mut guest, spans.6, spans.7)?.to_vec(),
    };
    let state = guest.data_mut();
    state.waiting_for = Some(format!("{}/{}", call.namespace, call.operation));
    let answer = state.host.answer(&call).await;
    state.waiting_for = None;
    let succeeded = answer.is_ok();
    (state.host_reply, state.host_error) = match answer {
        Ok(reply) => (reply, Vec::new()),
        Err(error) => (Vec::new(), error.into_bytes()),
    };
    state.host_reply_memory.resize(state.host_reply.len())?;
    Ok(succeeded.into())
}

fn memory(guest: &mut Guest) -> Result<Memory> {
    let memory = guest.get_export("memory").and_then(Extern::into_memory);
    Ok(memory.ok_or_else(|| ModuleFault::Failed("it exports no memory".into()))?)
}

fn span(memory: &mut [u8], pointer: u32, length: usize) -> Result<&mut [u8]> {
    let span = memory.get_mut(pointer as usize..).and_then(|rest| rest.get_mut(..length));
    Ok(span.ok_or(ModuleFault::BadPointer { pointer, length })?)
}

/// That part of the guest's memory, to read or to write.
pub fn read<'a>(guest: &'a mut Guest, pointer: u32, length: u32) -> Result<&'a mut [u8]> {
    span(memory(guest)?.data_mut(guest), pointer, length as usize)
}

fn read_text(guest: &mut Guest, pointer: u32, length: u32) -> Result<String> {
    let bytes = read(guest, pointer, length)?;
    Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_TEXT_BYTES)]).into_owned())
}

fn write(guest: &mut Guest, pointer: u32, source: fn(&InstanceState) -> &[u8]) -> Result<()> {
    let (memory, state) = memory(guest)?.data_and_store_mut(guest);
    let bytes = source(state);
    span(memory, pointer, bytes.len())?.copy_from_slice(bytes);
    Ok(())
}
