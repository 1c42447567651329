// The standalone page. index.html has already asked for every file that is named here.
import { downloadWasm, explainDownload, instantiate, showFailure } from "./loader.js";

const page = /** @type {HTMLElement} */ (document.getElementById("dlq-page"));

/** @param {Error} error */
const fail = (error) => showFailure(page, error, () => location.reload());

/** The configuration, the queues, and the first page of four of them. */
const MOST_EARLY = 6;

/**
 * Replies to the console's first reads, by address. Asking while the wasm downloads saves two round trips. A guess that
 * turns out wrong is simply never taken.
 * @type {Map<string, Promise<Response> | undefined>}
 */
const early = new Map();

/**
 * Does nothing once the console has itself asked for the address.
 * @param {string} address
 * @param {RequestInit} options
 */
function ask(address, options = { cache: "no-store", headers: { Accept: "application/json" } }) {
  if (!early.has(address)) early.set(address, fetch(address, options));
  return early.get(address);
}

/** @param {Promise<Response> | undefined} reply */
const peek = async (reply) => (await reply)?.clone().json();

async function askEarly() {
  const address = new URL("config.json", document.baseURI).href;
  const [{ type, url, auth }] = (await peek(ask(address, {}))).backends;
  if (type !== "bull-board" || auth === "bearer" || location.hash.includes("backend=")) return;
  const api = new URL(`${url.replace(/\/$/, "")}/api/queues`, address);
  if (api.origin !== location.origin) return;
  /** @type {{ name: string, counts: { failed: number } }[]} */
  const queues = (await peek(ask(api.href))).queues;
  const first = queues.filter(({ counts }) => counts.failed > 0).slice(0, 4);
  const names = first.map(({ name }) => encodeURIComponent(encodeURIComponent(name)));
  await Promise.all(names.map((name) => ask(`${api}?activeQueue=${name}&status=failed&page=1&jobsPerPage=10`)));
}

/** @param {string} address */
function takeEarly(address) {
  const reply = early.get(address);
  if (reply || early.size < MOST_EARLY) early.set(address, undefined);
  return reply;
}

// The console reports whatever went wrong, when it takes the reply.
askEarly().catch(() => {});
// The browser loads its locale data on first use, which would otherwise delay the first rows.
new Intl.DateTimeFormat(undefined, { timeStyle: "long" }).format();

Promise.all([import(new URL("@GLUE@", import.meta.url).href).catch(explainDownload), downloadWasm()])
  .then(async ([glue, module]) => {
    await instantiate(glue, module, fail);
    glue.startPage(page, takeEarly);
  })
  .catch(fail);
