import type { Page } from "@playwright/test";
import { expect, job, jobs, Screen, test, TIMEOUT, UNGROUPED, writes } from "./support";

const fail = () => {
  throw new Error(TIMEOUT);
};

/** Confirms a replay of all `count` letters, with the dialog's fields set as given. */
async function replayAll(ui: Screen, count: string, fields?: Record<string, string>) {
  await expect(ui.status).toHaveText(`${count} dead letters`, { timeout: 60_000 });
  await ui.button("Replay all").click();
  if (fields) await ui.setPace(fields);
  await ui.confirm(`Replay ${count}`);
}

const counted = async (ui: Screen, outcome: string) =>
  Number((await ui.run.getByRole("button", { name: outcome }).innerText()).replace(/\D/g, ""));

test("a healthy replay of 2,000 ends with each delivered once, in order", async ({ page, site, bull, ui }) => {
  test.setTimeout(180_000);
  const ids = await bull.fail(jobs(2000));
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend] });
  await replayAll(ui, "2,000", { Rate: "200" });
  await ui.filter("id:m1999");
  await expect(ui.status).toHaveText(/^1 of /);
  await ui.expectReceipt(["2,000 Succeeded"], 150_000);
  expect([...worker.deliveries].sort()).toEqual([...ids].sort());
  expect(writes(site)).toEqual(ids.map((id) => `orders/${id}/retry`));
});

test("a replay into a worker that still fails stops after the first 5", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(2000));
  const worker = await bull.work("orders", fail);
  await site.open(page, { backends: [bull.backend] });
  await replayAll(ui, "2,000");
  await expect(ui.run).toContainText(/Stopped itself.*5 of the last 5 failed again/);
  await ui.expectReceipt(["5 Failed again", "1,995 Not sent"]);
  expect(worker.count()).toBe(5);
});

test("a replay whose worker starts to fail midway stops within 60 more", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(2000));
  const worker = await bull.work("orders", () => worker.count() > 100 && fail());
  await site.open(page, { backends: [bull.backend] });
  await replayAll(ui, "2,000");
  await expect(ui.run).toContainText("Stopped itself", { timeout: 40_000 });
  expect(site.writes.length).toBeGreaterThan(100);
  expect(site.writes.length).toBeLessThanOrEqual(160);
  test.info().annotations.push({ type: "sent after the first failure", description: String(site.writes.length - 100) });
});

test("a receipt counts what failed again, and ignores new arrivals", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(10));
  await bull.work("orders", ({ id }) => ["m1", "m4", "m8"].includes(id!) && fail());
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  await replayAll(ui, "10", { Note: "=the warehouse is back", "Your name": "Sam" });
  await ui.expectReceipt(["7 Succeeded", "3 Failed again"]);
  await bull.fail([job("n1"), job("n2")]);
  await expect(ui.status).toHaveText("5 dead letters");
  await ui.button("3 Failed again").click();
  await expect(page.getByRole("group", { name: "Entries" }).locator(".c-letter")).toHaveText(["m1", "m4", "m8"]);
  expect(await ui.copied(ui.button("Copy summary"))).toMatch(
    /Replay of 10 on bull-board: Finished[^]*By: Sam[^]*warehouse timed out[^]*3 Failed again \(same error\): m1, m4, m8/,
  );

  await page.reload();
  await ui.tab("Audit log").click();
  await expect(page.getByText("stored in this browser only")).toBeVisible();
  await page.getByLabel("Filter the audit log").fill("sam m4");
  await expect(page.getByRole("group", { name: "Entries" })).toHaveText(/Sam\s*Replay\s*m4.*Failed again.*is back/);
  const csv = String(await ui.downloaded(ui.button("Export CSV")));
  expect(csv.trimEnd().split("\r\n")).toEqual([
    expect.stringContaining('"operator"'),
    expect.stringContaining(`"'=the warehouse is back"`),
  ]);
  expect(await storedLog(page)).not.toMatch(/at handle|"data"/);

  await ui.tab("Triage").click();
  await ui.filter("status:replayed");
  await expect(ui.status).toHaveText("7 of 7 dead letters");
});

test("a receipt names the cause, and the new error of a letter that failed otherwise", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail([job("m1")]);
  await bull.work("orders", () => Promise.reject(new Error("the card has expired")));
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Replay", ui.letter("m1")).click();
  await ui.button("1 Failed again").click();
  await expect(page.getByRole("list", { name: "Causes" })).toContainText("the warehouse timed out");
  await expect(page.getByRole("group", { name: "Entries" })).toContainText("Now: Error the card has expired");
  expect(await storedLog(page)).not.toContain("expired");
});

