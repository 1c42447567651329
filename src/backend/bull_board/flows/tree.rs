//! The `/flow` route, which gives a job's whole flow with each member's state.

use crate::backend::adapter::FlowJob;
use crate::backend::bull_board::BullBoard;
use crate::backend::bull_board::routes::{is_missing_route, job_path};
use crate::backend::fault::Fault;
use crate::backend::field;
use crate::domain::format::json::Json;
use crate::domain::letter::Identity;

impl BullBoard {
    /// Parents come before their children. `None` if the board lacks the route.
    pub(super) async fn read_tree(&self, identity: &Identity, query: &str) -> Result<Option<Vec<FlowJob>>, Fault> {
        if !self.routes.has_flow() {
            return Ok(None);
        }
        let body = match self.find(&format!("{}/flow{query}", job_path(&identity.queue, &identity.id)?)).await {
            Err(fault) if is_missing_route(&fault) => return Ok(None),
            found => found?,
        };
        let Some(body) = body else { return Ok(Some(vec![missing(identity)])) };
        let (mut tree, mut pending) = (Vec::new(), Vec::from_iter(body.json()?.get("flowRoot").map(|root| (0, root))));
        while let Some((depth, node)) = pending.pop() {
            let [id, queue, name, state, children] = node.pick(["id", "queueName", "name", "state", "children"]);
            let [id, queue, state] = [id, queue, state].map(|text| field(text).unwrap_or_default());
            tree.push(FlowJob { depth, queue, id, name: field(name), state });
            let children: Vec<_> = children.into_iter().flat_map(Json::items).collect();
            pending.extend(children.into_iter().rev().map(|child| (depth + 1, child)));
        }
        Ok(Some(tree))
    }
}

/// The job's descendants. `None` if it is not in the tree, which the board cuts short and roots only in its own queues.
pub fn below<'a>(tree: &'a [FlowJob], identity: &Identity) -> Option<&'a [FlowJob]> {
    let position = tree.iter().position(|job| job.is(identity))?;
    let after = &tree[position + 1..];
    Some(&after[..after.iter().take_while(|job| job.depth > tree[position].depth).count()])
}

fn missing(Identity { queue, id, .. }: &Identity) -> FlowJob {
    FlowJob { depth: 0, queue: queue.clone(), id: id.clone(), name: None, state: "unknown".into() }
}
