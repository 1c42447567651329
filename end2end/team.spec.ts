import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { json } from "node:stream/consumers";
import { expect, job, jobs } from "./support";
import { expectNoViolation } from "./support/axe";
import { freePort, launch } from "./support/programs";
import { listen } from "./support/servers";
import { PASSWORD, PROGRAM, test } from "./support/team";

const invalid = (id: string) =>
  job(id, { error: "the postcode is not valid", data: { id, price: 1.5, name: "Søren" } });

test("three profiles and a command replay the same 2,000 jobs across a kill, and none runs twice", async ({
  team,
  bull,
}) => {
  test.setTimeout(240_000);
  const ids = await bull.fail(jobs(2000));
  const worker = await bull.work("orders");
  await team.start({ backends: [bull.backend] });
  const logins = ["sam", "kim", "lee"];
  const screens = await Promise.all(logins.map((login) => team.open(login)));
  for (const ui of screens) {
    await expect(ui.status).toHaveText("2,000 dead letters", { timeout: 30_000 });
    await ui.button("Replay all").click();
    await expect(ui.button("Replay 2,000")).toBeEnabled();
  }
  const command = team.command("replay", "--query", "", "--yes", "--operator", "someone else");
  await Promise.all(screens.map((ui) => ui.confirm("Replay 2,000")));
  const [{ operator: first }] = await team.lines("runs", "--json");
  expect([...logins, "cron"]).toContain(first);
  for (const ui of screens.filter((_, position) => logins[position] !== first)) {
    await expect(ui.root).toContainText(`${first} is already replaying`);
    await expect(ui.root).toContainText(`${first} is replaying 2,000`);
  }
  expect((await team.command("replay", "--query", "", "--dry-run")).out).toContain(
    "A replay that is under way will send it.",
  );
  await Promise.all(screens.map((ui) => ui.page.close()));
  expect(worker.count()).toBeLessThan(1900);
  await team.restart();
  await command;
  const states = async () => (await team.lines("runs", "--json")).map(({ state }) => state);
  await expect.poll(states, { timeout: 150_000 }).toEqual(["finished"]);

  const sent = async () => (await team.lines("runs", "--letters")).filter(({ outcome }) => outcome !== "skipped");
  await expect.poll(async () => (await sent()).filter(({ outcome }) => outcome === "queued")).toEqual([]);
  const lines = await sent();
  const having = (wanted: string) =>
    lines
      .filter(({ outcome }) => outcome === wanted)
      .map(({ id }) => id)
      .sort();
  expect(lines.map(({ id }) => id).sort()).toEqual(ids.sort());
  expect([...worker.deliveries].sort()).toEqual(having("succeeded"));
  expect(await bull.failedIds("orders")).toEqual(having("unknown"));
  expect(having("unknown").length).toBeLessThanOrEqual(1);
});

test("one operator's hold binds another and a command, and a receipt's link opens for all", async ({ team, bull }) => {
  await bull.fail([...jobs(3), invalid("v1")]);
  await team.start({ backends: [bull.backend] });
  const [sam, kim] = [await team.open("sam"), await team.open("kim")];
  await expect(kim.status).toHaveText("4 dead letters");
  await kim.button("Discard all").click();
  await sam.groups.first().click();
  await sam.button("Hold").click();
  await expect(sam.dialog).not.toContainText("this browser");
  await sam.dialog.getByLabel("Reason").fill("INC-7");
  await sam.confirm("Hold");
  await expect(kim.groups.first()).toContainText("Held by sam: “INC-7”");
  await kim.confirm("Discard 4");
  await kim.expectReceipt(["1 Discarded", "3 Skipped"]);
  expect(await team.command("discard", "--query", "", "--yes", "--force")).toMatchObject({
    code: 1,
    out: expect.stringContaining("3 left out. Its cause is on hold."),
  });
  expect(await bull.failedIds("orders")).toEqual(["m0", "m1", "m2"]);
  expect(await team.lines("causes", "--json")).toMatchObject([{ heldBy: "sam: INC-7" }]);

  await kim.button("Receipt", kim.run).click();
  await expect(kim.page).toHaveURL(/run=/);
  const viewer = await team.open("viewer", new URL(kim.page.url()).hash);
  await expect(viewer.root.getByRole("region", { name: "Receipt" })).toContainText(/Discard of 4.*kim/);
  await expect(viewer.button("Send again")).toHaveAttribute("title", "This console is read-only.");
  await expectNoViolation(viewer.page, "a team's receipt");
  expect((await team.command("release", "--query", "warehouse")).code).toBe(0);
  await expect(sam.groups.first()).not.toContainText("Held");
  expect((await team.command("hold", "--query", "warehouse", "--reason", "INC-8")).code).toBe(0);
  await expect(sam.groups.first()).toContainText("Held by cron: “INC-8”");
});