test("a letter that always fails stays one row, and its fourth replay needs Force", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail([job("m1")]);
  const worker = await bull.work("orders", fail);
  await site.open(page, { backends: [bull.backend] }, `${UNGROUPED}&letter=orders/m1`);
  const history = ui.details.getByRole("list", { name: "Earlier replays" }).getByText("Failed again");
  for (const times of [1, 2, 3]) {
    await ui.button("Replay", ui.details).click();
    // From the second on, the cause has only just failed.
    if (times > 1) await ui.confirm("Replay 1");
    await expect(history).toHaveCount(times);
    await expect(ui.letters).toHaveCount(1);
  }
  await ui.button("Replay", ui.details).click();
  await expect(ui.button("Replay 0")).toBeDisabled();
  await ui.dialog.getByLabel("Force").check();
  await ui.confirm("Replay 1");
  await expect(history).toHaveCount(4);
  expect(worker.count()).toBe(4);
});

test("a 202 that is never processed stays Queued, and guarded after a reload", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await bull.work("orders");
  site.fault("PUT", { status: 202 });
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Replay", ui.letter("m1")).click();
  await expect.poll(() => site.requests.filter(({ path }) => path.endsWith("/m1")).length).toBeGreaterThan(3);
  await ui.expectReceipt(["1 Queued"]);
  await page.reload();
  await expect(ui.letter("m1")).toContainText("Pending but sent");
  await ui.button("Replay", ui.letter("m1")).click();
  await expect(ui.dialog).toContainText(/Replay 0 of 1 dead letter\?.*1 already sent/);
  await expect(ui.button("Replay 0")).toBeDisabled();
});

test("a lost reply is Unconfirmed until a read shows the change", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  site.fault("PUT", { drop: "reply" });
  const mend = site.fault(({ path }) => site.writes.length > 0 && path.endsWith("/m1"), { status: 503 });
  await ui.button("Replay", ui.letter("m1")).click();
  await ui.expectReceipt(["1 Unconfirmed"]);
  mend();
  await ui.expectReceipt(["1 Succeeded"]);
  expect([worker.count(), site.writes.length]).toEqual([1, 1]);
});

test("a double click sends one request", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(2));
  await bull.work("orders");
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Replay", ui.letter("m1")).dblclick({ delay: 150 });
  await ui.expectReceipt(["1 Succeeded"]);
  expect(writes(site)).toEqual(["orders/m1/retry"]);
});

test("two tabs on plain HTTP send each letter once between them", async ({ playwright, site, bull }, { project }) => {
  await bull.fail(jobs(15));
  // The server then never shows a change, so only the guard stands between the tabs.
  site.fault("PUT", { status: 204 });
  const { launchOptions } = project.use;
  const args = [...launchOptions!.args!, "--host-resolver-rules=MAP console.test 127.0.0.1", "--no-proxy-server"];
  const browser = await playwright.chromium.launch({ ...launchOptions, args });
  const context = await browser.newContext();
  const tabs = [new Screen(await context.newPage()), new Screen(await context.newPage())];
  await site.open(tabs[0].page, { backends: [bull.backend] });
  for (const tab of tabs) {
    await tab.page.goto(site.url.replace("127.0.0.1", "console.test"));
    expect(await tab.page.evaluate(() => isSecureContext)).toBe(false);
    await expect(tab.status).toHaveText("15 dead letters");
    await tab.button("Replay all").click();
    await expect(tab.dialog).toBeVisible();
  }
  await Promise.all(tabs.map((tab) => tab.confirm("Replay 15")));
  for (const tab of tabs) await expect(tab.run).toContainText("Finished");
  await browser.close();
  expect(writes(site).sort()).toEqual(
    jobs(15)
      .map(({ id }) => `orders/${id}/retry`)
      .sort(),
  );
});

test("a closed tab warns first, and its run resumes without a repeat", async ({ page, context, site, bull, ui }) => {
  const ids = await bull.fail(jobs(40));
  const worker = await bull.work("orders");
  site.fault("/m12/retry", { hang: true });
  await site.open(page, { backends: [bull.backend] });
  await replayAll(ui, "40");
  await expect.poll(() => writes(site)).toContain("orders/m12/retry");
  const warning = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  expect((await warning).type()).toBe("beforeunload");
  await (await warning).accept();

  const reopened = new Screen(await context.newPage());
  await site.open(reopened.page);
  await reopened.button("Open the run").click();
  const receipt = reopened.page.getByRole("region", { name: "Receipt" });
  await expect(receipt).toContainText(/Interrupted.*12 Succeeded.*\d Unconfirmed.*\d+ Not sent/);
  await reopened.button(/^Resume/).click();
  await expect(receipt).toContainText(/Finished.*\d+ Succeeded\s*\d Unconfirmed/);
  expect(new Set(writes(site)).size).toBe(site.writes.length);
  expect(worker.count() + (await bull.failedIds("orders")).length).toBe(ids.length);
  await expect(receipt).toContainText(`${ids.length - worker.count()} Unconfirmed`);
});

