//! The side effects of writing a job that is part of a `BullMQ` flow.
//!
//! A child names its parent in the list. A parent shows only through the `/flow` route, or by its children naming it.

mod families;
mod tree;

use std::sync::Arc;

use futures_util::future::{join, try_join_all};

use self::families::Membership;
use super::{BullBoard, job, routes};
use crate::backend::adapter::{Backend, FlowJob, LetterState};
use crate::backend::fault::Fault;
use crate::backend::field;
use crate::domain::format::json::Json;
use crate::domain::letter::{Action, Affected, Identity, Letter, SideEffect, SideEffectKind};
use crate::domain::text::Text;

pub use self::families::Families;

/// A dialog asks the server about this many letters. For the others it goes by the list, and the gate asks about all.
const MOST_SURVEYED: usize = 48;
const SURVEYED_AT_ONCE: usize = 6;

/// A job's descendants that have not completed. `None` if the board cannot tell.
type Children = Option<Vec<FlowJob>>;

impl BullBoard {
    /// What the job's own entry gives reason to expect.
    pub(super) fn listed_side_effects(&self, identity: &Identity, options: Json, reason: &str) -> Box<[SideEffect]> {
        let mut effects = Vec::new();
        let membership = Membership::read(options);
        self.families.note(identity, membership.as_ref());
        if let Some(Membership { parent_queue, parent_id, .. }) = membership.filter(Membership::holds_up_parent) {
            let parent = Affected { queue: parent_queue, name: parent_id, is_dead_letter: false };
            effects.push(SideEffect::new(SideEffectKind::RunsParent, vec![parent]));
        }
        if was_failed_by_children(reason) {
            let kinds = [SideEffectKind::DeletesChildren, SideEffectKind::RunsBeforeChildren];
            effects.extend(kinds.map(|kind| SideEffect::new(kind, Vec::new())));
        }
        effects.into()
    }

    /// Any job may be a parent, so a discard always asks. It does so beside the look, which must not grow stale.
    pub(super) async fn fetch_with_family(&self, action: Action, identity: &Identity) -> Result<LetterState, Fault> {
        let early =
            async { if action == Action::Discard { self.children(identity).await.map(Some) } else { Ok(None) } };
        let (found, children) = join(self.fetch(identity), early).await;
        let mut found = found?;
        if let LetterState::Dead(fetched) = &mut found {
            fetched.letter.side_effects = self.trace(action, &fetched.letter, children?).await?.into();
        }
        Ok(found)
    }

    pub(super) async fn survey(&self, action: Action, letters: &[Arc<Letter>]) -> Result<Vec<Vec<SideEffect>>, Fault> {
        let newest = letters.iter().map(|letter| letter.identity.failed_at).max().flatten();
        let is_blind = action == Action::Discard && !self.routes.has_flow() && !self.search_live_jobs(newest).await?;
        let expect = |letter: &Arc<Letter>| self.expected_side_effects(action, letter, is_blind);
        let mut effects: Vec<_> = letters.iter().map(expect).collect();
        let asks_about_all = action == Action::Discard && letters.len() <= MOST_SURVEYED;
        let doubtful = (0..letters.len()).filter(|index| asks_about_all || !effects[*index].is_empty());
        for batch in doubtful.take(MOST_SURVEYED).collect::<Vec<_>>().chunks(SURVEYED_AT_ONCE) {
            let traced = try_join_all(batch.iter().map(|index| self.trace(action, &letters[*index], None))).await?;
            batch.iter().zip(traced).for_each(|(index, traced)| effects[*index] = traced);
        }
        Ok(effects)
    }

    /// From the letter's entry and those of its children, with no request.
    fn expected_side_effects(&self, action: Action, letter: &Letter, is_blind: bool) -> Vec<SideEffect> {
        let (identity, kind) = (&letter.identity, effect_on_children(action));
        let mut effects: Vec<_> = letter.side_effects_of(action).cloned().collect();
        let children = self.families.children_of(identity);
        let children = children.iter().filter(|child| action == Action::Discard || !child.is_optional);
        let affected: Vec<_> = children.map(families::Child::affected).collect();
        if !affected.is_empty() || (is_blind && self.queue_has(&identity.queue, |queue| queue.has_flows)) {
            effects.retain(|effect| effect.kind != kind);
            effects.push(SideEffect::new(kind, affected));
        }
        effects
    }

