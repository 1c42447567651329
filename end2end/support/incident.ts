import type { Bull, Failure, QueueName } from "./bull";

const MINUTE = 60_000;
const SPAN_MINUTES = 360;

type Order = ReturnType<typeof order>;

interface Cause {
  count: number;
  queue: QueueName;
  name: string;
  errorClass: string;
  /** Words that are in every message of this cause, and in no other. */
  phrase: string;
  message(phrase: string, order: Order, n: number): string;
}

export interface Letter {
  queue: QueueName;
  id: string;
  error: string;
  failedAt: number;
  data: Order;
}

export type SeededCause = Omit<Cause, "message"> & { ids: string[]; letters: Letter[] };

/** Every list of ids is sorted as `Bull.ids` sorts. */
export interface Incident {
  total: number;
  /** Largest first. Each is in one queue. */
  causes: SeededCause[];
  /** The failed jobs of each queue. */
  ids: Record<"orders" | "billing" | "emails", string[]>;
  /** The one cause of class TimeoutError. None of its letters is from 50 to 70 minutes old. */
  timeouts: SeededCause & { lastHour: string[]; older: string[] };
  /** The one cause of class ValidationError. */
  validation: SeededCause;
  /** An order with a `value` that is in its payload and nowhere else. */
  needle: Letter & { value: string };
}

const hex = (n: number, digits: number) =>
  (Math.imul(n + 1, 2654435761) >>> 0).toString(16).padStart(8, "0").slice(-digits);
const uuid = (n: number) =>
  `${hex(n, 8)}-${hex(n + 1, 4)}-4${hex(n + 2, 3)}-a${hex(n + 3, 3)}-${hex(n + 4, 8)}${hex(n + 5, 4)}`;
const address = (n: number) => `10.4.${n % 7}.${10 + (n % 200)}`;

// prettier-ignore
const CAUSES: Cause[] = [
  { count: 3120, queue: "billing", name: "charge-card", errorClass: "TimeoutError", phrase: "Payment gateway timed out",
    message: (phrase, { orderId }, n) => `${phrase} after ${30000 + (n % 900)}ms for order ${orderId}` },
  { count: 1840, queue: "orders", name: "reserve-stock", errorClass: "Error", phrase: "connect ECONNREFUSED",
    message: (phrase, _, n) => `${phrase} ${address(n)}:5432` },
  { count: 1270, queue: "orders", name: "create-order", errorClass: "ValidationError", phrase: "shipping.postcode is required",
    message: (phrase, { orderId }) => `Order ${orderId} is invalid: ${phrase}` },
  { count: 960, queue: "emails", name: "send-receipt", errorClass: "SmtpError", phrase: "mailbox unavailable",
    message: (phrase, { customer }) => `550 5.1.1 <${customer.email}>: ${phrase}` },
  { count: 780, queue: "emails", name: "send-tracking", errorClass: "RateLimitError", phrase: "Too Many Requests",
    message: (phrase, _, n) => `429 ${phrase}: retry after ${5 + (n % 55)}s` },
  { count: 610, queue: "orders", name: "reserve-stock", errorClass: "OutOfStockError", phrase: "Insufficient stock",
    message: (phrase, { items: [item] }) => `${phrase} for ${item.sku}: wanted ${item.quantity}, have 0` },
  { count: 470, queue: "billing", name: "charge-card", errorClass: "CardDeclinedError", phrase: "declined by the issuer",
    message: (phrase, _, n) => `Charge ${uuid(n)} was ${phrase}` },
  { count: 350, queue: "orders", name: "update-order", errorClass: "QueryFailedError", phrase: "deadlock detected",
    message: (phrase, _, n) => `${phrase}: process ${4000 + (n % 800)} waits for ShareLock on transaction ${880000 + n}` },
  { count: 260, queue: "billing", name: "issue-invoice", errorClass: "TypeError", phrase: "Cannot read properties of undefined",
    message: (phrase) => `${phrase} (reading 'vatRate')` },
  { count: 180, queue: "billing", name: "calculate-tax", errorClass: "HttpError", phrase: "503 Service Unavailable",
    message: (phrase, _, n) => `POST http://${address(n)}:8443/quotes/${70000 + n} returned ${phrase}` },
  { count: 110, queue: "emails", name: "send-receipt", errorClass: "NotFoundError", phrase: "has no contact record",
    message: (phrase, { customer }) => `Customer ${customer.id} ${phrase}` },
  { count: 50, queue: "orders", name: "import-order", errorClass: "SyntaxError", phrase: "Unterminated string in JSON",
    message: (phrase, _, n) => `${phrase} at position ${200 + (n % 3000)}` },
];

