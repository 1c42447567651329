import path from "node:path";
import { Redis } from "ioredis";
import { expect, test as base } from "./index";
import { freePort, launch, tool, type Program } from "./programs";
import { HOST, startRedis, type Running } from "./servers";

export const ORDERS = "shop::order";
export const PAYMENTS = "shop::payment";
export const REFUNDS = "shop::payment:command";
export const WEBHOOKS = "webhooks";

const STREAM_OF = {
  ShipOrder: ORDERS,
  EmailCustomer: ORDERS,
  BookPayment: PAYMENTS,
  Refunds: REFUNDS,
  Webhooks: WEBHOOKS,
};
const SHOP = path.join(import.meta.dirname, "protean_shop.py");

type Handler = keyof typeof STREAM_OF;

interface Subscription {
  stream_category: string;
  status: string;
}

/** A real Observatory and engine, over a Redis of their own. */
export class Protean {
  readonly redis: Redis;
  private programs: Program[] = [];

  private constructor(
    readonly store: Running,
    readonly url: string,
  ) {
    this.redis = new Redis({ host: HOST, port: store.port, retryStrategy: () => null }).on("error", () => {});
  }

  /** A handler stops reading after `breaker` failed attempts in a row. A message has two. */
  static async start(breaker: number): Promise<Protean> {
    const [store, port] = [await startRedis(), await freePort()];
    const protean = new Protean(store, `http://${HOST}:${port}`);
    const env = { REDIS_URI: `redis://${HOST}:${store.port}/0`, BREAKER: breaker };
    const run = (...args: string[]) => launch(tool("protean/bin/python"), [SHOP, ...args], env);
    const [observatory, engine] = (protean.programs = [run("observatory", String(port)), run("engine")]);
    await observatory.until(() => protean.subscriptions());
    await engine.until(() => protean.isIdle());
    return protean;
  }

  get backend(): { type: string; url: string } {
    return { type: "protean", url: this.url };
  }

  /** Asks the Observatory, behind the console's back. */
  async ask<T = Record<string, unknown>>(route: string, method = "GET"): Promise<T> {
    return (await fetch(this.url + route, { method })).json() as Promise<T>;
  }

  async subscriptions(): Promise<Subscription[]> {
    return (await this.ask<{ shop: { subscriptions: Subscription[] } }>("/api/subscriptions")).shop.subscriptions;
  }

  /** Publishes a message for each key, and lets these handlers fail it, now and until `heal`. */
  async fail(errors: Partial<Record<Handler, string>>, keys: string[]): Promise<void> {
    const handlers = Object.keys(errors) as Handler[];
    const stream = STREAM_OF[handlers[0]];
    const expected = (await this.ids(stream)).length + keys.length * handlers.length;
    await this.redis.hset("test:errors", errors);
    for (const key of keys) await this.redis.xadd(stream, "*", "data", JSON.stringify(await this.message(stream, key)));
    await expect.poll(() => this.redis.xlen(`${stream}:dlq`), { intervals: [50] }).toBe(expected);
    await expect.poll(() => this.isIdle(), { intervals: [50] }).toBe(true);
    await this.redis.del(Object.keys(STREAM_OF).map((handler) => `test:deliveries:${handler}`));
  }

  async heal(): Promise<void> {
    await this.redis.del("test:errors");
  }

  /** Writes dead letters with these ids straight to Redis, so they have no traces. */
  async plant(handler: Handler, ids: string[], key = "planted"): Promise<void> {
    const stream = STREAM_OF[handler];
    const [message, pipeline] = [await this.message(stream, key), this.redis.pipeline()];
    for (const id of ids) {
      const failed_at = new Date(parseInt(id) - 1000).toISOString();
      const _dlq_metadata = { original_stream: stream, original_id: id, consumer_group: `shop.${handler}`, failed_at };
      pipeline.xadd(`${stream}:dlq`, id, "data", JSON.stringify({ ...message, _dlq_metadata }));
    }
    await pipeline.exec();
  }

  /** A stream's dead letters, oldest first. */
  async ids(stream: string): Promise<string[]> {
    return (await this.redis.xrange(`${stream}:dlq`, "-", "+")).map(([id]) => id);
  }

  /** The key of each attempt that the handler has made since the last `fail`. */
  deliveries(handler: Handler): Promise<string[]> {
    return this.redis.lrange(`test:deliveries:${handler}`, 0, -1);
  }

  async isIdle(): Promise<boolean> {
    return (await this.subscriptions()).every(({ status }) => status === "ok");
  }

  stopEngine(): Promise<void> {
    return this.programs[1].stop();
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((program) => program.stop()));
    this.redis.disconnect();
    await this.store.stop();
  }

  private message(stream: string, key: string): Promise<object> {
    return this.ask(`/test/message?${new URLSearchParams({ stream, key })}`);
  }
}

export const test = base.extend<{ protean: Protean; breaker: number }>({
  breaker: [1_000_000, { option: true }],
  protean: async ({ breaker }, use) => {
    const protean = await Protean.start(breaker);
    await use(protean);
    await protean.stop();
  },
});
