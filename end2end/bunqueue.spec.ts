import { expect, UNGROUPED, type Screen } from "./support";
import { test, type Bunqueue } from "./support/bunqueue";

const closed = ({ backend }: Bunqueue, more = {}) => ({ backends: [{ ...backend, ...more }], pollSeconds: 0.5 });
const live = (server: Bunqueue) => closed(server, { replay: "generated-ids" });
const still = (server: Bunqueue) => ({ ...live(server), pollSeconds: 3600 });

async function replayAll(ui: Screen, count: number): Promise<void> {
  await ui.button("Replay all").click();
  await ui.confirm(`Replay ${count}`);
}

test("by default it shows and exports everything, and writes nothing", async ({ page, site, bunqueue, ui }) => {
  const ids = await bunqueue.fail("emails", 2, { maxAttempts: 2 });
  await expect
    .poll(() => bunqueue.work("emails", () => "connect ETIMEDOUT").then(() => bunqueue.deadIds("emails")))
    .toHaveLength(2);
  await bunqueue.fail("billing", 1, { jobId: "inv-1" });
  const waiting = await bunqueue.add("emails");
  await site.open(page, closed(bunqueue), UNGROUPED);
  await expect(ui.status).toHaveText("3 dead letters");
  await ui.letter(ids[1]).click();
  for (const fact of ["Error: connect ETIMEDOUT", "max_attempts_exceeded", "Attempts (2)", "Expires"]) {
    await expect(ui.details).toContainText(fact);
  }

  for (const [action, reason] of [
    ["Replay", "takes no precondition"],
    ["Discard", "strand the jobs that depend on it"],
  ]) {
    await ui.button(action, ui.details).focus();
    await expect(page.getByRole("tooltip")).toContainText(reason);
    await page.keyboard.press("Enter");
    await expect(ui.button(`${action} all`)).toBeDisabled();
  }
  await ui.button("Export").click();
  const lines = (await ui.downloaded(ui.button("JSON Lines"))).toString().trim().split("\n");
  const exported = lines.map((line) => JSON.parse(line) as { id: string; payload: unknown });
  expect(Object.fromEntries(exported.map(({ id, payload }) => [id, payload]))).toEqual({
    [ids[0]]: { n: 0 },
    [ids[1]]: { n: 1 },
    "inv-1": { n: 0 },
  });
  await ui.button("Queue").click();
  await expect(ui.button(/^Purge/)).toHaveCount(0);
  expect([site.writes, await bunqueue.state(waiting)]).toEqual([[], "waiting"]);
});

test("a purge strands a dependant, so the console deletes nothing", async ({ page, site, bunqueue, ui }) => {
  const dependantOfDead = async (queue: string) =>
    bunqueue.add("reports", { dependsOn: await bunqueue.fail(queue, 1) });
  const [stranded, spared] = [await dependantOfDead("billing"), await dependantOfDead("emails")];
  await bunqueue.ask("POST", "/queues/billing/dlq/purge");

  await site.open(page, live(bunqueue));
  await expect(ui.status).toHaveText("1 dead letter");
  await ui.button("Discard all").click({ force: true });
  await replayAll(ui, 1);
  await ui.expectReceipt(["1 Queued"]);
  await bunqueue.work("emails");
  await expect.poll(() => bunqueue.state(spared)).toBe("waiting");
  expect([await bunqueue.state(stranded), site.writes.length]).toEqual(["waiting-children", 1]);
});

test("a replay names each job, and its receipt has the server's word", async ({ page, site, bunqueue, ui }) => {
  const ids = await bunqueue.fail("emails", 3);
  await site.open(page, still(bunqueue));
  await expect(ui.status).toHaveText("3 dead letters");
  const [late] = await bunqueue.fail("emails", 1);
  await replayAll(ui, 3);
  await ui.expectReceipt(["3 Queued"]);
  const taken = await bunqueue.work("emails", ({ data }) => (data.n === 1 ? "connect ETIMEDOUT" : undefined));
  await ui.expectReceipt(["2 Succeeded", "1 Failed again"]);
  expect(taken.map(({ id }) => id).sort()).toEqual(ids);
  expect(site.writes.map(({ body }) => body).sort()).toEqual(ids.map((jobId) => JSON.stringify({ jobId })));
  expect(await bunqueue.deadIds("emails")).toEqual([late, ids[1]]);
});

test("a retry that loses its id on the way raises an alarm", async ({ page, site, bunqueue, ui }) => {
  await bunqueue.fail("emails", 3);
  await site.open(page, still(bunqueue));
  await expect(ui.status).toHaveText("3 dead letters");
  await page.route("**/dlq/retry", (route) => route.continue({ postData: "{}" }));
  await replayAll(ui, 3);
  await expect(ui.run).toContainText("It retried 3 jobs.");
  expect([await bunqueue.deadIds("emails"), site.writes.length]).toEqual([[], 1]);
});

test("a retry that did nothing is Refused, though the answer is 200", async ({ page, site, bunqueue, ui }) => {
  const ids = await bunqueue.fail("emails", 1, { uniqueKey: "welcome" });
  await bunqueue.add("emails", { uniqueKey: "welcome" });
  await site.open(page, live(bunqueue));
  await expect(ui.status).toHaveText("1 dead letter");
  await replayAll(ui, 1);
  await ui.expectReceipt(["1 Refused"]);
  await expect(ui.status).toHaveText("1 dead letter");
  expect(await bunqueue.deadIds("emails")).toEqual(ids);
});