test("a halted run is resumed or cancelled by command, and not from a page that is read-only", async ({
  page,
  site,
  ui,
  team,
  bull,
}) => {
  await bull.fail([...jobs(30), ...jobs(30, "billing")]);
  await team.start({ backends: [bull.backend] }, ["--allow-origin", site.url]);
  for (const queue of ["orders", "billing"])
    expect((await team.command("replay", "--query", `queue:${queue}`, "--wait", "1", "--yes")).out).toContain(
      "after 1 s",
    );
  const [billing, orders] = await team.lines("runs", "--json");

  site.allowConnections(team.url);
  await site.open(page, JSON.stringify({ team: { url: team.url } }), `#tab=runs&run=${orders.run}`);
  await expect(ui.button("Resume 25")).toBeEnabled();
  site.fault("config.json", { body: JSON.stringify({ team: { url: team.url }, readOnly: true }) });
  await ui.button("Resume 25").click();
  await expect(ui.button("Cancel run")).toBeDisabled();
  expect(await bull.failedIds("orders")).toHaveLength(25);

  await bull.work("orders");
  expect(await team.command("resume", "--run", orders.run)).toMatchObject({
    code: 0,
    out: expect.stringContaining("30 Succeeded"),
  });
  expect(await team.command("cancel", "--run", billing.run)).toMatchObject({
    code: 0,
    out: expect.stringContaining("Cancelled"),
  });
  expect((await team.command("resume", "--run", billing.run)).code).toBe(1);
  expect((await team.command("cancel", "--run", "nosuch")).code).toBe(2);
  expect(await bull.failedIds("billing")).toHaveLength(25);
});

test("a command writes to no letter that its query only seems to name", async ({ team, bull }) => {
  await bull.fail([job("m1", { data: { orderId: 1001 } })]);
  for (const query of ["id:1001", "-error:warehouse", "clas:Error"])
    expect((await team.run(["discard", "bull-board", bull.url, "--query", query, "--yes"])).code, query).toBe(2);
  expect(await bull.failedIds("orders")).toEqual(["m1"]);

  const config = path.join(team.folder, "twins.json");
  writeFileSync(config, JSON.stringify({ backends: ["eu-1", "eu_1"].map((name) => ({ ...bull.backend, name })) }));
  const twins = await team.run(["causes", "--config", config, "--backend", "eu-1"], { DLQ_TOKEN_EU_1: "secret" });
  expect(twins).toMatchObject({ code: 2, err: expect.stringContaining("would both get DLQ_TOKEN_EU_1") });
});

