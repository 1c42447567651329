import { gzipSync } from "node:zlib";
import { entry, expect, job, listExactly, test, UNGROUPED } from "./support";
import { wasmBytes, watchMemory } from "./support/memory";

const EXACT = '{"id":9007199254740993,"amount":10.10,"b":1,"a":2}';

test("a payload is shown, copied and exported digit for digit", async ({ page, site, bull, ui }) => {
  listExactly(site, [entry("m1", EXACT)]);
  await site.open(page, { backends: [bull.backend] }, `${UNGROUPED}&q=9007199254740993`);
  await ui.letter("m1").click();
  const lines = ["{", '"id": 9007199254740993,', '"amount": 10.10,', '"b": 1,', '"a": 2', "}"];
  await expect(ui.payload.locator(".text")).toHaveText(lines);
  expect(await ui.copied(ui.button("Copy", ui.details))).toBe(EXACT);
  await ui.payload.getByText("10.10").hover();
  expect(await ui.copied(ui.button("Copy value", ui.payload).nth(2))).toBe("10.10");
  expect(await ui.copied(ui.button("Copy path", ui.payload).nth(2))).toBe("amount");
  expect(String(await ui.downloaded(ui.button("Download (unmasked)")))).toBe(EXACT);
  await ui.button("Export").click();
  expect(String(await ui.downloaded(ui.button("JSON Lines")))).toContain(`"payload":${EXACT}}\n`);
});

test("any body is readable, and a replay leaves it untouched", async ({ page, site, bull, ui }) => {
  const gzip = gzipSync("hello");
  const bodies: [string, unknown, string[]][] = [
    ["hl7", "MSH|^~\\&|LAB\rPID|1||123", ["MSH|^~\\&|LAB", "PID|1||123"]],
    ["xml", "<a>\n<b>1</b>\n</a>", ["<a>", "<b>1</b>", "</a>"]],
    ["bare", "just text", ["just text"]],
    ["null", null, ["null"]],
    ["gzip", gzip, ["1f 8b 08"]],
  ];
  await bull.fail(bodies.map(([id, data]) => job(id, { data })));
  await bull.redis.hset(bull.queue("orders").toKey("null"), "data", "null");
  const stored = () => Promise.all(bodies.map(([id]) => bull.redis.hget(bull.queue("orders").toKey(id), "data")));
  const before = await stored();
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  for (const [id, , lines] of bodies) {
    await ui.letter(id).locator(".c-id").click();
    await expect(ui.payload.locator(".text")).toContainText(lines);
  }
  expect(await ui.downloaded(ui.button("Download (unmasked)"))).toEqual(gzip);
  await ui.button("Replay all").click();
  await ui.confirm("Replay 5");
  await ui.expectReceipt(["5 Queued"]);
  expect(await stored()).toEqual(before);
});

test("secrets are hidden everywhere until they are asked for", async ({ page, site, bull, ui }) => {
  const data = { ssn: "S-1", apiToken: "S-2", body: JSON.stringify({ password: "S-3", city: "Graz" }) };
  await bull.fail([job("m1", { data, error: 'rejected {"ssn":"S-1"}' })]);
  await site.open(page, { backends: [bull.backend], mask: ["ssn"] }, `${UNGROUPED}&letter=orders/m1`);
  await expect(ui.payload).toContainText("Graz");
  expect(await page.content()).not.toContain("S-");
  expect(await ui.copied(ui.button("Copy", ui.details))).not.toContain("S-");
  expect(await ui.copied(ui.button("Copy unmasked"))).toBe(JSON.stringify(data));
  await ui.button("Export").click();
  expect(String(await ui.downloaded(ui.button("CSV")))).not.toContain("S-");
  await ui.button("Raw").click();
  await expect(ui.payload).toContainText('{"ssn":"••••••"');
  await ui.button("Tree").click();
  await ui.button("Reveal", ui.payload).first().click();
  await expect(ui.payload).toContainText("S-1");
  await ui.button("Open", ui.payload).click();
  await expect(ui.payload.locator(".text")).toHaveText(["{", '"password": ••••••,', '"city": "Graz"', "}"]);
});

