/** The console's own work at three sizes, against a server that takes next to no time. */
import { test, type Page } from "@playwright/test";
import { host, instantList } from "./host";
import { letter } from "./letters";
import { fresh, load, loadBesideFetch, median, medians, report, ROUNDS, wasmBytes } from "./measure";

const SEARCHES = ["gift wrap", "r0a1b", "enterprise", "weiß", "p-4242", "no-such-thing"];
const QUIET = { config: { pollSeconds: 3600, columns: [{ name: "Account", path: "payload.account.name" }] } };

/** Each is an action, and what shows that it is done. They run in order, and end where they began. */
const STEPS: Record<string, [string, string]> = {
  filter: [`probe.type("[type=search]", "category:transient")`, `probe.status().includes(" of ")`],
  "clear the filter": [`probe.type("[type=search]", "")`, `!probe.status().includes(" of ")`],
  expand: [`probe.button("Expand all").click()`, `probe.find(".row.letter")`],
  "sort by id": [`probe.find(".spacer .c-id .sort").click()`, `probe.find(".spacer .c-id[aria-sort]")`],
  "sort by age": [`probe.find(".spacer .c-age .sort").click()`, `probe.find(".spacer .c-age[aria-sort]")`],
  "scroll to the last row": [
    `probe.find(".grid").scrollTo(0, 1e9)`,
    `probe.find('[aria-rowindex="' + probe.find(".grid").ariaRowCount + '"]')`,
  ],
  collapse: [`probe.button("Collapse all").click()`, `!probe.find(".row.letter")`],
  "select all": [`probe.find(".head input").click()`, `probe.find(".selection")`],
  unselect: [`probe.find(".head input").click()`, `!probe.find(".selection")`],
  regroup: [`probe.type("[aria-label='Group by']", "queue")`, `probe.find(".grid").ariaRowCount == 4`],
  "group by a column": [
    `probe.type("[aria-label='Group by']", "payload.account.name")`,
    `probe.find(".grid").ariaRowCount == 7`,
  ],
  "open a group, with its breakdown": [`probe.find(".row.group").click()`, `probe.find(".breakdown li")`],
  "close it": [`probe.find(".row.group").click()`, `!probe.find(".row.letter")`],
  "group by cause": [`probe.type("[aria-label='Group by']", "cause")`, `probe.find(".grid").ariaRowCount > 7`],
};

const time = (page: Page, [act, isMet]: string[]) => page.evaluate<number>(`probe.time(() => ${act}, () => ${isMet})`);

async function slowestStep(page: Page, label: string, rounds: number) {
  const times: Record<string, number[]> = {};
  for (let round = 0; round < rounds; round++) {
    for (const [name, step] of Object.entries(STEPS)) (times[name] ??= []).push(await time(page, step));
  }
  const all = Object.entries(times).map(([name, values]) => [name, median(values)] as const);
  console.log(all.map(([name, value]) => `${name} ${value.toFixed(0)}`).join(", "));
  const [name, slowest] = all.reduce((a, b) => (a[1] > b[1] ? a : b));
  report(`${label}: the slowest interaction (${name})`, slowest, "ms", ["3 frames", 50]);
}

for (const count of [1000, 100_000, 1_000_000]) {
  const size = count.toLocaleString("en-US");
  const rounds = count === 1_000_000 ? 1 : ROUNDS;

  test(`${size} letters`, async ({ browser }) => {
    const site = await host(instantList(count), QUIET);
    const [loading, bare] = await loadBesideFetch(browser, site.origin, count, Math.min(rounds, 3));
    report(`${size} loaded and grouped, instant server`, loading, "ms", ["fetch and JSON.parse", bare]);
    for (const [path, where] of [
      ["/", "page"],
      ["/portal", "element"],
    ]) {
      await fresh(browser, async (page) => {
        await load(page, site.origin + path, count);
        const longest = await page.evaluate(() => Math.max(0, ...probe.longTasks));
        if (where === "page") {
          report(`${size}: the longest task while loading (0 is none over 50 ms)`, longest, "ms");
          await reportMemory(page, size, count);
        }
        await slowestStep(page, `${size}, ${where}`, rounds);
      });
    }
    await site.stop();
  });
}

