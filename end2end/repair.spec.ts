import { expect, job, jobs, Screen, UNGROUPED, type Bull, type Failure } from "./support";
import { example, test } from "./support/apis";
import { expectNoViolation } from "./support/axe";

const editable = (bull: Bull) => ({ backends: [{ ...bull.backend, edit: true }], pollSeconds: 0.5 });
const order = (n: number, country: string) => ({
  z: n,
  address: { line: 'Søren "UK" \\ 😀', country },
  apiKey: `k${n}`,
  a: [1.5, null],
});

function shipments(count: number): Failure[] {
  return jobs(count).map((failure, n) => ({
    ...failure,
    name: "ship",
    data: order(n, "UK"),
    error: 'country "UK" is not valid',
  }));
}

/** A worker that takes only GB, and the payloads that it has had, as they were stored. */
async function shipper(bull: Bull) {
  const received: string[] = [];
  await bull.work("orders", ({ data }) => {
    received.push(JSON.stringify(data));
    if (data.address.country !== "GB") throw new Error(`country "${data.address.country}" is not valid`);
  });
  return received;
}

async function openFix(ui: Screen, value: string) {
  await ui.groups.first().click();
  await ui.button("Fix and replay").click();
  await ui.dialog.getByLabel("Path").fill("address.country");
  await ui.dialog.getByLabel("Only where it is").fill("UK");
  await ui.dialog.getByLabel("New value").fill(value);
}

async function chooseFile(ui: Screen, buffer: Buffer) {
  await ui.button("Repair").click();
  const [chooser] = await Promise.all([ui.page.waitForEvent("filechooser"), ui.button("Replay from file").click()]);
  await chooser.setFiles({ name: "letters.jsonl", mimeType: "application/octet-stream", buffer });
}

test("400 payloads are fixed and replayed in six actions, each once and with nothing else changed", async ({
  page,
  site,
  bull,
  ui,
}) => {
  test.slow();
  const odd = (id: string, data: unknown) =>
    job(id, { data, error: 'country "UK" is not valid', failedAt: Date.now() - 300_000 });
  await bull.fail([
    ...shipments(400),
    odd("none", {}),
    odd("french", order(0, "FR")),
    odd("long", { ...order(0, "UK"), ref: 2 ** 60 }),
  ]);
  const received = await shipper(bull);
  await site.open(page, editable(bull));
  await expect(ui.status).toHaveText("403 dead letters");
  await openFix(ui, "GB");
  await expect(ui.dialog).toContainText(/m0 and 399 more"country": "UK" "GB"/);
  await expect(ui.dialog).toContainText("2 are left out: 1 has another value, and 1 has no address.country.");
  await expect(ui.dialog).toContainText("1 letter is left out (orders long). Its payload has a long number");
  await expect(ui.dialog).not.toContainText("k0");
  await expectNoViolation(page, "the fix");
  await ui.confirm("Fix and replay 400");
  await ui.expectReceipt(["400 Succeeded"], 120_000);
  expect(received).toEqual(Array.from({ length: 400 }, (_, n) => JSON.stringify(order(n, "GB"))));
  expect(await bull.failedIds("orders")).toEqual(["french", "long", "none"]);

  await ui.tab("Audit log").click();
  const log = (await ui.downloaded(ui.button("Export JSON Lines"))).toString();
  expect(JSON.parse(log.split("\n")[0]).edit).toMatch(/^Edited address\.country \(hash \w{16} to \w{16}\)$/);
  expect(log).not.toContain("GB");
});

