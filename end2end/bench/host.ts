import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { request, type IncomingMessage, type RequestListener, type ServerResponse } from "node:http";
import { createSecureServer } from "node:http2";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { brotliCompressSync, constants } from "node:zlib";
import { HOST, listen } from "../support/servers";
import { DIST } from "../support/site";
import { listed, QUEUES } from "./letters";

export const API = "/admin/queues";

const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};
const PORTAL = `<!doctype html><script type="module" src="/dlq-console.js"></script><body style="margin:0;height:100vh"><dlq-console config-url="/config.json"></dlq-console>`;

type Reply = { status?: number; type?: string; body: Buffer | string };
export type Api = (incoming: IncomingMessage) => Reply | Promise<Reply>;

/** Static files are compressed once, as a CDN would. */
const compressed = new Map<string, Buffer>();

/** The console at /, the element at /portal, and `api` under its path: one origin for the console and its peer alike. */
export async function host(api: Api, { brotli = false, config = {}, http2 = false } = {}) {
  const sent = { static: 0, api: 0 };
  const file = (name: string): Reply => {
    if (name === "/portal") return { type: TYPES[".html"], body: PORTAL };
    if (name === "/config.json")
      return {
        type: TYPES[".json"],
        body: JSON.stringify({ backends: [{ type: "bull-board", url: API }], ...config }),
      };
    const found = path.join(DIST, name === "/" ? "index.html" : name);
    return existsSync(found)
      ? { type: TYPES[path.extname(found)], body: readFileSync(found) }
      : { status: 404, body: "" };
  };
  const serve = async (incoming: IncomingMessage, response: ServerResponse) => {
    const url = incoming.url!;
    const isApi = url.startsWith(`${API}/api`);
    const {
      status = 200,
      type = TYPES[".json"],
      body,
    } = url.startsWith(API) ? await api(incoming) : file(url.split("?")[0]);
    let bytes: Buffer = typeof body === "string" ? Buffer.from(body) : body;
    if (brotli && bytes.length > 0) {
      const quality = { params: { [constants.BROTLI_PARAM_QUALITY]: isApi ? 4 : 11 } };
      bytes = (!isApi && compressed.get(url)) || brotliCompressSync(bytes, quality);
      if (!isApi) compressed.set(url, bytes);
      response.setHeader("content-encoding", "br");
    }
    sent[isApi ? "api" : "static"] += bytes.length;
    // Both the console's files and its peer's have their content's hash in their names.
    if (/[-.][0-9a-f]{8,}\.\w+$/.test(url)) response.setHeader("cache-control", "max-age=31536000, immutable");
    response.writeHead(status, { "content-type": type }).end(bytes);
  };
  const handle: RequestListener = (incoming, response) =>
    void serve(incoming, response).catch(() => response.destroy());
  return { ...(await (http2 ? listenWithHttp2 : listen)(handle)), sent };
}

/** Browsers speak HTTP/2 only over TLS, so this has a certificate of its own making. */
async function listenWithHttp2(handler: RequestListener) {
  const command = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout - -out -";
  const pem = execFileSync("openssl", command.split(" "), { stdio: "pipe" });
  const server = createSecureServer({ key: pem, cert: pem }).on("request", handler).listen(0, HOST);
  await once(server, "listening");
  return { origin: `https://${HOST}:${(server.address() as AddressInfo).port}`, stop: async () => void server.close() };
}

export function proxyTo(url: string): Api {
  return async ({ method, url: path }) => {
    const answer = await new Promise<IncomingMessage>((resolve, reject) =>
      request(new URL(url).origin, { method, path }, resolve).on("error", reject).end(),
    );
    return { status: answer.statusCode, type: answer.headers["content-type"], body: await buffer(answer) };
  };
}

/** bull-board's list with next to no server time, which makes the console's own work stand out. */
export function instantList(count: number): Api {
  const now = Date.now();
  const byQueue = QUEUES.map(() => [] as Buffer[]);
  for (let n = 0; n < count; n++)
    byQueue[n % 3].push(Buffer.from(`,${listed(n, now - Math.round((n * 21_600_000) / count))}`));
  return ({ url }) => {
    const query = new URL(url!, "http://host").searchParams;
    const [size, page] = ["jobsPerPage", "page"].map((name) => Number(query.get(name)));
    const parts = QUEUES.flatMap((name, index) => {
      const jobs = query.get("activeQueue") === name ? byQueue[index].slice((page - 1) * size, page * size) : [];
      const head = `${index ? "," : '{"queues":['}{"name":"${name}","counts":{"failed":${byQueue[index].length}},"jobs":[`;
      return [Buffer.from(head), Buffer.concat(jobs).subarray(1), Buffer.from("]}")];
    });
    return { body: Buffer.concat([...parts, Buffer.from("]}")]) };
  };
}
