/** `fixtures/storage-v1.json` is a browser's storage as the first release left it. That file must never change. */
import { readFileSync } from "node:fs";
import { expect, job, test, writes } from "./support";
import { listen } from "./support/servers";

const STORED = readFileSync(new URL("fixtures/storage-v1.json", import.meta.url), "utf8");
const AT = Date.UTC(2027, 0, 1);

test("the first release's log and saved views open whole, with their guard, run and outbox", async ({
  page,
  site,
  bull,
  ui,
}) => {
  const received: { run: string; kind: string }[] = [];
  const inbox = await listen(async (request, response) => {
    received.push(JSON.parse((await request.toArray()).join("")));
    response.writeHead(204).end();
  });
  // The server as that release left it: twelve were replayed, and the thirteenth's request never arrived.
  const left = Array.from({ length: 28 }, (_, n) => job(`m${n + 12}`, { failedAt: AT + 22 + n }));
  await bull.fail([job("sent", { queue: "billing", failedAt: AT + 1 }), ...left]);
  const worker = await bull.work("orders");

  await page.goto(new URL("/login", site.url).href);
  await page.evaluate(
    async ({ preferences, log }) => {
      localStorage.setItem("dlq-console", preferences);
      const request = indexedDB.open("dlq-console", 1);
      request.onupgradeneeded = () => {
        const store = request.result.createObjectStore("log");
        log.forEach((record: string, index: number) => store.add(record, index + 1));
      };
      await new Promise((resolve) => (request.onsuccess = resolve));
    },
    JSON.parse(STORED.replaceAll("http://console.test", new URL(site.url).origin)),
  );
  await site.open(page, { backends: [{ ...bull.backend, name: "Jobs" }], audit: { url: inbox.origin + "/audit" } });

  await expect.poll(() => new Set(received.filter(({ kind }) => kind === "intent").map(({ run }) => run)).size).toBe(3);
  await ui.button("Views").click();
  await ui.button("Billing").click();
  await expect(ui.status).toHaveText("1 of 29 dead letters");
  await ui.button("Replay all filtered").click();
  await expect(ui.dialog).toContainText("Force: include the 1 already sent");
  await ui.button("Cancel", ui.dialog).click();

  await ui.button("Open the run").click();
  await ui.button(/^Resume/).click();
  await expect(page.getByRole("region", { name: "Receipt" })).toContainText("Finished");
  expect(writes(site).filter((write) => write.includes("m12/"))).toEqual([]);
  expect(new Set(worker.deliveries).size).toBe(worker.count());
  await ui.tab("Audit log").click();
  await expect(page.getByText("42 entries")).toBeVisible();
  await page.getByLabel("Filter the audit log").fill("gone");
  await expect(page.getByRole("group", { name: "Entries" })).toContainText(/Sam.*Discard.*gone.*A test order/);
  await inbox.stop();
});
