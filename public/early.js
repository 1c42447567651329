// Sends the console's first reads while its wasm downloads. A reply that the console does not ask for is never taken.
import { compiled } from "./loader.js";

/** The types that are in the first download, with the path that each reads first. tests/config.rs checks it. */
const FIRST_READS = new Map([["bull-board", "/api/queues"]]);
/** The configuration, and the first read. */
const MOST_EARLY = 2;
/** An older reply would pass for a fresh one. */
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
    if (team || !backends.every(({ type }) => FIRST_READS.has(type)))
      await Promise.all([compiled("adapters"), compiled("shared")]);
    if (team) return;
    const [{ type, url, auth }] = backends;
    if (!FIRST_READS.has(type) || (auth ?? "cookie") !== "cookie") return;
    const address = new URL(url.replace(/\/$/, "") + FIRST_READS.get(type), base);
    if (address.origin === location.origin)
      await this.ask(address.href, { cache: "no-store", headers: { Accept: "application/json" }, signal });
  }

  /** @param {string} address */
  take(address) {
    const reply = this.#replies.get(address);
    if (reply || this.#replies.size < MOST_EARLY) this.#replies.set(address, undefined);
    return performance.now() - this.#begunAt < OLDEST_EARLY_MS ? reply : undefined;
  }
}
