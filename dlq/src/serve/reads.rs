//! A client's reads of a backend, made by the server's own adapter.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use dlq_console::app::Session;
use dlq_console::backend::team::{Answer, Read};
use dlq_console::backend::{Fault, FaultKind, Page, Position};
use dlq_console::domain::format::json::encode;
use dlq_console::domain::text::Text;
use hmac::{Hmac, Mac};
use serde::Serialize;
use sha2::Sha256;

use super::core::Core;
use crate::configuration::token_variable;

/// Far above any real list, and low enough that an adapter's arithmetic cannot overflow.
const LARGEST_OFFSET: usize = 1 << 30;

/// As JSON. `None` if there is no such backend.
pub async fn answer(core: &Core, backend: usize, read: Read) -> Option<String> {
    let session = core.console.sessions().get(backend)?;
    let adapter = &session.backend.adapter;
    Some(match read {
        Read::Queues => reply(session, adapter.queues().await),
        Read::Page(queue, position) => reply(session, page(core, session, &queue, position).await),
        Read::Peek(queue) => reply(session, async { adapter.peek(known_queue(session, &queue).await?).await }.await),
        Read::Check(queue) => reply(session, async { adapter.check(known_queue(session, &queue).await?).await }.await),
        Read::Fetch(identity) => reply(session, adapter.fetch(&identity).await),
        Read::Inspect(identity) => reply(session, adapter.inspect(&identity).await),
        Read::Background(identity) => reply(session, adapter.background(&identity).await),
        Read::SideEffects(action, letters) => reply(session, adapter.side_effects(action, &letters).await),
    })
}

fn reply<T: Serialize>(session: &Session, result: Result<T, Fault>) -> String {
    let advise = |fault: Fault| match fault.kind {
        FaultKind::Unauthorized => fault.advising(format!(
            "It is dlq serve that the backend refuses. Set {} for it.",
            token_variable(session.name())
        )),
        _ => fault,
    };
    encode(&Answer { profile: session.profile(), result: result.map_err(advise) })
}

/// A queue's name goes into a path, so it must be one that the backend gave.
async fn known_queue<'a>(session: &Session, queue: &'a Text) -> Result<&'a Text, Fault> {
    let is_known = session.loader.queues().iter().any(|known| known.name == *queue)
        || session.backend.adapter.queues().await?.iter().any(|known| known.name == *queue);
    if is_known { Ok(queue) } else { Err(Fault::unexpected("The queue is no longer listed.")) }
}

/// A cursor may be a whole address, so the server signs those that it hands out, and takes no other.
async fn page(core: &Core, session: &Session, queue: &Text, position: Position) -> Result<Page, Fault> {
    let signature = |cursor: &str| {
        let signer = Hmac::<Sha256>::new_from_slice(&core.cursor_key).map_err(|_| Fault::unexpected(""))?;
        Ok::<_, Fault>(signer.chain_update(encode(&(session.position, queue, cursor))))
    };
    let (signed, cursor) = position.cursor.split_once(' ').unwrap_or_default();
    if !position.cursor.is_empty()
        && signature(cursor)?.verify_slice(&STANDARD_NO_PAD.decode(signed).unwrap_or_default()).is_err()
    {
        return Err(Fault::new(
            FaultKind::Refused(400),
            "The cursor is not one of this server's. It may have been restarted.",
        ));
    }
    let limit = position.limit.clamp(1, session.profile().largest_page);
    let position = Position { offset: position.offset.min(LARGEST_OFFSET), limit, cursor: cursor.into() };
    let mut page = session.backend.adapter.page(known_queue(session, queue).await?, &position).await?;
    if let Some(next) = page.next.as_mut().filter(|next| !next.cursor.is_empty()) {
        next.cursor =
            format!("{} {}", STANDARD_NO_PAD.encode(signature(&next.cursor)?.finalize().into_bytes()), next.cursor);
    }
    Ok(page)
}
