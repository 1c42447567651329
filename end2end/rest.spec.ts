import express from "express";
import { expect, job, LOGIN_PAGE, test, UNGROUPED } from "./support";
import { listen } from "./support/servers";
import { eventStream, hl7Engine, integrationPlatform } from "./support/stand-ins";

const servers: { stop(): Promise<void> }[] = [];
const kept = <T extends { stop(): Promise<void> }>(server: T) => (servers.push(server), server);
test.afterEach(() => Promise.all(servers.splice(0).map((server) => server.stop())));

test("the HL7 engine: a token, offsets, text payloads, and a login that expires mid-run", async ({
  page,
  site,
  ui,
}) => {
  const engine = kept(await hl7Engine(1203));
  await site.open(page, engine.config, UNGROUPED);
  await expect(ui.alert).toContainText("The login needs a token");
  await page.getByLabel("Bearer token").fill("wrong");
  await ui.button("Use token").click();
  await expect(ui.alert).toContainText("That token was refused");
  await page.getByLabel("Bearer token").fill("first");
  await ui.button("Use token").click();
  await expect(ui.status).toHaveText("1,203 dead letters");
  await ui.letter("1203").click();
  await expect(ui.payload.locator(".text")).toHaveText(["MSH|^~\\&|LAB", "PID|1||tier-pro"]);
  await ui.button("Discard", ui.details).click();
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Discarded"]);

  await ui.filter(`id:${Array.from({ length: 60 }, (_, n) => n + 1)}`);
  await ui.button("Replay all filtered").click();
  await ui.confirm("Replay 60");
  const delivered = () => engine.rows.filter(({ status }) => status === "DELIVERED").length;
  await expect.poll(delivered, { intervals: [20] }).toBeGreaterThan(10);
  engine.state.token = "second";
  await expect(ui.run).toContainText(/Paused.*Log in again/);
  await page.getByLabel("Bearer token").fill("second");
  await ui.button("Use token").click();
  await ui.button(/^Resume/).click();
  await ui.expectReceipt(["60 Succeeded"], 20_000);
  expect([delivered(), engine.rows.length]).toEqual([60, 1202]);
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location.href]))).not.toMatch(
    /second/,
  );
});

test("the integration platform: instances, its own verdicts, CSRF and re-extract", async ({ page, site, ui }) => {
  const platform = kept(await integrationPlatform());
  await page.context().addCookies([{ name: "csrftoken", value: "s3cret%3D", url: site.url }]);
  await site.open(page, platform.config);
  await expect(ui.status).toHaveText("131 dead letters");
  await expect(ui.groups).toContainText([/128Transient503.*shop-erp → ERP/, /2Permanent422/, /1Transient.*crm/]);
  await ui.filter("status:discarded");
  await expect(ui.status).toHaveText("1 of 1 dead letter");

  await site.open(page, undefined, `${UNGROUPED}&q=category:permanent&letter=shop-erp/r0`);
  await expect(ui.details.getByRole("link", { name: "Trace" })).toHaveAttribute("href", /correlation=c%200%26x$/);
  await ui.button("Replay", ui.details).click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Failed again"]);
  await ui.button("Replay all filtered").click();
  await ui.dialog.getByLabel("Re-extract from source").check();
  await ui.confirm("Replay 2");
  await ui.expectReceipt(["2 Succeeded"]);
  expect(platform.rows.filter(({ status }) => status === "resolved").map(({ id }) => id)).toEqual(["r0", "r1"]);
});

test("a negated payload term never reaches a letter whose payload is unread", async ({ page, site, ui }) => {
  const platform = kept(await integrationPlatform());
  await page.context().addCookies([{ name: "csrftoken", value: "s3cret%3D", url: site.url }]);
  await site.open(page, platform.config, UNGROUPED);
  for (const id of ["r129", "r128"]) {
    await ui.letter(id).click();
    await expect(ui.payload).toContainText("tier");
  }
  await ui.filter("-payload.tier:pro");
  await expect(page.getByText("The search has covered 2 of 131 letters")).toBeVisible();
  await ui.button("Discard all filtered").click();
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Discarded"]);
  const free = platform.rows.filter(({ id, failedAt }) => ["r129", "r128"].includes(id) && failedAt % 2 === 0);
  expect(site.writes.map(({ path }) => path)).toEqual([`/api/instances/shop-erp/dlq/${free[0].id}/discard`]);

  const mend = site.fault(/dlq\/r50$/, { hang: true });
  await ui.button("Scan the rest").click();
  await expect(page.getByText(/Reading payloads: \d+ of 129/)).toBeVisible();
  await ui.button("Cancel").click();
  mend();
  await ui.button("Scan the rest").click();
  const open = platform.rows.filter(({ status, failedAt }) => status === "open" && failedAt % 2 === 0);
  await expect(ui.status).toHaveText(`${open.length} of 130 dead letters`);
  await expect(page.getByText("The search has covered")).toBeHidden();
});