test("a wrong fix costs the trial's five, whose originals can be had back", async ({ page, site, bull, ui }) => {
  await bull.fail(shipments(60));
  const received = await shipper(bull);
  await site.open(page, editable(bull));
  await expect(ui.status).toHaveText("60 dead letters");
  await openFix(ui, "EN");
  await ui.confirm("Fix and replay 60");
  await ui.expectReceipt(["5 Failed again", "55 Not sent"]);
  await expect(page).toHaveTitle(/^Run halted/);
  const countries = (await bull.queue("orders").getFailed(0, -1)).map(({ data }) => data.address.country);
  expect([countries.filter((country) => country === "EN").length, received.length]).toEqual([5, 5]);
  const warnsOnLeaving = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  expect(await warnsOnLeaving()).toBe(true);
  const originals = (await ui.downloaded(ui.button("Download the originals (unmasked)", ui.run))).toString().trim();
  expect(originals.split("\n").map((line) => JSON.parse(line).payload)).toEqual(
    [0, 1, 2, 3, 4].map((n) => order(n, "UK")),
  );
  expect(await warnsOnLeaving()).toBe(false);
  await page.reload();
  await expect(page).toHaveTitle(/^Run halted/);
  await ui.button("Open the run").click();
  expect(await ui.copied(ui.button("Copy summary"))).toContain("Edited: address.country, in 5 of the payloads");
  await expect(ui.button("Download the originals (unmasked)")).toBeHidden();
});

test("the preview shows each old value that is overwritten, and all of an edit as text", async ({
  page,
  site,
  bull,
  ui,
}) => {
  const long = { first: 1, filler: "x".repeat(400), last: 1 };
  const german = { ...shipments(1)[0], id: "de", data: order(0, "Germany"), failedAt: Date.now() - 300_000 };
  await bull.fail([...shipments(8), german, job("long", { data: long })]);
  await site.open(page, editable(bull));
  await openFix(ui, "GB");
  await ui.dialog.getByLabel("Only where it is").clear();
  const preview = ui.dialog.getByRole("list", { name: "Preview" }).getByRole("listitem");
  await expect(preview).toHaveText(['m0 and 7 more"country": "UK" "GB"', 'de"country": "Germany" "GB"']);
  await ui.button("Cancel").click();

  await ui.filter("id:long");
  await ui.button("Fix and replay").click();
  await ui.button("Edit as text (unmasked)").click();
  await ui.dialog.getByLabel("Payload").fill(JSON.stringify({ ...long, first: 2, last: 3 }));
  await expect(preview.locator("ins")).toHaveText(/"first":2.*"last":3/);
});

test("a tab that closes between an edit and its replay leaves a run that resumes rightly", async ({
  page,
  context,
  site,
  bull,
  ui,
}) => {
  await bull.fail(shipments(4));
  const received = await shipper(bull);
  await site.open(page, editable(bull));
  await expect(ui.status).toHaveText("4 dead letters");
  await openFix(ui, "GB");
  const mend = site.fault(({ method, path }) => method === "GET" && site.writes.length > 0 && /m\d$/.test(path), {
    hang: true,
  });
  await ui.confirm("Fix and replay 4");
  await expect.poll(async () => (await bull.queue("orders").getJob("m0"))!.data.address.country).toBe("GB");
  await page.close();
  mend();

  const next = new Screen(await context.newPage());
  await site.open(next.page);
  await next.button("Open the run").click();
  await next.button("Resume 4").click();
  await expect(next.root.getByRole("region", { name: "Receipt" })).toContainText(/Finished.*4 Succeeded/);
  expect(received).toEqual([0, 1, 2, 3].map((n) => JSON.stringify(order(n, "GB"))));
  expect(site.writes).toHaveLength(8);
});

test("one letter is edited as text, and bad input or no opt-in sends nothing", async ({ page, site, bull, ui }) => {
  await bull.fail(shipments(1));
  const received = await shipper(bull);
  await site.open(page, { backends: [bull.backend] }, "#letter=orders/m0");
  await expect(ui.button("Fix and replay", ui.details)).toHaveAttribute("title", /redacted.*"edit": true/);
  await site.open(page, editable(bull), "#letter=orders/m0");
  await ui.button("Fix and replay", ui.details).click();
  await expect(ui.dialog.getByLabel("Path")).toHaveValue("address.country");
  for (const [value, problem] of [
    ["••••••", "hidden secret"],
    ['{"a":', "is not valid"],
    ["12345678901234567890", "would round"],
  ]) {
    await ui.dialog.getByLabel("New value").fill(value);
    await expect(ui.dialog).toContainText(problem);
    await expect(ui.button(/^Fix and replay/, ui.dialog)).toBeDisabled();
  }
  await ui.button("Edit as text (unmasked)").click();
  await ui.dialog.getByLabel("Payload").fill(JSON.stringify(order(0, "GB")));
  await expect(ui.dialog.locator("ins")).toContainText('"GB"');
  expect(site.writes).toEqual([]);
  await ui.confirm("Fix and replay 1");
  await ui.expectReceipt(["1 Succeeded"]);
  expect(received).toEqual([JSON.stringify(order(0, "GB"))]);
});

