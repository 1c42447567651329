import { readFileSync } from "node:fs";
import express, { type Express } from "express";
import { listen } from "./servers";

/** Serves `app`, and returns the named example configuration pointed at it. */
async function behindExample(name: string, app: Express) {
  const server = await listen(app);
  const config = JSON.parse(readFileSync(new URL(`../../examples/configs/${name}.json`, import.meta.url), "utf8"));
  config.backends[0].url = server.origin + config.backends[0].url;
  return { config: { ...config, pollSeconds: 0.5 }, origin: server.origin, stop: server.stop };
}

const hourAgo = () => Date.now() - 3_600_000;

/** Rounds offsets down, serves at most 500, keeps HL7 text out of its list, and checks the state before a write. */
export async function hl7Engine(count: number) {
  const state = { token: "first" };
  const rows = Array.from({ length: count }, (_, n) => ({
    id: n + 1,
    source_system: n % 2 ? "LAB" : "ADT",
    source_id: `MSG${n + 1}`,
    message_type: "ORU_R01",
    status: "DEAD_LETTER",
    attempt_count: 5,
    received_at: new Date(hourAgo()).toISOString(),
    last_attempt_at: new Date(hourAgo() + n).toISOString(),
    last_error: "HTTP 503 from the FHIR server",
  }));
  const app = express().use((request, response, next) => {
    if (request.headers.authorization === `Bearer ${state.token}`) next();
    else response.status(401).json({ error: "unauthorized" });
  });
  app.get("/admin/messages", ({ query }, response) => {
    const dead = rows.filter(({ status }) => status === query.status);
    const limit = Math.min(Number(query.limit), 500);
    const offset = Math.floor(Number(query.offset) / limit) * limit;
    response.json({ total: dead.length, limit, offset, items: dead.slice(offset, offset + limit) });
  });
  app.all("/admin/messages/:id{/retry}", ({ method, params }, response) => {
    const row = rows.find(({ id }) => id === Number(params.id));
    if (!row) response.status(404).json({ error: "not found" });
    else if (method === "GET") {
      response.json({ ...row, raw_message: `MSH|^~\\&|LAB\rPID|1||tier-${row.id % 2 ? "pro" : "free"}` });
    } else if (row.status !== "DEAD_LETTER") response.status(409).json({ error: "not dead" });
    else if (method === "POST") response.json(Object.assign(row, { status: "DELIVERED", attempt_count: 0 }));
    else response.status(204).end(void rows.splice(rows.indexOf(row), 1));
  });
  return { rows, state, ...(await behindExample("hl7-engine", app)) };
}

/** Lists records of every status, without payloads. Bad data heals only when it is extracted again. */
export async function integrationPlatform() {
  const record = (instance: string, n: number, category: string, status = "open") => ({
    instance,
    id: `r${n}`,
    source: "Shop",
    target: "ERP",
    entityType: instance === "shop-erp" ? "Order" : "Contact",
    sourceRecordId: `SO-${n}`,
    correlationId: `c ${n}&x`,
    error: { message: "the target said no", status: category === "data" ? 422 : 503, category },
    retryCount: 3,
    failedAt: Math.floor(hourAgo() / 1000) + n,
    status,
  });
  const rows = [
    ...Array.from({ length: 130 }, (_, n) => record("shop-erp", n, n < 2 ? "data" : "retryable")),
    record("crm", 200, "retryable"),
    record("crm", 201, "retryable", "dismissed"),
  ];
  const app = express().use(express.json());
  const within = (slug: string) => rows.filter(({ instance }) => instance === slug);
  app.get("/api/instances", (_, response) => {
    response.json({ instances: ["shop-erp", "crm"].map((slug) => ({ slug, dlqCount: within(slug).length })) });
  });
  app.get("/api/instances/:slug/dlq", ({ params, query }, response) => {
    const [all, size] = [within(params.slug), Math.min(Number(query.perPage), 50)];
    response.json({ data: all.slice((Number(query.page) - 1) * size).slice(0, size), meta: { total: all.length } });
  });
  app.all("/api/instances/:slug/dlq/:id{/:action}", ({ params, headers, body }, response) => {
    const row = within(params.slug).find(({ id }) => id === params.id)!;
    const tier = row.failedAt % 2 ? "pro" : "free";
    if (!params.action) return void response.json({ data: { ...row, payload: { tier } } });
    if (headers["x-csrf-token"] !== "s3cret=") return void response.status(403).json({ error: "CSRF" });
    if (params.action === "discard") row.status = "dismissed";
    else if (row.error.category !== "data" || body.reExtract === true) row.status = "resolved";
    else row.failedAt += 600;
    response.json({ accepted: true });
  });
  return { rows, ...(await behindExample("integration-platform", app)) };
}

/** Has ids past 2^53, refuses to republish twice without force, and fails every republished event under a new id. */
export async function eventStream(count: number) {
  let next = 9007199254740993n;
  const event = (deadAt: number) => ({ id: String(next++), deadAt, wasRepublished: false });
  const rows = Array.from({ length: count }, (_, n) => event(hourAgo() + n));
  const json = ({ id, deadAt }: (typeof rows)[0]) =>
    `{"eventId":${id},"topic":"orders","eventType":"Placed","consumer":"ship","reason":"connect ECONNREFUSED",` +
    `"deadAt":${deadAt},"headers":{},"data":"<order/>"}`;
  const app = express().use(express.text({ type: "*/*" }));
  app.get("/v1/dead-events", ({ query }, response) => {
    const page = rows.filter(({ id }) => id > String(query.cursor)).slice(0, Number(query.limit));
    const cursor = page.at(-1) === rows.at(-1) ? null : page.at(-1)?.id;
    response.type("json").send(`{"events":[${page.map(json)}],"nextCursor":${JSON.stringify(cursor ?? null)}}`);
  });
  app.get("/v1/dead-events/:id", ({ params }, response) => {
    const row = rows.find(({ id }) => id === params.id);
    response.status(row ? 200 : 404).send(row ? json(row) : "{}");
  });
  app.post("/v1/republish", ({ body }, response) => {
    const row = rows.find(({ id }) => body.includes(`"eventId":${id},`))!;
    if (row.wasRepublished && JSON.parse(body).force !== true) {
      return void response.status(409).json({ error: "already republished" });
    }
    rows.splice(rows.indexOf(row), 1);
    rows.push(event(Date.now()));
    response.type("json").send(`{"newEventId":${rows.at(-1)!.id}}`);
  });
  app.delete("/v1/dead-events", (_, response) => void response.json({ purged: rows.splice(0).length }));
  return { rows, add: () => rows.push(event(Date.now())), ...(await behindExample("event-stream", app)) };
}
