import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import path from "node:path";
import type { Browser, BrowserContext } from "@playwright/test";
import { test as base, expect, Screen, type Site } from ".";
import { freePort } from "./programs";

export const PROGRAM = process.env.DLQ_PROGRAM ?? path.join(import.meta.dirname, "../../target/native/dlq");
export const PASSWORD = "pässword";
/** The bcrypt hash of that password, at the lowest cost. */
const HASH = "$2y$04$abcdefghijklmnopqrstuum174eFeoTj0DHmtuueFaS3Wde4P7wHG";
const LOGINS = ["sam", "kim", "lee", "cron", "viewer"];

export const basic = (login: string, password = PASSWORD) => ({
  authorization: `Basic ${Buffer.from(`${login}:${password}`).toString("base64")}`,
});

interface Call {
  body?: unknown;
  headers?: Record<string, string>;
  from?: string;
}

/** A real `dlq serve`, with its own folder and port. */
export class Team {
  output = "";
  readonly users: string;
  readonly data: string;
  private server?: ChildProcess;
  private last: Parameters<Team["start"]> = [{}];
  private readonly profiles: BrowserContext[] = [];

  constructor(
    readonly folder: string,
    readonly port: number,
    private readonly browser: Browser,
    private readonly site: Site,
  ) {
    mkdirSync(folder, { recursive: true });
    [this.users, this.data] = [path.join(folder, "users"), path.join(folder, "data")];
    writeFileSync(this.users, LOGINS.map((login) => `${login}:${HASH}\n`).join(""));
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  get pid(): number {
    return this.server!.pid!;
  }

  /** The backend behind the site's proxy, which sees each request and can break it. */
  watched(backend: { url: string }, more: object = {}): object {
    return { ...backend, ...more, url: new URL(this.site.proxy(backend.url), this.site.url).href };
  }

  async start(
    config: object,
    options = ["--users", this.users, "--viewer", "viewer"],
    env: object = {},
  ): Promise<void> {
    this.last = [config, options, env];
    const file = path.join(this.folder, "config.json");
    writeFileSync(file, JSON.stringify({ pollSeconds: 0.5, ...config }));
    const args = ["serve", "--config", file, "--data", this.data, "--listen", `127.0.0.1:${this.port}`, ...options];
    // A file that may not grow must give an error, as a full disk does, and not a signal.
    const server = spawn("bash", ["-c", 'trap "" XFSZ; exec "$@"', "-", PROGRAM, ...args], {
      env: { ...process.env, ...env },
    });
    this.server = server;
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (this.output += chunk));
    const isSettled = async () =>
      server.exitCode !== null ||
      (await this.call("/healthz").then(
        ({ status }) => status === 200,
        () => false,
      ));
    await expect.poll(isSettled, { intervals: [20] }).toBe(true);
    expect(server.exitCode, this.output).toBeNull();
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    if (this.server?.exitCode === null && !this.server.signalCode && this.server.kill(signal))
      await once(this.server, "close");
  }

  async restart(signal?: NodeJS.Signals): Promise<void> {
    await this.kill(signal);
    await this.start(...this.last);
  }

  /** A browser profile of its own, logged in. */
  async open(login: string, fragment = ""): Promise<Screen> {
    const context = await this.browser.newContext({ httpCredentials: { username: login, password: PASSWORD } });
    this.profiles.push(context);
    await this.site.watch(context);
    const page = await context.newPage();
    await page.goto(`${this.url}/${fragment}`);
    return new Screen(page);
  }

  /** Runs the program as it is given. */
  run(args: string[], env: object = {}): Promise<{ code: number; out: string; err: string }> {
    return new Promise((resolve) => {
      const options = { env: { ...process.env, DLQ_DATA: this.data, ...env }, maxBuffer: 1e9 };
      execFile(PROGRAM, args, options, (error, out, err) => resolve({ code: Number(error?.code ?? 0), out, err }));
    });
  }

  /** Runs a command on this server. */
  command(name: string, ...args: string[]) {
    return this.run([name, "--server", this.url, ...args], { DLQ_LOGIN: `cron:${PASSWORD}` });
  }

  async lines(name: string, ...args: string[]) {
    const { out, err, code } = await this.command(name, ...args);
    expect(code, err).toBe(0);
    return out
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }

  /** Not `fetch`, which would not let Host or the source address be chosen. */
  call(route: string, { body, headers, from }: Call = {}): Promise<{ status: number; text: string }> {
    const options = {
      path: route,
      localAddress: from,
      agent: false,
      method: body === undefined ? "GET" : "POST",
      headers: { "content-type": "application/json", ...headers },
    };
    return new Promise((resolve, reject) => {
      request(this.url, options, async (reply) =>
        resolve({ status: reply.statusCode!, text: (await reply.toArray()).join("") }),
      )
        .on("error", reject)
        .end(typeof body === "string" ? body : JSON.stringify(body));
    });
  }

  async stop(): Promise<void> {
    for (const profile of this.profiles) await profile.close();
    await this.kill();
  }
}

export const test = base.extend<{ team: Team }>({
  team: async ({ browser, site }, use, info) => {
    const team = new Team(info.outputPath("team"), await freePort(), browser, site);
    await use(team);
    await team.stop();
    expect(team.output).not.toContain("panicked");
  },
});