test("a held cause survives Replay all, Discard all, Force and a reload, until it is released", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail([...shipments(5), job("stuck"), job("other", { queue: "billing" })]);
  site.fault("PUT /admin/queues/api/queues/orders/stuck/retry", { status: 502, times: 1 });
  await site.open(page, { ...editable(bull), audit: { url: "http://127.0.0.1:1/audit" } });
  site.fault("POST /audit", { status: 204 });
  await expect(ui.status).toHaveText("7 dead letters");
  await ui.groups.first().click();
  await ui.button("Hold").click();
  await ui.dialog.getByLabel("Reason").fill("Wait for <b>Tuesday</b>");
  await ui.dialog.getByLabel("Until").fill("3d");
  await expect(ui.dialog).toContainText("this browser only");
  await expectNoViolation(page, "the hold");
  await ui.confirm("Hold");
  await expect(ui.groups.first()).toContainText(/Held by Sam until .*: “Wait for <b>Tuesday<\/b>”/);
  await ui.button("Replay all").click();
  await expect(ui.dialog).toContainText("5 letters are left out (such as orders m0). Its cause is on hold.");
  await ui.confirm("Replay 2");
  await ui.expectReceipt(["1 Queued", "1 Unconfirmed"]);

  await page.reload();
  await expect(ui.groups.first()).toContainText("Held by Sam");
  await ui.button("Discard all").click();
  await ui.dialog.getByLabel(/^Force/).check();
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Discarded"]);
  expect(await bull.failedIds("orders")).toEqual(["m0", "m1", "m2", "m3", "m4"]);

  await ui.button("Add note").click();
  await ui.dialog.getByLabel("Note").fill("Deployed");
  await ui.confirm("Add note");
  await ui.button("Release").click();
  await ui.confirm("Release");
  await ui.button("Discard 5").click();
  await ui.confirm("Discard 5");
  await expect.poll(() => bull.failedIds("orders")).toEqual([]);
  await ui.tab("Audit log").click();
  await expect(page.getByRole("list", { name: "Holds and notes" })).toContainText(
    /Sam released it.*Sam noted: “Deployed”.*Sam held it until/,
  );
  const delivered = () =>
    site.writes.filter(({ body }) => body.includes('"kind":"remark"')).map(({ body }) => JSON.parse(body).action);
  await expect.poll(delivered).toEqual(["hold", "note", "release"]);
});

test("a hold that is deployed in the configuration binds a tab that is already open", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(shipments(3));
  await site.open(page, editable(bull));
  await expect(ui.status).toHaveText("3 dead letters");
  await ui.button("Replay all").click();
  site.configure({ ...editable(bull), rules: [{ match: { contains: "country" }, hold: "INC-7" }] });
  await ui.confirm("Replay 3");
  await ui.expectReceipt(["3 Skipped"]);
  await expect(ui.groups.first()).toContainText("Held by a rule: INC-7");
  expect(site.writes).toEqual([]);
});

test("Undo sends nothing, and a discard that is left alone goes ahead", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(3));
  await site.open(page, { backends: [bull.backend], undoSeconds: 5 }, UNGROUPED);
  await ui.button("Discard", ui.letter("m0")).click();
  await ui.button("Discard 1", ui.dialog).click();
  await ui.button("Undo").click();
  await expect(ui.root).toContainText("Undone. Nothing was sent.");
  await ui.button("Discard", ui.letter("m1")).click();
  await ui.button("Discard 1", ui.dialog).click();
  await expectNoViolation(page, "the wait");
  await ui.expectReceipt(["1 Discarded"]);
  expect([await bull.failedIds("orders"), site.writes.length]).toEqual([["m0", "m2"], 1]);
});

