/** Runs that meet a frozen tab, a dropped connection, a closed tab or a locked log. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect, jobs, Screen, test, UNGROUPED, writes } from "./support";

test("a tab that freezes with looks in flight deletes no job that was replayed meanwhile", async ({
  page,
  context,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(40));
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("40 dead letters");
  const tab = await context.newCDPSession(page);
  await tab.send("Debugger.enable");
  let release!: () => void;
  const mend = site.fault(/GET .*orders\/m([1-3]\d)$/, { delay: new Promise<void>((resolve) => (release = resolve)) });
  await ui.button("Discard all").click();
  await ui.confirm("Discard 40");
  await expect.poll(() => writes(site).length).toBe(10);

  // The looks are answered while the jobs are still failed, but the tab does not hear of it.
  await tab.send("Debugger.pause");
  void page.evaluate(() => 0);
  await sleep(100);
  mend();
  release();
  await sleep(300);
  const replayed = await bull.failedIds("orders");
  for (const id of replayed) await bull.retry("orders", id);
  await sleep(3000);
  await tab.send("Debugger.resume");
  await expect(ui.run).toContainText(/Paused|Finished/);
  expect([replayed.length, await bull.ids("orders", "waiting")]).toEqual([30, replayed]);
});

test("a replay that the browser repeats after a dropped connection is reported, and stops the run", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(60));
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("60 dead letters");
  site.fault("m2/retry", { delay: 200 });
  site.fault("m2/retry", { drop: "connection", times: 1 });
  await ui.button("Replay all").click();
  await ui.confirm("Replay 60");
  await expect(ui.run).toContainText(/Stopped itself.*1 letter was delivered more than once/);
  expect([worker.count("m2"), worker.count()]).toEqual([2, 6]);
});

test("a closed tab leaves in doubt only what was on its way, and the receipt finishes that", async ({
  page,
  context,
  site,
  bull,
  ui,
}) => {
  const ids = await bull.fail(jobs(20));
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("20 dead letters");
  const mend = site.fault("m7/retry", { hang: true });
  await ui.button("Replay all").click();
  await ui.confirm("Replay 20");
  await expect.poll(() => writes(site).length).toBe(8);
  await page.close();
  mend();

  const next = new Screen(await context.newPage());
  await site.open(next.page);
  await next.button("Open the run").click();
  await expect(next.root.getByRole("region", { name: "Receipt" })).toContainText(
    /7 Succeeded.*1 Unconfirmed.*12 Not sent/,
  );
  await next.button("Resume 12").click();
  await next.button("Finish the 1 that may have been sent…").click();
  await next.dialog.getByLabel("Force: include the 1 that may have been sent").check();
  await next.confirm("Replay 1");
  await expect.poll(() => [...worker.deliveries].sort()).toEqual([...ids].sort());
});

test("a locked log is named while a click or a run waits for it", async ({ page, site, bull, ui }) => {
  const lock = () =>
    page.evaluate(async () => {
      const request = indexedDB.open("dlq-console");
      await new Promise((resolve) => (request.onsuccess = resolve));
      const store = request.result.transaction("log", "readwrite").objectStore("log");
      const hold = () => Reflect.get(globalThis, "isLocked") && (store.count().onsuccess = hold);
      Reflect.set(globalThis, "isLocked", true);
      hold();
    });
  const unlock = () => page.evaluate("isLocked = false");
  await bull.fail(jobs(60));
  await bull.work("orders");
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.button("Replay all")).toBeEnabled();
  await lock();
  await ui.button("Replay all").click();
  await expect(page.getByText("Waiting for the audit log")).toBeVisible();
  await unlock();
  await ui.confirm("Replay 60");
  await expect.poll(() => site.writes.length).toBeGreaterThan(6);
  await lock();
  await expect(ui.run).toContainText("Waiting for the audit log");
  await unlock();
  await ui.expectReceipt(["60 Succeeded"]);
});

test("claims are stored durably, in storage that is asked to persist", async ({ page, site, bull, ui }) => {
  await page.addInitScript(() => {
    const seen: string[] = [];
    const { add } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.add = function (value, key) {
      if (value.includes('"sending"')) seen.push(this.transaction.durability);
      return add.call(this, value, key);
    };
    navigator.storage.persist = async () => seen.push("persist") > 0;
    Object.assign(globalThis, { seen });
  });
  await bull.fail(jobs(1));
  await bull.work("orders");
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Replay", ui.letter("m0")).click();
  await ui.expectReceipt(["1 Succeeded"]);
  expect(await page.evaluate("seen")).toEqual(["persist", "strict"]);
});

test("the first write asks for a name, and more than 20 ticked rows are confirmed", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await page.addInitScript(() => localStorage.clear());
  await bull.fail(jobs(24));
  await bull.work("orders");
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Replay", ui.letter("m23")).click();
  await expect(ui.button("Replay 1", ui.dialog)).toBeDisabled();
  await ui.dialog.getByLabel("Your name").fill("Kim");
  await ui.confirm("Replay 1");
  await ui.button("Replay", ui.letter("m22")).press("Enter");
  await expect(ui.status).toHaveText("22 dead letters");

  await ui.letter("m21").getByRole("checkbox").click();
  await ui.letter("m21").press("End");
  await ui
    .letter("m0")
    .getByRole("checkbox")
    .click({ modifiers: ["Shift"] });
  await ui.button("Replay selected (22)").click();
  await expect(ui.dialog.getByLabel("Your name")).toHaveValue("Kim");
  expect(writes(site)).toHaveLength(2);
});
