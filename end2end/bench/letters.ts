/** Varied jobs for the benchmark. None of these errors is in the grouping tests or the demo. */

export const QUEUES = ["orders", "billing", "emails"] as const;

const roll = (n: number, salt: number, limit: number) => {
  const mixed = Math.imul(n * 64 + salt + 1, 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 4) % limit;
};
const hex = (n: number, salt: number) => roll(n, salt, 0xfffffff).toString(16).padStart(8, "0");
const pick = <T>(n: number, salt: number, options: readonly T[]) => options[roll(n, salt, options.length)];
const uuid = (n: number) => `${hex(n, 1)}-${hex(n, 2).slice(4)}-4${hex(n, 3).slice(5)}-8f3a-${hex(n, 4)}00a1`;

const FIELDS = ["vatNumber", "iban", "street", "phone", "countryCode", "dueDate", "sku", "weight"];
const SERVICES = ["ledger", "inventory", "pricing", "fraud", "labels"];
const PEOPLE = ["Amara Okafor", "Jonas Weiß", "Léa Moreau", "Hiro Tanaka", "Priya Nair", "Tomás Ruiz"];

const ERRORS: ((n: number) => [string, string])[] = [
  (n) => [
    "FetchError",
    `request to https://${pick(n, 5, SERVICES)}.internal/v2/items/${n} failed, reason: socket hang up`,
  ],
  (n) => ["HeadersTimeoutError", `Headers timeout after ${10_000 + roll(n, 6, 500)}ms (request ${uuid(n)})`],
  (n) => ["ZodError", `invalid payload: "${pick(n, 7, FIELDS)}" is required`],
  (n) => [
    "MongoServerError",
    `E11000 duplicate key error collection: shop.carts index: ref_1 dup key: { ref: "${hex(n, 8)}" }`,
  ],
  (n) => [
    "HTTPError",
    `Response code ${pick(n, 9, [400, 403, 404, 502, 504])} from POST /v1/parcels/${uuid(n)}/labels`,
  ],
  () => ["ReplyError", "READONLY You can't write against a read only replica."],
  (n) => ["Error", `getaddrinfo EAI_AGAIN ${pick(n, 10, SERVICES)}.svc.cluster.local`],
  (n) => ["KnexTimeoutError", `Timeout acquiring a connection after ${roll(n, 11, 60)}s. The pool is probably full.`],
  (n) => ["RangeError", `Invalid time value for shipment SH-${n} at ${new Date(1.79e12 + n * 977).toISOString()}`],
  (n) => [
    "StripeCardError",
    `Your card was declined for ${(roll(n, 12, 90_000) / 100).toFixed(2)} EUR (pi_3N${hex(n, 13)}xK2)`,
  ],
  (n) => ["TypeError", `Cannot destructure property '${pick(n, 14, FIELDS)}' of 'order.customer' as it is null.`],
  (n) => ["Error", `no mailbox for user${n}@mail.example on 10.8.${roll(n, 15, 250)}.${roll(n, 16, 250)}:25`],
];

export function letter(n: number) {
  // Squaring makes the first causes much commoner than the last.
  const [errorClass, error] = ERRORS[Math.floor((roll(n, 17, 1000) / 1000) ** 2 * ERRORS.length)](n);
  const line = (index: number) => ({
    sku: `P-${roll(n, 20 + index, 90_000)}`,
    count: 1 + roll(n, 25 + index, 9),
    cents: roll(n, 30 + index, 50_000),
  });
  const data = {
    reference: `R${hex(n, 18).toUpperCase()}`,
    account: { id: uuid(n + 7), name: pick(n, 19, PEOPLE), plan: pick(n, 35, ["free", "team", "enterprise"]) },
    lines: Array.from({ length: 1 + roll(n, 36, 4) }, (_, index) => line(index)),
    note: pick(n, 37, [null, "Leave at the Back Door", "Gift wrap, no invoice", "Call before delivery"]),
    placedAt: new Date(1.79e12 + n * 1013).toISOString(),
  };
  return { queue: QUEUES[n % 3], name: pick(n, 38, ["sync", "charge", "notify"]), errorClass, error, data };
}

/** The same, as bull-board lists it. */
export function listed(n: number, failedAt: number): string {
  const { name, errorClass, error, data } = letter(n);
  const stack = `${errorClass}: ${error}\n    at handle (/srv/jobs/${name}.js:42:11)\n    at async Worker.processJob (/srv/node_modules/bullmq/worker.js:512:28)`;
  const times = { timestamp: failedAt - 2000, processedOn: failedAt - 500, finishedOn: failedAt };
  return JSON.stringify({
    id: String(n),
    ...times,
    progress: 0,
    attempts: 1 + roll(n, 39, 5),
    delay: 0,
    failedReason: error,
    stacktrace: [stack],
    opts: { attempts: 1 },
    data,
    name,
    returnValue: null,
    isFailed: true,
  });
}
