/** Beside real bull-board's own page, on the same server. */
import { setTimeout as sleep } from "node:timers/promises";
import { job, test, type Bull } from "../support";
import { API, host, proxyTo } from "./host";
import { letter, QUEUES } from "./letters";
import { fresh, load, loadBesideFetch, medians, report, timeToShow } from "./measure";

const BOARD = `${API}/queue/orders?status=failed`;
const PATIENCE_MS = 20_000;
const GROUP_ROW = "[role=row][aria-expanded]";
const JOB_CARD = "[class*=collapseBtn], [class*=jobLink], a[href*='/queue/orders/']";

const seed = (bull: Bull, count: number) =>
  bull.fail(Array.from({ length: count }, (_, n) => ({ ...letter(n), failedAt: Date.now() - (count - n) * 2000 })));

test("cold load, download and idle traffic", async ({ browser, bull }) => {
  await seed(bull, 10_000);
  const site = await host(proxyTo(bull.url), { brotli: true });
  const pages = [
    ["/", GROUP_ROW],
    ["/portal", GROUP_ROW],
    [BOARD, JOB_CARD],
  ];
  const downloads: number[] = [];
  const idle: number[] = [];
  // This pass also fills the server's cache of compressed files.
  for (const [path, selector] of pages) {
    site.sent.static = 0;
    await fresh(browser, async (page) => {
      await timeToShow(page, site.origin + path, selector);
      await sleep(6000);
      downloads.push(site.sent.static / 1000);
      // From just after a reply, so that no poll falls on the edge of the minute.
      await page.waitForResponse(/api\/queues/);
      await sleep(2000);
      site.sent.api = 0;
      if (path !== "/portal") await sleep(60_000);
      idle.push(site.sent.api / 4000);
    });
  }
  const [page, element, board] = await medians(
    pages.map(
      ([path, selector]) =>
        () =>
          fresh(browser, (page) => timeToShow(page, site.origin + path, selector), true),
    ),
  );
  const firstScreen = await fresh(
    browser,
    (page) => timeToShow(page, site.origin, GROUP_ROW).then(() => page.evaluate(kilobytesBeforeRows)),
    true,
  );
  const revisit =
    ([path, selector]: string[]) =>
    () =>
      fresh(
        browser,
        async (page) => {
          await timeToShow(page, site.origin + path, selector);
          await sleep(2000);
          await page.goto("about:blank");
          return timeToShow(page, site.origin + path, selector);
        },
        true,
      );
  const [warm, warmBoard] = await medians([revisit(pages[0]), revisit(pages[2])]);
  report("A return visit to the first rows", warm, "ms", ["bull-board", warmBoard]);
  report("Cold load to the first rows, page", page, "ms", ["bull-board", board]);
  report("Cold load to the first rows, element", element, "ms", ["bull-board", board]);
  report("Downloaded by the first rows, Brotli", firstScreen, "kB", ["bull-board", downloads[2]]);
  report("Downloaded in all, Brotli", downloads[0], "kB", ["bull-board", downloads[2]]);
  report("Idle traffic in 15 s, Brotli", idle[0], "kB", ["bull-board", idle[2]]);
  await site.stop();
});

