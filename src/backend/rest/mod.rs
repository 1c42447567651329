//! Any JSON API, by templates and pointers in the configuration. `docs/rest.md` describes them.

mod fields;
mod id;
mod links;
mod listing;
mod mapping;
mod proposal;
mod reading;
mod source;
mod template;

use std::cell::Cell;
use std::rc::Rc;

use self::fields::ItemStatus;
use self::listing::{ListQuirks, STARTS_AT_ZERO};
use self::mapping::{Mapping, Write};
use self::proposal::{Draft, envelope};
use self::source::{follow, hint};
use self::template::Value;
use super::adapter::{Backend, Background, LetterState, Page, Position, Reply, WriteRequest, WriteResult};
use super::api::{Api, unaddressable};
use super::fault::{Fault, FaultKind};
use super::{BackendType, id_field};
use crate::domain::format::json::Json;
use crate::domain::letter::{Action, BackendProfile, Editing, FailureShows, Identity, Queue};
use crate::domain::text::Text;

pub use proposal::Proposal;

pub const TYPE: BackendType = BackendType {
    name: "rest",
    is_remote: true,
    keys: mapping::KEYS,
    build: |settings, deps| match Draft::read(settings, &deps.api)? {
        Some(draft) => Ok(Rc::new(draft)),
        None => Ok(Rc::new(Rest::new(deps.api, Mapping::read(settings)?))),
    },
};

struct Rest {
    api: Rc<Api>,
    mapping: Mapping,
    list_quirks: ListQuirks,
    omits_errors: Cell<bool>,
    /// An item's queue field is not the name that `queues` gave.
    renames_queues: Cell<bool>,
}

impl Backend for Rest {
    fn profile(&self) -> BackendProfile {
        let Mapping { list, get, replay, fields, .. } = &self.mapping;
        let uses = |name| self.mapping.replay_uses(name);
        let gets_new_id = replay.as_ref().is_some_and(|replay| replay.new_id.is_some());
        let failure_shows = match get {
            Some(_) if fields.has_word_for(ItemStatus::Succeeded) && (gets_new_id || fields.maps("failedAt")) => {
                FailureShows::OnRequest
            }
            _ if gets_new_id || fields.maps("lineage") || fields.maps("failedAt") => FailureShows::InList,
            _ => FailureShows::Never,
        };
        BackendProfile {
            largest_page: list.page_size,
            lists_without_errors: self.omits_errors.get(),
            failure_shows,
            editing: match self.mapping.edit {
                Some(_) => Ok(Editing::Separate),
                None if uses("payload") => Ok(Editing::WithReplay),
                None => Err(
                    "The configuration maps no \"edit\" request for this backend, and its \"replay\" has no {payload}.",
                ),
            },
            adding: self
                .mapping
                .enqueue
                .as_ref()
                .map(drop)
                .ok_or("The configuration maps no \"enqueue\" request for this backend."),
            can_reextract: uses("reextract"),
            takes_force: uses("force"),
            takes_one_write_at_a_time: self.mapping.takes_one_write_at_a_time,
            ..BackendProfile::default()
        }
    }

