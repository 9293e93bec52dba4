//! Reads a review's body, within limits of size, time and memory.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use tokio::time::timeout;

use super::refusal::HttpRefusal;
use crate::overload::{Budget, Overload, Share};

const MAX_BYTES: usize = 8 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How much of a refused body is read and dropped, so that its sender gets the answer and no reset.
const MAX_DISCARDED_BYTES: usize = 4 * MAX_BYTES;

/// The body, and the share of `budget` that it takes up.
pub fn read(
    request: Request,
    budget: &Arc<Budget>,
) -> impl Future<Output = Result<(Vec<u8>, Share), HttpRefusal>> + use<> {
    // The headers are not held while the body arrives.
    let checked = check_content_type(request.headers());
    let (mut body, share) = (request.into_body(), budget.share());
    async move {
        let result = match checked {
            Ok(()) => timeout(TIME_LIMIT, collect(&mut body, share)).await,
            Err(refusal) => Ok(Err(refusal)),
        };
        let result = result.map_err(|_| HttpRefusal::TooSlow(TIME_LIMIT))?;
        if result.is_err() {
            // Briefly: a client may announce a body and wait for our word before it sends any.
            let _ = timeout(Duration::from_secs(1), discard(body)).await;
        }
        result
    }
}

async fn collect(body: &mut Body, mut share: Share) -> Result<(Vec<u8>, Share), HttpRefusal> {
    let mut content = Vec::new();
    // All at once, or a crowd of bodies would each get a part of the room and none enough.
    let announced = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    make_room(&mut content, announced, &mut share)?;
    while let Some(frame) = body.frame().await {
        let Ok(chunk) = frame.map_err(HttpRefusal::CutOff)?.into_data() else { continue };
        make_room(&mut content, chunk.len(), &mut share)?;
        content.extend_from_slice(&chunk);
    }
    Ok((content, share))
}

fn make_room(content: &mut Vec<u8>, more: usize, share: &mut Share) -> Result<(), HttpRefusal> {
    let size = content.len().saturating_add(more);
    if size > MAX_BYTES {
        return Err(HttpRefusal::TooLarge(MAX_BYTES));
    }
    if size > content.capacity() {
        let capacity = (2 * content.capacity()).clamp(size, MAX_BYTES);
        if !share.resize(capacity) {
            return Err(Overload::Memory.into());
        }
        content.reserve_exact(capacity - content.len());
    }
    Ok(())
}

fn check_content_type(headers: &HeaderMap) -> Result<(), HttpRefusal> {
    let found =
        String::from_utf8_lossy(headers.get(CONTENT_TYPE).map_or(&[], |value| value.as_bytes()));
    match found
        .split(';')
        .next()
        .unwrap_or_default()
        .trim()
        .eq_ignore_ascii_case("application/json")
    {
        true => Ok(()),
        false => Err(HttpRefusal::ContentType(found.chars().take(100).collect())),
    }
}

async fn discard(mut body: Body) {
    let mut discarded = 0;
    while discarded < MAX_DISCARDED_BYTES
        && let Some(Ok(frame)) = body.frame().await
    {
        discarded += frame.data_ref().map_or(0, |chunk| chunk.len());
    }
}