function order(n: number) {
  const items = Array.from({ length: 1 + (n % 3) }, (_, line) => ({
    sku: `SKU-${1000 + ((n * 37 + line * 101) % 9000)}`,
    quantity: 1 + ((n + line) % 4),
    unitPrice: 499 + ((n * 13 + line * 700) % 9500),
  }));
  const person = ["ada", "bo", "chen", "dara", "emil", "farah", "gus"][n % 7];
  return {
    orderId: `ORD-${200000 + n}`,
    customer: { id: uuid(n * 7), email: `${person}.${n}@example.com`, tier: n % 5 ? "standard" : "pro" },
    items,
    total: items.reduce((sum, item) => sum + item.quantity * item.unitPrice, 0),
    currency: "EUR",
    shipping: { city: ["Lisbon", "Ghent", "Tartu", "Graz"][n % 4], method: n % 6 ? "ground" : "express" },
    coupon: null as string | null,
  };
}

/** Spreads a cause's letters evenly over six hours, but for 20 minutes around the edge of "the last hour". */
function minutesOld(index: number, count: number): number {
  const minutes = 1 + ((index + 0.5) / count) * (SPAN_MINUTES - 22);
  return minutes < 50 ? minutes : minutes + 20;
}

export async function seedIncident(bull: Bull): Promise<Incident> {
  const now = Date.now();
  let serial = 0;
  const planned = CAUSES.map(({ message, ...cause }) => ({
    cause,
    failures: Array.from({ length: cause.count }, (_, index) => {
      const n = serial++;
      const data = order(n);
      const { queue, name, errorClass, phrase } = cause;
      const failedAt = Math.round(now - minutesOld(index, cause.count) * MINUTE);
      return { queue, name, errorClass, data, failedAt, error: message(phrase, data, n) };
    }),
  }));

  // An old letter of a middling cause: it is not on the first page of anything.
  const value = "WINTER-HERON-7Q4X";
  planned[5].failures[444].data.coupon = value;

  // Oldest first, so that ids rise with time and the causes are interleaved.
  const all: Failure[] = planned.flatMap(({ failures }) => failures).sort((a, b) => a.failedAt - b.failedAt);
  const idOf = new Map((await bull.fail(all)).map((id, index) => [all[index], id]));

  const idsOf = (letters: Letter[]) => letters.map(({ id }) => id).sort();
  const causes = planned.map(({ cause, failures }) => {
    const letters = failures.map((failure) => ({ ...failure, id: idOf.get(failure)! }));
    return { ...cause, letters, ids: idsOf(letters) };
  });
  const letters = causes.flatMap((cause) => cause.letters);
  const inQueue = (name: QueueName) => idsOf(letters.filter(({ queue }) => queue === name));
  const ofClass = (name: string) => causes.find(({ errorClass }) => errorClass === name)!;
  const timeouts = ofClass("TimeoutError");
  const hourAgo = now - 60 * MINUTE;

  return {
    total: letters.length,
    causes,
    ids: { orders: inQueue("orders"), billing: inQueue("billing"), emails: inQueue("emails") },
    timeouts: {
      ...timeouts,
      lastHour: idsOf(timeouts.letters.filter(({ failedAt }) => failedAt > hourAgo)),
      older: idsOf(timeouts.letters.filter(({ failedAt }) => failedAt <= hourAgo)),
    },
    validation: ofClass("ValidationError"),
    needle: { ...letters.find(({ data }) => data.coupon === value)!, value },
  };
}