test("pause, resume and cancel leave the rest Not sent", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(200));
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend] });
  await replayAll(ui, "200", { Rate: "10" });
  await expect(ui.run).toContainText(/Ends about \d+:\d+/);
  await expect.poll(() => worker.count()).toBeGreaterThan(10);
  await ui.button("Pause", ui.run).click();
  await expect(ui.button(/^Resume/)).toBeEnabled();
  const sent = site.writes.length;
  await ui.expectReceipt([`${sent} Succeeded`, `${200 - sent} Not sent`]);
  await ui.button(/^Resume/).click();
  await expect.poll(() => worker.count()).toBeGreaterThan(sent);
  await ui.button("Cancel run").click();
  await ui.confirm("Cancel run");
  await expect(ui.run).toContainText("Cancelled");
  await expect.poll(async () => (await counted(ui, "Succeeded")) + (await counted(ui, "Not sent"))).toBe(200);
  expect((await bull.failedIds("orders")).length).toBe(await counted(ui, "Not sent"));
});

test("100,000 matches are all targets, with progress and cancel", async ({ page, site, ui }) => {
  test.setTimeout(180_000);
  await site.open(page, { backends: [{ type: "demo", count: 100_000 }], pollSeconds: 3600 }, UNGROUPED);
  await expect(ui.status).toHaveText("100,000 dead letters", { timeout: 120_000 });
  await ui.letters.first().getByRole("checkbox").check();
  await ui.button("Select all 100,000 matching").click();
  await ui.button("Replay selected (100,000)").click();
  await ui.setPace({ "Stop if": 100 });
  await ui.confirm("Replay 100,000");
  await expect(ui.run.getByRole("progressbar")).toHaveAttribute("aria-valuemax", "100000", { timeout: 60_000 });
  await expect.poll(() => counted(ui, "Not sent")).toBeLessThan(99_980);
  await ui.button("Cancel run").click();
  await ui.confirm("Cancel run");
  await expect(ui.run).toContainText("Cancelled");
  expect(await counted(ui, "Not sent")).toBeGreaterThan(99_000);
});

for (const [name, error, cause] of [
  ["full", "QuotaExceededError", "storage is full"],
  ["blocked", "SecurityError", "storage is blocked"],
]) {
  test(`${name} storage refuses the write and says why`, async ({ page, site, bull, ui }) => {
    await bull.fail([job("m1")]);
    await bull.work("orders");
    await page.addInitScript((error) => {
      const refuse = () => {
        throw new DOMException("no", error);
      };
      if (error === "SecurityError") IDBFactory.prototype.open = refuse;
      else IDBObjectStore.prototype.add = refuse;
    }, error);
    await site.open(page, { backends: [bull.backend] }, UNGROUPED);
    await ui.button("Replay", ui.letter("m1")).click();
    await expect(ui.alert.filter({ hasText: "Nothing was sent" })).toContainText(cause);
    expect(site.writes).toEqual([]);
  });
}

test("a discard offers its letters first, and reaches audit.url after an outage", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(2));
  const mend = site.fault("POST /audit", { status: 503 });
  await site.open(page, {
    backends: [bull.backend],
    audit: { url: new URL("/audit", bull.url).href },
    operator: "Sam",
  });
  await expect(ui.status).toHaveText("2 dead letters");
  await ui.button("Discard all").click();
  const saved = String(await ui.downloaded(ui.button(/^Download them first/)));
  expect(
    saved
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).payload),
  ).toEqual([{ id: "m0" }, { id: "m1" }]);
  await ui.confirm("Discard 2");
  await ui.expectReceipt(["2 Discarded"]);
  await ui.tab("Audit log").click();
  await expect(page.getByText(/1 run is waiting to be delivered.*503/)).toBeVisible();
  mend();
  site.fault("POST /audit", { status: 204 });
  await page.reload();
  await expect(page.getByText("Every entry has been delivered")).toBeVisible();
  await expect(page.getByRole("group", { name: "Entries" })).toContainText("m1");
  const last = JSON.parse(site.writes.at(-1)!.body);
  expect(last).toMatchObject({ operator: "Sam", action: "discard", letters: [{ outcome: "succeeded" }, { id: "m1" }] });
  await ui.tab("Triage").click();
  await ui.filter("status:discarded");
  await expect(ui.status).toHaveText("2 of 2 dead letters");
});

function storedLog(page: Page): Promise<string> {
  return page.evaluate(async () => {
    const result = <T>(request: IDBRequest<T>) =>
      new Promise<T>((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open("dlq-console"));
    return (await result(database.transaction("log").objectStore("log").getAll())).join("\n");
  });
}

test("a click while the last is still being prepared does nothing, and says so", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(2));
  await bull.work("orders");
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await expect(ui.button("Replay", ui.letter("m0"))).toBeEnabled();
  await ui.button("Replay", ui.letters).evaluateAll((buttons: HTMLElement[]) => buttons.forEach((one) => one.click()));
  await expect(page.getByText("Nothing was done")).toBeVisible();
  await ui.expectReceipt(["1 Succeeded"]);
  expect(writes(site)).toEqual(["orders/m1/retry"]);
});
