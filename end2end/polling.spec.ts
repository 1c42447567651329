import { setTimeout as sleep } from "node:timers/promises";
import { expect, job, jobs, test, UNGROUPED } from "./support";

const queueNames = (count: number) => Array.from({ length: count }, (_, n) => `extra-${n}` as const);

test.describe("20 queues that are full to their removeOnFail", () => {
  test.use({ board: { extraQueues: 20 } });

  test("a new cause shows though no count moves", async ({ page, site, bull, ui }) => {
    test.setTimeout(120_000);
    const options = { removeOnFail: 55 };
    await bull.fail(queueNames(20).flatMap((queue) => jobs(55, queue).map((failure) => ({ ...failure, options }))));
    await site.open(page, { backends: [bull.backend] }, "#group=class");
    await expect(ui.status).toHaveText("1,100 dead letters");
    const polls = () => site.requests.filter(({ path }) => /queues$|jobsPerPage=1$/.test(path)).length;
    const before = polls();

    await bull.fail([job("new", { queue: "extra-17", errorClass: "OutageError", failedAt: undefined, options })]);
    await expect(ui.groups.filter({ hasText: "OutageError" })).toBeVisible({ timeout: 60_000 });
    await expect(ui.status).toHaveText("1,100 dead letters");
    expect(polls() - before).toBeLessThan(30);
  });
});

test.describe("300 queues", () => {
  test.use({ board: { version: "6.12.7", extraQueues: 300 } });

  test("an idle poll is one request", async ({ page, site, bull, ui }) => {
    test.setTimeout(180_000);
    await bull.fail(queueNames(300).flatMap((queue) => jobs(3, queue)));
    await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
    await expect(ui.status).toHaveText("900 dead letters", { timeout: 120_000 });
    const before = site.requests.length;
    await sleep(12_000);
    expect(site.requests.length - before).toBeLessThanOrEqual(26);
    await expect(ui.button(/^Live/)).toBeVisible();
  });
});

test("a list that was read across a replay does not make its letter Failed again", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(1));
  const list = await (await fetch(`${bull.url}/api/queues?activeQueue=orders&status=failed`)).json();
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 }, UNGROUPED);
  await ui.button("Replay all").click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Queued"]);
  await expect(ui.root).toContainText("Dead letter queue is empty");

  // The server took the page's ids before the replay, and each job's fields after it.
  for (const listed of list.queues.flatMap(({ jobs }) => jobs)) listed.finishedOn = Date.now();
  const mend = site.fault(/api\/queues(\?|$)/, { body: list });
  await expect(ui.status).toHaveText("1 dead letter");
  await sleep(500);
  mend();
  await bull.work("orders");
  await ui.expectReceipt(["1 Succeeded"], 40_000);
  await expect(ui.root).toContainText("Dead letter queue is empty");
});
