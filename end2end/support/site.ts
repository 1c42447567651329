import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { request as send, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { BrowserContext, Page } from "@playwright/test";
import { listen } from "./servers";

export const DIST = path.resolve(process.env.DLQ_DIST || path.join(import.meta.dirname, "../../dist"));
export const CSP = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; object-src 'none'; base-uri 'none'";
/** A sub-path, so that every test also shows that the build does not depend on being at the root. */
const BASE = "/ops/console/";
export const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export const LOGIN_PAGE = "<!doctype html><title>Sign in</title><h1>Sign in</h1>";

export interface Request {
  method: string;
  /** As the backend sees it: still percent-encoded, and with the query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A string matches a part of, and a pattern is tried on, "METHOD path". */
export type Match = string | RegExp | ((request: Request) => boolean);

export interface Fault {
  /** Waits this many milliseconds, or for this promise, before anything else. */
  delay?: number | Promise<unknown>;
  /** With `status` or `body`, answers in the server's place. A body that is not text or bytes is sent as JSON. */
  status?: number;
  body?: unknown;
  headers?: Record<string, string>;
  /** Neither forwards nor answers. */
  hang?: true;
  /** Answers 302, or `status`. The site has a login page at "/login". */
  redirect?: string;
  /**
   * Forwards the request, then loses the answer. "reply" garbles it, so `fetch` fails after one request.
   * "connection" closes the socket in silence, upon which Chromium may send the request again by itself.
   */
  drop?: "reply" | "connection";
  /** Applies to this many requests only. */
  times?: number;
}

interface Reply {
  status: number;
  headers?: IncomingHttpHeaders;
  body?: string | Uint8Array;
}

/** The built console on a static host with a strict policy, and a same-origin proxy to its backends. */
export class Site {
  /** The requests for backends, in order of arrival, with those that met a fault. */
  readonly requests: Request[] = [];
  /** Page errors, panics and CSP violations. The test fails if it leaves any here. */
  readonly problems: string[] = [];

  private server!: Awaited<ReturnType<typeof listen>>;
  private config?: string;
  private policy = CSP;
  private readonly origins: string[] = [];
  private readonly watched = new WeakSet<BrowserContext>();
  private faults: (Fault & { match: Match; left: number })[] = [];

  static async start(): Promise<Site> {
    if (!existsSync(path.join(DIST, "index.html"))) throw new Error(`${DIST} holds no build. Run scripts/build.`);
    const site = new Site();
    site.server = await listen((incoming, response) => {
      site.handle(incoming, response).catch(() => response.destroy());
    });
    return site;
  }

  get url(): string {
    return this.server.origin + BASE;
  }

  /** The requests for backends that could change something. */
  get writes(): Request[] {
    return this.requests.filter(({ method }) => method !== "GET" && method !== "HEAD");
  }

  /**
   * Loads the console afresh. Backends with an http:// `url` are put behind the proxy, and a string is served as it
   * is. With no `config`, the last one stays; at first that is the one shipped.
   */
  async open(page: Page, config?: object | string, fragment = ""): Promise<void> {
    if (config !== undefined) this.configure(config);
    await this.watch(page.context());
    // A change of fragment alone would not load the page again.
    if (page.url() !== "about:blank") await page.goto("about:blank");
    await page.goto(this.url + fragment);
  }

  configure(config: object | string): void {
    this.config = typeof config === "string" ? config : this.render(config);
  }

  /** For an API on another origin. */
  allowConnections(...origins: string[]): void {
    this.policy = `${CSP}; connect-src 'self' ${origins.join(" ")}`;
  }

  /** The same-origin path that leads to `url`. */
  proxy(url: string): string {
    const { origin } = new URL(url);
    if (!this.origins.includes(origin)) this.origins.push(origin);
    return `/proxy/${this.origins.indexOf(origin)}${url.slice(origin.length)}`;
  }

  /** Applies to backends and to the site's own files; the newest match wins. Returns a function that removes it. */
  fault(match: Match, fault: Fault): () => void {
    const entry = { ...fault, match, left: fault.times ?? Infinity };
    this.faults.unshift(entry);
    return () => {
      this.faults = this.faults.filter((other) => other !== entry);
    };
  }

  async watch(context: BrowserContext): Promise<void> {
    if (this.watched.has(context)) return;
    this.watched.add(context);
    await nameOperator(context);
    context.on("weberror", (event) => this.problems.push(event.error().stack || String(event.error())));
    context.on("console", (message) => {
      if (/panicked|RuntimeError|^CSP violation/.test(message.text())) this.problems.push(message.text());
    });
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => {
        console.error(`CSP violation: ${event.violatedDirective} blocked ${event.blockedURI}`);
      });
    });
  }

  stop(): Promise<void> {
    return this.server.stop();
  }

  private render(config: object): string {
    return JSON.stringify(config, (key, value) =>
      key === "url" && typeof value === "string" && value.startsWith("http://") ? this.proxy(value) : value,
    );
  }

  private async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = "GET", url = "/", headers } = incoming;
    const proxied = /^\/proxy\/(\d+)(\/.*)$/.exec(url);
    const origin = proxied && this.origins[Number(proxied[1])];
    const body = await buffer(incoming);
    const request = { method, path: origin ? proxied[2] : url, headers, body: body.toString() };
    if (origin) this.requests.push(request);

    const fault = this.takeFault(request);
    if (fault.delay) await (typeof fault.delay === "number" ? sleep(fault.delay) : fault.delay);
    if (fault.hang) return;
    const reply = injected(fault) ?? (await (origin ? forward(origin, request, body) : this.file(url)));

    if (fault.drop === "connection") response.destroy();
    else if (fault.drop) incoming.socket.end("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n");
    else {
      const extra = Object.entries(fault.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
      response.writeHead(reply.status, { ...reply.headers, ...Object.fromEntries(extra) }).end(reply.body);
    }
  }

  private takeFault(request: Request): Fault {
    // A redirected PUT stays a PUT, and must not meet its own fault again.
    if (request.path === "/login") return {};
    const line = `${request.method} ${request.path}`;
    const fault = this.faults.find(({ match, left }) => {
      if (left === 0) return false;
      if (typeof match === "function") return match(request);
      return typeof match === "string" ? line.includes(match) : line.search(match) >= 0;
    });
    if (fault) fault.left -= 1;
    return fault ?? {};
  }

  private async file(url: string): Promise<Reply> {
    const { pathname } = new URL(url, this.url);
    const found = (extension: string, body: string | Buffer) => ({
      status: 200,
      headers: {
        "content-type": MEDIA_TYPES[extension],
        "content-security-policy": this.policy,
        "cache-control": "no-cache",
      },
      body,
    });
    if (pathname === "/login") return found(".html", LOGIN_PAGE);
    if (!pathname.startsWith(BASE)) return { status: 404 };
    const name = pathname.slice(BASE.length) || "index.html";
    if (name === "config.json" && this.config !== undefined) return found(".json", this.config);
    return readFile(path.join(DIST, name)).then(
      (body) => found(path.extname(name), body),
      () => ({ status: 404 }),
    );
  }
}

/** As if the operator had typed a name in this profile before. */
export async function nameOperator(context: BrowserContext): Promise<void> {
  await context.addInitScript(() => {
    try {
      localStorage["dlq-console"] ??= JSON.stringify({ v: 1, operator: "Sam" });
    } catch {
      // A blank page has no storage.
    }
  });
}

function injected({ redirect, status, body }: Fault): Reply | undefined {
  if (redirect) return { status: status ?? 302, headers: { location: redirect } };
  if (body === undefined) return status ? { status } : undefined;
  const raw = typeof body === "string" || body instanceof Uint8Array;
  const type = !raw ? "application/json" : String(body).startsWith("<") ? "text/html" : "text/plain";
  return { status: status ?? 200, headers: { "content-type": type }, body: raw ? body : JSON.stringify(body) };
}

async function forward(origin: string, { method, path, headers }: Request, body: Buffer): Promise<Reply> {
  try {
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      send(origin, { method, path, headers }, resolve).on("error", reject).end(body);
    });
    return { status: answer.statusCode ?? 502, headers: answer.headers, body: await buffer(answer) };
  } catch {
    return { status: 502, body: "Bad Gateway" };
  }
}