test("chosen ids and jobs with dependencies are never replayed", async ({ page, site, bunqueue, ui }) => {
  const lookalike = "01a2d539-c7cf-71e6-be93-b32f1dce366f";
  for (const jobId of ["inv-1", lookalike]) await bunqueue.fail("billing", 1, { jobId });
  const done = await bunqueue.add("billing");
  await bunqueue.work("billing");
  const [dependent] = await bunqueue.fail("billing", 1, { dependsOn: [done] });
  const [plain] = await bunqueue.fail("billing", 1);
  await site.open(page, still(bunqueue), UNGROUPED);
  await expect(ui.status).toHaveText("4 dead letters");
  await bunqueue.fail("billing", 1, { jobId: "inv-1", data: { n: 9999 } });
  await expect(ui.button("Replay", ui.letter("inv-1"))).toBeDisabled();
  await ui.button("Replay all").click();
  await expect(ui.dialog).toContainText(/2 letters are left out \(such as .+\)\. This job's id was chosen by/);
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Queued"]);
  expect((await bunqueue.work("billing")).map(({ id }) => id)).toEqual([plain]);
  expect(await bunqueue.deadIds("billing")).toEqual([lookalike, dependent, "inv-1"]);
});

test("a stale list replays no job that has moved on", async ({ page, site, bunqueue, ui }) => {
  const ids = await bunqueue.fail("emails", 3);
  const retry = (jobId: string) => bunqueue.ask("POST", "/queues/emails/dlq/retry", { jobId });
  await site.open(page, still(bunqueue));
  await expect(ui.status).toHaveText("3 dead letters");
  await Promise.all([retry(ids[0]), retry(ids[1])]);
  await bunqueue.work("emails", ({ id }) => (id === ids[0] ? "connect ETIMEDOUT" : undefined));
  await retry(ids[2]);
  await replayAll(ui, 3);
  await ui.expectReceipt(["3 Skipped"]);
  expect([await bunqueue.deadIds("emails"), site.writes]).toEqual([[ids[0]], []]);
});

test("a full queue warns of eviction, and its list keeps up", async ({ page, site, bunqueue, ui }) => {
  await bunqueue.ask("PUT", "/queues/emails/dlq-config", { maxEntries: 10 });
  const ids = await bunqueue.fail("emails", 8);
  const warning = page.getByText(/emails holds \d+ of at most 10 dead letters/);
  await site.open(page, { ...closed(bunqueue), pollSeconds: 1 }, UNGROUPED);
  await expect(ui.status).toHaveText("8 dead letters");
  await expect(warning).toBeHidden();
  await bunqueue.fail("emails", 2);
  await expect(warning).toBeVisible();
  await expect(ui.status).toHaveText("10 dead letters");
  await bunqueue.fail("emails", 1);
  expect(await bunqueue.deadIds("emails")).not.toContain(ids[0]);
  await expect(ui.letter(ids[0])).toBeHidden({ timeout: 5000 });
});

test("an id that /jobs cannot address is read from the list", async ({ page, site, bunqueue, ui }) => {
  await bunqueue.fail("emails", 1, { jobId: "a%2Fb", data: { note: "x".repeat(2_000_000), n: 4711 } });
  await bunqueue.fail("emails", 120);
  expect(await bunqueue.ask("GET", `/jobs/${encodeURIComponent("a%2Fb")}`)).toMatchObject({ ok: false });
  await site.open(page, { ...still(bunqueue), payloadMegabytes: 1 }, UNGROUPED);
  await expect(ui.status).toHaveText("121 dead letters");
  const requests = site.requests.length;
  await ui.filter('id:"a%2Fb"');
  await ui.letter("a%2Fb").click();
  await expect(ui.payload).toContainText("4711");
  expect(site.requests.slice(requests).map(({ path }) => path.split("?")[0])).toContain("/queues/emails/dlq");
});

test.describe("with a small rate limit", () => {
  test.use({ environment: { RATE_LIMIT_MAX_REQUESTS: "120", RATE_LIMIT_WINDOW_MS: "1000" } });

  test("a replay at full speed stays under it", async ({ page, site, bunqueue, ui }) => {
    const ids = await bunqueue.fail("emails", 100);
    const statuses = new Set<number>();
    page.on("response", (response) => statuses.add(response.status()));
    await site.open(page, live(bunqueue));
    await expect(ui.status).toHaveText("100 dead letters");
    await ui.button("Replay all").click();
    await ui.setPace({ "Try first": 0, Rate: 0 });
    await ui.confirm("Replay 100");
    await ui.expectReceipt(["100 Queued"], 30_000);
    expect((await bunqueue.work("emails")).map(({ id }) => id).sort()).toEqual(ids);
    expect(statuses).not.toContain(429);
  });
});

test.describe("with tokens", () => {
  test.use({ environment: { AUTH_TOKENS: "s3cret" } });

  test("the banner asks for one, and it is kept in memory only", async ({ page, site, bunqueue, ui }) => {
    const [id] = await bunqueue.fail("emails", 1);
    await site.open(page, closed(bunqueue, { auth: "bearer", replay: "generated-ids" }));
    const offer = async (token: string) => {
      await ui.alert.getByLabel("Bearer token").fill(token);
      await ui.button("Use token").click();
      await expect.poll(() => site.requests.at(-1)?.headers.authorization).toBe(`Bearer ${token}`);
    };
    await offer("wrong");
    await expect(ui.alert).toContainText("401");
    await offer("s3cret");
    await expect(ui.status).toHaveText("1 dead letter");
    await replayAll(ui, 1);
    await ui.expectReceipt(["1 Queued"]);
    expect(await bunqueue.state(id)).toBe("waiting");
    expect(JSON.stringify(await page.context().storageState({ indexedDB: true }))).not.toContain("s3cret");
    await site.open(page);
    await expect(ui.alert.getByLabel("Bearer token")).toBeVisible();
  });
});