    /// The side effects as the server's present state has them. `children` saves asking for those again.
    async fn trace(
        &self,
        action: Action,
        letter: &Letter,
        children: Option<Children>,
    ) -> Result<Vec<SideEffect>, Fault> {
        let (identity, kind) = (&letter.identity, effect_on_children(action));
        let expected = self.expected_side_effects(action, letter, false);
        let mut effects = Vec::new();
        for effect in expected.iter().filter(|effect| effect.kind == SideEffectKind::RunsParent) {
            if self.is_any_waiting(&effect.affected).await? {
                effects.push(effect.clone());
            }
        }
        let children = match children {
            Some(children) => children,
            None if action == Action::Discard || !expected.is_empty() => self.children(identity).await?,
            None => Some(Vec::new()),
        };
        let counts = |child: &&FlowJob| action == Action::Discard || !self.families.is_optional(identity, child);
        match children.map(|children| children.iter().filter(counts).map(FlowJob::affected).collect::<Vec<_>>()) {
            Some(affected) if affected.is_empty() => {}
            affected => effects.push(SideEffect::new(kind, affected.unwrap_or_default())),
        }
        Ok(effects)
    }

    /// A parent whose queue is not on the board cannot be read, and is taken to be waiting.
    async fn is_any_waiting(&self, parents: &[Affected]) -> Result<bool, Fault> {
        for Affected { queue, name, .. } in parents {
            let is_on_board = self.queues.borrow().iter().any(|known| known.name == *queue);
            let is_waiting = |parent: FlowJob| !["failed", "completed"].contains(&&*parent.state);
            if !is_on_board || self.read_relative(queue, name, 0).await?.is_some_and(is_waiting) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn children(&self, identity: &Identity) -> Result<Children, Fault> {
        if !self.queue_has(&identity.queue, |queue| queue.has_flows) {
            return Ok(Some(Vec::new()));
        }
        let children =
            match self.read_tree(identity, "?root=node").await?.as_deref().and_then(|tree| tree::below(tree, identity))
            {
                Some(below) => Some(below.to_vec()),
                None => self.search_children(identity).await?,
            };
        Ok(children.map(|children| children.into_iter().filter(|child| &*child.state != "completed").collect()))
    }

    /// The job's flow from its root. Without the route, that is only its parent and its unfinished children.
    pub(super) async fn flow_around(&self, identity: &Identity) -> Result<Vec<FlowJob>, Fault> {
        if !self.queue_has(&identity.queue, |queue| queue.has_flows) || self.routes.allow_writes().is_err() {
            return Ok(Vec::new());
        }
        let tree = self.read_tree(identity, "").await?.filter(|tree| tree::below(tree, identity).is_some());
        let flow = match tree {
            Some(tree) => tree,
            None => self.nearest_relatives(identity).await?,
        };
        Ok(if flow.len() > 1 { flow } else { Vec::new() })
    }

    async fn nearest_relatives(&self, identity: &Identity) -> Result<Vec<FlowJob>, Fault> {
        let Some(body) = self.find(&routes::job_path(&identity.queue, &identity.id)?).await? else {
            return Ok(Vec::new());
        };
        let (job, state) = job::with_state(body.json()?)?;
        let mut flow = Vec::new();
        if let Some(Membership { parent_queue, parent_id, .. }) = job.get("opts").and_then(Membership::read) {
            let queue = parent_queue;
            let unread =
                FlowJob { depth: 0, queue: queue.clone(), id: parent_id.clone(), name: None, state: "unknown".into() };
            flow.push(self.read_relative(&queue, &parent_id, 0).await.ok().flatten().unwrap_or(unread));
        }
        let (depth, queue, id) = (flow.len(), identity.queue.clone(), identity.id.clone());
        flow.push(FlowJob { depth, queue, id, name: field(job.get("name")), state: state.into() });
        let children = self.read_known_children(identity).await?;
        flow.extend(children.into_iter().map(|child| FlowJob { depth: depth + 1, ..child }));
        Ok(flow)
    }

    async fn read_relative(&self, queue: &Text, id: &Text, depth: usize) -> Result<Option<FlowJob>, Fault> {
        let Some(body) = self.find(&routes::job_path(queue, id)?).await? else { return Ok(None) };
        let (job, state) = job::with_state(body.json()?)?;
        Ok(Some(FlowJob {
            depth,
            queue: queue.clone(),
            id: id.clone(),
            name: field(job.get("name")),
            state: state.into(),
        }))
    }
}

fn effect_on_children(action: Action) -> SideEffectKind {
    if action == Action::Replay { SideEffectKind::RunsBeforeChildren } else { SideEffectKind::DeletesChildren }
}

/// By `BullMQ`'s own words.
fn was_failed_by_children(reason: &str) -> bool {
    (reason.starts_with("child ") && reason.ends_with(" failed"))
        || (reason.starts_with("Job ") && reason.contains(" has pending dependencies"))
        || (reason.starts_with("Cannot complete job ") && reason.contains("failed child"))
}
