import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listen } from "./servers";

const TOOLS = process.env.DLQ_TOOLS || path.join(process.env.XDG_CACHE_HOME || `${homedir()}/.cache`, "dlq-console");

export interface Program {
  /** Waits until `isReady` says so without throwing. Fails, with its output, if the program ends first. */
  until(isReady: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

/** A file that scripts/test installs. */
export function tool(name: string): string {
  const file = path.join(TOOLS, name);
  if (!existsSync(file)) throw new Error(`${file} is missing. Run scripts/test browser, which installs it.`);
  return file;
}

export async function freePort(): Promise<number> {
  const { port, stop } = await listen();
  await stop();
  return port;
}

export function launch(command: string, args: string[], env: Record<string, string | number>): Program {
  const settings = Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
  const child = spawn(command, args, { cwd: tmpdir(), env: { ...process.env, ...settings } });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const closed = new Promise((resolve) => child.once("close", resolve));
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (chunk) => (log = (log + chunk).slice(-4000)));

  return {
    async until(isReady) {
      while (!(await isReady().catch(() => false))) {
        if (child.exitCode !== null || child.signalCode) throw new Error(`${command} stopped:\n${log}`);
        await sleep(50);
      }
    },
    async stop() {
      process.off("exit", kill);
      kill();
      await closed;
    },
  };
}
