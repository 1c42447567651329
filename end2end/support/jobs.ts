import { expect } from "@playwright/test";
import type { Failure, QueueName } from "./bull";
import type { Site } from "./site";

export const TIMEOUT = "the warehouse timed out";
export const UNGROUPED = "#group=none";

const TEN_MINUTES = 600_000;

/** A job that failed long enough ago not to count as still failing. */
export function job(id: string, more: Partial<Failure> = {}): Failure {
  return { queue: "orders", id, data: { id }, error: TIMEOUT, failedAt: Date.now() - TEN_MINUTES, ...more };
}

/** `count` jobs named m0, m1…, oldest first. */
export function jobs(count: number, queue: QueueName = "orders"): Failure[] {
  const start = Date.now() - TEN_MINUTES - count;
  return Array.from({ length: count }, (_, n) => job(`m${n}`, { queue, failedAt: start + n }));
}

/** Waits until the console has polled bull-board `count` more times, and finished doing so. */
export async function refreshes(site: Site, count = 1): Promise<void> {
  const polls = () => site.requests.filter(({ path }) => path.endsWith("/api/queues")).length;
  const before = polls();
  await expect.poll(polls, { intervals: [50] }).toBeGreaterThan(before + count);
}

/** The writes so far, as "orders/m1/retry". */
export function writes(site: Site): string[] {
  return site.writes.map(({ path }) => decodeURIComponent(path.replace(/^.*\/api\/queues\//, "")));
}

/**
 * Makes bull-board seem to hold these entries in `orders`, written exactly as given. The real server parses and prints
 * each payload again, so it cannot send a long number or a broken entry.
 */
export function listExactly(site: Site, entries: string[]): void {
  const queue = (list: string) =>
    `{"queues":[{"name":"orders","counts":{"failed":${entries.length}},"hasWorkers":true,"jobs":[${list}]}]}`;
  site.fault(/GET .*\/api\/queues$/, { body: queue("") });
  site.fault("activeQueue=", { body: queue(entries.join(",")) });
}

export function entry(id: string, data: string, finishedOn: number | null = Date.now() - TEN_MINUTES): string {
  return `{"id":"${id}","timestamp":1000000000000,"finishedOn":${finishedOn},"failedReason":"${TIMEOUT}","data":${data}}`;
}
