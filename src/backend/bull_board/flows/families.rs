//! Finding a job's children without the `/flow` route: among the failed jobs that have been listed, and the live ones.

use std::cell::{Cell, RefCell};

use futures_util::future::try_join_all;
use futures_util::lock::Mutex;
use rustc_hash::FxHashMap;

use super::Children;
use crate::backend::adapter::FlowJob;
use crate::backend::bull_board::routes::{CAPPED_PAGE, page_path};
use crate::backend::bull_board::{BullBoard, queues};
use crate::backend::fault::Fault;
use crate::backend::id_field;
use crate::domain::format::json::Json;
use crate::domain::format::time::Millis;
use crate::domain::letter::{Affected, Identity};
use crate::domain::text::Text;

/// A search reads every live job, so past this many the board is taken to be unable to tell.
const MOST_LIVE_JOBS: usize = 10_000;
const CHILDREN_READ_AT_ONCE: usize = 6;
/// Reading stops once this many are found unfinished.
const ENOUGH_CHILDREN: usize = 20;

#[derive(Default)]
pub struct Families {
    /// By the parent's id.
    children: RefCell<FxHashMap<Text, Vec<Child>>>,
    /// The latest failure that has been read, by the server's clock.
    newest_failure: Cell<Option<Millis>>,
    /// `newest_failure` when the last whole search began. A job gains no children once it has failed.
    searched_to: Mutex<Option<Millis>>,
}

#[derive(Clone)]
pub struct Child {
    parent_queue: Text,
    queue: Text,
    id: Text,
    is_dead_letter: bool,
    pub is_optional: bool,
}

/// What a child's options say of its parent.
pub struct Membership {
    /// As `BullMQ` names it, without the Redis prefix.
    pub parent_queue: Text,
    pub parent_id: Text,
    /// The parent is meant to go on if this child fails.
    is_optional: bool,
    fails_parent: bool,
}

impl Membership {
    pub fn read(options: Json) -> Option<Self> {
        let [id, queue] = options.get("parent")?.pick(["id", "queue"]);
        let is_set = |name: &str| options.get(name).and_then(Json::boolean) == Some(true);
        Some(Self {
            parent_queue: queue?.text().rsplit(':').next()?.into(),
            parent_id: id_field(id)?,
            is_optional: ["ignoreDependencyOnFailure", "removeDependencyOnFailure", "continueParentOnFailure"]
                .into_iter()
                .any(is_set),
            fails_parent: is_set("failParentOnFailure"),
        })
    }

    /// Whether the parent still waits for this child after it has failed.
    pub fn holds_up_parent(&self) -> bool {
        !self.is_optional && !self.fails_parent
    }
}

impl Child {
    pub fn affected(&self) -> Affected {
        Affected { queue: self.queue.clone(), name: self.id.clone(), is_dead_letter: self.is_dead_letter }
    }

    fn is(&self, queue: &str, id: &str) -> bool {
        *self.queue == *queue && *self.id == *id
    }
}

impl Families {
    /// Takes note of a job that has been read. A live one has no failure stamp.
    pub fn note(&self, Identity { queue, id, failed_at, .. }: &Identity, membership: Option<&Membership>) {
        self.newest_failure.set(self.newest_failure.get().max(*failed_at));
        let Some(Membership { parent_queue, parent_id, is_optional, .. }) = membership else { return };
        let mut families = self.children.borrow_mut();
        let children = families.entry(parent_id.clone()).or_default();
        children.retain(|child| !child.is(queue, id));
        children.push(Child {
            parent_queue: parent_queue.clone(),
            queue: queue.clone(),
            id: id.clone(),
            is_dead_letter: failed_at.is_some(),
            is_optional: *is_optional,
        });
    }

    /// They may have completed or gone since they were read.
    pub fn children_of(&self, parent: &Identity) -> Vec<Child> {
        let families = self.children.borrow();
        let children = families.get(&parent.id).into_iter().flatten();
        children.filter(|child| parent.queue.ends_with(&*child.parent_queue)).cloned().collect()
    }

    pub fn is_optional(&self, parent: &Identity, job: &FlowJob) -> bool {
        self.children_of(parent).iter().any(|child| child.is_optional && child.is(&job.queue, &job.id))
    }

    fn forget(&self, parent: &Identity, child: &Child) {
        let mut families = self.children.borrow_mut();
        let Some(children) = families.get_mut(&parent.id) else { return };
        children.retain(|known| !known.is(&child.queue, &child.id));
        if children.is_empty() {
            families.remove(&parent.id);
        }
    }
}

impl BullBoard {
    pub(super) async fn search_children(&self, parent: &Identity) -> Result<Children, Fault> {
        let is_whole = self.search_live_jobs(parent.failed_at).await?;
        let children = self.read_known_children(parent).await?;
        Ok((is_whole || !children.is_empty()).then_some(children))
    }

    /// Those that have not completed, in their present states.
    pub(super) async fn read_known_children(&self, parent: &Identity) -> Result<Vec<FlowJob>, Fault> {
        let mut unfinished = Vec::new();
        for batch in self.families.children_of(parent).chunks(CHILDREN_READ_AT_ONCE) {
            let jobs = try_join_all(batch.iter().map(|child| self.read_relative(&child.queue, &child.id, 1))).await?;
            for (child, job) in batch.iter().zip(jobs) {
                match job.filter(|job| &*job.state != "completed") {
                    Some(job) => unfinished.push(job),
                    None => self.families.forget(parent, child),
                }
            }
            if unfinished.len() >= ENOUGH_CHILDREN {
                break;
            }
        }
        Ok(unfinished)
    }

    /// Makes sure that the live children of every job that failed by `failed_at` are known. Says whether they are.
    pub(super) async fn search_live_jobs(&self, failed_at: Option<Millis>) -> Result<bool, Fault> {
        let mut searched_to = self.families.searched_to.lock().await;
        if searched_to.is_some() && *searched_to >= failed_at {
            return Ok(true);
        }
        let newest_failure = self.families.newest_failure.get().max(failed_at);
        if self.live_job_count() <= MOST_LIVE_JOBS {
            self.read_queues(self.api.get("/api/queues").await?.json()?).await?;
        }
        if self.live_job_count() > MOST_LIVE_JOBS {
            return Ok(false);
        }
        let queues = self.queues.borrow().clone();
        for queue in queues.iter().filter(|queue| queue.has_flows) {
            for (state, count) in &queue.live {
                for page in 1..=count.div_ceil(CAPPED_PAGE) {
                    self.note_live_page(&queue.name, state, page).await?;
                }
            }
        }
        *searched_to = newest_failure;
        Ok(true)
    }

    fn live_job_count(&self) -> usize {
        let queues = self.queues.borrow();
        queues.iter().filter(|queue| queue.has_flows).flat_map(|queue| &queue.live).map(|(_, count)| count).sum()
    }

    async fn note_live_page(&self, queue: &Text, state: &str, page: usize) -> Result<(), Fault> {
        let body = self.api.get(&page_path(queue, state, page, CAPPED_PAGE)).await?;
        for job in queues::jobs_of(body.json()?, queue)? {
            let [id, options] = job.pick(["id", "opts"]);
            if let Some(id) = id_field(id) {
                let identity = Identity { queue: queue.clone(), id, ..Identity::default() };
                self.families.note(&identity, options.and_then(Membership::read).as_ref());
            }
        }
        Ok(())
    }
}
