//! The only write. A retry whose `jobId` is missing or empty retries the whole queue, and answers 200.

use serde::Serialize;

use crate::backend::adapter::WriteRequest;
use crate::backend::api::{Api, encode, unaddressable};
use crate::backend::fault::{Fault, FaultKind};
use crate::backend::transport::Method;
use crate::domain::format::json::{self, Json};
use crate::domain::letter::Identity;

/// The retry of one job. Its fields are private, so there is none without an id in the form that the server generates.
pub struct Retry<'a> {
    queue: &'a str,
    id: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RetryBody<'a> {
    job_id: &'a str,
}

impl<'a> Retry<'a> {
    pub const CHOSEN_ID: &'static str =
        "This job's id was chosen by its producer, who can give it to a new job. A retry could then run that one.";

    pub fn of(Identity { queue, id, .. }: &'a Identity) -> Result<Self, &'static str> {
        const UUID_V7: &[u8] = b"xxxxxxxx-xxxx-7xxx-xxxx-xxxxxxxxxxxx";
        let fits = |(byte, &form): (u8, &u8)| if form == b'x' { byte.is_ascii_hexdigit() } else { byte == form };
        if id.len() != UUID_V7.len() || !id.bytes().zip(UUID_V7).all(fits) {
            return Err(Self::CHOSEN_ID);
        }
        unaddressable(&[queue]).map_or(Ok(Self { queue, id }), |restriction| Err(restriction.reason()))
    }

    pub async fn send(self, api: &Api, request: &WriteRequest) -> Result<(), Fault> {
        let (path, body) =
            (format!("/queues/{}/dlq/retry", encode(self.queue)), json::encode(&RetryBody { job_id: self.id }));
        let body = api.write(request, Method::Post, &path, Some(body)).await?;
        let reply = body.json()?;
        match reply.get("count").and_then(Json::count).ok_or_else(|| Fault::lacking("a \"count\"", reply))? {
            1 => Ok(()),
            0 => Err(Fault::new(
                FaultKind::Refused(200),
                "It retried nothing: a live job holds the same unique key, or the letter has just left the queue.",
            )),
            count => Err(Fault::new(
                FaultKind::Overreach,
                &format!("It retried {count} jobs. Check that nothing on the way to it drops a request's body."),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_generated_id_makes_a_retry() {
        let is_possible =
            |id: &str| Retry::of(&Identity { queue: "emails".into(), id: id.into(), ..Identity::default() }).is_ok();
        assert!(is_possible("01a2d539-c7cf-71e6-be93-b32f1dce366f"));
        for id in ["", "0", "inv-1", "01a2d539-c7cf-41e6-be93-b32f1dce366f", "01a2d539-c7cf-71e6-be93-b32f1dce366\""] {
            assert!(!is_possible(id), "{id}");
        }
    }
}