test("a discarded letter is brought back the next day, from a backup", async ({ team, bull }) => {
  await bull.fail([invalid("v1"), invalid("v2")]);
  await team.start({ backends: [{ ...bull.backend, edit: true }] });
  expect((await team.command("discard", "--query", "postcode", "--yes")).code).toBe(0);
  const copy = path.join(team.folder, "copy");
  expect((await team.run(["backup", copy])).code).toBe(0);
  await team.kill();
  const age =
    "import sqlite3, sys; sqlite3.connect(sys.argv[1], isolation_level=None).execute('UPDATE keyed SET stored_at = stored_at - 86400000')";
  expect(
    spawnSync("bash", [
      "-ec",
      'rm "$1"/*; mv "$2" "$1/dlq.sqlite3"; python3 -c "$3" "$1/dlq.sqlite3"',
      "-",
      team.data,
      copy,
      age,
    ]).status,
  ).toBe(0);
  await team.restart();

  const received: unknown[] = [];
  await bull.work("orders", ({ data }) => received.push(data));
  const kim = await team.open("kim");
  await expect(kim.status).toHaveText("0 dead letters");
  await kim.tab("Audit log").click();
  await kim.root.getByLabel("Filter the audit log").fill("id:v2");
  await expect(kim.root).toContainText("1 entry");
  await kim.button("Send again").click();
  await kim.confirm("Replay 1");
  await expect.poll(() => received).toEqual([invalid("v2").data]);
});

test("a page on another origin joins, and writes nothing by itself when the server is down", async ({
  page,
  site,
  ui,
  team,
  bull,
}) => {
  await bull.fail(jobs(2));
  await team.start({ title: "Ours", backends: [team.watched(bull.backend)] }, ["--allow-origin", site.url]);
  site.allowConnections(team.url);
  await site.open(page, JSON.stringify({ team: { url: team.url } }), "#group=none");
  await expect(page).toHaveTitle("(2) Ours");
  await ui.button("Replay", ui.letter("m0")).click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Queued"]);
  await ui.button("Replay all").click();
  await expect(ui.dialog).toBeVisible();
  await team.kill();
  await ui.confirm("Replay 1");
  await expect(ui.root).toContainText("The team's server did not confirm this");
  await expect(ui.root).toContainText("Nothing can be replayed or discarded");
  await team.restart();
  await expect(ui.root).not.toContainText("Nothing can be replayed or discarded");
  expect([site.writes.length, await bull.failedIds("orders")]).toEqual([1, ["m1"]]);
});

test("Prometheus scrapes it, and the webhook fires once for each piece of news", async ({ team, bull }) => {
  test.slow();
  const messages: { text: string; alerts: { kind: string }[] }[] = [];
  let refusals = 1;
  const hook = await listen(async (request, response) => {
    const message = (await json(request)) as (typeof messages)[0];
    if (refusals-- <= 0) messages.push(message);
    response.writeHead(refusals < 0 ? 200 : 500).end("ok");
  });
  const kinds = () => messages.flatMap(({ alerts }) => alerts.map(({ kind }) => kind));
  await bull.fail(jobs(30));
  await team.start({ backends: [bull.backend], alerts: { url: hook.origin } });
  const [port, file] = [await freePort(), path.join(team.folder, "prometheus.yml")];
  const scrape = {
    job_name: "dlq",
    scrape_interval: "1s",
    basic_auth: { username: "viewer", password: PASSWORD },
    static_configs: [{ targets: [new URL(team.url).host] }],
  };
  writeFileSync(file, JSON.stringify({ scrape_configs: [scrape] }));
  const prometheus = launch(
    "prometheus",
    [`--config.file=${file}`, `--storage.tsdb.path=${team.folder}/tsdb`, `--web.listen-address=127.0.0.1:${port}`],
    {},
  );
  const value = (query: string) =>
    fetch(`http://127.0.0.1:${port}/api/v1/query?query=${encodeURIComponent(query)}`)
      .then((reply) => reply.json())
      .then(
        ({ data }) => data.result[0]?.value[1],
        () => undefined,
      );
  await expect.poll(() => value('dlq_dead_letters{queue="orders"}'), { timeout: 30_000 }).toBe("30");

  const leak = (id: string) =>
    job(id, { queue: "billing", error: "<!channel> login failed with password=hunter2", failedAt: Date.now() });
  await bull.fail([leak("a")]);
  await expect.poll(kinds).toEqual(["new-cause"]);
  expect(messages[0].text).toMatch(/^New cause: .*login failed/);
  expect(messages[0].text).not.toMatch(/hunter2|<!channel>/);
  await team.restart();
  await bull.fail([leak("b")]);

  await bull.work("orders", () => Promise.reject(new Error("the warehouse timed out")));
  expect((await team.command("replay", "--query", "queue:orders", "--yes")).code).toBe(1);
  await expect.poll(kinds).toEqual(["new-cause", "run-halted"]);
  expect((await team.command("discard", "--query", "queue:billing", "--yes")).code).toBe(0);
  await bull.fail([leak("c")]);
  await expect.poll(kinds).toEqual(["new-cause", "run-halted", "came-back"]);
  await expect.poll(() => value('dlq_run_letters{outcome="failed-again"}')).toBe("5");
  await expect.poll(() => value("dlq_runs_halted")).toBe("1");
  expect(messages).toHaveLength(3);
  await Promise.all([prometheus.stop(), hook.stop()]);
});

