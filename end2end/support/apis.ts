import { execFile } from "node:child_process";
import { mkdirSync, readFileSync } from "node:fs";
import path from "node:path";

import { promisify } from "node:util";
import { Redis } from "ioredis";
import { test as base } from "./index";
import { freePort, launch, tool } from "./programs";
import { HOST, startRedis } from "./servers";

const run = promisify(execFile);
const here = (name: string) => path.join(import.meta.dirname, name);

/** A shipped configuration, for a server at `url`. */
export function example(name: string, url: string, changes: object = {}): object {
  const config = JSON.parse(readFileSync(here(`../../examples/configs/${name}.json`), "utf8"));
  return { ...config, pollSeconds: 0.5, backends: [{ ...config.backends[0], url, ...changes }] };
}

/** Real servers with JSON APIs. Of the `count` letters that each starts with, every tenth has a cause of its own. */
export class Apis {
  private readonly stops: (() => unknown)[] = [];

  constructor(private readonly folder: string) {
    mkdirSync(folder, { recursive: true });
  }

  async django(count: number) {
    const file = path.join(this.folder, "django.db");
    const url = await this.start(tool("python-apis/bin/python"), (port) => [here("django_app.py"), port, file], {
      COUNT: count,
    });
    const script =
      "import json, sqlite3, sys; print(json.dumps(sqlite3.connect(sys.argv[1], isolation_level=None).execute(sys.argv[2]).fetchall()))";
    const sql = async (query: string) =>
      JSON.parse((await run(tool("python-apis/bin/python"), ["-c", script, file, query])).stdout);
    return { url, sql, states: () => sql("select status, deliveries, count(*) from shop_message group by 1, 2") };
  }

  async rq(count: number) {
    const store = await startRedis();
    const redis = new Redis({ host: HOST, port: store.port });
    this.stops.push(store.stop, () => redis.disconnect());
    const [python, env] = [
      tool("python-apis/bin/python"),
      { REDIS_URI: `redis://${HOST}:${store.port}/0`, PYTHONDONTWRITEBYTECODE: "1" },
    ];
    await run(python, [here("rq_jobs.py"), "fail", String(count)], { env });
    const url = await this.start(
      tool("python-apis/bin/rq-dashboard"),
      (port) => ["-b", HOST, "-p", port, "-u", env.REDIS_URI],
      {},
    );
    return { url, redis, work: () => this.stops.push(launch(python, [here("rq_jobs.py"), "work"], env).stop) };
  }

  async prefect(count: number) {
    const env = {
      PREFECT_HOME: this.folder,
      PREFECT_SERVER_ANALYTICS_ENABLED: "false",
      PREFECT_SERVER_UI_ENABLED: "false",
      DO_NOT_TRACK: 1,
    };
    const url = `${await this.start(tool("prefect/bin/prefect"), (port) => ["server", "start", "--host", HOST, "--port", port, "--no-services"], env)}/api`;
    const post = async (route: string, body: object) => {
      const reply = await fetch(url + route, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
      });
      if (!reply.ok) throw new Error(await reply.text());
      return reply.json();
    };
    const { id: flow_id } = await post("/flows/", { name: "ship" });
    const { id: deployment_id } = await post("/deployments/", { name: "nightly", flow_id });
    const fail = async (name: string, message: string, more: object = { deployment_id }) => {
      const { id } = await post("/flow_runs/", {
        flow_id,
        name,
        parameters: { order: name, country: "UK" },
        state: { type: "RUNNING" },
        ...more,
      });
      await post(`/flow_runs/${id}/set_state`, { state: { type: "FAILED", message }, force: true });
    };
    for (let n = 1; n <= count; n++)
      await fail(`r${n}`, n % 10 ? `TimeoutError: timed out after ${n} ms` : "ValueError: no address");
    const runs = (type: string) => post("/flow_runs/filter", { flow_runs: { state: { type: { any_: [type] } } } });
    const counted = (type: string) => post("/flow_runs/count", { flow_runs: { state: { type: { any_: [type] } } } });
    return { url, fail, runs, counted };
  }

  async go(count: number) {
    const program = path.join(this.folder, "server");
    await run("go", ["build", "-o", program, here("go_server.go")]);
    const url = await this.start(program, () => [], { COUNT: count });
    const headers = { authorization: `Basic ${Buffer.from("sam:pässword").toString("base64")}` };
    return { url, state: async () => (await fetch(`${url}/state`, { headers })).json() };
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.reverse()) await stop();
  }

  private async start(
    command: string,
    args: (port: string) => string[],
    env: Record<string, string | number>,
  ): Promise<string> {
    const port = await freePort();
    const [program, url] = [launch(command, args(String(port)), { ...env, PORT: port }), `http://${HOST}:${port}`];
    this.stops.push(program.stop);
    await program.until(() => fetch(url));
    return url;
  }
}

export const test = base.extend<{ apis: Apis }>({
  apis: async ({}, use, info) => {
    const apis = new Apis(info.outputPath("apis"));
    await use(apis);
    await apis.stop();
  },
});
