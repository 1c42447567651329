//! Turns the chosen letters into a plan that can be confirmed.

use rustc_hash::FxHashSet;

use super::catalog::ListCommand;
use super::runs::{Runs, list_for_purge};
use super::session::Session;
use super::tasks::within;
use crate::domain::cause::Regrouping;
use crate::domain::format::time::{Millis, SECOND};
use crate::domain::inventory::{Inventory, Slot};
use crate::domain::letter::{Action, Letter, Status};
use crate::domain::list::Grouping;
use crate::domain::list::import::read_letters;
use crate::domain::query::{Query, Term};
use crate::domain::run::audit::LineFilter;
use crate::domain::run::{Connection, Outcome, Plan, Planned, Repair, Surroundings};
use crate::domain::text::Text;

/// After this, the dialog shows only the side effects that the list knows of. The gate asks again before each write.
const SIDE_EFFECTS_TIMEOUT: Millis = 5 * SECOND;
/// Above this many letters, one request is timed to estimate how long the run will take.
const MOST_UNTIMED: usize = 100;

/// The letters that a click is about, as they are at that moment.
#[derive(Clone, Debug, Default)]
pub struct Chosen {
    pub slots: Vec<Slot>,
    /// How they were chosen, for the dialog and the audit log.
    pub how: String,
    pub is_hand_picked: bool,
    /// "Re-extract from source" was ticked beside the button.
    pub reextract: bool,
    /// A warning about how the letters were chosen, which the operator must confirm.
    pub warning: Option<&'static str>,
}

impl Session {
    /// Freezes the list of letters. The plan is not complete until it has been reviewed.
    pub fn freeze(&self, action: Action, Chosen { slots, how, is_hand_picked, warning, .. }: Chosen) -> Plan {
        // A mistyped value could be a pasted secret, so it must not reach the log.
        let filter = if self.catalog.has_mistyped_term() {
            "a filter with a mistyped value".into()
        } else {
            Query::parse(&self.catalog.arrangement().query).redacted()
        };
        let scope =
            |filter: &str| if filter.is_empty() || is_hand_picked { how.clone() } else { format!("{how} · {filter}") };
        let mut plan = self.with_surroundings(|surroundings| {
            Plan::freeze(action, &slots, scope(&filter), is_hand_picked, surroundings)
        });
        let terms = self.catalog.without_secrets(&Query::parse(&self.catalog.arrangement().query)).terms;
        plan.shown_scope = scope(&terms.iter().map(Term::label).collect::<Vec<_>>().join(" · "));
        if !is_hand_picked && !self.loader.coverage().is_whole() {
            plan.warnings
                .push("Not every dead letter on the server is loaded. This covers only those that are.".into());
        }
        plan.warnings.extend(warning.map(String::from));
        plan
    }

    /// Completes a plan with its side effects, and with what has already been sent.
    pub async fn review(&self, runs: &Runs, mut plan: Plan) -> Result<Plan, String> {
        let letters: Vec<_> = plan.letters.iter().map(|planned| planned.letter.clone()).collect();
        let side_effects =
            within(&*self.platform, SIDE_EFFECTS_TIMEOUT, self.backend.adapter.side_effects(plan.action, &letters))
                .await;
        if plan.action == Action::Replay && letters.len() > MOST_UNTIMED && runs.sends_from_here() {
            let asked_at = self.platform.elapsed();
            within(&*self.platform, SECOND, self.backend.adapter.fetch(&letters[0].identity)).await;
            plan.connection = Connection {
                round_trip: self.platform.elapsed() - asked_at,
                has_few_connections: self.platform.limits_connections(self.backend.api.url()),
            };
        }
        self.with_surroundings(|surroundings| plan.weigh_side_effects(side_effects.and_then(Result::ok), surroundings));
        runs.consult_guard(self.position, &mut plan).await?;
        self.leave_out_held(runs, &mut plan)?;
        Ok(plan)
    }

