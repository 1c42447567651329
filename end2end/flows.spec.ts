/** Writes that reach beyond their own job. Each test first springs the trap on a twin, straight through bull-board. */
import { setTimeout as sleep } from "node:timers/promises";
import type { JobsOptions } from "bullmq";
import { expect, job, jobs, test, TIMEOUT, UNGROUPED, writes, type Bull, type Screen } from "./support";

const still = (backend: object) => ({ backends: [backend], pollSeconds: 3600 });
const HOUR = 3_600_000;
const FAILS_PARENT = { failParentOnFailure: true };

const fail = () => {
  throw new Error(TIMEOUT);
};

/** A parent in `orders`, with children in `billing`. */
function addFamily(bull: Bull, parent: string, children: Record<string, JobsOptions & Partial<typeof FAILS_PARENT>>) {
  const child = ([jobId, options]: [string, object]) => ({
    name: "part",
    queueName: "billing",
    opts: { jobId, ...options },
  });
  const opts = { jobId: parent };
  return bull.addFlow({ name: "whole", queueName: "orders", opts, children: Object.entries(children).map(child) });
}

async function put(bull: Bull, path: string) {
  const reply = await fetch(`${bull.url}/api/queues/${path}`, { method: "PUT" });
  if (reply.status === 404 && path.endsWith("/retry")) return put(bull, `${path}/failed`);
  expect(reply.ok).toBe(true);
}

async function expectAudited(ui: Screen, text: string | RegExp) {
  await ui.tab("Audit log").click();
  await expect(ui.page.getByRole("group", { name: "Entries" })).toContainText(text);
  expect(String(await ui.downloaded(ui.button("Export CSV")))).toMatch(text);
}