/** The files that had arrived when the first rows were drawn. */
async function kilobytesBeforeRows() {
  const shownAt = await Reflect.get(globalThis, "shown");
  const files = [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")];
  return (files as PerformanceResourceTiming[])
    .filter(({ name, responseEnd }) => responseEnd <= shownAt && !name.includes("/api/"))
    .reduce((sum, { encodedBodySize }) => sum + encodedBodySize / 1000, 0);
}

test("a payload of 4 MB", async ({ browser, bull }) => {
  await bull.fail([job("big", { data: { orders: Array.from({ length: 13_500 }, (_, n) => letter(n).data) } })]);
  const site = await host(proxyTo(bull.url));
  const ours = () =>
    fresh(browser, async (page) => {
      await timeToShow(page, `${site.origin}/#group=none`, ".row.letter");
      return page.evaluate(() =>
        probe.time(
          () => probe.find(".row.letter")!.click(),
          () => probe.find(".line"),
        ),
      );
    });
  const theirs = () =>
    fresh(browser, async (page) => {
      await timeToShow(page, site.origin + BOARD, JOB_CARD);
      const hasData = () => document.body.textContent!.includes("placedAt");
      await page.waitForFunction(`probe.button("Data")`);
      const opening = page.evaluate<number>(`probe.time(() => probe.button("Data").click(), ${hasData})`);
      return Promise.race([opening.catch(() => PATIENCE_MS), sleep(PATIENCE_MS, PATIENCE_MS)]);
    });
  const [time, board] = await medians([ours, theirs], 1);
  report("Opening a 4 MB payload", time, "ms", [
    board < PATIENCE_MS ? "bull-board" : "bull-board, still frozen after",
    board,
  ]);
  await site.stop();
});

test("loading 100,000 from the real server", async ({ browser, bull }) => {
  await seed(bull, 100_000);
  const site = await host(proxyTo(bull.url));
  const [time, bare] = await loadBesideFetch(browser, site.origin, 100_000, 3);
  report("100,000 loaded and grouped, real bull-board", time, "ms", ["fetch and JSON.parse", bare]);
  await site.stop();
});

for (const [action, verb, width] of [
  ["Discard", "clean", 6],
  ["Replay", "retry", 1],
] as const) {
  test(`an unthrottled ${action} of 10,000`, async ({ browser, bull }) => {
    const site = await host(proxyTo(bull.url));
    // With no worker, the console would ask after each replayed letter up to seven times, and the bare loop once.
    let workers: { stop(): Promise<void> }[] = [];
    const reseed = async () => {
      await Promise.all(workers.map((worker) => worker.stop()));
      await bull.redis.flushall();
      const ids = await seed(bull, 10_000);
      workers = await Promise.all(QUEUES.map((queue) => bull.work(queue)));
      return ids;
    };
    const ours = () =>
      fresh(browser, async (page) => {
        await reseed();
        await load(page, site.origin, 10_000);
        await page.getByRole("button", { name: `${action} all` }).click();
        const fields = action === "Discard" ? { "to confirm": "10000" } : { Rate: "0", "Try first": "0" };
        if (action === "Replay") await page.getByRole("button", { name: "Change" }).click();
        for (const [label, value] of Object.entries(fields))
          await page.getByRole("dialog").getByLabel(label).fill(value);
        const start = Date.now();
        await page.getByRole("button", { name: `${action} 10,000` }).click();
        if (action === "Discard") await page.getByRole("button", { name: "Discard now" }).click();
        await page.waitForFunction(() => probe.find(".strip")?.textContent!.includes("Finished"), null, {
          polling: 250,
          timeout: 0,
        });
        return 1e7 / (Date.now() - start);
      });
    const bare = (asksForFlow: boolean) => () =>
      fresh(browser, async (page) => {
        const paths = (await reseed()).map((id, n) => `${API}/api/queues/${letter(n).queue}/${id}`);
        await page.goto(`${site.origin}/config.json`);
        const start = Date.now();
        await page.evaluate(bareLoop, { paths, verb, width, asksForFlow });
        return 1e7 / (Date.now() - start);
      });
    const [rate, bareRate] = await medians([ours, bare(false)], 1);
    report(`An unthrottled ${action.toLowerCase()} of 10,000`, rate, "a second", ["a bare loop", bareRate]);
    if (action === "Discard")
      report("The same", rate, "a second", ["a loop that also asks for the flow", await bare(true)()]);
    await site.stop();
  });
}

/** A read and a write for each letter: six reads at a time, and `width` writes. A replay is also asked after, once. */
async function bareLoop({
  paths,
  verb,
  width,
  asksForFlow,
}: {
  paths: string[];
  verb: string;
  width: number;
  asksForFlow: boolean;
}) {
  const send = async (path: string, method = "GET") => (await fetch(path, { method, cache: "no-store" })).text();
  if (width > 1) {
    const lane = async () => {
      for (let path; (path = paths.pop());) {
        await Promise.all([send(path), asksForFlow && send(`${path}/flow?root=node`)]);
        await send(`${path}/${verb}`, "PUT");
      }
    };
    return void (await Promise.all(Array.from({ length: width }, lane)));
  }
  for (let batch; (batch = paths.splice(0, 6)).length > 0;) {
    await Promise.all(batch.map((path) => send(path)));
    for (const path of batch) await send(`${path}/${verb}`, "PUT");
    batch.forEach((path) => void send(path));
  }
}
