//! The routes that differ between bull-board's versions, and its errors in each web framework's wrapping.
//!
//! The API names no version, so what a board has is learnt from how it answers.

use std::cell::Cell;

use futures_util::future::join;

use super::BullBoard;
use crate::backend::adapter::{Position, WriteRequest};
use crate::backend::api::{Success, encode, unaddressable};
use crate::backend::fault::{Fault, FaultKind};
use crate::backend::transport::Method;
use crate::domain::format::time::{MINUTE, Millis};
use crate::domain::letter::{Capability, Restriction};

const LARGEST_PAGE: usize = 1000;
/// From 9.10.2, a larger page is refused.
pub const CAPPED_PAGE: usize = 300;
/// An id that no job has, so that only the route decides the answer.
const PROBE_ID: &str = "dlq-console-probe";
/// A route that seemed absent may have been a gateway's bad moment, or the board may be upgraded.
const BETWEEN_PROBES: Millis = 5 * MINUTE;

const NO_JOB_ROUTE: &str = "This bull-board cannot read one job (that came in 5.8.0), so a job could not be checked \
    before it is replayed or discarded. Upgrade bull-board.";

#[derive(Default)]
pub struct Routes {
    is_page_capped: Cell<bool>,
    /// Before 5.8.0.
    lacks_job: Cell<bool>,
    /// Before 6.20.0.
    lacks_flow: Cell<bool>,
    /// Up to 6.18.2, a retry names the state that the job must be in.
    retries_by_state: Cell<bool>,
    next_probe: Cell<Millis>,
}

impl Routes {
    pub fn largest_page(&self) -> usize {
        if self.is_page_capped.get() { CAPPED_PAGE } else { LARGEST_PAGE }
    }

    pub fn has_flow(&self) -> bool {
        !self.lacks_flow.get()
    }

    pub fn allow_writes(&self) -> Capability {
        if self.lacks_job.get() { Err(NO_JOB_ROUTE) } else { Ok(()) }
    }
}

impl BullBoard {
    /// Finds out with two reads which routes the board has. If they fail, the next poll asks again.
    pub(super) async fn probe(&self, queue: &str) {
        let routes = &self.routes;
        let Some(job) = job_path(queue, PROBE_ID).ok().filter(|_| self.clock.elapsed() >= routes.next_probe.get())
        else {
            return;
        };
        let lacks = async |path: &str| match self.find(path).await {
            Err(fault) if is_missing_route(&fault) => Some(true),
            outcome => outcome.ok().map(|_| false),
        };
        let (Some(lacks_job), Some(lacks_flow)) = join(lacks(&job), lacks(&format!("{job}/flow"))).await else {
            return;
        };
        if routes.lacks_flow.replace(lacks_flow) != lacks_flow {
            routes.retries_by_state.set(lacks_flow);
        }
        routes.lacks_job.set(lacks_job);
        routes.next_probe.set(if lacks_job { self.clock.elapsed() + BETWEEN_PROBES } else { Millis::MAX });
    }

    /// Returns the page with its own position, since the board serves only whole pages.
    pub(super) async fn get_page(&self, queue: &str, wanted: &Position) -> Result<(Success, Position), Fault> {
        loop {
            let sized = Position { limit: wanted.limit.min(self.routes.largest_page()), ..wanted.clone() };
            let (offset, limit) = (sized.aligned_offset(), sized.limit);
            match self.api.get(&page_path(queue, "failed", offset / limit + 1, limit)).await {
                // On h3, the refusal comes as a 200.
                outcome if limit > CAPPED_PAGE && refuses_size(&outcome) => self.routes.is_page_capped.set(true),
                outcome => return Ok((outcome?, sized.at(offset))),
            }
        }
    }

