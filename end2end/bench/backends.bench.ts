/** The backends that list slowly, beside the same requests with nothing done to the replies. */
import type { Browser } from "@playwright/test";
import { test as withBunqueue } from "../support/bunqueue";
import { test as withProtean } from "../support/protean";
import { API, host, proxyTo } from "./host";
import { fresh, medians, report } from "./measure";

const COUNT = 10_000;

async function measure(browser: Browser, type: string, url: string) {
  const proxy = proxyTo(url);
  const asked: string[] = [];
  const site = await host(
    (incoming) => {
      asked.push(incoming.url!);
      return proxy(Object.assign(incoming, { url: incoming.url!.slice(API.length) }));
    },
    { config: { backends: [{ type, url: API }], pollSeconds: 3600 } },
  );
  let requests: string[] = [];
  const ours = () =>
    fresh(browser, async (page) => {
      asked.length = 0;
      await page.goto(site.origin, { waitUntil: "commit" });
      const time = await page.evaluate(async (api) => {
        const end = await probe.painted(() => probe.status().startsWith("10,000 dead letters"));
        return end - performance.getEntriesByType("resource").find(({ name }) => name.includes(api))!.startTime;
      }, API);
      requests = [...asked];
      return time;
    });
  const bare = () =>
    fresh(browser, async (page) => {
      await page.goto(`${site.origin}/config.json`);
      return page.evaluate(async (paths) => {
        const start = performance.now();
        for (const path of paths) await (await fetch(path, { cache: "no-store" })).json();
        return performance.now() - start;
      }, requests);
    });
  const [time, bareTime] = await medians([ours, bare], 3);
  report(`10,000 loaded and grouped, real ${type}`, time, "ms", ["fetch and JSON.parse", bareTime]);
  await site.stop();
}

withProtean("10,000 from Protean", async ({ browser, protean }) => {
  const start = Date.now() - 86_400_000;
  await protean.plant(
    "BookPayment",
    Array.from({ length: COUNT }, (_, n) => `${start + n}-0`),
  );
  await measure(browser, "protean", protean.url);
});

withBunqueue("10,000 from bunqueue", async ({ browser, bunqueue }) => {
  await bunqueue.fail("emails", COUNT);
  await measure(browser, "bunqueue", bunqueue.url);
});
