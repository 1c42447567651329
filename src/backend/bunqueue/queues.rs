//! The queues, and how near each is to the size at which the server evicts.

use super::{Bunqueue, NO_DISCARD};
use crate::backend::fault::{Fault, FaultKind};
use crate::backend::field;
use crate::domain::format::json::Json;
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::letter::Queue;
use crate::domain::text::Text;

const QUEUES_A_PAGE: usize = 500;
const OLDEST_CAPACITY: Millis = MINUTE;

/// A queue's `maxEntries`, and when it was read.
pub type Capacity = (Option<usize>, Millis);

impl Bunqueue {
    pub(super) async fn read_queues(&self) -> Result<Vec<Queue>, Fault> {
        let (mut queues, mut offset) = (Vec::<Queue>::new(), 0);
        loop {
            let body = self.api.get(&format!("/dashboard/queues?limit={QUEUES_A_PAGE}&offset={offset}")).await?;
            let reply = body.json()?;
            let listed = reply.get("queues").filter(|listed| listed.is_array());
            let known = queues.len();
            for row in listed.ok_or_else(|| Fault::lacking("a \"queues\" list", reply))?.items() {
                let queue = self.read_queue(row).await?;
                offset += 1;
                if !queues[..known].iter().any(|earlier| earlier.name == queue.name) {
                    queues.push(queue);
                }
            }
            if queues.len() == known || reply.get("total").and_then(Json::count) <= Some(offset) {
                return Ok(queues);
            }
        }
    }

    async fn read_queue(&self, row: Json<'_>) -> Result<Queue, Fault> {
        let [name, count, is_paused] = row.pick(["name", "dlq", "paused"]);
        let (Some(name), Some(count)) = (field(name), count.and_then(Json::count)) else {
            return Err(Fault::unexpected("A queue has no name, or no count of dead letters."));
        };
        let mut queue =
            Queue { replay: self.replay, discard: Err(NO_DISCARD), ..Queue::new(name.clone(), Some(count)) };
        if is_paused.and_then(Json::boolean) == Some(true) {
            queue.replay_warnings.push(format!("The queue {name} is paused, so replayed letters will only wait."));
        }
        let capacity = if count == 0 { None } else { self.capacity(&name).await? };
        if let Some(most) = capacity.filter(|most| count >= most - most / 10) {
            queue.notice = Some(format!(
                "{name} holds {count} of at most {most} dead letters. Beyond that, bunqueue deletes the oldest. \
                 Export them, or raise the queue's maxEntries."
            ));
            // A full queue's count stays the same while its letters change.
            let stats = self.get_in(&name, "dlq/stats").await?;
            queue.revision = stats.json()?.pointer("/stats/newestEntry").map(|newest| newest.raw().into());
        }
        Ok(queue)
    }

    async fn capacity(&self, queue: &Text) -> Result<Option<usize>, Fault> {
        let (known, now) = (self.capacities.borrow().get(queue).copied(), self.clock.elapsed());
        if let Some((most, _)) = known.filter(|(_, read_at)| now - read_at < OLDEST_CAPACITY) {
            return Ok(most);
        }
        let most = match self.get_in(queue, "dlq-config").await {
            Ok(body) => body.json()?.pointer("/config/maxEntries").and_then(Json::count),
            // A queue that cannot be asked does not hide the others.
            Err(fault) if fault.is_refusal() || fault.kind == FaultKind::Unexpected => None,
            Err(fault) => return Err(fault),
        };
        self.capacities.borrow_mut().insert(queue.clone(), (most, now));
        Ok(most)
    }
}