    /// `None` only on the board's own word that the job is missing. A missing queue or route is a fault.
    pub(super) async fn find(&self, path: &str) -> Result<Option<Success>, Fault> {
        match self.api.get(path).await.and_then(checked) {
            Err(fault) if is_missing_job(&fault) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// A board without the route does nothing, and the next try takes the other one.
    pub(super) async fn retry(&self, request: &WriteRequest, job_path: &str) -> Result<(), Fault> {
        let by_state = self.routes.retries_by_state.get();
        let outcome = self.put(request, &format!("{job_path}/retry{}", if by_state { "/failed" } else { "" })).await;
        if outcome.as_ref().is_err_and(|fault| fault.kind == FaultKind::WrongPath) {
            self.routes.retries_by_state.set(!by_state);
        }
        outcome
    }

    pub(super) async fn put(&self, request: &WriteRequest, path: &str) -> Result<(), Fault> {
        self.send(request, Method::Put, path, None).await.map(drop)
    }

    pub(super) async fn send(
        &self,
        request: &WriteRequest,
        method: Method,
        path: &str,
        body: Option<String>,
    ) -> Result<Success, Fault> {
        self.api.write(request, method, path, body).await.and_then(checked).map_err(|fault| match fault.kind {
            // The state check of `retry/failed` throws, which the board reports as a 500.
            FaultKind::Failed(500) if says_any(&fault, &["is not in the failed state", "has not failed"]) => {
                Fault { kind: FaultKind::Refused(409), ..fault }
            }
            FaultKind::Refused(404) if is_missing_route(&fault) => Fault { kind: FaultKind::WrongPath, ..fault },
            _ => fault,
        })
    }
}

/// On h3, the board's errors come with status 200.
fn checked(body: Success) -> Result<Success, Fault> {
    match body.json().ok().filter(|reply| reply.get("error").is_some()) {
        Some(reply) => {
            let fault = Fault::unexpected("").quoting(reply);
            let is_refusal = is_missing_job(&fault) || says_any(&fault, &["ERRORS.", "Queue not found", "cannot be"]);
            Err(if is_refusal { Fault { kind: FaultKind::Refused(200), ..fault } } else { fault })
        }
        None => Ok(body),
    }
}

fn refuses_size(outcome: &Result<Success, Fault>) -> bool {
    match outcome {
        Ok(body) => body.size() < 1000 && body.json().is_ok_and(|reply| reply.get("error").is_some()),
        Err(fault) => fault.kind == FaultKind::Refused(400),
    }
}

fn says_any(fault: &Fault, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| fault.said.contains(phrase))
}

fn is_missing_job(fault: &Fault) -> bool {
    ["ERRORS.JOB_NOT_FOUND", "Job not found"].contains(&&*fault.said)
}

/// The host application answers for a route that the board lacks: with its own 404, or with its start page.
pub fn is_missing_route(fault: &Fault) -> bool {
    matches!(fault.kind, FaultKind::WrongPath | FaultKind::Refused(404) | FaultKind::LoginPage)
        && !is_missing_job(fault)
        && !says_any(fault, &["ERRORS.QUEUE_NOT_FOUND", "Queue not found"])
}

pub fn restriction(queue: &str, id: &str) -> Option<Restriction> {
    // `…/retry/clean` would be read as "retry every job in the state `clean`". Express ignores letter case.
    const ROUTES: [&str; 8] = [
        "retry",
        "clean",
        "metrics",
        "workers",
        "rate-limit",
        "default-job-options",
        "job-data-schema",
        "job-schedulers",
    ];
    let is_route = ROUTES.iter().any(|route| id.eq_ignore_ascii_case(route));
    let collision =
        Restriction::Unsafe("This id is also the name of one of bull-board's routes, so a request for it is not safe.");
    is_route.then_some(collision).or_else(|| unaddressable(&[queue, id]))
}

/// The server decodes `activeQueue` a second time.
pub fn page_path(queue: &str, state: &str, page: usize, limit: usize) -> String {
    format!("/api/queues?activeQueue={}&status={state}&page={page}&jobsPerPage={limit}", encode(&encode(queue)))
}

pub fn job_path(queue: &str, id: &str) -> Result<String, Fault> {
    match restriction(queue, id) {
        Some(restriction) => Err(Fault::new(FaultKind::Refused(400), restriction.reason())),
        None => Ok(format!("/api/queues/{}/{}", encode(queue), encode(id))),
    }
}