async function reportMemory(page: Page, size: string, count: number) {
  let [errors, payloads] = [0, 0];
  for (let n = 0; n < count; n += 10) {
    const { error, errorClass, data } = letter(n);
    errors += 10 * Buffer.byteLength(`${errorClass}: ${error}`);
    payloads += 10 * Buffer.byteLength(JSON.stringify(data));
  }
  const bytes = await wasmBytes(page);
  report(`${size}: wasm memory`, bytes / 1e6, "MB");
  if (count > 1000)
    report(
      `${size}: a letter, beyond its error and kept payload`,
      (bytes - errors - Math.min(payloads, 256e6)) / count,
      "B",
    );
}

test("searching, reading and exporting 100,000", async ({ browser }) => {
  const site = await host(instantList(100_000), QUIET);
  await fresh(browser, async (page) => {
    await load(page, site.origin, 100_000);
    await page.evaluate(async () => {
      const read = async (name: string) =>
        (await (await fetch(`/admin/queues/api/queues?activeQueue=${name}&page=1&jobsPerPage=50000`)).json()).queues;
      const jobs = (await Promise.all(["orders", "billing", "emails"].map(read))).flat().flatMap(({ jobs }) => jobs);
      const texts = jobs.map((job) => ({
        texts: [job.id, job.failedReason, JSON.stringify(job.data)],
        cause: job.stacktrace[0].split(":")[0],
      }));
      const search = (wanted: string) =>
        Map.groupBy(
          texts.filter(({ texts }) => texts.some((text) => text.toLowerCase().includes(wanted))),
          ({ cause }) => cause,
        );
      Object.assign(globalThis, { search });
    });
    const [ours, plain] = [[] as number[], [] as number[]];
    for (const text of SEARCHES) {
      const search = async () => {
        const taken = await time(page, [`probe.type("[type=search]", '"${text}"')`, `probe.status().includes(" of ")`]);
        await time(page, STEPS["clear the filter"]);
        return taken;
      };
      const [own, theirs] = await medians([search, () => time(page, [`search("${text}")`, "true"])]);
      ours.push(own);
      plain.push(theirs);
    }
    console.log(
      SEARCHES.map((text, index) => `${text} ${ours[index].toFixed(0)}/${plain[index].toFixed(0)}`).join(", "),
    );
    report("Search over 100,000, to the painted result", median(ours), "ms", ["plain JavaScript", median(plain)]);

    const longest = (act: string) =>
      page.evaluate<number>(
        `(async () => { probe.longTasks.length = 0; ${act}; return Math.max(0, ...probe.longTasks) })()`,
      );
    const frames = (count: number, each = "") =>
      `for (let n = 0; n < ${count}; n++) { ${each}; await probe.painted(() => true) }`;
    report(
      '100,000: the longest task for "In common"',
      await longest(`probe.find(".row.group").click(); ${frames(30)}`),
      "ms",
    );
    report(
      "100,000: the longest task while scrolling",
      await longest(frames(120, `probe.find(".grid").scrollBy(0, 500)`)),
      "ms",
    );
    for (const format of ["CSV", "JSON Lines"]) {
      await page.getByRole("button", { name: "Export" }).click();
      const start = Date.now();
      await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: format }).click()]);
      report(`Export of 100,000 as ${format}`, Date.now() - start, "ms");
    }
  });
  await site.stop();
});

test("memory over 1,000 refreshes", async ({ browser }) => {
  const site = await host(instantList(10_000), QUIET);
  await fresh(browser, async (page) => {
    await load(page, site.origin, 10_000);
    const refresh = async (times: number) => {
      for (let n = 0; n < times; n++) {
        await Promise.all([
          page.waitForResponse(/api\/queues/),
          page.evaluate(() => document.dispatchEvent(new Event("visibilitychange"))),
        ]);
      }
      return (await wasmBytes(page)) / 1e6;
    };
    const early = await refresh(200);
    report("wasm memory after 1,200 refreshes of 10,000", await refresh(1000), "MB", ["after 200", early]);
  });
  await site.stop();
});

test("memory while scrolling", async ({ browser }) => {
  const site = await host(instantList(10_000), QUIET);
  await fresh(browser, async (page) => {
    await load(page, `${site.origin}/#group=none`, 10_000);
    const scroll = async (screens: number) => {
      await page.evaluate(async (screens) => {
        for (let n = 0; n < screens; n++) {
          probe.find(".grid")!.scrollTo(0, (n % 100) * 3000);
          await probe.painted(() => true);
        }
      }, screens);
      return (await wasmBytes(page)) / 1e6;
    };
    const early = await scroll(50);
    report("wasm memory after scrolling through 500 screens", await scroll(450), "MB", ["after 50", early]);
  });
  await site.stop();
});
