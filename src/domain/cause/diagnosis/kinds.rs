//! Every diagnosis, in the words that the operator reads.

use super::Diagnosis;
use crate::domain::letter::Category;

const fn transient(reason: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { category: Category::Transient, reason, advice }
}

const fn permanent(reason: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { category: Category::Permanent, reason, advice }
}

const fn unknown(reason: &'static str, advice: &'static str) -> Diagnosis {
    Diagnosis { category: Category::Unknown, reason, advice }
}

const WAIT: &str = "Wait until the target is healthy, then replay.";
const CORRECT: &str = "Correct the data in the source system and extract it again. Unchanged, it will fail again.";
const ESCALATE: &str =
    "Replay one letter to see whether it still fails. If it does, escalate with its link or correlation id.";

pub const TIMEOUT: Diagnosis = transient(
    "the target timed out",
    "Wait until the target is healthy, then replay. It may have done the work before it timed out, so check that a \
     repeat is safe.",
);
pub const UNREACHABLE: Diagnosis = transient("the target could not be reached", WAIT);
pub const UNAVAILABLE: Diagnosis = transient("the target was unavailable", WAIT);
pub const THROTTLED: Diagnosis =
    transient("the target limited the rate", "Wait for the limit to reset, then replay slowly.");
pub const CONTENDED: Diagnosis =
    transient("other work held the same data", "Replay slowly, so that the letters do not compete again.");
pub const DENIED: Diagnosis =
    permanent("access was refused", "Renew the credentials or grant the permission, then replay.");
pub const UNTRUSTED: Diagnosis =
    permanent("the certificate was not accepted", "Renew the certificate or correct the trust settings, then replay.");
pub const DUPLICATE: Diagnosis = permanent(
    "it conflicts with an existing record",
    "Check whether the target already has this record. If so, discard the letter; if not, correct the data.",
);
pub const INCOMPLETE: Diagnosis = permanent(
    "a required field is missing",
    "Fix the mapping, or add the field in the source system and extract the record again.",
);
pub const MISMATCH: Diagnosis =
    permanent("the message does not fit the target's schema", "Fix the mapping or the schema, then replay.");
pub const MALFORMED: Diagnosis = permanent("the data could not be parsed", CORRECT);
pub const INVALID: Diagnosis = permanent("the data was rejected", CORRECT);
pub const ABSENT: Diagnosis = permanent(
    "something it refers to does not exist",
    "Create the missing record or correct the reference, then replay.",
);
pub const UNPAID: Diagnosis =
    permanent("the plan or the credit is used up", "Raise the plan's limit or add credit, then replay.");
pub const QUOTA: Diagnosis =
    unknown("a quota is used up", "Find out when the quota resets, or have it raised, and replay after that.");
pub const CONFLICT: Diagnosis = unknown(
    "it conflicts with what the target holds",
    "Look at the record in the target. Discard the letter if it is a duplicate, and replay it if it lost a race.",
);
pub const BUG: Diagnosis = unknown(
    "the handler crashed, on bad data or a bug",
    "Escalate to the handler's owners with the letter's link or correlation id, and replay after their fix.",
);
pub const SERVER_FAULT: Diagnosis = unknown("the target failed without saying why", ESCALATE);
pub const UNRESOLVED: Diagnosis = unknown(
    "the host name was not found",
    "Check the host name. If it is right, DNS was at fault and a replay should work.",
);
pub const MIXED: Diagnosis = unknown("the error has signs of both a passing and a lasting fault", ESCALATE);
pub const UNRECOGNISED: Diagnosis = unknown("the error is not of a known kind", ESCALATE);
