//! A backend that has only `url` and `list`. It reads by the proposed mapping, and cannot write.

use std::cell::OnceCell;
use std::rc::Rc;

use super::model::Proposal;
use crate::backend::adapter::{Backend, LetterState, Page, Position, Reply, WriteRequest, WriteResult};
use crate::backend::api::Api;
use crate::backend::fault::Fault;
use crate::backend::rest::Rest;
use crate::backend::rest::mapping::{KEYS, List, Mapping, read_list};
use crate::domain::format::json::Json;
use crate::domain::format::settings::{Invalid, Section};
use crate::domain::letter::{BackendProfile, Identity, Queue};
use crate::domain::text::Text;

const NOTICE: &str = "These letters are read by a proposed mapping. Open Connection to check it and copy it.";

pub struct Draft {
    api: Rc<Api>,
    settings: String,
    list: List,
    /// Set by the first reply that has a letter.
    proposed: OnceCell<(Proposal, Rest)>,
}

impl Draft {
    /// `None` if more than the list is mapped.
    pub fn read(settings: &Section, api: &Rc<Api>) -> Result<Option<Self>, Invalid> {
        if KEYS.iter().any(|key| *key != "list" && settings.raw(key).is_some()) {
            return Ok(None);
        }
        let list = read_list(settings.required("list", Section::section)?, &[])?;
        Ok(Some(Self { api: api.clone(), settings: settings.json().raw().into(), list, proposed: OnceCell::new() }))
    }

    async fn propose(&self) -> Result<Option<&(Proposal, Rest)>, Fault> {
        if self.proposed.get().is_none()
            && let Some(proposal) = Proposal::make(&self.api, &self.settings, &self.list).await?
        {
            let mut usable = proposal.clone();
            // Without an id the letters show as unreadable, and Connection offers the choice.
            usable.id_pointer().get_or_insert("/id".into());
            let mapping =
                Section::root(Json::from_raw(&usable.backend())).and_then(|settings| Mapping::read(&settings));
            _ = self
                .proposed
                .set((proposal, Rest::new(self.api.clone(), mapping.map_err(|problem| Fault::unexpected(&problem))?)));
        }
        Ok(self.proposed.get())
    }
}

impl Backend for Draft {
    fn profile(&self) -> BackendProfile {
        self.proposed.get().map(|(_, rest)| rest.profile()).unwrap_or_default()
    }

    fn queues(&self) -> Reply<'_, Vec<Queue>> {
        Box::pin(async move {
            let Some((_, rest)) = self.propose().await? else { return Ok(vec![Queue::new("".into(), Some(0))]) };
            Ok(vec![Queue { notice: Some(NOTICE.into()), ..rest.queue("".into(), None) }])
        })
    }

    fn page<'a>(&'a self, queue: &'a Text, position: &'a Position) -> Reply<'a, Page> {
        Box::pin(async move {
            let Some((_, rest)) = self.propose().await? else { return Ok(Page::default()) };
            rest.read_page(queue, position).await
        })
    }

    fn proposal(&self) -> Option<Proposal> {
        self.proposed.get().map(|(proposal, _)| proposal.clone())
    }

    fn fetch<'a>(&'a self, _: &'a Identity) -> Reply<'a, LetterState> {
        Box::pin(async { Ok(LetterState::Unsupported) })
    }

    fn write<'a>(&'a self, _: &'a WriteRequest) -> Reply<'a, WriteResult> {
        Box::pin(async { Err(Fault::unsupported()) })
    }
}
