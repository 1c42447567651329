import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { request, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { expect, job } from "./support";
import { breakDialogs, fromDocs } from "./support/portal";
import { freePort, seedCauses, shell, test as base } from "./support/release";
import { listen } from "./support/servers";
import { CSP, DIST } from "./support/site";

const LOGIN = { username: "sam", password: "your-password" };
const SIGNED_IN = { authorization: `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}` };
const RETRY = "/backend/api/queues/orders/m1/retry";
const IMMUTABLE = "public, max-age=31536000, immutable";
const HASHED = /-[0-9a-f]{16}\.(wasm|js|css)$/;

interface Host {
  url: string;
  /** The folder that is served. */
  files: string;
  /** The headers of each request that reached the backend. */
  reached: IncomingHttpHeaders[];
  /** Sends the path exactly as it is given, and leaves the body compressed. */
  ask(method: string, path: string, headers?: Record<string, string>): Promise<IncomingMessage & { body: Buffer }>;
}

/** Follows docs/hosting.md from the release archive on, changing only the recipe's two ports. */
const test = base.extend<{ server: string; isMoved: boolean; host: Host }>({
  server: ["", { option: true }],
  /** The console is under a sub-path, and the backend has no base path. */
  isMoved: [false, { option: true }],
  host: async ({ server, isMoved, release, folder, launch, bull, site }, use) => {
    const reached: IncomingHttpHeaders[] = [];
    const backend = await listen((incoming, response) => {
      const { method, url, headers } = incoming;
      reached.push(headers);
      if (headers.authorization !== "Bearer your-token") return void response.writeHead(401).end();
      const onward = request(bull.url, { method, path: isMoved ? `/admin/queues${url}` : url, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode!, { ...answer.headers, "access-control-allow-origin": "*" }));
      });
      incoming.pipe(onward.on("error", () => response.destroy()));
    });
    const unpack = `cp "$RELEASE"/*.tar.gz .\n${fromDocs("hosting", "Get the files", "sh")}pwd`;
    const home = (await shell(unpack, folder, { RELEASE: release })).trim();
    const [port, recipe] = [await freePort(), path.join(home, server === "nginx" ? "nginx.conf" : "Caddyfile")];
    const ports: Record<string, number> = { ":8080": port, ":3000": backend.port };
    const move = (line: string) =>
      line.replace('""', '"/ops/dlq"').replace("~^(", "~^/ops/dlq(").replace('"/admin/queues"', '""');
    const text = readFileSync(recipe, "utf8").replace(/:8080|:3000/g, (old) => `:${ports[old]}`);
    writeFileSync(recipe, isMoved ? text.replace(/^.* # EDIT.*$/gm, move) : text);
    const root = await launch(fromDocs("hosting", server, "sh"), home, port, { XDG_DATA_HOME: folder });
    const url = isMoved ? new URL("/ops/dlq/", root).href : root;

    const ask: Host["ask"] = async (method, path, headers = {}) => {
      const answer = await new Promise<IncomingMessage>((resolve, reject) => {
        request(url, { method, path, headers }, resolve).on("error", reject).end();
      });
      return Object.assign(answer, { body: await buffer(answer) });
    };
    await use({ url, files: path.join(home, "site"), reached, ask });
    await backend.stop();
    expect(site.problems).toEqual([]);
  },
});

/** Makes the folder hold another build, in which the wasm, style and loader all differ. Returns the names that went. */
function deployAnother(folder: string): string[] {
  const changes: [string, string][] = [];
  const additions = { app: "\x00\x02\x01B", style: ".dlq{--build:B}", loader: "\n" };
  const integrity = (content: Buffer) => createHash("sha384").update(content).digest("base64");
  const update = (content: Buffer) =>
    Buffer.from(
      changes.reduce((text, change) => text.replaceAll(...change), content.toString("latin1")),
      "latin1",
    );
  for (const [stem, addition] of Object.entries(additions)) {
    const name = readdirSync(folder).find((name) => name.replace(HASHED, "") === stem)!;
    const next = name.replace(HASHED, "-0123456789abcdef.$1");
    const before = readFileSync(path.join(folder, name));
    const after = Buffer.concat([update(before), Buffer.from(addition)]);
    renameSync(path.join(folder, name), path.join(folder, next));
    writeFileSync(path.join(folder, next), after);
    changes.push([name, next], [integrity(before), integrity(after)]);
  }
  writeFileSync(path.join(folder, "index.html"), update(readFileSync(path.join(folder, "index.html"))) + "\n");
  return changes.map(([name]) => name).filter((name) => HASHED.test(name));
}

for (const server of ["nginx", "Caddy"]) {
  test.describe(`${server}, under a sub-path and for a backend with no base path`, () => {
    test.use({ server, isMoved: true, httpCredentials: LOGIN });

    test("does the main job, and serves nothing elsewhere", async ({ page, host, bull, ui }) => {
      const work = await seedCauses(bull);
      await page.goto(host.url);
      await work(ui);
      for (const path of ["/config.json", "/backend/api/queues"])
        expect((await host.ask("GET", path, SIGNED_IN)).statusCode).toBe(404);
      expect((await host.ask("GET", "/ops/dlq/backend/api/queues")).statusCode).toBe(401);
    });
  });

  test.describe(`the release behind ${server}`, () => {
    test.use({ server, httpCredentials: LOGIN });

    test("does the main job, with the token kept on the server", async ({ page, context, host, bull, ui }) => {
      const work = await seedCauses(bull);
      await context.addCookies([{ name: "portal", value: "session", url: host.url }]);
      await page.goto(host.url);
      await work(ui);
      for (const tab of ["Runs", "Audit log"]) await ui.tab(tab).click();
      const seen = host.reached.map((headers) => [headers.authorization, headers["x-forwarded-user"], headers.cookie]);
      expect(new Set(seen.map(String))).toEqual(new Set(["Bearer your-token,sam,"]));
      for (const file of ["/token.conf", "/users", "/../token.conf"]) {
        expect((await host.ask("GET", file, SIGNED_IN)).statusCode, file).toBeGreaterThanOrEqual(400);
      }
    });

    test("needs a login, and refuses writes from other sites", async ({ page, host, bull, site }) => {
      await bull.fail([job("m1")]);
      const status = async (...request: Parameters<Host["ask"]>) => (await host.ask(...request)).statusCode;
      for (const path of ["/", "/config.json", "/backend/api/queues", "/backend/static/main.js"]) {
        expect(await status("GET", path), path).toBe(401);
      }
      const origin = new URL(host.url).origin;
      expect(await status("PUT", RETRY, { origin })).toBe(401);
      expect(await status("PUT", RETRY, { origin, authorization: `Basic ${btoa("sam:wrong")}` })).toBe(401);
      const foreign: Record<string, string>[] = [
        {},
        { origin: "null" },
        { origin: "https://other.example" },
        { origin: `${origin}.other.example` },
        { origin: "https://other.example", "sec-fetch-site": "same-site" },
      ];
      for (const headers of foreign) expect(await status("PUT", RETRY, { ...SIGNED_IN, ...headers })).toBe(403);
      for (const path of [
        "/backend/../backend/api/queues",
        "/backend/%2e%2E/backend/api/queues",
        "/%62ackend/api/queues",
      ]) {
        expect([400, 404], path).toContain(await status("GET", path, SIGNED_IN));
      }

      site.fault("GET /form", { body: `<form method="post" action="${origin + RETRY}"><button>Send</button></form>` });
      await page.goto(new URL("/form", site.url).href);
      const [answer] = await Promise.all([page.waitForResponse(origin + RETRY), page.getByRole("button").click()]);
      expect(answer.status()).toBe(403);
      expect(host.reached).toEqual([]);

      expect(await status("PUT", RETRY, { ...SIGNED_IN, origin })).toBeLessThan(300);
      expect(await bull.state("orders", "m1")).toBe("waiting");
    });

    test("sends the stated headers", async ({ host }) => {
      const headersOf = async (name: string) => (await host.ask("GET", `/${name}`, SIGNED_IN)).headers;
      const hashed = readdirSync(host.files).filter((name) => HASHED.test(name));
      expect(hashed).toHaveLength(7);
      for (const name of hashed) expect((await headersOf(name))["cache-control"], name).toBe(IMMUTABLE);
      expect((await headersOf("app-0000000000000000.wasm"))["cache-control"]).not.toBe(IMMUTABLE);
      for (const name of ["", "dlq-console.js", "config.json"]) {
        expect((await headersOf(name))["cache-control"], name).toBe("no-cache");
      }
      expect(await headersOf("")).toMatchObject({
        "content-security-policy": `${CSP}; frame-ancestors 'none'`,
        "x-content-type-options": "nosniff",
      });
      for (const name of ["dlq-console.js", hashed.find((name) => name.endsWith(".wasm"))]) {
        expect(await host.ask("GET", `/${name}`)).toMatchObject({
          statusCode: 200,
          headers: { "access-control-allow-origin": "*" },
        });
      }
      for (const name of ["config.json", "backend/api/queues"]) {
        expect(await headersOf(name)).not.toHaveProperty("access-control-allow-origin");
      }
      expect((await headersOf("backend/api/queues"))["cache-control"]).toBe("no-store");
    });

    test("serves the Brotli and gzip copies", async ({ host }) => {
      test.skip(Boolean(process.env.DLQ_DIST) && !existsSync(`${DIST}/dlq-console.js.gz`), "a --dev build has none");
      const types = { ".wasm": "application/wasm", ".js": "text/javascript", ".css": "text/css" };
      for (const [extension, type] of Object.entries(types)) {
        const name = readdirSync(host.files).find((name) => name.endsWith(extension))!;
        for (const [encoding, expand] of Object.entries({ br: brotliDecompressSync, gzip: gunzipSync })) {
          const { headers, body } = await host.ask("GET", `/${name}`, { "accept-encoding": encoding });
          expect(headers).toMatchObject({ "content-encoding": encoding, vary: "Accept-Encoding" });
          expect(headers["content-type"]).toContain(type);
          expect(headers["cache-control"]).toBe(HASHED.test(name) ? IMMUTABLE : "no-cache");
          expect(expand(body).equals(readFileSync(path.join(host.files, name)))).toBe(true);
        }
      }
    });

    test("a reload after a deploy gets only the new build", async ({ page, host, bull, ui }) => {
      await bull.fail([job("m1"), job("m2")]);
      await page.goto(host.url);
      await expect(ui.status).toHaveText("2 dead letters");
      const gone = deployAnother(host.files);
      await ui.tab("Runs").click();
      await ui.tab("Triage").click();

      const asked: string[] = [];
      page.on("request", (request) => asked.push(path.basename(request.url())));
      await page.reload();
      await expect(ui.status).toHaveText("2 dead letters");
      await expect(page.locator(".dlq")).toHaveCSS("--build", "B");
      expect(asked).toContain("app-0123456789abcdef.wasm");
      expect(asked.filter((name) => gone.includes(name))).toEqual([]);
    });
  });
}

test.describe("the page", () => {
  test("asks for the first screen's files at once, and for each only once", async ({ page, site, bull, ui }) => {
    await bull.fail([job("m1")]);
    const asked: string[] = [];
    let release!: () => void;
    const delay = new Promise<void>((resolve) => (release = resolve));
    site.fault(({ path }) => /\.(wasm|js|css|json)$/.test(path) && asked.push(path) > 0, { delay });
    const opened = site.open(page, { backends: [bull.backend] });
    await expect.poll(() => asked).toHaveLength(4);
    release();
    await opened;
    await expect(ui.button("Replay all")).toBeEnabled();
    expect([asked.length, new Set(asked).size]).toEqual([6, 6]);
  });

  for (const [name, file, fault] of [
    ["a missing wasm", ".wasm", { status: 404 }],
    ["a changed wasm", ".wasm", { body: "\0asm\x01\0\0\0" }],
  ] as const) {
    test(`says so after ${name}, and can start again`, async ({ page, site, ui }) => {
      const mend = site.fault(file, fault);
      await site.open(page);
      await expect(ui.alert).toContainText("could not be downloaded");
      mend();
      await ui.button("Start again").click();
      await expect(ui.groups.first()).toBeVisible();
    });
  }

  test("says so in a browser without WebAssembly", async ({ page, site, ui }) => {
    await page.addInitScript(() => Reflect.deleteProperty(window, "WebAssembly"));
    await site.open(page);
    await expect(ui.alert).toContainText("allows WebAssembly");
  });

  test("says so after a crash", async ({ page, site, ui }) => {
    await site.open(page);
    await expect(ui.groups.first()).toBeVisible();
    await page.evaluate(breakDialogs);
    await page.keyboard.press("?");
    await expect(ui.alert).toContainText("has crashed");
    await ui.button("Start again").click();
    await expect(ui.groups.first()).toBeVisible();
    expect(site.problems.splice(0).join()).toContain("panicked");
  });
});