test("huge, long and deep payloads open, and can be searched", async ({ page, site, bull, ui }) => {
  const many = { items: Array.from({ length: 60_000 }, (_, n) => ({ sku: `sku-${n}`, quantity: 1 })) };
  const deep = JSON.parse(`${'{"a":'.repeat(500)}"bottom"${"}".repeat(500)}`);
  const long = `${"x".repeat(10_000_000)}the end`;
  await bull.fail([job("many", { data: many }), job("long", { data: long }), job("deep", { data: deep })]);
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  for (const [id, wanted] of [
    ["many", "sku-59999"],
    ["long", "the end"],
    ["deep", "bottom"],
  ]) {
    await ui.letter(id).locator(".c-id").click();
    await ui.details.getByRole("textbox", { name: "Find" }).fill(wanted);
    await expect(ui.payload.locator(".found")).toContainText(wanted);
    await expect(ui.payload.locator(".found")).toBeInViewport();
    expect(await ui.payload.locator(".line").count()).toBeLessThan(60);
  }
  await ui.button("Full screen").click();
  expect((await ui.payload.boundingBox())!.width).toBeGreaterThan(1300);
});

test("25 payloads of 5 MB load within the budget, and are fetched again", async ({ page, site, bull, ui }) => {
  test.setTimeout(120_000);
  for (let n = 0; n < 25; n++) await bull.fail([job(`m${n}`, { data: { mark: `mark-${n}.`, blob: "x".repeat(5e6) } })]);
  await watchMemory(page.context());
  await site.open(page, { backends: [bull.backend], payloadMegabytes: 30, pollSeconds: 3600 }, UNGROUPED);
  await expect(ui.status).toHaveText("25 dead letters", { timeout: 60_000 });
  await ui.filter("mark-0.");
  await expect(page.getByText("The search has covered 5 of 25 letters")).toBeVisible();
  await ui.button("Scan the rest").click();
  await ui.letter("m0").click({ timeout: 60_000 });
  await expect(ui.payload).toContainText("mark-0.");
  expect(await wasmBytes(page)).toBeLessThan(256e6);
});

test("unreadable entries are flagged, and the rest load", async ({ page, site, bull, ui }) => {
  listExactly(site, [entry("m1", "{}"), "null", '"a string"', entry("m2", "{}")]);
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await expect(ui.status).toHaveText("4 dead letters");
  const flagged = ui.letters.filter({ hasText: "Unreadable" });
  await expect(flagged).toHaveCount(2);
  await expect(ui.button("Discard", flagged.first())).toBeDisabled();
  await expect(ui.button("Discard", ui.letter("m2"))).toBeEnabled();
});

test("an error is text, whatever it looks like", async ({ page, site, bull, ui }) => {
  const error = "expected <Order id=7> got <b>nil</b>";
  await bull.fail([job("<img src=x>", { error })]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups).toContainText("got <b>nil</b>");
  await ui.groups.click();
  await ui.letter("<img src=x>").getByText(error).click();
  await expect(ui.details.getByRole("group", { name: "Error" })).toContainText(error);
  await expect(page.locator("img").or(page.locator("b", { hasText: "nil" }))).toHaveCount(0);
});

test("an empty error, and two messages under one stack, are three groups", async ({ page, site, bull, ui }) => {
  const stack = "Error\n    at run (/srv/worker.js:1:1)";
  const errors = ["", "disk is full", "disk is full", "account is locked"];
  await bull.fail(errors.map((error, n) => job(`m${n}`, { error, stack })));
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("4 dead letters");
  await expect(ui.groups.locator(".c-count")).toHaveText(["2", "1", "1"]);
  await expect(ui.groups.filter({ hasText: "No error text" })).toHaveCount(1);
});

test.describe("in New York", () => {
  test.use({ timezoneId: "America/New_York" });

  test("the repeated hour is told apart, and no time is not 1970", async ({ page, site, bull, ui }) => {
    const at = (time: string) => Date.parse(`2026-11-01T${time}Z`);
    await bull.fail([job("never")]);
    listExactly(site, [
      entry("never", "{}", null),
      entry("early", "{}", at("05:30")),
      entry("late", "{}", at("06:30")),
    ]);
    await site.open(page, { backends: [bull.backend] }, UNGROUPED);
    await expect.poll(() => ui.ids()).toEqual(["late", "early", "never"]);
    const age = (id: string) => ui.letter(id).locator(".c-age");
    await expect(age("early")).toHaveAttribute("title", /01:30:00\sAM EDT/);
    await expect(age("late")).toHaveAttribute("title", /01:30:00\sAM EST/);
    await expect(age("never")).toHaveText("unknown");
    await page.getByLabel("Time zone").selectOption("UTC");
    await expect(age("late")).toHaveAttribute("title", /06:30:00\sAM UTC/);
  });
});
