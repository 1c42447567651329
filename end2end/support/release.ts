import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmod, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { expect, job, ODD_QUEUE, type Bull, type Screen } from ".";
import { test as base, ROOT } from "./portal";
import { listen } from "./servers";
import { DIST } from "./site";

export async function shell(script: string, cwd: string, env: object = {}): Promise<string> {
  const run = promisify(execFile)("bash", ["-ec", script], { cwd, env: { ...process.env, ...env } });
  const { stdout } = await run.catch((error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)));
  return stdout;
}

export async function freePort(): Promise<number> {
  const { port, stop } = await listen();
  await stop();
  return port;
}

/** The main job in small: see the causes, replay one, and discard another. */
export async function seedCauses(bull: Bull): Promise<(ui: Screen) => Promise<void>> {
  const invalid = { error: "the postcode is not valid", errorClass: "ValidationError" };
  const timeouts = [job("a/b %2F?", { queue: ODD_QUEUE }), job("t2", { queue: ODD_QUEUE })];
  await bull.fail([...timeouts, job("invalid", invalid)]);
  const worker = await bull.work(ODD_QUEUE);
  return async (ui) => {
    await expect(ui.status).toHaveText("3 dead letters");
    await expect(ui.groups.locator(".c-count")).toHaveText(["2", "1"]);
    await ui.filter("warehouse");
    await ui.button("Replay all filtered").click();
    await ui.confirm("Replay 2");
    await ui.expectReceipt(["2 Succeeded"]);
    expect([...worker.deliveries].sort()).toEqual(timeouts.map(({ id }) => id));
    expect(await bull.failedIds("orders")).toEqual(["invalid"]);

    await ui.button("Clear filters").first().click();
    await ui.button("Discard all").click();
    await ui.confirm("Discard 1");
    await ui.expectReceipt(["1 Discarded"]);
    expect(await bull.state("orders", "invalid")).toBe("unknown");
  };
}

async function useFolder(use: (folder: string) => Promise<void>): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), "dlq-"));
  // Started by root, nginx reads files as another user.
  await chmod(folder, 0o755);
  await use(folder);
  await rm(folder, { recursive: true });
}

/** Runs a script that serves on this port, until the test ends. Returns its address once it answers. */
type Launch = (script: string, cwd: string, port: number, env?: object) => Promise<string>;

export const test = base.extend<{ folder: string; launch: Launch }, { release: string }>({
  /** Holds what scripts/package makes of the build under test. */
  release: [
    ({}, use) =>
      useFolder(async (folder) => {
        await shell('scripts/package "$FOLDER"', ROOT, { FOLDER: folder, DLQ_DIST: DIST });
        await use(folder);
      }),
    { scope: "worker", timeout: 600_000 },
  ],
  /** Empty, and outside the checkout. */
  folder: ({}, use) => useFolder(use),
  launch: async ({ folder }, use) => {
    const stops: (() => Promise<unknown>)[] = [];
    await use(async (script, cwd, port, env) => {
      const options = { cwd: path.resolve(folder, cwd), env: { ...process.env, ...env }, detached: true };
      const server = spawn("bash", ["-ec", script], options);
      const closed = once(server, "close");
      let log = "";
      for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (log += chunk));
      stops.push(() => {
        if (server.exitCode === null) process.kill(-server.pid!);
        return closed;
      });
      const url = `http://127.0.0.1:${port}/`;
      const isSettled = async () => server.exitCode !== null || (await fetch(url).then(Boolean, () => false));
      await expect.poll(isSettled, { timeout: 0, intervals: [100] }).toBe(true);
      expect(server.exitCode, log).toBeNull();
      return url;
    });
    await Promise.all(stops.map((stop) => stop()));
  },
});