test("the commands list, ask, and say by their exit status how it went", async ({ team, bull }) => {
  await bull.fail([...jobs(3), invalid("v1"), invalid("v2")]);
  const worker = await bull.work("orders");
  const direct = (name: string, ...args: string[]) => team.run([name, "bull-board", bull.url, ...args]);
  const causes = (await direct("causes", "--json")).out
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(causes.map(({ count, category }) => [count, category])).toEqual([
    [3, "transient"],
    [2, "permanent"],
  ]);
  expect(JSON.parse((await direct("export", "--query", "id:v1")).out).payload).toEqual(invalid("v1").data);
  for (const wrong of [["--query", ""], ["--yes"], ["--query", "-queue:ordres", "--yes"]])
    expect((await direct("discard", ...wrong)).code, wrong.join(" ")).toBe(2);
  expect(await direct("discard", "--query", "", "--dry-run", "--yes")).toMatchObject({
    code: 0,
    out: expect.stringContaining("Discard 5 of 5"),
  });
  expect(await bull.failedIds("orders")).toHaveLength(5);
  expect(await direct("replay", "--query", "id:m0", "--operator", "Ana", "--yes")).toMatchObject({
    code: 0,
    out: expect.stringContaining("Finished: 1 Succeeded"),
  });

  await team.start({ backends: [bull.backend] });
  expect(await direct("runs")).toMatchObject({ code: 1, err: expect.stringContaining("Another dlq is using") });
  expect(await team.lines("runs", "--json")).toMatchObject([{ operator: "Ana", outcomes: { succeeded: 1 } }]);
  const sam = await team.open("sam", "#q=warehouse&group=none");
  await sam.letter("m2").getByRole("checkbox").check();
  await sam.button("Discard selected (1)").click();
  await sam.dialog.getByLabel("Note").fill("it's $HOME");
  const copied = await sam.copied(sam.button("Copy as command"));
  expect(copied).toContain("until:");
  const env = {
    ...process.env,
    PATH: `${path.dirname(PROGRAM)}:${process.env.PATH}`,
    DLQ_LOGIN: `sam:${PASSWORD}`,
    LINE: copied,
  };
  const typed = launch(
    "bash",
    ["-c", 'for answer in no yes; do echo $answer | script -qec "$LINE" /dev/null; done'],
    env,
  );
  await expect.poll(() => bull.failedIds("orders")).toEqual(["m1", "v1", "v2"]);
  await typed.stop();
  expect(await team.lines("runs", "--json")).toMatchObject([
    { operator: "sam", note: "it's $HOME" },
    { operator: "Ana" },
  ]);
  expect(worker.deliveries).toEqual(["m0"]);
});
