//! Changing a job's data, and adding a job.

use super::routes::job_path;
use crate::backend::adapter::WriteRequest;
use crate::backend::api::{encode, unaddressable};
use crate::backend::bull_board::BullBoard;
use crate::backend::fault::Fault;
use crate::backend::{FaultKind, Method, WriteResult, id_field};
use crate::domain::format::json::{self, quote};
use crate::domain::letter::Capability;

/// A board's formatter changes the data that it shows, and nothing in its replies says that there is one.
const NOT_OPTED_IN: &str = "This board may show payloads redacted, and that would be written back. If it has no \
                            formatter for job data, set \"edit\": true on the backend.";

impl BullBoard {
    pub(super) fn allows_editing(&self) -> Capability {
        if self.is_editable { Ok(()) } else { Err(NOT_OPTED_IN) }
    }

    /// The board does not check the job's state, so this too relies on the look.
    pub(super) async fn update_data(&self, request: &WriteRequest) -> Result<WriteResult, Fault> {
        let (identity, body) = (request.permit.identity(), json::object([("jobData", request.payload()?.into())]));
        let path = format!("{}/update-data", job_path(&identity.queue, &identity.id)?);
        self.send(request, Method::Patch, &path, Some(body)).await.map(|_| WriteResult::default())
    }

    /// With no id, since the board answers 200 and adds nothing if the id is taken.
    pub(super) async fn add_job(&self, request: &WriteRequest) -> Result<WriteResult, Fault> {
        let queue = &request.permit.identity().queue;
        if let Some(restriction) = unaddressable(&[queue]) {
            return Err(Fault::new(FaultKind::Refused(400), restriction.reason()));
        }
        let name = quote(request.kind.as_deref().unwrap_or("__default__"));
        let body = json::object([("name", name), ("data", request.payload()?.into()), ("options", "{}".into())]);
        let reply = self.send(request, Method::Post, &format!("/api/queues/{}/add", encode(queue)), Some(body)).await?;
        Ok(WriteResult { new_id: id_field(reply.json()?.pointer("/job/id")), ..WriteResult::default() })
    }
}
