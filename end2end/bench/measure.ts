import { appendFileSync } from "node:fs";
import type { Browser, Page } from "@playwright/test";
import { watchMemory } from "../support/memory";
import { nameOperator } from "../support/site";

export { wasmBytes } from "../support/memory";

export const ROUNDS = Number(process.env.ROUNDS || 5);

export const median = (values: number[]) => [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];

/** Takes turns between the contenders, so that a change in the machine's load falls on all alike. */
export async function medians(contenders: (() => Promise<number>)[], rounds = ROUNDS): Promise<number[]> {
  const results = contenders.map(() => [] as number[]);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) results[index].push(await contender());
  }
  return results.map(median);
}

/** Adds a row to the table that scripts/bench prints. */
export function report(what: string, ours: number, unit: string, beside?: [string, number]): void {
  const figure = (value: number) => `${Number(value.toPrecision(3)).toLocaleString("en-US")} ${unit}`;
  const comparison = beside ? `${beside[0]}: ${figure(beside[1])} | ${(ours / beside[1]).toPrecision(2)}×` : " | ";
  const row = `| ${what} | ${figure(ours)} | ${comparison} |`;
  console.log(row);
  if (process.env.BENCH_TABLE) appendFileSync(process.env.BENCH_TABLE, `${row}\n`);
}

export interface Probe {
  /** Finds an element in the page, or in the console's shadow root. */
  find(selector: string): HTMLElement | null;
  /** When the first frame in which `isMet` holds has been drawn. */
  painted(isMet: () => unknown): Promise<number>;
  /** From `act` to the frame that shows its result. */
  time(act: () => unknown, isMet: () => unknown): Promise<number>;
  button(text: string): HTMLElement;
  type(selector: string, text: string): void;
  status(): string;
  longTasks: number[];
}

declare global {
  const probe: Probe;
}

function installProbe(): void {
  const root = () => document.querySelector("dlq-console")?.shadowRoot ?? document;
  const own: Probe = {
    find: (selector) => root().querySelector(selector),
    async painted(isMet) {
      do await new Promise(requestAnimationFrame);
      while (!isMet());
      await new Promise((resolve) => setTimeout(resolve));
      return performance.now();
    },
    async time(act, isMet) {
      await own.painted(() => true);
      const start = performance.now();
      act();
      return (await own.painted(isMet)) - start;
    },
    button: (text) =>
      [...root().querySelectorAll("button")].findLast((button) => button.textContent!.startsWith(text))!,
    type(selector, text) {
      const input = own.find(selector) as HTMLInputElement;
      input.value = text;
      input.dispatchEvent(new Event(input.tagName === "SELECT" ? "change" : "input", { bubbles: true }));
    },
    status: () => own.find("[role=status]")?.textContent ?? "",
    longTasks: [],
  };
  new PerformanceObserver((list) => own.longTasks.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: "longtask",
  });
  Object.assign(globalThis, { probe: own });
}

/** Runs `work` in a new profile with an empty cache. Only loopback has a name. */
export async function fresh<T>(browser: Browser, work: (page: Page) => Promise<T>, isThrottled = false): Promise<T> {
  const context = await browser.newContext({
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    ignoreHTTPSErrors: true,
  });
  await context.addInitScript(installProbe);
  await watchMemory(context);
  await nameOperator(context);
  const page = await context.newPage();
  if (isThrottled) {
    const session = await context.newCDPSession(page);
    await session.send("Network.enable");
    await session.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 40,
      downloadThroughput: 1.25e6,
      uploadThroughput: 1.25e6,
    });
  }
  return work(page).finally(() => context.close());
}

/** The time from the start of navigation until `selector` has been drawn. */
export async function timeToShow(page: Page, url: string, selector: string): Promise<number> {
  await page.addInitScript(
    (selector) => Object.assign(globalThis, { shown: probe.painted(() => probe.find(selector)) }),
    selector,
  );
  await page.goto(url, { waitUntil: "commit" });
  return page.evaluate("shown");
}

/** Opens the console, and returns the time from its first request for letters until all are listed. */
export async function load(page: Page, url: string, count: number): Promise<number> {
  await page.goto(url, { waitUntil: "commit" });
  return page.evaluate(
    async (status) => {
      const end = await probe.painted(() => probe.status() === status);
      return end - performance.getEntriesByType("resource").find(({ name }) => name.includes("activeQueue"))!.startTime;
    },
    `${count.toLocaleString("en-US")} dead letters`,
  );
}

/** The console's load, and the same requests, each queue's in turn and all queues at once, with `JSON.parse`. */
export function loadBesideFetch(browser: Browser, url: string, count: number, rounds = ROUNDS): Promise<number[]> {
  const byQueue = new Map<string, string[]>();
  const ours = () =>
    fresh(browser, (page) => {
      byQueue.clear();
      page.on("request", (request) => {
        const queue = new URL(request.url()).searchParams.get("activeQueue");
        if (queue) byQueue.set(queue, [...(byQueue.get(queue) ?? []), request.url()]);
      });
      return load(page, url, count);
    });
  const bare = () =>
    fresh(browser, async (page) => {
      await page.goto(new URL("/config.json", url).href);
      return page.evaluate(
        async (lanes) => {
          const [start, kept] = [performance.now(), [] as unknown[]];
          const read = async (urls: string[]) => {
            for (const url of urls) kept.push(JSON.parse(await (await fetch(url, { cache: "no-store" })).text()));
          };
          await Promise.all(lanes.map(read));
          return performance.now() - start;
        },
        [...byQueue.values()],
      );
    });
  return medians([ours, bare], rounds);
}
