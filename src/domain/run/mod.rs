//! Runs: every write, of one letter or a million, from its frozen plan to its receipt.
//!
//! A run is nothing but the records in an append-only log. The ledger folds them into the present state, from which the
//! duplicate guard, the receipts and the audit log are read. The machine decides what a run does next.
//!
//! Records are numbered from 1. Fields such as `changed_in` and `forced_to` hold those numbers.

pub mod audit;
mod backend_id;
mod guard;
mod keep_trying;
mod ledger;
pub mod machine;
mod model;
mod outcome;
mod pace;
mod page;
mod plan;
mod record;
mod remark;
mod repair;
mod snapshot;
mod stop_rule;

pub use backend_id::BackendId;
pub use guard::{Claim, Guard, GuardLimits, OnBackend, WritePermit};
pub use keep_trying::KeepTrying;
pub use ledger::{Ledger, PageRef};
pub use model::{Run, RunSummary, Steering, Trial};
pub use outcome::{Outcome, Tally};
pub use pace::Pace;
pub use page::{LETTERS_IN_A_PAGE, Progress, RunLine};
pub use plan::{Answers, Connection, Inclusion, Plan, PlanGroup, Planned, Preview, RunRequest, Surroundings};
pub use record::{Event, GroupNote, Intent, Record, State, StateChange, Step, Target};
pub use remark::{HELD, RecordedRemark, Remark, RemarkKind, RuleRemark, read_end};
pub use repair::{Contents, Digests, EditState, NewMessage, Repair};
pub use snapshot::{INDEX_PREFIX, SNAPSHOT_PREFIX, Snapshot};
pub use stop_rule::trial_failure;
