//! The phrases by which a kind of fault is known.

use super::Diagnosis;
use super::kinds::{
    ABSENT, BUG, CONTENDED, DENIED, DUPLICATE, INCOMPLETE, INVALID, MALFORMED, MISMATCH, THROTTLED, TIMEOUT,
    UNAVAILABLE, UNREACHABLE, UNRESOLVED, UNTRUSTED,
};

/// Lists of `|`-separated phrases, each with its diagnosis. They are sought in lower-case text, and the first list that
/// matches wins.
pub type Signs = &'static [(&'static str, &'static Diagnosis)];

pub const PERMANENT: Signs = &[
    ("certificate|x509|pkix", &UNTRUSTED),
    (
        "unauthorized|unauthenticated|forbidden|denied|authentication failed|not authorized|lacks permission|\
         invalid_grant|credentials|token expired|expired token|jwt expired|wrongpass|noauth|eacces",
        &DENIED,
    ),
    ("duplicate|unique constraint|uniqueviolation|already exists|alreadyexists|already been taken", &DUPLICATE),
    (
        "keyerror|keynotfound|required|missing|not null|not-null|notnull|be null|be blank|be empty|\
         undefined array key",
        &INCOMPLETE,
    ),
    (
        "no such column|no such table|unknown column|unknown field|undefinedcolumn|undefinedtable|\
         unrecognized field|unrecognizedproperty|unexpected keyword",
        &MISMATCH,
    ),
    (
        "jsondecode|jsonparse|jsonexception|jsonreader|syntaxerror|syntax error|parseerror|parsererror|\
         parseexception|formatexception|unmarshal|deserializ|malformed|valid json|unicodedecode|cannot parse|\
         to parse|not parse|not be parsed",
        &MALFORMED,
    ),
    (
        "validation|constraint|violat|invalid|not a valid|not valid|must be|must not|should be|is not an |too long|\
         too large|toolarge|too big|too small|unsupported|not supported|unprocessable|bad request|declined|\
         insufficient funds|would be truncated|ungültig|inválid|no es válid|non valid|demasiado grande",
        &INVALID,
    ),
];

/// Signs of load, which are sure enough to outrank a status. They are sought in text without spaces or punctuation,
/// so that one phrase finds `version conflict`, `VersionConflict` and `version_conflict`.
pub const LOAD: Signs = &[
    (
        "deadlock|lockwait|locktimeout|serializeaccess|serializationfailure|sqlitebusy|obtainlock|acquirelock|\
         lockrow|optimisticlock|optimisticconcurrency|concurrencyexception|concurrencyerror|concurrencyconflict|\
         concurrencyfailure|concurrencyviolation|concurrentupdate|concurrentmodification|modifiedconcurrently|\
         versionconflict|writeconflict|updateconflict|transactionconflict|staleobject|stalestate|staledata|staleentry|\
         wrongexpectedversion|etagmismatch|muchcontention|lockcontention|objecthasbeenmodified|modifiedbyanother|\
         updatedbyanother|changedbyanother|lockedbyanother|heldbyanother|usedbyanotherprocess|beingprocessedby|\
         restarttransaction|restartingtransaction",
        &CONTENDED,
    ),
    (
        "ratelimit|rateexceeded|throttl|toomanyrequests|slowdown|throughputexceeded|requestlimitexceeded|\
         requestrateis|reducerequestrate|callspersecond|requestspersecond|requestsperminute",
        &THROTTLED,
    ),
];

/// Next to a sign of load, these only repeat the status or describe the conflict, so they are no permanent signs.
pub const NEUTRAL_UNDER_LOAD: &str = "bad request|forbidden|unprocessable|invalidrequest|invalid_request|invalidoperation|concurrency violation|\
     concurrencyviolation|required seqno";

