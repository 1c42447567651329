/** Through `dlq serve` and its commands. */
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "../support/team";
import { API, host } from "./host";
import { letter } from "./letters";
import { millionEntries } from "./log";
import { fresh, medians, report, timeToShow } from "./measure";
import { distinctError, InstantQueue } from "./queue";

const board = (origin: string) => ({ backends: [{ type: "bull-board", url: origin + API }] });

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

for (const [action, verb, width] of [
  ["discard", "clean", 6],
  ["replay", "retry", 1],
] as const) {
  test(`an unthrottled ${action} by the server`, async ({ team, bull }) => {
    await team.start({ backends: [bull.backend], pollSeconds: 5 }, []);
    await bull.work("orders");
    const seed = () => bull.fail(Array.from({ length: 3000 }, (_, n) => ({ ...letter(n), queue: "orders" as const })));
    const ours = async () => {
      await seed();
      await team.command(
        action,
        "--query",
        "",
        "--yes",
        ...(action === "replay" ? ["--rate", "0", "--first", "0"] : []),
      );
      const lines = (await team.lines("runs", "--letters")).slice(0, 3000);
      return 3e6 / (Math.max(...lines.map(({ sentAt }) => Date.parse(sentAt))) - Date.parse(lines[0].startedAt));
    };
    const bare = async () => {
      const paths = (await seed()).map((id) => `${bull.url}/api/queues/orders/${id}`);
      const send = async (url: string, method = "GET") => (await fetch(url, { method })).text();
      const outcomes: Promise<string>[] = [];
      const lane = async () => {
        for (let url; (url = paths.pop());) {
          await send(url);
          await send(`${url}/${verb}`, "PUT");
          if (action === "replay") outcomes.push(send(url));
        }
        await Promise.all(outcomes);
      };
      return 3e6 / (await timed(() => Promise.all(Array.from({ length: width }, lane))));
    };
    const [rate, bareRate] = await medians([ours, bare], 3);
    report(`An unthrottled ${action} of 3,000 by dlq serve`, rate, "a second", ["a bare loop", bareRate]);
  });
}

test("100,000 through the server", async ({ browser, team }) => {
  const site = await host(new InstantQueue(100_000).api, { config: { pollSeconds: 3600 } });
  await team.start({ ...board(site.origin), pollSeconds: 3600 }, []);
  const shown = (origin: string) => () =>
    fresh(browser, async (page) => {
      await page.goto(origin, { waitUntil: "commit" });
      return page.evaluate(() => probe.painted(() => probe.status() === "100,000 dead letters"));
    });
  const direct = () => timed(() => team.run(["causes", "bull-board", site.origin + API]));
  const [joined, alone, command, itself] = await medians(
    [shown(team.url), shown(site.origin), () => timed(() => team.command("causes")), direct],
    3,
  );
  report("100,000 loaded in a page, through dlq serve", joined, "ms", ["the static page", alone]);
  report("dlq causes of 100,000, with --server", command, "ms", ["without", itself]);
  await site.stop();
});

test("the server with 1,000,000 entries", async ({ browser, team }) => {
  const site = await host(new InstantQueue(1000).api);
  await team.start(board(site.origin), []);
  await team.kill();
  const insert =
    "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executemany('INSERT INTO records VALUES (?, ?)', enumerate(sys.stdin, 1)); db.commit()";
  execFileSync("python3", ["-c", insert, path.join(team.data, "dlq.sqlite3")], { input: millionEntries().join("\n") });
  await team.restart();
  await sleep(4000);
  report(
    "dlq serve is ready, with 1,000,000 entries",
    (await medians([() => timed(() => team.restart())], 3))[0],
    "ms",
    ["limit", 1000],
  );
  await fresh(browser, async (page) => {
    report("Its audit log opens", await timeToShow(page, `${team.url}/#tab=audit`, ".entry .c-letter button"), "ms", [
      "limit",
      1000,
    ]);
    const time = (act: string, isMet: string) => page.evaluate<number>(`probe.time(() => ${act}, () => ${isMet})`);
    const last = `[...document.querySelectorAll(".entry button")].some((button) => button.textContent == "m4999")`;
    report("Its last page", await time(`probe.find(".lines .scroller").scrollTo(0, 1e9)`, last), "ms", ["limit", 1000]);
    report(
      "A search for one id in it",
      await time(`probe.type(".audit input", "m424242")`, `probe.find(".lines > p").textContent == "1 entry"`),
      "ms",
      ["limit", 1000],
    );
  });
  await site.stop();
});

test("the server under an hour's churn", async ({ team }) => {
  const queue = new InstantQueue(2000, (n) => (n % 2 ? { error: distinctError(n) } : {}));
  const site = await host(queue.api);
  await team.start(board(site.origin), []);
  const resident = () => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${team.pid}/status`, "utf8"))![1]) / 1000;
  const churn = async (rounds: number) => {
    for (let round = 0; round < rounds; round++) {
      [queue.first, queue.end] = [queue.first + 1801, queue.end + 1801];
      await sleep(600);
    }
    return resident();
  };
  const early = await churn(25);
  report("dlq serve after 180,000 letters, an hour at 50 a second", await churn(75), "MB", ["after 45,000", early]);
  await site.stop();
});
