import { test as base } from "./index";
import { freePort, launch, tool, type Program } from "./programs";
import { HOST } from "./servers";

const AT_ONCE = 100;

interface Job {
  id: string;
  data: { n?: number };
}

interface Entry {
  job: Job;
}

/** A real bunqueue, in memory. The test is its producer and its worker, over HTTP. */
export class Bunqueue {
  private constructor(
    private readonly program: Program,
    readonly url: string,
    private readonly token?: string,
  ) {}

  static async start(env: Record<string, string>): Promise<Bunqueue> {
    const ports = { HTTP_PORT: await freePort(), TCP_PORT: await freePort() };
    const main = tool("bunqueue/node_modules/bunqueue/dist/main.js");
    const program = launch(tool("bunqueue/node_modules/.bin/bun"), [main], { HOST, ...ports, ...env });
    const server = new Bunqueue(program, `http://${HOST}:${ports.HTTP_PORT}`, env.AUTH_TOKENS);
    await program.until(() => server.ask("GET", "/health"));
    return server;
  }

  get backend(): { type: string; url: string } {
    return { type: "bunqueue", url: this.url };
  }

  /** Asks the server behind the console's back, and outside its share of the rate limit. */
  async ask<T = Record<string, unknown>>(method: string, route: string, body?: object): Promise<T> {
    const headers = { "X-Real-IP": `test-${Math.floor(Math.random() * 100)}`, Authorization: `Bearer ${this.token}` };
    return (await fetch(this.url + route, { method, headers, body: JSON.stringify(body) })).json() as Promise<T>;
  }

  async add(queue: string, options: object = {}): Promise<string> {
    const job = { data: {}, maxAttempts: 1, backoff: 0, ...options };
    const { id, error } = await this.ask<{ id?: string; error?: string }>("POST", `/queues/${queue}/jobs`, job);
    if (!id) throw new Error(`Could not add a job: ${error}`);
    return id;
  }

  /** Takes the waiting jobs, fails those for which `errorOf` has an error, and returns them all. */
  async work(queue: string, errorOf: (job: Job) => string | undefined = () => undefined): Promise<Job[]> {
    const taken: Job[] = [];
    for (;;) {
      const { jobs } = await this.ask<{ jobs: Job[] }>("POST", `/queues/${queue}/jobs/pull-batch`, { count: AT_ONCE });
      if (jobs.length === 0) return taken;
      taken.push(...jobs);
      for (const job of jobs) {
        const error = errorOf(job);
        const outcome = error ? { error, stack: [`Error: ${error}`, "at send (/srv/mail.js:42:11)"] } : {};
        await this.ask("POST", `/jobs/${job.id}/${error ? "fail" : "ack"}`, outcome);
      }
    }
  }

  /** Adds dead letters whose data is `{ n }`, and returns their ids. */
  async fail(queue: string, count: number, options: object = {}): Promise<string[]> {
    const ids: string[] = [];
    for (let n = 0; n < count; n++) ids.push(await this.add(queue, { data: { n }, ...options }));
    await this.work(queue, () => "connect ETIMEDOUT");
    return ids;
  }

  /** Oldest first. */
  async deadIds(queue: string): Promise<string[]> {
    return (await this.ask<{ entries: Entry[] }>("GET", `/queues/${queue}/dlq`)).entries.map(({ job }) => job.id);
  }

  async state(id: string): Promise<unknown> {
    return (await this.ask("GET", `/jobs/${id}/state`)).state;
  }

  stop(): Promise<void> {
    return this.program.stop();
  }
}

export const test = base.extend<{ bunqueue: Bunqueue; environment: Record<string, string> }>({
  environment: [{}, { option: true }],
  bunqueue: async ({ environment, site }, use) => {
    const bunqueue = await Bunqueue.start(environment);
    await use(bunqueue);
    await bunqueue.stop();
    const pulls = site.requests.filter(({ path }) => /^\/queues\/[^/]+\/jobs/.test(path));
    test.expect(pulls, "requests that take a job off its queue").toEqual([]);
  },
});