/// Too weak to make an error Transient, but enough to keep it from being Permanent.
pub const DOUBTS: &str = "concurren| busy|is stale|stale version|stale read|not ready|not yet|in progress| retryable| retriable|limitexceeded|\
     too frequent|too fast|please wait|version mismatch|version does not match|different version|expected version|current version|conditionalcheck|\
     conditional request|row lock|being modified|being updated|transient|circuit break|circuitbreak|\
     lock lost|locklost|lock expired|lock has expired|lease lost|leaselost|lease expired|lease has expired";

// Kinds of limit. Like `LOAD`, they are sought in text without spaces or punctuation.
pub const BRIEF_LIMITS: &str = "persec|permin|ratelimitreached|ratelimitexceeded|rateexceeded|retryafter|retryin|\
     tryagainin|concurrentrequests";
pub const LONG_LIMITS: &str = "perday|daily|permonth|monthly";
pub const UNPAID_LIMITS: &str = "billingdetails|billingaccount|billinglimit|billinghardlimit|andbilling|yourbilling|\
     insufficientquota|creditbalance|outofcredit|insufficientcredit|insufficientbalance|nocredits|creditsexhausted|\
     upgradeyour|planlimit|spendlimit|spendinglimit|paymentrequired|unpaid|trialhas";

pub const TRANSIENT: Signs = &[
    ("is locked|resource busy|operation is in progress|already in progress|conflicting operation", &CONTENDED),
    (
        "timed out|timeout|timedout|deadline exceeded|deadlineexceeded|deadline_exceeded|deadline has elapsed|\
         execution expired|zeitüberschreitung|tiempo de espera|tempo limite|délai d'attente|время ожидания|超时|タイムアウト",
        &TIMEOUT,
    ),
    (
        "connection refused|connectionrefused|econnrefused|connection reset|connectionreset|econnreset|\
         connection aborted|broken pipe| epipe|:epipe|(epipe|[epipe|hang up|unreach|no route to host|closed connection|connection closed|\
         closed the connection|connection was closed|other side closed|lost connection|connection lost|gone away|\
         link failure|connectexception|failed to connect|could not connect|couldn't connect|eai_again|\
         can't reach|cannot reach|could not reach|\
         temporary failure|empty reply|server disconnected|: eof|ended prematurely|invalid connection|bad connection|connection terminated",
        &UNREACHABLE,
    ),
    (
        "unavailable|bad gateway|try again|temporarily|overloaded|too many connections|too many clients|\
         pool exhausted|circuit breaker|circuitbreaker|used memory|shutting down|starting up|clusterdown|\
         loading the dataset|please retry|retry later|not the leader|notleader|leadernotavailable|notenoughreplicas|rebalanc|rejectedexecution|rejected_execution|insufficient capacity|insufficientinstancecapacity|server is busy|serverbusy|under maintenance",
        &UNAVAILABLE,
    ),
];

/// Too common in other errors to count unless nothing else does.
pub const WEAK: Signs = &[
    (
        "nullpointer|nullreference|nil pointer|nilclass|for nil| on null|nonetype| of undefined| of null|classcast|\
         outofbounds|index out of|indexerror|by zero|not a function|panicked at",
        &BUG,
    ),
    (" enotfound|no such host|unknownhost|name or service not known|resolve host", &UNRESOLVED),
    (
        "not found|notfound|no such|not exist|doesnotexist|doesn't exist|couldn't find|could not find|cannot find|not_found|lookuperror|enoent|nicht gefunden|introuvable|no encontrad|não encontrad|не найден|不存在|見つかりません",
        &ABSENT,
    ),
    (
        "valueerror|argumenterror|argumentexception|out of range|rejected|not allowed to|not enabled|illegal |\
         unknown variant|unknown tenant|unknown event|unknown type|blocked|suspended|exceeds|has no |is expired|\
         has expired|insufficient|not permitted|cannot convert|not convert|conversion| expected |not match|mismatch|\
         not defined|is undefined|unrecognized|unknown time|unparseable|no entry",
        &INVALID,
    ),
];
