import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { expect, job, jobs } from "./support";
import { basic, test, type Team } from "./support/team";

const PAUSE = { pause: { run: "none", by: "Sam" } };
const ROUTES: [string, unknown?][] = [
  ["/"],
  ["/config.json"],
  ["/metrics"],
  ["/api/description"],
  ["/api/backends/0/reads", '"queues"'],
  ["/api/records", { after: 0, most: 1 }],
  ["/api/keyed", { prefix: "v2/" }],
  ["/api/commands", PAUSE],
];

async function statuses(team: Team, headers: Record<string, string>, from?: string): Promise<number[]> {
  const replies = await Promise.all(ROUTES.map(([route, body]) => team.call(route, { body, headers, from })));
  return replies.map(({ status }) => status);
}
const all = (status: number) => ROUTES.map(() => status);

test("every route needs a login, its own host and its own site, and a viewer cannot write", async ({ team, bull }) => {
  await team.start({ backends: [bull.backend] });
  const sam = basic("sam");
  expect(await statuses(team, sam)).toEqual(all(200));
  expect(await statuses(team, basic("viewer"))).toEqual([...all(200).slice(1), 403]);
  for (const headers of [{}, basic("sam", "wrong"), basic("nobody"), { "x-user": "sam" }])
    expect(await statuses(team, headers)).toEqual(all(401));
  const foreign: Record<string, string>[] = [
    { host: "evil.example" },
    { host: "localhost.evil.example", origin: "http://localhost.evil.example" },
    { origin: "http://evil.example" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
    { "sec-fetch-site": "cross-site" },
  ];
  for (const headers of foreign)
    expect(await statuses(team, { ...sam, ...headers }), JSON.stringify(headers)).toEqual(all(403));
  expect(
    (await team.call("/api/commands", { body: PAUSE, headers: { ...sam, "content-type": "text/plain" } })).status,
  ).toBe(415);
  for (const name of ["", ...readdirSync(team.data)])
    expect(statSync(path.join(team.data, name)).mode & 0o77, name).toBe(0);
});

test("a user header counts only from the trusted proxy", async ({ team, bull }) => {
  await team.start({ backends: [bull.backend] }, [
    "--user-header",
    "X-User",
    "--trust",
    "127.0.0.1",
    "--viewer",
    "kim",
  ]);
  expect(await statuses(team, { "x-user": "sam" })).toEqual(all(200));
  expect(await statuses(team, { "x-user": "Kim" })).toEqual([...all(200).slice(1), 403]);
  expect(await statuses(team, { "x-user": "sam", "x-forwarded-for": "127.0.0.1" }, "127.0.0.2")).toEqual(all(401));
  expect(await statuses(team, {})).toEqual(all(401));
});

test("it does not start in the open without a login, nor twice on one folder", async ({ team, bull }) => {
  await team.start({ backends: [bull.backend], readOnly: true });
  // The folder is taken, so nothing could listen even if the check for a login failed.
  const serve = (...args: string[]) => team.run(["serve", "demo", ...args]);
  expect(await serve("--listen", "0.0.0.0:0")).toMatchObject({ code: 2, err: expect.stringContaining("need a login") });
  expect(await serve("--user-header", "X-User")).toMatchObject({ code: 2, err: expect.stringContaining("--trust") });
  expect(await serve("--listen", "127.0.0.1:0")).toMatchObject({
    code: 1,
    err: expect.stringContaining("Another dlq"),
  });
  const { text } = await team.call("/api/commands", { body: { resume: PAUSE.pause }, headers: basic("sam") });
  expect(text).toContain("read-only");
});

test("no read reaches a write or another path, and the token stays on the server", async ({ team, site, bull }) => {
  await bull.fail([job("m1")]);
  const rest = {
    name: "Other",
    type: "rest",
    list: { path: "/dead", items: "/items", next: "/next" },
    fields: { id: "/id" },
  };
  site.fault("GET /other/dead", { body: { items: [] } });
  const backends = [
    team.watched(bull.backend, { name: "Jobs", auth: "bearer" }),
    team.watched({ url: `${new URL(bull.url).origin}/other` }, rest),
  ];
  await team.start({ backends, alerts: { url: `${team.url}/s3cret` } }, [], { DLQ_TOKEN_JOBS: "s3cret" });
  const read = async (body: unknown, backend = 0) => (await team.call(`/api/backends/${backend}/reads`, { body })).text;
  const position = { offset: 0, limit: 0, cursor: "" };
  const replies = [
    await read({ page: ["orders", position] }),
    await read({ page: ["orders/m1/retry", position] }),
    await read({ page: ["", { ...position, cursor: "x /other/take-a-job" }] }, 1),
    await read({ write: ["orders", "m1"] }),
    (await team.call("/api/description")).text,
    (await team.call("/api/keyed", { body: { prefix: "" } })).text,
  ];
  for (const id of ["..", "m1/retry", "../../orders/clean/failed", "retry"])
    replies.push(await read({ fetch: { queue: "orders", id } }));
  for (const route of [
    "/api/backends/0/api/queues/orders/m1/retry",
    "/../admin/queues/api/queues",
    "/backend/api/queues",
  ])
    expect((await team.call(route)).status).toBe(404);
  expect(replies.slice(0, 4)).toEqual(
    ["timed out", "no longer listed", "not one of this server's", "not understood"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect(site.writes).toEqual([]);
  expect(site.requests.filter(({ path }) => /\/(retry|clean|take-a-job)/.test(path))).toEqual([]);
  for (const { path, headers } of site.requests)
    expect(headers.authorization).toBe(path.startsWith("/other") ? undefined : "Bearer s3cret");
  const stored = readdirSync(team.data).map((name) => readFileSync(path.join(team.data, name), "latin1"));
  expect([...replies, ...stored, team.output].join()).not.toContain("s3cret");
});

test("oversized and slow requests are cut off, and others are served meanwhile", async ({ team, bull }) => {
  await team.start({ backends: [bull.backend] }, []);
  const send = async (text: string) => {
    const socket = connect(team.port, "127.0.0.1");
    let reply = "";
    socket
      .on("data", (chunk) => (reply += chunk))
      .on("error", () => {})
      .write(text);
    await once(socket, "close").catch(() => {});
    return reply.split("\r\n")[0];
  };
  const post = (route: string, more: string) =>
    `POST ${route} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nConnection: close\r\n${more}`;
  const slow = Promise.all([
    send("GET / HTTP/1.1\r\nHost: loc"),
    send(post("/api/commands", "Content-Length: 9\r\n\r\n{")),
  ]);
  expect(await send(post("/api/commands", "Content-Length: 999999999\r\n\r\n"))).toContain("413");
  expect(
    await send(post("/api/records", `Transfer-Encoding: chunked\r\n\r\n2000\r\n${" ".repeat(0x2000)}\r\n`)),
  ).toContain("413");
  expect((await team.call("/api/commands", { body: "[".repeat(100_000) })).status).toBe(400);
  expect((await team.call("/healthz")).status).toBe(200);
  expect(await slow).toEqual(["", "HTTP/1.1 408 Request Timeout"]);
});

test("with a full disk nothing is sent, and the run goes on when there is room", async ({ team, site, bull }) => {
  const ids = await bull.fail(jobs(80));
  const worker = await bull.work("orders");
  await team.start({ backends: [team.watched(bull.backend)] });
  const limitFiles = (bytes: string) => execFileSync("prlimit", ["--pid", String(team.pid), `--fsize=${bytes}:`]);
  const command = team.command("replay", "--query", "", "--yes", "--first", "0");
  await expect.poll(() => worker.count(), { intervals: [20] }).toBeGreaterThan(5);
  limitFiles("0");
  await expect.poll(async () => (await team.call("/healthz")).status).toBe(503);
  const sent = site.writes.length;
  expect(await team.command("discard", "--query", "", "--yes")).toMatchObject({
    code: 1,
    err: expect.stringContaining("Nothing was sent, because the audit log"),
  });
  expect(site.writes.length).toBeLessThanOrEqual(Math.min(sent + 1, 79));
  limitFiles("unlimited");
  expect((await command).code).toBe(0);
  expect([...worker.deliveries].sort()).toEqual(ids.sort());
});

test("a kill at each request of a fix, before it arrives or after, loses nothing and repeats nothing", async ({
  team,
  site,
  bull,
}) => {
  test.setTimeout(180_000);
  const ids = await bull.fail(jobs(24).map((failure) => ({ ...failure, data: { country: "UK" } })));
  const countries: string[] = [];
  const worker = await bull.work("orders", ({ data }) => countries.push(data.country));
  await team.start({ backends: [team.watched(bull.backend, { edit: true })] });
  const sam = await team.open("sam");
  await sam.groups.first().click();
  await sam.button("Fix and replay").click();
  await sam.dialog.getByLabel("Path").fill("country");
  await sam.dialog.getByLabel("New value").fill("GB");
  await sam.setPace({ "Try first": 0 });
  const steps = [
    /GET .*\/m1$/,
    /PATCH .*\/m4\//,
    /PUT .*\/m7\//,
    /GET .*\/m10$/,
    /PATCH .*\/m13\//,
    /PUT .*\/m16\//,
    /PUT .*\/m23\//,
  ];
  const kills = steps.map((step, n) => {
    let release!: () => void;
    const gate = new Promise<void>((resolve) => (release = resolve));
    site.fault(step, n < 3 ? { hang: true, times: 1 } : { delay: gate, times: 1 });
    return async () => {
      await expect
        .poll(() => site.requests.some(({ method, path }) => step.test(`${method} ${path}`)), { intervals: [10] })
        .toBe(true);
      await team.kill();
      release();
      await team.restart();
    };
  });
  await sam.confirm("Fix and replay 24");
  for (const kill of kills) await kill();
  await expect(sam.run).toContainText("Finished");
  await sam.expectReceipt(["23 Succeeded", "1 Unconfirmed"]);
  expect([[...worker.deliveries].sort(), new Set(countries)]).toEqual([
    ids.filter((id) => id !== "m7").sort(),
    new Set(["GB"]),
  ]);
  expect((await team.command("replay", "--query", "", "--yes")).out).toContain(
    "1 left out, since they have been sent before",
  );
  await sam.button("Receipt", sam.run).click();
  const originals = (await sam.downloaded(sam.button("Download the originals (unmasked)")))
    .toString()
    .trim()
    .split("\n");
  expect(originals.map((line) => JSON.parse(line).payload.country)).toEqual(ids.map(() => "UK"));
});

test("a plain stop waits for the letters on their way, and the run goes on afterwards", async ({
  team,
  site,
  bull,
}) => {
  await bull.fail(jobs(40));
  await team.start({ backends: [team.watched(bull.backend)] });
  site.fault("PUT", { delay: 300 });
  const command = team.command("discard", "--query", "", "--yes");
  await expect.poll(() => site.writes.length, { intervals: [10] }).toBeGreaterThan(3);
  await team.restart("SIGTERM");
  expect(await command).toMatchObject({ code: 0, out: expect.stringContaining("Finished: 40 Discarded") });
  expect(site.writes).toHaveLength(40);
});
