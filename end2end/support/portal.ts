import { readdirSync, readFileSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import type { Page } from "@playwright/test";
import { test as base, Screen, type Bull, type Site } from ".";
import { listen } from "./servers";
import { CSP, DIST, MEDIA_TYPES } from "./site";

export const ROOT = path.join(import.meta.dirname, "../..");

/** The first block of code in this language under a heading of docs/PAGE.md. */
export function fromDocs(page: string, heading: string, language: string): string {
  const text = readFileSync(path.join(ROOT, `docs/${page}.md`), "utf8");
  const section = text.split(/^## /m).find((section) => section.startsWith(`${heading}\n`));
  const block = section?.split("```" + language + "\n")[1]?.split("```")[0];
  if (!block) throw new Error(`docs/${page}.md has no ${language} under "${heading}"`);
  return block;
}

/** Run in the page, it makes the next dialog a real panic: Leptos unwraps the creation of an element. */
export function breakDialogs(): void {
  const create = document.createElement.bind(document);
  document.createElement = (tag: string) => create(tag === "dialog" ? "not a tag" : tag);
}

/** A portal on the site's origin under a strict policy, with the build on another origin, as on a CDN. */
export class Portal {
  /** The only token that the backends take, once `requireToken` has been called. */
  token = "first";
  /** While this is set, the CDN answers with it in place of the wasm. */
  wasm?: { status: number; body: string };
  readonly cdnRequests: { path: string; authorization?: string }[] = [];
  private cdn!: Awaited<ReturnType<typeof listen>>;

  constructor(
    private readonly site: Site,
    private readonly page: Page,
  ) {}

  async start(): Promise<void> {
    this.cdn = await listen(async ({ url = "", headers }, response) => {
      this.cdnRequests.push({ path: url, authorization: headers.authorization });
      const file = () => readFile(path.join(DIST, url)).then((body) => ({ status: 200, body }));
      const { status, body } = (url.endsWith(".wasm") && this.wasm) || (await file());
      response.writeHead(status, {
        "content-type": MEDIA_TYPES[path.extname(url)],
        "access-control-allow-origin": "*",
      });
      response.end(body);
    });
    this.renewToken(this.token);
  }

  stop(): Promise<void> {
    return this.cdn.stop();
  }

  get script(): string {
    return `${this.cdn.origin}/dlq-console.js`;
  }

  get url(): string {
    return new URL("/portal/", this.site.url).href;
  }

  configFor(bull: Bull, more: object = {}): object {
    return { backends: [{ type: "bull-board", url: this.site.proxy(bull.url) }], ...more };
  }

  /** `name` is relative to the portal. */
  serve(name: string, body: string | Buffer, connectTo = ""): void {
    const policy = `${CSP.replace("script-src", `script-src ${this.cdn.origin}`)}; connect-src 'self' ${this.cdn.origin} ${connectTo}`;
    const headers = { "content-type": MEDIA_TYPES[path.extname(name) || ".html"], "content-security-policy": policy };
    const { pathname } = new URL(name, this.url);
    this.site.fault((request) => request.path.split("?")[0] === pathname, { body, headers });
  }

  serveFolder(folder: string, at = ""): void {
    for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      const file = path.join(folder, name);
      if (statSync(file).isFile()) this.serve(at + name.replace("index.html", ""), readFileSync(file));
    }
  }

  async openExample(config: object, address = "?page=dead-letters"): Promise<void> {
    const folder = path.join(ROOT, "examples/plain-portal");
    this.serveFolder(folder);
    this.serve("", readFileSync(`${folder}/index.html`, "utf8").replace("../../dist/dlq-console.js", this.script));
    this.serve("config.json", JSON.stringify(config));
    await this.page.goto(this.url + address);
  }

  /** A page with this body, in which the element is not yet defined. */
  async openBare(body: string, connectTo = ""): Promise<void> {
    this.serve("portal.css", "dlq-console, iframe { width: 100%; height: 800px }");
    this.serve("", `<!doctype html><link rel="stylesheet" href="portal.css">${body}`, connectTo);
    await this.page.goto(this.url);
  }

  async define(): Promise<void> {
    await this.page.addScriptTag({ url: this.script, type: "module" });
  }

  /** A page with one element, which has this configuration. */
  async openElement(config: object, attributes = ""): Promise<void> {
    this.serve("config.json", JSON.stringify(config));
    await this.openBare(
      `<main><dlq-console config-url="config.json" ${attributes}></dlq-console></main><aside></aside>`,
    );
    await this.define();
  }

  screen(selector = "dlq-console"): Screen {
    return new Screen(this.page, this.page.locator(selector));
  }

  /** Collects the details of an event, from the next page that is opened. */
  async hear<Detail>(event: string): Promise<Detail[]> {
    const details: Detail[] = [];
    await this.page.exposeFunction(event, (detail: Detail) => details.push(detail));
    await this.page.addInitScript((event) => {
      addEventListener(event, (heard) => Reflect.get(window, event)((heard as CustomEvent).detail));
    }, event);
    return details;
  }

  requireToken(): void {
    this.site.fault(({ path, headers }) => path.includes("/api/") && headers.authorization !== `Bearer ${this.token}`, {
      status: 401,
    });
  }

  renewToken(token: string): void {
    this.token = token;
    this.site.fault("GET /session/token", { body: token });
  }
}

export const test = base.extend<{ portal: Portal }>({
  portal: async ({ site, page }, use) => {
    const portal = new Portal(site, page);
    await portal.start();
    await use(portal);
    await portal.stop();
  },
});