    fn list_path(&self) -> String {
        self.mapping.list.request.path(&[])
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move {
            let Some(queues) = &self.mapping.queues else { return Ok(vec![self.queue("".into(), None)]) };
            let body = queues.request.ask(&self.api, &[]).await?;
            let reply = body.json_or_null()?;
            let miss = |key: &str, json: Json, pointer: &str| {
                Fault::unexpected(&format!("\"queues.{key}\" ({pointer}) found nothing.{}", hint(json, pointer)))
            };
            let queue = |item: Json| {
                let name = id_field(item.pointer(&queues.name)).ok_or_else(|| miss("name", item, &queues.name))?;
                Ok(self.queue(name, queues.count.as_ref().and_then(|count| item.pointer(count)?.count())))
            };
            let items = reply.pointer(&queues.items).filter(|items| items.is_array() || items.is_null());
            items.ok_or_else(|| miss("items", reply, &queues.items).quoting(reply))?.items().map(queue).collect()
        })
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(self.read_page(queue, position))
    }

    fn check<'a>(&'a self, queue: &'a Text) -> Reply<'a, Vec<String>> {
        Box::pin(self.check_list(queue))
    }

    fn fetch<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(self.read_state(identity))
    }

    fn inspect<'a>(&'a self, identity: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(self.read_with_payload(identity))
    }

    fn background<'a>(&'a self, identity: &'a Identity) -> Reply<'a, Background> {
        Box::pin(async move { Ok(Background { stack: self.read_stack(identity).await?, ..Background::default() }) })
    }

    fn write<'a>(&'a self, write: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let (Mapping { replay, discard, purge, .. }, identity) = (&self.mapping, write.permit.identity());
            let (mapped, mut values) = match write.permit.action() {
                Action::Replay => (replay, self.values_for(identity)?),
                Action::Discard => (discard, self.values_for(identity)?),
                Action::Purge => (purge, vec![Value::text("queue", &identity.queue)]),
            };
            values.extend([Value::bare("force", write.force), Value::bare("reextract", write.reextract)]);
            self.send(mapped.as_ref(), write, values).await
        })
    }

    fn edit<'a>(&'a self, write: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            self.send(self.mapping.edit.as_ref(), write, self.values_for(write.permit.identity())?).await
        })
    }

    fn add<'a>(&'a self, write: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async move {
            let values = vec![
                Value::text("queue", &write.permit.identity().queue),
                Value::text("type", write.kind.as_deref().unwrap_or_default()),
            ];
            let enqueue = self.mapping.enqueue.as_ref();
            let in_path =
                values.iter().filter(|value| enqueue.is_some_and(|enqueue| enqueue.request.has_in_path(value.name)));
            if let Some(restriction) = unaddressable(&in_path.map(|value| &*value.text).collect::<Vec<_>>()) {
                return Err(Fault::new(FaultKind::Refused(400), restriction.reason()));
            }
            self.send(enqueue, write, values).await
        })
    }
}

impl Rest {
    fn new(api: Rc<Api>, mapping: Mapping) -> Self {
        Self {
            api,
            mapping,
            list_quirks: ListQuirks::default(),
            omits_errors: Cell::default(),
            renames_queues: Cell::default(),
        }
    }

    async fn send(
        &self,
        mapped: Option<&Write>,
        write: &WriteRequest,
        mut values: Vec<Value>,
    ) -> Result<WriteResult, Fault> {
        let Write { request, ok, new_id } = mapped.ok_or_else(Fault::unsupported)?;
        if request.uses("payload") {
            values.push(Value::bare("payload", write.payload()?));
        }
        let sent = self.api.write(write, request.method, &request.path(&values), request.body(&values)).await;
        let body = sent.map_err(|fault| fault.blaming(&request.key))?;
        let reply = body.json().unwrap_or(Json::NULL);
        let is_ok = match ok {
            Some(ok) => ok
                .holds_in(reply)
                .ok_or_else(|| Fault::lacking(&format!("the value that \"ok\" points to ({})", ok.at), reply))?,
            // Even unmapped, a reply that says it failed is believed.
            None => !envelope::says_not_ok(reply),
        };
        if !is_ok {
            return Err(Fault::new(FaultKind::Refused(200), "").quoting(reply));
        }
        let new_id = new_id.as_ref().and_then(|pointer| id_field(Some(Json::from_raw(&follow(reply, pointer)?))));
        Ok(WriteResult {
            is_deferred: body.is_deferred(),
            new_id: new_id.filter(|id| *id != write.permit.identity().id),
        })
    }

    fn queue(&self, name: Text, count: Option<usize>) -> Queue {
        let Mapping { replay, discard, purge, .. } = &self.mapping;
        let is_safe = self.mapping.queues.is_none() || unaddressable(&[&name]).is_none();
        Queue {
            replay: replay.as_ref().map(drop).ok_or("The configuration maps no \"replay\" request for this backend."),
            discard: discard
                .as_ref()
                .map(drop)
                .ok_or("The configuration maps no \"discard\" request for this backend."),
            purge: purge
                .as_ref()
                .map(|_| is_safe.then_some(()).ok_or("This queue's name cannot be put in a URL safely.")),
            notice: (self.list_quirks.first_page.get() == Some(0)).then(|| STARTS_AT_ZERO.into()),
            ..Queue::new(name, count)
        }
    }
}
