//! Reads one letter, from an item of the list or by a request of its own.

use super::Rest;
use super::fields::{Item, ItemStatus, lines};
use super::mapping::Mapping;
use super::source::follow;
use super::template::{Template, Value};
use crate::backend::adapter::LetterState;
use crate::backend::api::unaddressable;
use crate::backend::fault::{Fault, FaultKind};
use crate::backend::field;
use crate::domain::format::json::{Json, quote};
use crate::domain::letter::{FetchedLetter, Identity, Letter, Restriction, Status};
use crate::domain::text::Text;

const UNMAPPED_STATUS: Restriction =
    Restriction::Unsafe("The configuration's \"statuses\" does not list this letter's status, so it may not be dead.");
const ROUTE_WORD: Restriction =
    Restriction::Unsafe("This id is also a word in one of the API's routes, so a request for it is not safe.");

impl Rest {
    pub(super) fn read_listed(&self, queue: &Text, position: usize, json: Json, key: Option<&str>) -> FetchedLetter {
        let Mapping { fields, get, queues, .. } = &self.mapping;
        let Some(id) = fields.id.find(json, key) else { return FetchedLetter::unreadable(queue, position, json) };
        let item = fields.find_in(json);
        let named = field(item.get("queue"));
        let letter = item.letter(named.clone().filter(|_| queues.is_none()).unwrap_or_else(|| queue.clone()), id);
        let is_error_unread = get.is_some() && fields.maps("error") && item.raw("error").is_none();
        self.omits_errors.update(|omits| omits || is_error_unread);
        self.renames_queues.update(|renames| renames || named.is_some_and(|named| named != letter.identity.queue));
        // Where only `get` has the status, the list has only dead letters.
        let status = item.status().unwrap_or(if get.is_some() { ItemStatus::Pending } else { ItemStatus::Other });
        let restriction =
            (status == ItemStatus::Other).then_some(UNMAPPED_STATUS).or_else(|| self.restriction(&letter.identity));
        let has_more_to_read = get.is_some() || fields.fetched("payload").is_some();
        FetchedLetter {
            payload: self.payload_in(&item, json).or_else(|| (!has_more_to_read).then(|| Json::NULL.raw().into())),
            letter: Letter { is_error_unread, restriction, ..letter },
            status: match status {
                ItemStatus::Pending | ItemStatus::Other => Status::Pending,
                ItemStatus::Replayed | ItemStatus::Succeeded => Status::Replayed,
                ItemStatus::Discarded => Status::Discarded,
            },
            is_stamp_assumed: false,
        }
    }

    /// The item that `get` returns, as JSON. `None` if there is no `get`, or it does not find the letter.
    pub(super) async fn get_item(&self, identity: &Identity) -> Result<Option<String>, Fault> {
        let Some(get) = &self.mapping.get else { return Ok(None) };
        let body = match get.request.ask(&self.api, &self.values_for(identity)?).await {
            Err(fault)
                if fault.is_not_found()
                    || fault.status() == Some(410)
                    || (fault.status().is_some() && fault.status() == get.gone_status) =>
            {
                return Ok(None);
            }
            body => body?,
        };
        let reply = body.json_or_null()?;
        if get.gone.as_ref().is_some_and(|gone| gone.holds_in(reply) == Some(true)) {
            return Ok(None);
        }
        let item = follow(reply, &get.item).filter(|item| {
            self.mapping.fields.id.find(Json::from_raw(item), Some(&identity.id)).as_ref() == Some(&identity.id)
        });
        item.map(|item| Some(item.into())).ok_or_else(|| {
            Fault::lacking("the letter that was asked for", reply).advising("Check \"get.path\" and \"get.item\".")
        })
    }