test("the event stream: long ids, the server's own guard, and a new id on replay", async ({ page, site, ui }) => {
  const stream = kept(await eventStream(250));
  const { id } = Object.assign(stream.rows[249], { wasRepublished: true });
  await site.open(page, stream.config, UNGROUPED);
  await expect(ui.status).toHaveText("250 dead letters");
  await expect(ui.button("Discard", ui.letter(id))).toBeDisabled();
  await ui.button("Replay", ui.letter(id)).click();
  await ui.expectReceipt(["1 Refused"]);
  await ui.button("Replay", ui.letter(id)).click();
  await ui.dialog.getByLabel("Force").check();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Failed again"]);
  expect(site.writes.map(({ body }) => body)).toEqual(
    [false, true].map((force) => `{"eventId":${id},"force":${force}}`),
  );
  await ui.letter(stream.rows[249].id).click();
  await expect(ui.details.getByRole("list", { name: "Earlier replays" })).toContainText(`as ${id}`);
});

test("a purge ignores the filter, says so, and stops if the queue has changed", async ({ page, site, ui }) => {
  const stream = kept(await eventStream(30));
  await site.open(page, stream.config, `#q=id:${stream.rows[0].id}`);
  const purge = async (count: number, meanwhile = () => {}) => {
    await ui.button("Topic").click();
    await ui.button("Purge Events…").click();
    await expect(ui.dialog).toContainText("whatever the filter");
    await expect(ui.button(`Purge ${count}`)).toBeDisabled();
    await ui.dialog.locator("input[required]").fill("Events");
    meanwhile();
    await ui.confirm(`Purge ${count}`);
  };
  await purge(30, stream.add);
  await ui.expectReceipt(["30 Skipped"]);
  expect(site.writes).toEqual([]);
  await purge(31);
  await ui.expectReceipt(["31 Discarded"]);
  expect([stream.rows, site.writes.length]).toEqual([[], 1]);
});

test("the connection check shows the exchange, and the pointer that missed", async ({ page, site, ui }) => {
  const { config } = kept(await eventStream(1));
  config.backends[0].fields.failedAt = "/dead_at";
  await site.open(page, config);
  await ui.button("Connection").click();
  await expect(ui.dialog).toContainText('"fields.failedAt" (/dead_at) found nothing. Did you mean "/deadAt"?');
  await expect(ui.dialog).toContainText(/HTTP 200 GET .*dead-events\?limit=1/);
  await expect(ui.dialog).toContainText("9007199254740993");
});

test("another origin: unreachable, CORS, 401, 403, a login page and a wrong path differ", async ({
  page,
  site,
  ui,
}) => {
  const app = express();
  app.get("/closed/api/queues", (_, response) => void response.json({ queues: [] }));
  app.use((_, response, next) => (response.set("Access-Control-Allow-Origin", "*"), next()));
  app.get("/open/api/queues", (_, response) => void response.json({ queues: [] }));
  app.get("/login/api/queues", (_, response) => void response.send(LOGIN_PAGE));
  app.get(
    ["/401/api/queues", "/403/api/queues"],
    ({ path }, response) => void response.sendStatus(Number(path.slice(1, 4))),
  );
  const [server, stopped] = [kept(await listen(app)), await listen()];
  await stopped.stop();
  site.allowConnections(server.origin, stopped.origin);
  for (const [url, verdict] of [
    [stopped.origin, "cannot be reached"],
    [`${server.origin}/closed`, "CORS"],
    [`${server.origin}/401`, "login is missing or has expired"],
    [`${server.origin}/403`, "not allowed"],
    [`${server.origin}/login`, "probably a login page"],
    [`${server.origin}/wrong`, "nothing at this path"],
    [`${server.origin}/open`, "Connected"],
  ]) {
    await site.open(page, JSON.stringify({ backends: [{ type: "bull-board", url }] }));
    await ui.button("Connection").click();
    await expect(ui.dialog).toContainText(verdict);
  }
});

test("several backends share the picker, and a link names one", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await site.open(page, {
    backends: [
      { type: "demo", count: 7 },
      { name: "Jobs", ...bull.backend },
    ],
  });
  await expect(ui.status).toHaveText("7 dead letters");
  expect(site.requests).toEqual([]);
  await page.getByLabel("Backend").selectOption("Jobs");
  await expect(ui.status).toHaveText("1 dead letter");
  await page.reload();
  await expect(ui.status).toHaveText("1 dead letter");
});
