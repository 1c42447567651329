/** A queue in bull-board's shape that takes next to no time, and whose letters come and go as a benchmark says. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "./host";
import { letter } from "./letters";

const SYLLABLES = "ka lo mi ne ru sa ti vo ze bu da fe gi ho ju".split(" ");
const word = (n: number): string => SYLLABLES[n % 15] + (n < 15 ? "n" : word(Math.floor(n / 15)));

/** No two are alike in enough words to be one cause. */
export const distinctError = (n: number) => `${word(n + 300)} ${word(n * 7 + 5000)} refused ${word(n * 13 + 900)}`;

/** Holds the letters from `first` up to `end`. They are made as they are asked for. */
export class InstantQueue {
  first = 0;
  latency = 0;
  readonly writtenAt: number[] = [];
  private readonly sent = new Set<number>();
  private readonly start = Date.now() - 86_400_000;

  constructor(
    public end: number,
    private readonly change: (n: number) => { error?: string; data?: unknown } = () => ({}),
  ) {}

  job(n: number) {
    const { error, data } = { ...letter(n), ...this.change(n) };
    return { id: String(n), timestamp: this.start, finishedOn: this.start + n, failedReason: error, data, attempts: 1 };
  }

  readonly api: Api = async ({ url, method }) => {
    if (this.latency) await sleep(this.latency);
    const { pathname, searchParams } = new URL(url!, "http://host");
    const id = Number(/orders\/(\d+)/.exec(pathname)?.[1]);
    if (method === "PUT") {
      this.sent.add(id);
      this.writtenAt.push(Date.now());
      return { status: 204, body: "" };
    }
    if (id >= 0)
      return { body: JSON.stringify({ job: this.job(id), status: this.sent.has(id) ? "completed" : "failed" }) };
    const [size, page] = ["jobsPerPage", "page"].map((name) => Number(searchParams.get(name)));
    const newest = this.end - 1 - (page - 1) * size;
    const jobs = Array.from({ length: Math.max(0, Math.min(size, newest + 1 - this.first)) }, (_, n) =>
      this.job(newest - n),
    );
    const counts = { failed: this.end - this.first };
    return { body: JSON.stringify({ queues: [{ name: "orders", type: "bull", hasWorkers: true, counts, jobs }] }) };
  };
}
