// Sends the console's first reads while its wasm downloads, which saves two round trips. A guess that turns out wrong is
// simply never taken.
import { compiled } from "./loader.js";

/** The configuration, the queues, and the first page of four of them. */
const MOST_EARLY = 6;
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
   * @param {{ backends: { type: string, url: string, auth?: string }[] }} config
   * @param {string} base What its addresses are relative to.
   * @param {AbortSignal} [signal]
   */
  async askForLetters({ backends }, base, signal) {
    // Only bull-board's adapter is in the first download.
    if (backends.some(({ type }) => type !== "bull-board"))
      await Promise.all([compiled("adapters"), compiled("shared")]);
    const [{ type, url, auth }] = backends;
    if (type !== "bull-board" || auth === "bearer") return;
    const api = new URL(`${url.replace(/\/$/, "")}/api/queues`, base);
    if (api.origin !== location.origin) return;
    /** @param {string} query */
    const read = (query) =>
      this.ask(api + query, { cache: "no-store", headers: { Accept: "application/json" }, signal });
    /** @type {{ name: string, counts: { failed: number } }[]} */
    const queues = (await read("")).queues;
    const first = queues.filter(({ counts }) => counts.failed > 0).slice(0, 4);
    const names = first.map(({ name }) => encodeURIComponent(encodeURIComponent(name)));
    await Promise.all(names.map((name) => read(`?activeQueue=${name}&status=failed&page=1&jobsPerPage=10`)));
  }

  /** @param {string} address */
  take(address) {
    const reply = this.#replies.get(address);
    if (reply || this.#replies.size < MOST_EARLY) this.#replies.set(address, undefined);
    return performance.now() - this.#begunAt < OLDEST_EARLY_MS ? reply : undefined;
  }
}
