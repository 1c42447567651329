import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";

export const HOST = "127.0.0.1";

export interface Running {
  port: number;
  stop(): Promise<void>;
}

/** Serves `handler` on a free loopback port. */
export async function listen(handler?: RequestListener): Promise<Running & { origin: string }> {
  // Idle connections stay open, so that none closes just as a client reuses it.
  const server = createServer({ keepAliveTimeout: 0 }, handler).listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const stop = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { port, origin: `http://${HOST}:${port}`, stop };
}

/** Starts an empty Redis that saves nothing. */
export async function startRedis(): Promise<Running> {
  // Redis cannot choose a port itself.
  const { port, stop: freePort } = await listen();
  await freePort();

  const options = ["--bind", HOST, "--port", String(port), "--save", "", "--dbfilename", `dlq-none-${port}.rdb`];
  const redis = spawn("redis-server", options, { cwd: tmpdir(), stdio: ["ignore", "pipe", "inherit"] });
  const kill = () => redis.kill("SIGKILL");
  process.once("exit", kill);
  const closed = new Promise((resolve) => redis.once("close", resolve));

  await new Promise<void>((resolve, reject) => {
    let log = "";
    redis.stdout.on("data", (chunk) => {
      log += chunk;
      if (/ready to accept connections/i.test(log)) resolve();
    });
    redis.once("error", reject);
    redis.once("close", () => reject(new Error(`redis-server stopped:\n${log}`)));
  });

  return {
    port,
    async stop() {
      process.off("exit", kill);
      kill();
      await closed;
    },
  };
}
