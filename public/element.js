// <dlq-console>. Each one has a wasm instance of its own, so a crash stays inside it, and removing it frees its memory.
// Calls in and out of the wasm wait for a microtask, since a portal may answer an event by changing or removing the element.
import style from "built/style.txt";
import { EarlyReads } from "./early.js";
import { compiled, create, instantiate, showFailure, showMessage, warmLocale } from "./loader.js";

/** @typedef {import("./dlq-console.js").DlqConsoleElement} Public */
/** @typedef {{ source: string, abortController: AbortController, inside?: import("built/glue.js").Embedded }} Running */

/** How long after a `dlq-navigate` the same `view` counts as its echo, and not as a new navigation. */
const ECHO_MS = 5000;
const EARLY_CONFIG_MS = 5000;
const UNUSED_MS = 500;

const sheet = new CSSStyleSheet();
sheet.replaceSync(style);

/**
 * Reads the configuration while the wasm downloads. If that fails, the console asks again, and explains.
 * @param {string} url
 * @param {AbortSignal} signal
 */
function readEarly(url, signal) {
  return fetch(url, { cache: "no-cache", signal: AbortSignal.any([signal, AbortSignal.timeout(EARLY_CONFIG_MS)]) })
    .then((reply) => (reply.ok && reply.headers.get("Content-Type")?.includes("json") ? reply.text() : undefined))
    .catch(() => undefined);
}

/** @param {EventTarget | null} target */
const isTextField = (target) => target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;

let hasStarted = false;

/**
 * Downloads every part now, since a portal may show the element hours later, when a new version has replaced the files.
 */
function downloadRestIfUnused() {
  setTimeout(() => hasStarted || /** @type {const} */ (["tools", "shared", "adapters"]).forEach(compiled), UNUSED_MS);
}

class DlqConsole extends HTMLElement {
  static observedAttributes = ["config-url", "view", "operator", "read-only"];

  #frame = create("div", { className: "frame" });
  /** @type {Public["config"]} */
  #config;
  /** @type {string | undefined} */
  #configText;
  /** @type {Public["getHeaders"]} */
  #getHeaders;
  /** @type {Public["linkTo"]} */
  #linkTo;
  /** @type {Running | undefined} */
  #running;
  /** The view that is shown. The attribute may be behind it. */
  #view = "";
  /** @type {{ view: string, at: number }[]} */
  #awaitingEcho = [];
  /** @type {WeakMap<Element, [number, number]>} */
  #scrolled = new WeakMap();

