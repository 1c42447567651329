/** What differs between bull-board's versions, its web frameworks and its queue libraries. */
import { expect, job, jobs, test, TIMEOUT, UNGROUPED, writes } from "./support";

const still = (backend: object) => ({ backends: [backend], pollSeconds: 3600 });

const RETRIES = {
  latest: ["retry"],
  "6.21.3": ["retry"],
  // It answers reads as 6.18 does, and its framework turns the older route away.
  "6.19.0": ["retry/failed", "retry"],
  "6.12.7": ["retry/failed"],
  "5.23.0": ["retry/failed"],
};

for (const version of Object.keys(RETRIES) as (keyof typeof RETRIES)[]) {
  test.describe(`bull-board ${version}`, () => {
    test.use({ board: { version, hasLegacyQueue: true } });

    test("loads 700, replays one once, and skips one that has gone", async ({ page, site, bull, ui }) => {
      await bull.fail(jobs(700));
      const worker = await bull.work("orders");
      await site.open(page, still(bull.backend), UNGROUPED);
      await expect(ui.status).toHaveText("700 dead letters");

      await ui.button("Replay", ui.letter("m699")).click();
      await ui.expectReceipt(["1 Succeeded"]);
      expect(worker.deliveries).toEqual(["m699"]);

      await bull.queue("orders").remove("m698");
      await ui.button("Discard", ui.letter("m698")).click();
      await ui.confirm("Discard 1");
      await ui.expectReceipt(["1 Skipped"]);
      expect(writes(site)).toEqual(RETRIES[version].map((route) => `orders/m699/${route}`));
    });

    test("shows the last attempt's stack, and the job's logs", async ({ page, site, bull, ui }) => {
      await bull.work("orders", async (job) => {
        await job.log(`attempt ${job.attemptsMade + 1} with password=hunter2x`);
        throw job.attemptsMade === 0 ? new RangeError("the first error") : new TypeError("the second error");
      });
      await bull.queue("orders").add("ship", {}, { jobId: "m1", attempts: 2 });
      await expect.poll(() => bull.state("orders", "m1")).toBe("failed");
      await site.open(page, still(bull.backend), "#letter=orders/m1");

      const error = ui.details.getByRole("group", { name: "Error" });
      await expect(error).toContainText("TypeError: the second error");
      await expect(error).not.toContainText("first error");
      await expect(ui.details.locator("details", { hasText: "Attempts" }).locator("li")).toContainText([
        /first/,
        /second/,
      ]);
      await ui.details.getByText("Logs (2)").click();
      await expect(ui.details.getByRole("group", { name: "Logs" })).toHaveText(
        /^attempt 1 with password=•+\s*attempt 2/,
      );
    });

    test("replays and discards on Bull", async ({ page, site, bull, ui }) => {
      const [legacy, deliveries] = [bull.legacy!, [] as unknown[]];
      let isBroken = true;
      void legacy.process(async ({ id }) => (isBroken ? Promise.reject(new Error(TIMEOUT)) : deliveries.push(id)));
      for (const jobId of ["a", "b", "c"]) await legacy.add({}, { jobId });
      await expect.poll(() => legacy.getFailedCount()).toBe(3);
      isBroken = false;
      await site.open(page, still(bull.backend), UNGROUPED);

      await ui.button("Replay", ui.letter("a")).click();
      await ui.confirm("Replay 1");
      await ui.expectReceipt(["1 Succeeded"]);
      await ui.button("Discard", ui.letter("b")).click();
      await ui.confirm("Discard 1");
      await expect(ui.status).toHaveText("1 dead letter");
      expect([deliveries, (await legacy.getFailed()).map(({ id }) => id)]).toEqual([["a"], ["c"]]);
      expect(await legacy.getJob("b")).toBeNull();
    });
  });
}

test.describe("bull-board 6.12.7", () => {
  test.use({ board: { version: "6.12.7" } });

  test("its state check stops a replay that a colleague beat to the job", async ({ page, site, bull, ui }) => {
    await bull.fail([job("m1")]);
    const worker = await bull.work("orders");
    let release!: () => void;
    site.fault("PUT", { delay: new Promise<void>((resolve) => (release = resolve)) });
    await site.open(page, still(bull.backend), UNGROUPED);
    await ui.button("Replay", ui.letter("m1")).click();
    await expect.poll(() => site.writes).toHaveLength(1);
    await bull.retry("orders", "m1");
    await expect.poll(() => bull.state("orders", "m1")).toBe("completed");
    release();
    await ui.expectReceipt(["1 Refused"]);
    expect(worker.count()).toBe(1);
  });
});

test.describe("bull-board 5.7.1", () => {
  test.use({ board: { version: "5.7.1" } });

  test("lists, and disables writes since it cannot read one job", async ({ page, site, bull, ui }) => {
    await bull.fail(jobs(3));
    await site.open(page, still(bull.backend), UNGROUPED);
    await expect(ui.status).toHaveText("3 dead letters");
    for (const button of [ui.button("Replay all"), ui.button("Discard", ui.letter("m1"))]) {
      await expect(button).toHaveAttribute("title", /cannot read one job/);
      await button.click({ force: true });
    }
    await expect(ui.dialog).toBeHidden();
    expect(site.writes).toEqual([]);
  });
});

for (const [missing, body] of [
  ["queue", { error: { key: "ERRORS.QUEUE_NOT_FOUND" } }],
  ["route", { message: "Route GET:/api/queues/orders/m1 not found", error: "Not Found", statusCode: 404 }],
] as const) {
  test(`a 404 for a missing ${missing} is not a job that has gone`, async ({ page, site, bull, ui }) => {
    await bull.fail([job("m1")]);
    await site.open(page, still(bull.backend), UNGROUPED);
    await ui.button("Discard", ui.letter("m1")).click();
    site.fault("/orders/m1", { status: 404, body });
    await ui.confirm("Discard 1");
    await expect(ui.run).toContainText("Stopped itself");
    await ui.expectReceipt(["1 Not sent"]);
    await expect(ui.status).toHaveText("1 dead letter");
    expect(site.writes).toEqual([]);
  });
}

test("errors with no message are told apart, and found, by their class", async ({ page, site, bull, ui }) => {
  const frames = "\n    at handle (/srv/orders.js:42:11)";
  await bull.fail([
    job("m1", { error: "", stack: `AggregateError [ECONNREFUSED]: ${frames}` }),
    job("m2", { error: "", stack: `AggregateError [ECONNREFUSED]: ${frames}` }),
    job("m3", { error: "", stack: `CardDeclinedError${frames}` }),
  ]);
  await site.open(page, still(bull.backend));
  await expect(ui.groups).toContainText([/Transient.*AggregateError.*ECONNREFUSED/, /CardDeclinedError/]);
  await ui.filter("econnrefused");
  await expect(ui.status).toHaveText("2 of 3 dead letters");
});
