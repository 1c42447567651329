/** Ordinary inputs that are unlike the usual letters: all different, very large, far away, or always changing. */
import { setTimeout as sleep } from "node:timers/promises";
import { test, type Page } from "@playwright/test";
import { API, host } from "./host";
import { millionEntries } from "./log";
import { fresh, load, medians, report, wasmBytes } from "./measure";
import { distinctError, InstantQueue } from "./queue";

const QUIET = { config: { pollSeconds: 3600 } };
const LONG_TASK: [string, number] = ["limit", 100];
const megabytes = async (page: Page) => (await wasmBytes(page)) / 1e6;
const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name, exact: true });

async function longestTask(page: Page, work: () => Promise<unknown>): Promise<number> {
  await page.evaluate(() => (probe.longTasks.length = 0));
  await work();
  await sleep(300);
  return page.evaluate(() => Math.max(0, ...probe.longTasks));
}

const poll = (page: Page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

test("100,000 different errors", async ({ browser }) => {
  const queue = new InstantQueue(100_000, (n) => ({ error: distinctError(n) }));
  const site = await host(queue.api, QUIET);
  await fresh(browser, async (page) => {
    await load(page, site.origin, 100_000);
    while ((await longestTask(page, () => sleep(2000))) > 0);
    const arrive = async () => {
      queue.end += 1;
      await poll(page);
      await page.waitForFunction(() => probe.status() === "100,001 dead letters");
    };
    report(
      "100,000 different errors: the longest task when one more arrives",
      await longestTask(page, arrive),
      "ms",
      LONG_TASK,
    );
  });
  await site.stop();
});

test("120,000 different errors pass through", async ({ browser }) => {
  const queue = new InstantQueue(2000, (n) => ({ error: distinctError(n) }));
  const site = await host(queue.api, QUIET);
  await fresh(browser, async (page) => {
    await load(page, `${site.origin}/#group=none`, 2000);
    const churn = async (rounds: number) => {
      for (let round = 0; round < rounds; round++) {
        [queue.first, queue.end] = [queue.first + 1000, queue.end + 1000];
        do await poll(page);
        while (
          !(await page
            .waitForFunction((id) => probe.find(".row.letter .c-id")?.textContent === id, String(queue.end - 1), {
              timeout: 400,
            })
            .catch(() => false))
        );
      }
    };
    await churn(30);
    report("A queue of 2,000, after 30,000 different errors", await megabytes(page), "MB");
    const longest = await longestTask(page, () => churn(90));
    const early = await megabytes(page);
    await churn(120);
    report("The same after 240,000", await megabytes(page), "MB", ["after 120,000", early]);
    report("The longest task meanwhile", longest, "ms", LONG_TASK);
  });
  await site.stop();
});

test("100,000 Java traces of 8 kB", async ({ browser }) => {
  const frames = (from: number) =>
    Array.from(
      { length: 48 },
      (_, n) => `\tat com.example.shop.orders.pipeline.Stage${from + n}.handleMessage(Stage${from + n}.java:${n + 10})`,
    ).join("\n");
  const [outer, inner] = [frames(0), frames(50)];
  const trace = (n: number) =>
    `java.lang.IllegalStateException: order ${n} failed\n${outer}\nCaused by: java.sql.SQLException: row ${n} is locked\n${inner}`;
  const site = await host(new InstantQueue(100_000, (n) => ({ error: trace(n) })).api, QUIET);
  await fresh(browser, async (page) => {
    await load(page, site.origin, 100_000);
    report("100,000 Java traces of 8 kB", await megabytes(page), "MB", ["limit", 250]);
  });
  await site.stop();
});

test("an export of 1 GB", async ({ browser }) => {
  const data = "x".repeat(200_000);
  const site = await host(new InstantQueue(5000, () => ({ data })).api, QUIET);
  await fresh(browser, async (page) => {
    await load(page, site.origin, 5000);
    const before = await megabytes(page);
    await button(page, "Export").click();
    const outcome = Promise.race([
      page.waitForEvent("download", { timeout: 0 }).then((file) => file.failure()),
      page.getByRole("alert").textContent({ timeout: 0 }),
    ]);
    const longest = await longestTask(page, () => Promise.all([outcome, button(page, "JSON Lines").click()]));
    report(`Memory after an export of 1 GB (${(await outcome) ?? "saved"})`, await megabytes(page), "MB", [
      "before",
      before,
    ]);
    report("The longest task of that export", longest, "ms", LONG_TASK);
  });
  await site.stop();
});

/** Replays 50,000 for some seconds. Returns the rate, and the one that the dialog's estimate implies. */
async function replay(
  page: Page,
  url: string,
  queue: InstantQueue,
  prepare: () => Promise<unknown>,
): Promise<number[]> {
  await load(page, url, 50_000);
  await button(page, "Replay all").click();
  await button(page, "Change").click();
  await prepare();
  await page.getByLabel("Time zone").evaluate(() => probe.type("[aria-label='Time zone']", "utc"));
  const [, clock] = /Ends about (\d+:\d+\s\wM)/.exec((await page.getByRole("dialog").textContent())!)!;
  const span =
    (Date.parse(`${new Date().toISOString().slice(0, 10)} ${clock.replace(/\s/, " ")} UTC`) - Date.now() + 86_400_000) %
    86_400_000;
  await button(page, "Replay 50,000").click();
  while (queue.writtenAt.length < 10) await sleep(100);
  const before = queue.writtenAt.length;
  await sleep(10_000);
  return [(queue.writtenAt.length - before) / 10, 5e7 / span];
}

for (const [how, isInOrder, http2] of [
  ["in order", true, false],
  ["in any order", false, false],
  ["in any order, over HTTP/2", false, true],
] as const) {
  test(`a replay at 150 ms, ${how}`, async ({ browser }) => {
    const queue = new InstantQueue(50_000);
    const site = await host(queue.api, { ...QUIET, http2 });
    queue.latency = 150;
    const [rate, estimated] = await fresh(browser, (page) =>
      replay(page, site.origin, queue, () => page.getByLabel("In order").setChecked(isInOrder)),
    );
    report(
      `A replay of 50,000 at 150 ms, ${how}`,
      rate,
      "a second",
      isInOrder ? ["one a round trip", 1000 / 150] : ["chosen", 20],
    );
    report("Its estimate, as a rate", estimated, "a second", ["measured", rate]);
    await site.stop();
  });
}

test("a replay in a hidden tab", async ({ browser }) => {
  const queue = new InstantQueue(50_000);
  const site = await host(queue.api, QUIET);
  // A headless browser hides no tab, so this does to the page's timers what a browser would.
  const hide = () => {
    const punctual = setTimeout;
    Object.defineProperty(document, "hidden", { value: true });
    Object.assign(globalThis, {
      setTimeout: (call: () => void, span = 0) => punctual(call, span + 1000 - ((Date.now() + span) % 1000)),
    });
  };
  const [rate] = await fresh(browser, (page) => replay(page, site.origin, queue, () => page.evaluate(hide)));
  report("A replay in a hidden tab, emulated", rate, "a second", ["chosen", 20]);
  await site.stop();
});

test("a log of 1,000,000 entries", async ({ browser }) => {
  const site = await host(new InstantQueue(1000).api, QUIET);
  await fresh(browser, async (page) => {
    const toDialog = async () => {
      await page.goto("about:blank");
      await page.goto(site.origin, { waitUntil: "commit" });
      return page.evaluate(async () => {
        await probe.painted(() => probe.status() === "1,000 dead letters" && !probe.button("Replay all").ariaDisabled);
        return (probe.button("Replay all").click(), probe.painted(() => probe.find("dialog[open]")));
      });
    };
    const [empty] = await medians([toDialog], 3);
    await page.goto(`${site.origin}/config.json`);
    await page.evaluate(`(async () => {
      const opening = indexedDB.open("dlq-console");
      await new Promise((resolve) => (opening.onsuccess = resolve));
      const store = opening.result.transaction("log", "readwrite").objectStore("log");
      (${millionEntries})().forEach((record, n) => store.add(record, n + 1));
      await new Promise((resolve) => (store.transaction.oncomplete = resolve));
    })()`);
    report("The first dialog, with 1,000,000 entries and no snapshot yet", await toDialog(), "ms");
    await sleep(8000);
    report("The first dialog, with 1,000,000 entries in the log", (await medians([toDialog], 3))[0], "ms", [
      "with none",
      empty,
    ]);
    report("Memory with that log", await megabytes(page), "MB");
  });
  await site.stop();
});

test("100,000 in cursor pages of 700", async ({ browser }) => {
  const queue = new InstantQueue(100_000);
  const pages = Array.from({ length: 143 }, (_, page) => {
    const items = Array.from({ length: Math.min(700, 100_000 - page * 700) }, (_, n) => queue.job(page * 700 + n));
    return Buffer.from(JSON.stringify({ items, next: page < 142 ? `c${page + 1}` : null }));
  });
  const list = { path: "/api/dead?activeQueue=all&after={cursor}", items: "/items", next: "/next" };
  const fields = { id: "/id", error: "/failedReason", failedAt: "/finishedOn", payload: "/data" };
  const site = await host(({ url }) => ({ body: pages[Number(url!.split("=c")[1] ?? 0)] }), {
    config: { ...QUIET.config, backends: [{ type: "rest", url: API, list, fields }] },
  });
  const bare = async (page: Page) => {
    await page.goto(`${site.origin}/config.json`);
    return page.evaluate(async (api) => {
      const [start, kept] = [performance.now(), [{ next: "" }]];
      while (kept.at(-1)!.next !== null)
        kept.push(await (await fetch(`${api}/api/dead?after=${kept.at(-1)!.next}`, { cache: "no-store" })).json());
      return performance.now() - start;
    }, API);
  };
  const [ours, theirs] = await medians(
    [() => fresh(browser, (page) => load(page, site.origin, 100_000)), () => fresh(browser, bare)],
    3,
  );
  report("100,000 in cursor pages of 700", ours, "ms", ["fetch and JSON.parse", theirs]);
  await site.stop();
});

test("50,000, with 50 a second arriving and leaving", async ({ browser }) => {
  const queue = new InstantQueue(50_000);
  const site = await host(queue.api);
  await fresh(browser, async (page) => {
    await load(page, site.origin, 50_000);
    site.sent.api = 0;
    for (let tick = 0; tick < 300; tick++) {
      [queue.first, queue.end] = [queue.first + 5, queue.end + 5];
      await sleep(100);
    }
    const arrived = 1500 * JSON.stringify(queue.job(0)).length;
    report("Traffic in 30 s, with 50 a second arriving and leaving", site.sent.api / 1e6, "MB", [
      "the arrivals",
      arrived / 1e6,
    ]);
    report(
      "Rows beyond the server's count then",
      parseInt((await page.evaluate(() => probe.status())).replace(",", "")) - 50_000,
      "",
    );
  });
  await site.stop();
});

test("an error of 50 MB", async ({ browser }) => {
  const error = `the reply was not understood: ${"lorem ipsum 12345 dolor ".repeat(2_100_000)}`;
  const site = await host(new InstantQueue(2, (n) => (n ? { error } : {})).api, QUIET);
  await fresh(browser, async (page) => {
    await load(page, `${site.origin}/#group=none`, 2);
    await sleep(1000);
    const open = () =>
      page
        .locator(".row.letter")
        .first()
        .click()
        .then(() => button(page, "Copy error").waitFor());
    report("Opening an error of 50 MB: the longest task", await longestTask(page, open), "ms", LONG_TASK);
  });
  await site.stop();
});