  constructor() {
    super();
    const root = this.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(this.#frame);
    root.addEventListener("scroll", (event) => this.#noteScroll(/** @type {Element} */ (event.target)), true);
    // From outside, typing looks like keys pressed on the element. web/src/ui/keys.rs holds back keydown.
    for (const type of ["keypress", "keyup"]) {
      root.addEventListener(type, (event) => isTextField(event.target) && event.stopPropagation());
    }
    // A property that was set before this script ran hides the setter.
    for (const name of ["config", "getHeaders", "linkTo"]) {
      const early = Object.getOwnPropertyDescriptor(this, name);
      if (early && Reflect.deleteProperty(this, name)) Reflect.set(this, name, early.value);
    }
  }

  get config() {
    return this.#config;
  }

  set config(config) {
    this.#configText = typeof config === "string" ? config : JSON.stringify(config ?? undefined);
    this.#config = config;
    this.#sync();
  }

  get getHeaders() {
    return this.#getHeaders;
  }

  set getHeaders(getHeaders) {
    if (getHeaders && !this.#getHeaders) this.#notifyWasm("getHeaders");
    this.#getHeaders = getHeaders;
  }

  get linkTo() {
    return this.#linkTo;
  }

  set linkTo(linkTo) {
    this.#linkTo = linkTo;
  }

  connectedCallback() {
    this.#sync();
    // A move scrolls everything to the top, and leaves a dialog open but no longer modal.
    for (const element of this.#frame.querySelectorAll("*")) {
      const place = this.#scrolled.get(element);
      if (place) element.scrollTo(...place);
      if (element instanceof HTMLDialogElement && element.open && this.isConnected) {
        element.removeAttribute("open");
        element.showModal();
      }
    }
  }

  disconnectedCallback() {
    this.#sync();
  }

  /**
   * @param {string} name
   * @param {string | null} _before
   * @param {string | null} value
   */
  attributeChangedCallback(name, _before, value) {
    if (name === "config-url") return this.#sync();
    if (name === "view") {
      const view = (value ?? "").replace(/^#/, "");
      if (this.#takeEcho(view)) return;
      this.#view = view;
    }
    this.#notifyWasm(name);
  }

  /**
   * An echo must not undo what the operator has typed since.
   * @param {string} view
   */
  #takeEcho(view) {
    // The portal may hear of Back before the element does.
    const awaited = window.event?.type === "popstate" ? [] : this.#awaitingEcho;
    const position = awaited.findIndex((sent) => sent.view === view && performance.now() - sent.at < ECHO_MS);
    this.#awaitingEcho = position < 0 ? [] : awaited.slice(position + 1);
    return position >= 0;
  }

  /** @param {Element} element */
  #noteScroll(element) {
    this.#scrolled.set(element, [element.scrollLeft, element.scrollTop]);
  }

  /** @param {string} name */
  #notifyWasm(name) {
    queueMicrotask(() => this.#running?.inside?.attributeChanged(name));
  }

  /** Acts once the portal has finished its changes, so neither a move nor an equal `config` starts the console anew. */
  #sync() {
    queueMicrotask(() => {
      if (!this.isConnected) return this.#stop();
      const source = this.#configText ?? this.getAttribute("config-url") ?? "";
      if (source !== this.#running?.source) this.#start(source);
    });
  }

  /** @param {string} source */
  async #start(source) {
    this.#stop();
    /** @type {Running} */
    const running = { source, abortController: new AbortController() };
    this.#running = running;
    const { signal } = running.abortController;
    const configUrl = this.#configText === undefined ? source : undefined;
    const isWaiting = configUrl === "";
    showMessage(this.#frame, "status", isWaiting ? "Waiting for config-url or the config property." : "Loading…");
    if (isWaiting) return;
    hasStarted = true;

    /** @param {Error} error */
    const fail = (error) => {
      if (signal.aborted) return;
      showFailure(this.#frame, error, () => this.#start(source));
      this.#emit("dlq-error", { message: error.message });
    };
    try {
      const config = await (configUrl ? readEarly(configUrl, signal) : source);
      const early = this.#askEarly(config, configUrl, signal);
      const glue = await instantiate(fail);
      if (signal.aborted) return;
      this.#frame.replaceChildren();
      running.inside = new glue.Embedded(this.#frame, this.#shell(config, configUrl, early));
    } catch (error) {
      return fail(/** @type {Error} */ (error));
    }
    // After Back or a click on the portal, a new `view` is the portal's own choice and not an echo.
    /** @param {Event} event */
    const expectNoEcho = (event) => event.composedPath().includes(this) || (this.#awaitingEcho = []);
    for (const type of ["popstate", "click"]) addEventListener(type, expectNoEcho, { capture: true, signal });
  }

  /**
   * Only without `getHeaders`, and only if downloading the configuration gave the portal time to set it.
   * @param {string | undefined} config
   * @param {string | undefined} configUrl
   * @param {AbortSignal} signal
   */
  #askEarly(config, configUrl, signal) {
    const early = new EarlyReads();
    const ask = async () =>
      early.askFirst(JSON.parse(config ?? ""), new URL(configUrl ?? "", document.baseURI).href, signal);
    // The console reports whatever is wrong.
    if (configUrl && !this.#getHeaders && !this.#view.includes("backend=")) ask().catch(() => {});
    return early;
  }

  #stop() {
    const running = this.#running;
    this.#running = undefined;
    running?.abortController.abort();
    running?.inside?.free();
    this.#frame.replaceChildren();
  }

  /**
   * What `web/src/host/element.rs` is given.
   * @param {string | undefined} config
   * @param {string | undefined} configUrl
   * @param {EarlyReads} early
   */
  #shell(config, configUrl, early) {
    return {
      config,
      configUrl,
      takeEarly: (/** @type {string} */ address) => (this.#getHeaders ? undefined : early.take(address)),
      getHeaders: async (/** @type {string} */ url, /** @type {boolean} */ rejected) => {
        const headers = (await this.#getHeaders?.({ url, rejected })) ?? {};
        const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
        return pairs.filter(([, value]) => value != null).map(([name, value]) => [name, String(value)]);
      },
      attribute: (/** @type {string} */ name) => (name === "view" ? this.#view : this.getAttribute(name)),
      emit: (/** @type {string} */ name, /** @type {string} */ json) => {
        const detail = JSON.parse(json);
        if (name === "dlq-navigate") this.#noteNavigation(detail.view);
        this.#emit(name, detail);
      },
      linkTo: (/** @type {string} */ view) => {
        try {
          if (this.#linkTo) return new URL(this.#linkTo(view), location.href).href;
        } catch (error) {
          // Thrown through the wasm, the portal's mistake would be a crash.
          reportError(error);
        }
        return new URL(`#${view}`, location.href).href;
      },
    };
  }

  /** @param {string} view */
  #noteNavigation(view) {
    const at = performance.now();
    this.#view = view;
    this.#awaitingEcho = [...this.#awaitingEcho.filter((sent) => at - sent.at < ECHO_MS), { view, at }];
  }

  /**
   * @param {string} name
   * @param {unknown} detail
   */
  #emit(name, detail) {
    queueMicrotask(() => this.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true })));
  }
}

if (!customElements.get("dlq-console")) {
  compiled("first").then(downloadRestIfUnused, () => {});
  warmLocale();
  customElements.define("dlq-console", DlqConsole);
}