    pub(super) async fn read_state(&self, identity: &Identity) -> Result<LetterState, Fault> {
        let Some(json) = self.get_item(identity).await? else {
            return Ok(if self.mapping.get.is_some() { LetterState::NotFound } else { LetterState::Unsupported });
        };
        let (json, item) = (Json::from_raw(&json), self.mapping.fields.find_in(Json::from_raw(&json)));
        let status = item
            .status()
            .ok_or_else(|| Fault::lacking("the \"fields.status\" that says whether the letter is still dead", json))?;
        let queue =
            field(item.get("queue")).filter(|_| !self.renames_queues.get()).unwrap_or_else(|| identity.queue.clone());
        let mut letter = item.letter(queue, identity.id.clone());
        // A stamp that this reply does not have at all cannot be compared.
        let (stamps, has_failure_stamp) = (&mut letter.identity, item.raw("failedAt").is_some());
        if item.raw("createdAt").is_none() {
            stamps.created_at = identity.created_at;
        }
        if !has_failure_stamp {
            (stamps.failed_at, stamps.unread_stamps) = (identity.failed_at, identity.unread_stamps.clone());
        }
        Ok(match status {
            ItemStatus::Pending => {
                let payload = self
                    .payload_in(&item, json)
                    .or_else(|| self.mapping.fields.fetched("payload").is_none().then(|| Json::NULL.raw().into()));
                let is_stamp_assumed = self.mapping.fields.maps("failedAt") && !has_failure_stamp;
                LetterState::Dead(Box::new(FetchedLetter {
                    letter,
                    payload,
                    status: Status::Pending,
                    is_stamp_assumed,
                }))
            }
            _ if identity.created_at.is_some() && stamps.created_at != identity.created_at => LetterState::Gone,
            ItemStatus::Succeeded => LetterState::Succeeded,
            ItemStatus::Replayed | ItemStatus::Other => LetterState::Waiting,
            ItemStatus::Discarded => LetterState::Gone,
        })
    }

    /// Like `read_state`, but also fetches a payload that takes a request of its own.
    pub(super) async fn read_with_payload(&self, identity: &Identity) -> Result<LetterState, Fault> {
        let mut fetched = match self.read_state(identity).await? {
            LetterState::Dead(fetched) => fetched,
            LetterState::Unsupported if self.mapping.fields.fetched("payload").is_some() => Box::new(FetchedLetter {
                letter: Letter { identity: identity.clone(), ..Letter::default() },
                ..FetchedLetter::default()
            }),
            other => return Ok(other),
        };
        fetched.payload = self.read_field("payload", identity).await?.map(Text::from).or(fetched.payload);
        Ok(LetterState::Dead(fetched))
    }

    pub(super) async fn read_stack(&self, identity: &Identity) -> Result<Option<Text>, Fault> {
        Ok(self.read_field("stack", identity).await?.map(|stack| lines(Json::from_raw(&stack)).into()))
    }

    /// A field from its own request, as JSON. Without a pointer it is the whole reply, which may be any text.
    async fn read_field(&self, name: &str, identity: &Identity) -> Result<Option<String>, Fault> {
        let Some((source, request)) = self.mapping.fields.fetched(name) else { return Ok(None) };
        let values = self.values_for(identity)?;
        let text = self
            .api
            .read_text(request.method, &request.path(&values), request.body(&values))
            .await
            .map_err(|fault| fault.blaming(&request.key))?;
        let json = Json::parse(&text).map_or_else(|_| quote(&text), |json| json.raw().into());
        Ok(source.find(Json::from_raw(&json)).map(String::from))
    }

    pub(super) fn values_for(&self, identity: &Identity) -> Result<Vec<Value>, Fault> {
        match self.restriction(identity) {
            Some(restriction) => Err(Fault::new(FaultKind::Refused(400), restriction.reason())),
            None => Ok(self
                .mapping
                .fields
                .id
                .values(&identity.id)
                .into_iter()
                .chain([Value::text("queue", &identity.queue)])
                .collect()),
        }
    }

    /// Where no payload is mapped, the item itself is shown and searched.
    fn payload_in(&self, item: &Item, json: Json) -> Option<Text> {
        if self.mapping.fields.maps("payload") {
            item.get("payload").map(|payload| payload.raw().into())
        } else {
            Some(json.raw().into())
        }
    }

    fn restriction(&self, Identity { queue, id, .. }: &Identity) -> Option<Restriction> {
        let mapping = &self.mapping;
        let is_in_path = |name| mapping.letter_requests().any(|request| request.has_in_path(name));
        let others = mapping.purge.iter().map(|purge| &purge.request).chain([&mapping.list.request]);
        let is_route = |part: &str| {
            mapping
                .letter_requests()
                .chain(others.clone())
                .flat_map(Template::words)
                .any(|word| word.eq_ignore_ascii_case(part))
        };
        let of_part = |part: &Value| {
            unaddressable(&[&part.text])
                .or_else(|| (is_in_path(part.name) && is_route(&part.text)).then_some(ROUTE_WORD))
        };
        mapping
            .fields
            .id
            .values(id)
            .iter()
            .find_map(of_part)
            .or_else(|| unaddressable(&[queue]).filter(|_| is_in_path("queue")))
    }
}