for (const version of ["latest", "6.21.3", "6.12.7", "5.23.0"] as const) {
  test.describe(`bull-board ${version}`, () => {
    test.use({ board: { version } });

    test("discarding a child does not run its parent without a tick", async ({ page, site, bull, ui }) => {
      const parents = await bull.work("orders");
      await bull.work("billing", fail);
      await addFamily(bull, "twin", { "twin-child": {} });
      await addFamily(bull, "parent", { child: {} });
      await expect.poll(() => bull.failedIds("billing")).toEqual(["child", "twin-child"]);
      await put(bull, "billing/twin-child/clean");
      await expect.poll(() => parents.deliveries).toEqual(["twin"]);

      await bull.fail([job("plain", { queue: "emails" })]);
      await site.open(page, still(bull.backend), `${UNGROUPED}&letter=billing/child`);
      const flow = ui.details.getByRole("list", { name: "Flow" }).getByRole("listitem");
      await expect(flow).toHaveText(["orders/parent whole waiting-children", "billing/child part failed"]);
      await ui.button("Discard all").click();
      await expect(ui.dialog).toContainText(/1 letter is left out.*waiting parent run without it.*orders\/parent/);
      await ui.confirm("Discard 1");
      await expect(ui.status).toHaveText("1 dead letter");
      expect([writes(site), await bull.state("orders", "parent")]).toEqual([
        ["emails/plain/clean"],
        "waiting-children",
      ]);

      await ui.button("Discard all").click();
      await expect(ui.button("Discard 0")).toBeDisabled();
      await ui.dialog.getByLabel(/let the parents run/).check();
      await ui.confirm("Discard 1");
      await expect.poll(() => parents.deliveries).toEqual(["twin", "parent"]);
      await expectAudited(ui, "Lets its parent run without it: orders/parent");
    });

    test("discarding a parent does not delete its live child without a tick", async ({ page, site, bull, ui }) => {
      await bull.work("orders");
      await bull.work("billing", fail);
      await addFamily(bull, "twin", { "twin-bad": FAILS_PARENT, "twin-late": { delay: HOUR } });
      await addFamily(bull, "parent", { bad: FAILS_PARENT, late: { delay: HOUR } });
      await expect.poll(() => bull.failedIds("orders")).toEqual(["parent", "twin"]);
      await put(bull, "orders/twin/clean");
      expect(await bull.state("billing", "twin-late")).toBe("unknown");

      await site.open(page, still(bull.backend));
      await expect(ui.status).toHaveText("2 dead letters");
      await ui.button("Discard all").click();
      await expect(ui.dialog).toContainText(/1 letter is left out.*deletes its children.*billing\/late/);
      await ui.confirm("Discard 1");
      await expect(ui.status).toHaveText("1 dead letter");
      expect([writes(site), await bull.state("billing", "late")]).toEqual([["billing/bad/clean"], "delayed"]);

      await ui.button("Discard all").click();
      await ui.dialog.getByLabel(/delete the children/).check();
      await ui.confirm("Discard 1");
      await expect.poll(() => bull.state("billing", "late")).toBe("unknown");
      await expectAudited(ui, "Deletes its children: billing/late");
    });

    test("a parent that nothing in the list gives away is spared among many", async ({ page, site, bull, ui }) => {
      await bull.fail(jobs(60));
      const worker = await bull.work("orders", async ({ id, queueQualifiedName: queue }) => {
        await bull.queue("billing").add("part", {}, { jobId: "late", delay: HOUR, parent: { id: id!, queue } });
        fail();
      });
      await bull.queue("orders").add("whole", {}, { jobId: "parent" });
      await expect.poll(() => bull.state("orders", "parent")).toBe("failed");
      await worker.stop();

      await site.open(page, still(bull.backend));
      await expect(ui.status).toHaveText("61 dead letters");
      await ui.button("Discard all").click();
      await ui.button(/^Discard 6[01]$/, ui.dialog).click();
      await ui.button("Discard now").click();
      await expect(ui.run).toContainText("Finished");
      expect([await bull.failedIds("orders"), await bull.state("billing", "late")]).toEqual([["parent"], "delayed"]);
    });

    test("a failed child and its failed parent are discarded together", async ({ page, site, bull, ui }) => {
      await bull.work("orders");
      await bull.work("billing", fail);
      await addFamily(bull, "parent", { bad: FAILS_PARENT });
      await expect.poll(() => bull.failedIds("orders")).toEqual(["parent"]);
      await site.open(page, still(bull.backend));
      await expect(ui.status).toHaveText("2 dead letters");
      await ui.button("Discard all").click();
      await ui.confirm("Discard 2");
      await expect(ui.status).toHaveText("0 dead letters");
      expect(writes(site)).toEqual(["billing/bad/clean", "orders/parent/clean"]);
    });

    test("a parent is replayed only once its child has completed", async ({ page, site, bull, ui }) => {
      const results: Record<string, unknown[]> = {};
      await bull.work("orders", async (job) => (results[job.id!] = Object.values(await job.getChildrenValues())));
      let isBroken = true;
      await bull.work("billing", () => (isBroken ? fail() : sleep(2500, "the result")));
      await addFamily(bull, "twin", { "twin-child": FAILS_PARENT });
      await addFamily(bull, "parent", { child: FAILS_PARENT });
      await expect.poll(() => bull.failedIds("orders")).toEqual(["parent", "twin"]);
      isBroken = false;
      await put(bull, "billing/twin-child/retry");
      await put(bull, "orders/twin/retry");
      await expect.poll(() => results).toEqual({ twin: [] });

      await site.open(page, still(bull.backend), `${UNGROUPED}&q=id:parent,child`);
      await ui.button("Replay", ui.letter("parent")).click();
      await expect(ui.dialog).toContainText(/left out.*has a failed child/);
      await ui.button("Cancel").click();
      await ui.button("Replay all filtered").click();
      await ui.confirm("Replay 2");
      await ui.expectReceipt(["2 Succeeded"]);
      expect(results.parent).toEqual(["the result"]);
      expect(site.writes).toHaveLength(2);
    });

    test("a replay cannot trim the expired letters without a tick", async ({ page, site, bull, ui }) => {
      const expired = (queue: "orders" | "billing") =>
        jobs(5, queue).map((failure, n) => ({ ...failure, id: `e${n}`, options: { removeOnFail: { age: 300 } } }));
      await bull.fail([...expired("orders"), ...expired("billing")]);
      await bull.work("orders", fail);
      await bull.work("billing", fail);
      await put(bull, "billing/e0/retry");
      await expect.poll(() => bull.failedIds("billing")).toEqual(["e0"]);

      await site.open(page, still(bull.backend), `${UNGROUPED}&q=queue:orders&letter=orders/e0`);
      await expect(ui.letter("e1")).toContainText("expired");
      await expect(ui.details).toContainText(/Expires.*past that/);
      await ui.button("Replay", ui.details).click();
      await expect(ui.dialog).toContainText("4 dead letters would be deleted");
      await expect(ui.button("Replay 0")).toBeDisabled();
      const saved = String(await ui.downloaded(ui.button(/^Download those at risk/)));
      expect(
        saved
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line).id),
      ).toEqual(["e1", "e2", "e3", "e4"]);
      expect([site.writes, (await bull.failedIds("orders")).length]).toEqual([[], 5]);

      await ui.dialog.getByLabel(/a failure deletes 4/).check();
      await ui.confirm("Replay 1");
      await ui.expectReceipt(["1 Failed again"]);
      await expectAudited(ui, "deletes the letters past retention: 4");
    });
  });
}