for (const version of ["latest", "6.12.7"] as const) {
  test.describe(`on bull-board ${version}`, () => {
    test.use({ board: { version } });
    test("a discarded group is sent again from its download, and only once", async ({ page, site, bull, ui }) => {
      await bull.fail(shipments(25));
      await site.open(page, editable(bull));
      await expect(ui.status).toHaveText("25 dead letters");
      await ui.button("Discard all").click();
      const file = await ui.downloaded(ui.button("Download them first (unmasked)"));
      await ui.confirm("Discard 25");
      await ui.expectReceipt(["25 Discarded"]);

      const received: unknown[] = [];
      await bull.work("orders", ({ name, data }) => received.push([name, data]));
      await chooseFile(ui, Buffer.concat([file, Buffer.from("{oops")]));
      await expect(ui.alert).toContainText("Nothing was sent. Line 26 is not JSON.");
      await chooseFile(ui, Buffer.from(file.toString(), "latin1"));
      await expect(ui.alert).toContainText("Nothing was sent. The file is not UTF-8.");
      await chooseFile(ui, file);
      await ui.confirm("Replay 25");
      await ui.expectReceipt(["25 Succeeded"]);
      expect(received).toEqual(Array.from({ length: 25 }, (_, n) => ["ship", order(n, "UK")]));
      await chooseFile(ui, file);
      await expect(ui.dialog).toContainText("Force: include the 25 already sent");
      await expect(ui.button("Replay 0")).toBeDisabled();
    });
  });
}

test("a replay with Keep trying finishes by itself across an outage, and a time with no worker", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(40));
  const failing = await bull.work("orders", () => Promise.reject(new Error("the warehouse timed out")));
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("40 dead letters");
  await ui.button("Replay all").click();
  await ui.dialog.getByLabel("Keep trying").check();
  await ui.setPace({ "Seconds to wait": 1 });
  await ui.confirm("Replay 40");
  await expect(ui.run).toContainText(/Waiting to try again.*Tries again at/);
  await failing.stop();
  await expect.poll(() => bull.ids("orders", "waiting"), { timeout: 20_000 }).toHaveLength(5);
  await expect(ui.run).toContainText("Waiting for the outcome");
  const worker = await bull.work("orders");
  await ui.expectReceipt(["35 Succeeded", "5 Failed again"]);
  expect([failing.count(), worker.count(), new Set(worker.deliveries).size]).toEqual([5, 35, 35]);
});

test("Prefect's flow runs get new parameters before they are scheduled", async ({ page, site, apis, ui }) => {
  test.slow();
  const prefect = await apis.prefect(3);
  await site.open(page, example("prefect", prefect.url));
  await expect(ui.status).toHaveText("3 dead letters");
  await ui.button("Repair").click();
  await ui.button("Fix and replay all").click();
  await ui.dialog.getByLabel("Path").fill("country");
  await ui.dialog.getByLabel("New value").fill("GB");
  await ui.confirm("Fix and replay 3");
  await ui.expectReceipt(["3 Queued"]);
  const parameters = (await prefect.runs("SCHEDULED")).map((run: { parameters: object }) => run.parameters);
  expect(parameters).toEqual(
    expect.arrayContaining(["r1", "r2", "r3"].map((name) => ({ order: name, country: "GB" }))),
  );
});

test("the demo's invalid country is mended by a fix, on a phone", async ({ page, site, ui }) => {
  await page.setViewportSize({ width: 390, height: 1200 });
  await site.open(page, { backends: [{ type: "demo", count: 100 }] }, "#q=class:ValidationError");
  await ui.groups.first().click();
  await ui.button("Fix and replay").click();
  await ui.dialog.getByLabel("New value").fill("GB");
  await expectNoViolation(page, "the fix on a phone");
  await ui.button(/^Fix and replay \d+$/).click();
  await expect(ui.run.locator(".counts button")).toHaveText([/^\d+ Succeeded$/]);
});
