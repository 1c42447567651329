/** More than one operator at work, each in a browser profile of their own, on real bull-board. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "@playwright/test";
import { expect, jobs, Screen, test, type Bull, type Site } from "./support";

const COUNT = 300;

/** Opens the console in a new profile, with the dialog for all letters open. */
async function atDialog(browser: Browser, site: Site, bull: Bull, action: "Replay" | "Discard"): Promise<Screen> {
  const ui = new Screen(await (await browser.newContext()).newPage());
  await site.open(ui.page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText(`${COUNT} dead letters`);
  await ui.button(`${action} all`).click();
  if (action === "Discard") await ui.dialog.getByLabel("to confirm").fill(String(COUNT));
  return ui;
}

test.afterEach(({ browser, context }) =>
  Promise.all(browser.contexts().map((other) => other === context || other.close())),
);

for (const seconds of [1, 3, 8]) {
  test(`two replays that start ${seconds} s apart run no job twice`, async ({ browser, site, bull }) => {
    const ids = await bull.fail(jobs(COUNT));
    const worker = await bull.work("orders");
    const [first, second] = [
      await atDialog(browser, site, bull, "Replay"),
      await atDialog(browser, site, bull, "Replay"),
    ];
    await first.confirm(`Replay ${COUNT}`);
    await sleep(seconds * 1000);
    await second.confirm(`Replay ${COUNT}`);
    await expect(second.run).toContainText(/Paused.*Someone else is at work/, { timeout: 20_000 });
    await first.expectReceipt([`${COUNT} Succeeded`], 40_000);

    await second.button(/^Resume/).click();
    await second.expectReceipt([`${COUNT} Skipped`], 20_000);
    expect([...worker.deliveries].sort()).toEqual([...ids].sort());
  });
}

test("two replays that start together repeat at most a trial, and say so", async ({ browser, site, bull }) => {
  await bull.fail(jobs(COUNT));
  const worker = await bull.work("orders");
  const both = [await atDialog(browser, site, bull, "Replay"), await atDialog(browser, site, bull, "Replay")];
  await Promise.all(both.map((ui) => ui.confirm(`Replay ${COUNT}`)));
  for (const ui of both) await expect(ui.run).toContainText(/Finished|Paused|Stopped/, { timeout: 40_000 });
  expect((await Promise.all(both.map((ui) => ui.run.innerText()))).join()).toMatch(/someone else/i);
  expect(worker.count() - new Set(worker.deliveries).size).toBeLessThanOrEqual(5);
});

test("a discard pauses for a colleague's replay, and deletes no waiting job", async ({ browser, site, bull }) => {
  const ids = await bull.fail(jobs(COUNT));
  const [replayer, discarder] = [
    await atDialog(browser, site, bull, "Replay"),
    await atDialog(browser, site, bull, "Discard"),
  ];
  await replayer.setPace({ "Try first": 0 });
  await replayer.confirm(`Replay ${COUNT}`);
  await sleep(2000);
  await discarder.confirm(`Discard ${COUNT}`);
  await expect(discarder.run).toContainText(/Paused.*Someone else is at work/, { timeout: 20_000 });
  await replayer.expectReceipt([`${COUNT} Queued`], 40_000);
  expect(await bull.ids("orders", "waiting")).toEqual([...ids].sort());
});
