import LegacyQueue from "bull";
import type { FlowJob, Job, JobsOptions, Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { BASE, packagesOf, serveBoard, type Version } from "./boards";
import { seedIncident, type Incident } from "./incident";
import { HOST, listen, startRedis, type Running } from "./servers";

export const ODD_QUEUE = "eu/rückgabe & más #1? 100%" as const;

const BATCH = 500;
const QUEUES = {
  orders: {},
  billing: {},
  emails: {},
  archive: { readOnlyMode: true },
  "no-retry": { allowRetries: false },
  [ODD_QUEUE]: {},
};

export type QueueName = keyof typeof QUEUES | `extra-${number}`;

export interface BoardOptions {
  version?: Version;
  /** Adds this many queues, named extra-0, extra-1… */
  extraQueues?: number;
  /** Adds the queue "legacy", on Bull. */
  hasLegacyQueue?: boolean;
}

export interface Failure {
  queue: QueueName;
  /** BullMQ numbers each queue's jobs from 1, and refuses a custom id that is a number. */
  id?: string;
  name?: string;
  data: unknown;
  error: string;
  errorClass?: string;
  /** Replaces the stack trace, which is otherwise made up from the class, the error, the queue and the name. */
  stack?: string;
  failedAt?: number | Date;
  options?: JobsOptions;
}

export interface LiveWorker {
  /** The id of each job that it was given, in order. */
  deliveries: string[];
  /** How often it was given this job, or any job. */
  count(id?: string): number;
  stop(): Promise<void>;
}

/** A real bull-board over BullMQ and a Redis of its own. */
export class Bull {
  private readonly queues = new Map<string, Queue>();
  private readonly workers = new Set<Worker>();
  private readonly connection: { host: string; port: number };
  private board!: Awaited<ReturnType<typeof listen>>;
  readonly redis: Redis;
  legacy?: LegacyQueue.Queue;

  private constructor(
    private readonly server: Running,
    private readonly bullmq: typeof import("bullmq"),
  ) {
    this.connection = { host: HOST, port: server.port };
    this.redis = new Redis(this.connection);
  }

  static async start({ version = "latest", extraQueues = 0, hasLegacyQueue }: BoardOptions = {}): Promise<Bull> {
    const load = packagesOf(version);
    const bull = new Bull(await startRedis(), load("bullmq"));
    const { BullMQAdapter } = load("@bull-board/api/bullMQAdapter");
    const extras = Array.from({ length: extraQueues }, (_, n) => [`extra-${n}`, {}] as const);
    const queues = [...Object.entries(QUEUES), ...extras].map(([name, options]) => {
      const queue = new bull.bullmq.Queue(name, { connection: bull.connection });
      bull.queues.set(name, queue);
      return new BullMQAdapter(queue, options);
    });
    if (hasLegacyQueue) {
      bull.legacy = new LegacyQueue("legacy", { redis: bull.connection });
      queues.push(new (load("@bull-board/api/bullAdapter").BullAdapter)(bull.legacy));
    }
    await Promise.all([...bull.queues.values()].map((queue) => queue.waitUntilReady()));
    bull.board = await listen(await serveBoard(version, queues));
    return bull;
  }

  get url(): string {
    return this.board.origin + BASE;
  }

  /** This server's entry for `backends` in the console's configuration. */
  get backend(): { type: string; url: string } {
    return { type: "bull-board", url: this.url };
  }

  queue(name: QueueName): Queue {
    return this.queues.get(name)!;
  }

  /** Adds the jobs and fails them in a worker, leaving other jobs as they are. Returns their ids, in order. */
  async fail(failures: Failure[]): Promise<string[]> {
    const ids = new Map<Failure, string>();
    for (const name of new Set(failures.map(({ queue }) => queue))) {
      const own = failures.filter(({ queue }) => queue === name);
      const live = [...this.workers].filter((worker) => worker.name === name);
      await Promise.all(live.map((worker) => worker.pause()));
      const worker = new this.bullmq.Worker(name, null, { connection: this.connection });
      try {
        for (let start = 0; start < own.length; start += BATCH) {
          const batch = own.slice(start, start + BATCH);
          const added = await this.failBatch(this.queue(name), worker, batch);
          batch.forEach((failure, index) => ids.set(failure, added[index]));
        }
      } finally {
        await worker.close();
        await Promise.all(live.map((worker) => worker.resume()));
      }
    }
    return failures.map((failure) => ids.get(failure)!);
  }

  async addFlow(flow: FlowJob): Promise<void> {
    const producer = new this.bullmq.FlowProducer({ connection: this.connection });
    await producer.add(flow);
    await producer.close();
  }

  /** 10,000 failed jobs with 12 causes. */
  seedIncident(): Promise<Incident> {
    return seedIncident(this);
  }

  /** "failed", "waiting", "active", "completed" and so on, or "unknown" for a job that is gone. */
  state(queue: QueueName, id: string): Promise<string> {
    return this.queue(queue).getJobState(id);
  }

  /** The ids of the jobs in a state, sorted as text. */
  async ids(queue: QueueName, state: "failed" | "waiting" | "completed"): Promise<string[]> {
    return (await this.queue(queue).getRanges([state], 0, -1)).sort();
  }

  failedIds(queue: QueueName): Promise<string[]> {
    return this.ids(queue, "failed");
  }

  /** Replays a job behind the console's back, as a colleague would. */
  async retry(queue: QueueName, id: string): Promise<void> {
    const job = await this.queue(queue).getJob(id);
    if (!job) throw new Error(`${queue} has no job ${id}`);
    await job.retry();
  }

  /** Starts a worker. A job completes unless `handler` throws. */
  async work(queue: QueueName, handler: (job: Job) => unknown = () => {}): Promise<LiveWorker> {
    const deliveries: string[] = [];
    const deliver = async (job: Job) => {
      deliveries.push(job.id!);
      return handler(job);
    };
    const worker = new this.bullmq.Worker(queue, deliver, { connection: this.connection, concurrency: 20 });
    this.workers.add(worker);
    await worker.waitUntilReady();
    return {
      deliveries,
      count: (id) => deliveries.filter((other) => id === undefined || other === id).length,
      stop: async () => {
        await worker.close();
        this.workers.delete(worker);
      },
    };
  }

  async stop(): Promise<void> {
    await this.board.stop();
    await Promise.all([...this.workers].map((worker) => worker.close(true)));
    await Promise.all([...this.queues.values()].map((queue) => queue.close()));
    await this.legacy?.close(true);
    this.redis.disconnect();
    await this.server.stop();
  }

  private async failBatch(queue: Queue, worker: Worker, failures: Failure[]): Promise<string[]> {
    // Go ahead of any job that is already waiting, such as a replayed one.
    const order = (await queue.getWaitingCount()) > 0 ? { lifo: true } : {};
    const jobs = await queue.addBulk(
      failures.map(({ id, name = "process", data, options }) => ({
        name,
        data,
        opts: { jobId: id, ...order, ...options },
      })),
    );
    const byId = new Map(jobs.map((job, index) => [job.id!, failures[index]]));

    const backdate = this.redis.pipeline();
    const failNext = async (token: string) => {
      const job = await worker.getNextJob(token, { block: false });
      const failure = job && byId.get(job.id!);
      if (!failure) throw new Error(`Could not fail a job in ${queue.name}: is an id taken, or the queue paused?`);
      await job.moveToFailed(toError(failure, job), token, false);
      if (failure.failedAt === undefined) return;
      const at = Number(failure.failedAt);
      backdate.hset(queue.toKey(job.id!), { timestamp: at - 2000, processedOn: at - 500, finishedOn: at });
      backdate.zadd(queue.toKey("failed"), at, job.id!);
    };
    await Promise.all(jobs.map((job) => failNext(`token-${job.id}`)));
    await backdate.exec();
    return jobs.map((job) => job.id!);
  }
}

function toError({ error, errorClass = "Error", stack }: Failure, job: Job): Error {
  const trace = [
    `${errorClass}: ${error}`,
    `    at handle (/srv/${job.queueName}/jobs/${job.name}.js:42:11)`,
    "    at async Worker.processJob (/srv/node_modules/bullmq/dist/cjs/classes/worker.js:512:28)",
  ];
  return Object.assign(new Error(error), { name: errorClass, stack: stack ?? trace.join("\n") });
}