    /// Turns a reviewed replay into a fix, by reading its payloads. `None` if the operator cancels the reading.
    pub async fn prepare_fix(&self, mut plan: Plan) -> Result<Option<Plan>, String> {
        self.profile().editing?;
        let slots: Vec<_> = plan.letters.iter().map(|planned| planned.slot).collect();
        let Some(payloads) = self.payloads.read_for_fix(&slots).await? else { return Ok(None) };
        plan.make_repair(Repair::Fix(Vec::new()), payloads);
        Ok(Some(plan))
    }

    /// Plans to send the letters of a JSON Lines export as new messages.
    pub async fn plan_file(&self, runs: &Runs, text: &str) -> Result<Plan, String> {
        self.profile().adding.and(self.policy.allows_writes())?;
        let mut letters = read_letters(text)?;
        // Plans take their letters newest first.
        letters.reverse();
        let count = letters.len();
        let mut inventory = Inventory::new(self.catalog.inventory().causes().with_same_rules(), usize::MAX);
        let mut slots = inventory.receive_all(letters, false);
        let mut seen = FxHashSet::default();
        slots.retain(|slot| seen.insert(*slot));
        inventory.causes_mut().regroup(&Regrouping::default());
        let mut plan = self.with_surroundings(|surroundings| {
            let allows = &|action, letter: &Letter| self.allows_in(action, &letter.identity.queue);
            Plan::freeze(
                Action::Replay,
                &slots,
                "from a file".into(),
                false,
                &Surroundings { inventory: &inventory, allows, ..*surroundings },
            )
        });
        let payloads = plan.letters.iter().map(|planned| inventory.get(planned.slot)?.payload.clone()).collect();
        plan.make_repair(Repair::FromFile, payloads);
        if slots.len() < count {
            plan.warnings.push(format!("The file repeats a letter {} times. Each is sent once.", count - slots.len()));
        }
        let is_listed = |planned: &&Planned| {
            let inventory = self.catalog.inventory();
            let latest = inventory
                .latest(&planned.letter.identity.queue, &planned.letter.identity.id)
                .and_then(|slot| inventory.get(slot));
            latest.is_some_and(|entry| {
                entry.status == Status::Pending
                    && entry.letter.identity.created_at == planned.letter.identity.created_at
            })
        };
        if let listed @ 1.. = plan.letters.iter().filter(is_listed).count() {
            plan.warnings
                .push(format!("The dead-letter queue still has {listed} of these. They stay there, to be discarded."));
        }
        runs.consult_guard(self.position, &mut plan).await?;
        self.leave_out_held(runs, &mut plan)?;
        Ok(plan)
    }

    /// Lists the queue afresh, and plans to purge exactly that.
    pub async fn freeze_purge(&self, queue: &Text) -> Result<Plan, String> {
        self.allows_in(Action::Purge, queue)?;
        let letters = list_for_purge(&*self.backend.adapter, &*self.platform, queue).await?;
        let slots = self.catalog.inventory_mut().receive_all(letters, false);
        self.catalog.apply(ListCommand::ShowNewLetters);
        let name = self.purge_name(queue);
        let mut plan = self.with_surroundings(|surroundings| {
            Plan::freeze(Action::Purge, &slots, format!("all of {name}"), false, surroundings)
        });
        plan.purged_name = Some(name);
        Ok(plan)
    }

    /// The letters of a run that may or may not have been sent, and that the server still lists unchanged.
    pub async fn unconfirmed_in(&self, runs: &Runs, run: &str) -> Result<Vec<Slot>, String> {
        let filter = LineFilter { run: Some(run.into()), outcome: Some(Outcome::Unknown), ..LineFilter::default() };
        let lines = runs.lines(filter).await?;
        Ok(lines.iter().rev().filter_map(|line| self.catalog.inventory().find_pending(&line.target.letter())).collect())
    }

    fn with_surroundings<T>(&self, read: impl FnOnce(&Surroundings) -> T) -> T {
        read(&Surroundings {
            backend: &self.backend.id,
            inventory: &self.catalog.inventory(),
            queues: &self.loader.queues(),
            profile: self.profile(),
            is_across_queues: self.catalog.arrangement().grouping == Grouping::CauseAcrossQueues,
            allows: &|action, letter| self.allows_for(action, letter),
            now: self.platform.now(),
        })
    }
}
