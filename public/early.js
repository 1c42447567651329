// Sends the console's first reads while its wasm downloads. A reply that the console does not ask for is never taken.
import { compiled } from "./loader.js";

/** The backend that is in the first download, and what it reads first. tests/config.rs checks all three. */
const FIRST_TYPE = "bull-board";
const COUNTS = "/api/queues";
const FIRST_PAGE = "/api/queues?activeQueue=QUEUE&status=failed&page=1&jobsPerPage=10";
/** After this long an early reply is dropped, since the console would take it for a fresh one. */
const OLDEST_EARLY_MS = 10_000;

export class EarlyReads {
  /** @type {Map<string, Promise<Response> | undefined>} */
  #replies = new Map();
  #begunAt = performance.now();

  /**
   * Does nothing once the console has itself asked for the address.
   * @param {string} address
   * @param {RequestInit} options
   */
  async ask(address, options) {
    if (!this.#replies.has(address)) this.#replies.set(address, fetch(address, options));
    return (await this.#replies.get(address))?.clone().json();
  }

  /**
   * @param {{ backends: { type: string, url: string, auth?: unknown }[], team?: unknown }} config
   * @param {string} base What its addresses are relative to.
   * @param {AbortSignal} [signal]
   */
  async askFirst({ backends, team }, base, signal) {
    if (team || backends.some(({ type }) => type !== FIRST_TYPE))
      await Promise.all([compiled("adapters"), compiled("shared")]);
    const [{ type, url, auth }] = backends;
    if (team || type !== FIRST_TYPE || (auth ?? "cookie") !== "cookie") return;
    const api = new URL(url, base);
    if (api.origin !== location.origin) return;
    /** @type {RequestInit} */
    const options = { cache: "no-store", headers: { Accept: "application/json" }, signal };
    const read = (/** @type {string} */ path) => this.ask(api.href.replace(/\/$/, "") + path, options);
    /** @type {{ queues: { name: string, counts: { failed: number } }[] }} */
    const { queues } = await read(COUNTS);
    // One page is enough for the first rows. The console escapes other names in its own way.
    const queue = queues.find(({ name, counts }) => counts.failed > 0 && /^[\w-]+$/.test(name));
    if (queue) await read(FIRST_PAGE.replace("QUEUE", queue.name));
  }

  /** @param {string} address */
  take(address) {
    if (performance.now() - this.#begunAt >= OLDEST_EARLY_MS) return undefined;
    const reply = this.#replies.get(address);
    this.#replies.set(address, undefined);
    return reply;
  }
}
