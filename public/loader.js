// Downloads and starts the wasm, for the page and for the element.
/* global FIRST_FILE, TOOLS_FILE, ADAPTERS_FILE, SHARED_FILE, TIMER_FILE */
/* global FIRST_INTEGRITY, TOOLS_INTEGRITY, ADAPTERS_INTEGRITY, SHARED_INTEGRITY */
import { newGlue } from "built/glue.js";

/** @typedef {keyof typeof PARTS} Part */

const NOT_DOWNLOADED = "The console could not be downloaded. Check your connection, then try again.";
const NOT_SUPPORTED = "The console could not start. It needs a current browser, and a page that allows WebAssembly.";
const CRASHED = "The console has crashed, and sends nothing more. Start it again; a run can then be resumed.";
const SHOWN_CAUSE_LENGTH = 240;
const LONGEST_DOWNLOAD_MS = 120_000;

/**
 * For `catch`: puts what the operator should know before the browser's own words.
 * @param {string} advice
 */
const explain = (advice) => (/** @type {unknown} */ cause) => {
  throw new Error(advice, { cause });
};

/**
 * The wasm comes in parts: `first`, then `tools` and `adapters` when it asks for them, and what those two have `shared`.
 * Bundlers recognise this form of address, and copy the file.
 */
const PARTS = {
  first: { url: new URL(FIRST_FILE, import.meta.url), integrity: FIRST_INTEGRITY },
  tools: { url: new URL(TOOLS_FILE, import.meta.url), integrity: TOOLS_INTEGRITY },
  adapters: { url: new URL(ADAPTERS_FILE, import.meta.url), integrity: ADAPTERS_INTEGRITY },
  shared: { url: new URL(SHARED_FILE, import.meta.url), integrity: SHARED_INTEGRITY },
};

/**
 * Does the work once for each part. A failure is not kept, so that the next call tries again.
 * @template T
 * @param {(part: Part) => Promise<T>} work
 */
function once(work) {
  /** @type {Partial<Record<Part, Promise<T>>>} */
  const begun = {};
  return (/** @type {Part} */ part) => {
    const outcome = (begun[part] ??= work(part));
    outcome.catch(() => delete begun[part]);
    return outcome;
  };
}

/** @type {Set<Part>} */
const tried = new Set();

export const compiled = once(async (part) => {
  // An error page fails the integrity check, and a second try must not take it from the cache.
  const cache = tried.has(part) ? "reload" : "default";
  tried.add(part);
  const { url, integrity } = PARTS[part];
  const bytes = await fetch(url, { integrity, cache, signal: AbortSignal.timeout(LONGEST_DOWNLOAD_MS) })
    .then((response) => response.arrayBuffer())
    .catch(explain(NOT_DOWNLOADED));
  return (async () => WebAssembly.compile(bytes))().catch(explain(NOT_SUPPORTED));
});

const TIMER = new URL(TIMER_FILE, import.meta.url);
/** @type {Worker | undefined} */
let timer;

/**
 * The page's own timer is the fallback, since a portal on another origin cannot start the worker.
 * @param {number} milliseconds
 * @returns {Promise<unknown>}
 */
function sleepInWorker(milliseconds) {
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    if (TIMER.origin !== location.origin) return;
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    (timer ??= new Worker(TIMER)).postMessage(milliseconds, [port2]);
  });
}

/** The browser loads its locale data on first use, which would otherwise delay the first rows. */
export const warmLocale = () => new Intl.DateTimeFormat(undefined, { timeStyle: "long" }).format();

/**
 * Makes an instance. After a panic or a trap its state cannot be trusted, so no call reaches it again: its timers and
 * replies go unheard, and a run cannot carry on behind the message.
 * @param {(error: Error) => void} onCrash
 */
export async function instantiate(onCrash) {
  /** @type {WebAssembly.Exports} */
  let exports;
  let hasCrashed = false;
  /** @type {string | undefined} */
  let panic;
  /** @param {Function} call */
  function guard(call) {
    return (/** @type {unknown[]} */ ...values) => {
      if (hasCrashed) return;
      try {
        return call(...values);
      } catch (error) {
        // A late event for a listener that is gone is turned away before it touches anything.
        if (!hasCrashed && !String(error).includes("closure invoked")) {
          hasCrashed = true;
          queueMicrotask(() => onCrash(new Error(CRASHED, { cause: panic ?? error })));
        }
        throw error;
      }
    };
  }
  const link = once(async (part) => WebAssembly.instantiate(await compiled(part), { __wasm_split: exports }));
  const glue = newGlue({
    async instantiate(module, imports) {
      ({ exports } = await WebAssembly.instantiate(module, imports));
      const guarded = Object.entries(exports).map(([name, value]) => [
        name,
        typeof value === "function" ? guard(value) : value,
      ]);
      return { instance: { exports: Object.fromEntries(guarded) } };
    },
    sleepInWorker,
    async loadPart(part, callback, data) {
      const isLinked = await Promise.all([link("shared"), link(part)]).then(() => true, console.error);
      guard(/** @type {WebAssembly.Table} */ (exports.__indirect_function_table).get(callback))(data, isLinked);
    },
  });
  await glue.default({ module_or_path: await compiled("first") }).catch(explain(NOT_SUPPORTED));
  glue.onCrash((message) => (panic = message));
  return glue;
}

/**
 * Fills the container with one message, in the console's own style.
 * @param {Element} container
 * @param {"status" | "alert"} role
 * @param {...(Node | string)} content
 */
export function showMessage(container, role, ...content) {
  const [outer, inner] = ["dlq", "state"].map((className) => create("div", { className }));
  inner.setAttribute("role", role);
  inner.append(...content);
  outer.append(inner);
  container.replaceChildren(outer);
  return inner;
}

/**
 * @param {Element} container
 * @param {Error} error
 * @param {() => void} onclick
 */
export function showFailure(container, error, onclick) {
  console.error(error);
  showMessage(
    container,
    "alert",
    create("h2", { textContent: error.message }),
    create("p", { textContent: String(error.cause ?? "").slice(0, SHOWN_CAUSE_LENGTH) }),
    create("br", {}),
    create("button", { type: "button", textContent: "Start again", onclick }),
  );
}

/**
 * @param {string} tag
 * @param {object} properties
 */
export function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}
