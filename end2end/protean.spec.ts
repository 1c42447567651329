import { mergeTests } from "@playwright/test";
import { expect, UNGROUPED, type Screen, type Site } from "./support";
import { ORDERS, PAYMENTS, REFUNDS, test as withProtean, WEBHOOKS, type Protean } from "./support/protean";
import { test as withTeam } from "./support/team";

const test = mergeTests(withProtean, withTeam);

const TIMEOUT = "the warehouse timed out for {key}";
const ANOTHER_DAY = Date.now() - 86_400_000;

const live = ({ backend }: Protean) => ({ backends: [backend], pollSeconds: 0.5 });
const still = ({ backend }: Protean) => ({ backends: [backend], pollSeconds: 3600 });
const keys = (count: number) => Array.from({ length: count }, (_, n) => `ord-${1000 + n}`);
const oldIds = (count: number) => Array.from({ length: count }, (_, n) => `${ANOTHER_DAY + n}-0`);
const asked = (site: Site, part: string) => site.requests.filter(({ path }) => path.includes(part)).length;

async function beginPurge(ui: Screen, stream: string): Promise<void> {
  await ui.button("Queue").click();
  await ui.button(`Purge ${stream}…`).click();
  await ui.dialog.locator("input[required]").fill(stream);
}

test("lists each letter once, with its error, and idles without the list", async ({ page, site, protean, ui }) => {
  await protean.fail({ ShipOrder: TIMEOUT }, keys(30));
  await protean.fail({ BookPayment: "the ledger returned 503" }, ["pay-1"]);
  await protean.fail({ Webhooks: "bad signature" }, ["hook-1"]);
  expect(await protean.ask(`/api/dlq?subscription=${ORDERS}`), "once for each handler").toMatchObject({
    total_count: 60,
  });
  await site.open(page, { ...live(protean), pollSeconds: 1 });
  await expect(ui.status).toHaveText("32 dead letters");
  await expect(ui.groups.locator(".c-count")).toHaveText(["30", "1", "1"]);
  await expect(ui.groups.first()).toContainText("the warehouse timed out");
  expect(asked(site, "/traces/failed"), "letters share a request").toBeLessThan(10);

  const [lists, polls] = [asked(site, "/api/dlq?"), asked(site, "/api/subscriptions")];
  await expect.poll(() => asked(site, "/api/subscriptions")).toBeGreaterThan(polls + 2);
  expect(asked(site, "/api/dlq?")).toBe(lists);

  // A broker subscriber's depth reads 0 whatever it holds.
  await protean.fail({ Webhooks: "bad signature" }, ["hook-2"]);
  await expect(ui.status).toHaveText("33 dead letters");
  await site.open(page, undefined, UNGROUPED);
  await ui.letter((await protean.ids(WEBHOOKS))[0]).click();
  await expect(ui.payload).toContainText("hook-1");
  await expect(ui.details).toContainText("broker subscribers leave none");
  await ui.letter((await protean.ids(ORDERS))[29]).click();
  await expect(ui.details).toContainText("RuntimeError: the warehouse timed out for ord-1029");
  await expect(ui.details).toContainText("Shop.OrderPlaced.v1");

  await ui.button("Discard", ui.details).focus();
  await expect(page.getByRole("tooltip")).toContainText("cannot discard one letter");
  await page.keyboard.press("Enter");
  await expect(ui.dialog).toBeHidden();
  expect(site.writes).toEqual([]);
});

test("a replay names the other handlers, and succeeds on the traces' word", async ({ page, site, protean, ui }) => {
  await protean.fail({ ShipOrder: TIMEOUT }, keys(25));
  await protean.heal();
  await site.open(page, live(protean));
  await expect(ui.status).toHaveText("25 dead letters");
  await ui.button("Replay all").click();
  await expect(ui.dialog).toContainText("These will get the message again: EmailCustomer.");
  await ui.confirm("Replay 25");
  await ui.expectReceipt(["25 Succeeded"], 20_000);
  // Protean does not always fail them in the order that they were published.
  for (const handler of ["ShipOrder", "EmailCustomer"]) {
    expect((await protean.deliveries(handler)).sort()).toEqual(keys(25));
  }
  expect([await protean.ids(ORDERS), asked(site, "replay-all")]).toEqual([[], 0]);
});

test("a message that failed in two handlers is sent once", async ({ page, site, protean, ui }) => {
  await protean.fail({ ShipOrder: TIMEOUT, EmailCustomer: "SMTP timed out" }, keys(2));
  await protean.heal();
  await site.open(page, live(protean));
  await expect(ui.status).toHaveText("4 dead letters");
  await ui.button("Replay all").click();
  await ui.confirm("Replay 2");
  await ui.expectReceipt(["2 Succeeded", "2 Skipped"]);
  expect([await protean.deliveries("ShipOrder"), await protean.deliveries("EmailCustomer")]).toEqual([
    keys(2),
    keys(2),
  ]);

  await site.open(page);
  await expect(ui.status).toHaveText("2 dead letters");
  await ui.button("Replay all").click();
  await expect(ui.button("Replay 0", ui.dialog)).toBeDisabled();
  expect(site.writes).toHaveLength(2);
});

test.describe("with a circuit breaker that a second failing replay would trip", () => {
  test.use({ breaker: 9 });

  test("a replay starts with 1, and links the letter that comes back", async ({ page, site, protean, ui }) => {
    await protean.fail({ ShipOrder: TIMEOUT }, keys(3));
    const before = await protean.ids(ORDERS);
    await site.open(page, live(protean), UNGROUPED);
    await expect(ui.letters).toContainText(keys(3).reverse());
    // A long list takes too long to read, so the run must do without it.
    const restoreList = site.fault("GET /api/dlq?", { hang: true });
    await ui.button("Replay all").click();
    await ui.confirm("Replay 3");
    await ui.expectReceipt(["1 Failed again", "2 Not sent"]);
    await expect(ui.run).toContainText("Nothing more is being sent");
    await expect(ui.button("1 Failed again", ui.run)).toHaveAttribute("title", "same error");
    const after = await protean.ids(ORDERS);
    expect([after.length, after.slice(0, 2), site.writes.length]).toEqual([3, before.slice(1), 1]);

    // The server still lists it last, by the time of its event.
    restoreList();
    await site.open(page, undefined, UNGROUPED);
    await expect.poll(() => ui.ids()).toEqual([...after].reverse());
    await ui.letter(after[2]).click();
    await expect(ui.details.getByRole("list", { name: "Earlier replays" })).toContainText(`as ${before[0]}`);
  });
});

test("a command's error and outcome are found, though its letter names the dispatcher", async ({
  page,
  site,
  protean,
  ui,
}) => {
  await protean.fail({ Refunds: TIMEOUT }, keys(1));
  await site.open(page, live(protean), UNGROUPED);
  await expect(ui.letters).toContainText(keys(1));
  for (const outcome of ["1 Failed again", "1 Succeeded"]) {
    await expect.poll(() => ui.ids()).toEqual(await protean.ids(REFUNDS));
    await ui.button("Replay all").click();
    await expect(ui.dialog).not.toContainText("will get the message again");
    await ui.confirm("Replay 1");
    await ui.expectReceipt([outcome]);
    await protean.heal();
  }
  expect([await protean.ids(REFUNDS), await protean.ids(PAYMENTS)]).toEqual([[], []]);
});

test("a replay into a broker subscriber that still fails goes no further than 1", async ({
  page,
  site,
  protean,
  ui,
}) => {
  await protean.fail({ Webhooks: "bad signature" }, ["hook-1", "hook-2"]);
  await site.open(page, live(protean));
  await expect(ui.status).toHaveText("2 dead letters");
  site.fault("GET /api/dlq?", { hang: true });
  await ui.button("Replay all").click();
  await ui.confirm("Replay 2");
  await expect(ui.run).toContainText(/Nothing more is being sent|Resume to send the rest/, { timeout: 15_000 });
  expect(await protean.deliveries("Webhooks")).toEqual(["hook-1", "hook-1"]);
  // Its new id is found only if the engine wrote the trace straight after the letter.
  await expect(ui.run.locator(".counts button")).toHaveText([/1 (Failed again|Queued)/, "1 Not sent"]);
});

test("a replay that nobody reads is only Queued, and the run asks", async ({ page, site, protean, ui }) => {
  await protean.fail({ BookPayment: TIMEOUT }, keys(3));
  await protean.stopEngine();
  await site.open(page, live(protean));
  await expect(ui.status).toHaveText("3 dead letters");
  await ui.button("Replay all").click();
  await ui.confirm("Replay 3");
  await expect(ui.run).toContainText("still had no outcome", { timeout: 20_000 });
  await ui.expectReceipt(["1 Queued", "2 Not sent"]);
  expect(await protean.ids(PAYMENTS)).toHaveLength(2);
});

test("an id that two streams share never replays the wrong one unnoticed", async ({ page, site, protean, ui }) => {
  const [first, second] = oldIds(2);
  await protean.plant("ShipOrder", [first, second], "an-order");
  await protean.plant("BookPayment", [first, second], "a-payment");
  expect(await protean.ask(`/api/dlq/${first}?subscription=${PAYMENTS}`)).toMatchObject({ stream: ORDERS });
  await site.open(page, still(protean), UNGROUPED);
  const row = (id: string, stream: string) => ui.letter(id).filter({ hasText: stream });

  await ui.button("Replay", row(first, PAYMENTS)).click();
  await ui.expectReceipt(["1 Skipped"]);
  await row(first, PAYMENTS).click();
  await expect(ui.details).toContainText("whose id is also in another stream");
  await expect(ui.details).not.toContainText("an-order");
  expect(site.writes).toEqual([]);

  // A colleague replays the order between the second look and the write, which then reaches the payment.
  await page.route("**/replay", async (route) => {
    await protean.ask(`/api/dlq/${second}/replay`, "POST");
    await route.continue();
  });
  await row(second, ORDERS).click();
  await ui.button("Replay", ui.details).click();
  await ui.confirm("Replay 1");
  await expect(ui.run).toContainText(`It replayed the letter with this id in ${PAYMENTS}`);
  await ui.expectReceipt(["1 Unconfirmed"]);
  expect([await protean.ids(ORDERS), await protean.ids(PAYMENTS)]).toEqual([[first], [first]]);
});

test("a purge deletes one stream, and nothing if that has changed", async ({ page, site, protean, ui }) => {
  const ids = oldIds(4);
  await protean.plant("ShipOrder", ids.slice(0, 2));
  await protean.plant("Webhooks", ids.slice(3));
  await site.open(page, still(protean));
  await expect(ui.status).toHaveText("3 dead letters");
  await beginPurge(ui, ORDERS);
  await protean.plant("ShipOrder", [ids[2]]);
  await ui.confirm("Purge 2");
  await expect(ui.run).toContainText("The queue has changed");
  expect([await protean.ids(ORDERS), site.writes]).toEqual([ids.slice(0, 3), []]);

  await beginPurge(ui, ORDERS);
  await ui.confirm("Purge 3");
  await ui.expectReceipt(["3 Discarded"]);
  expect([await protean.ids(ORDERS), await protean.ids(WEBHOOKS)]).toEqual([[], ids.slice(3)]);

  await beginPurge(ui, WEBHOOKS);
  await page.route("**/api/dlq?subscription=webhooks", async (route) => {
    await protean.plant("Webhooks", [`${Date.now()}-0`]);
    await route.continue();
  });
  await ui.confirm("Purge 1");
  await expect(ui.run).toContainText("It deleted 2 letters, though it had just listed 1.");
});

test("dlq reads the errors and payloads that the list lacks, and keeps what it purges", async ({ protean, team }) => {
  await protean.fail({ ShipOrder: TIMEOUT }, keys(6));
  await team.start({ backends: [protean.backend] });
  const groups = await team.lines("causes", "--json");
  expect(groups).toMatchObject([{ count: 6, text: expect.stringContaining("the warehouse timed out") }]);
  for (const query of [`cause:${groups[0].cause}`, "category:transient"])
    expect((await team.command("export", "--csv", "--query", query)).out.match(/timed out/g), query).toHaveLength(6);

  const sam = await team.open("sam");
  await expect(sam.status).toHaveText("6 dead letters");
  await beginPurge(sam, ORDERS);
  await sam.confirm("Purge 6");
  await sam.expectReceipt(["6 Discarded"]);
  await sam.button("Receipt", sam.run).click();
  const originals = (await sam.downloaded(sam.button("Download the originals (unmasked)"))).toString().trim();
  const keyIn = (line: string) => /ord-\d+/.exec(JSON.stringify(JSON.parse(line).payload))?.[0];
  expect(originals.split("\n").map(keyIn).sort()).toEqual(keys(6));
});

test("beyond the cap it reaches 10,000, says so, and refuses to purge", async ({ page, site, protean, ui }) => {
  test.setTimeout(180_000);
  await protean.stopEngine();
  await protean.plant("ShipOrder", oldIds(10_050));
  await site.open(page, still(protean));
  // The stream's own listing would end at 5,000, since it has two handlers.
  await expect(page.getByText("The server holds 50 more dead letters than it lists")).toBeVisible({ timeout: 150_000 });
  await expect(ui.status).toContainText("10,000");
  expect(asked(site, "/api/dlq?limit=")).toBe(50);
  await ui.button("Queue").click();
  await ui.button(`Purge ${ORDERS}…`).focus();
  await expect(page.getByRole("tooltip")).toContainText("letters that nobody has seen");
  await page.keyboard.press("Enter");
  expect([await protean.redis.xlen(`${ORDERS}:dlq`), site.writes]).toEqual([10_050, []]);
});

test("with Redis down the queue is not shown as empty", async ({ page, site, protean, ui }) => {
  await protean.plant("ShipOrder", oldIds(2));
  await site.open(page, live(protean));
  await expect(ui.status).toHaveText("2 dead letters");
  await protean.stopEngine();
  await protean.store.stop();
  expect((await protean.subscriptions())[0]).toMatchObject({ status: "unknown", dlq_depth: 0 });
  await expect(ui.alert).toContainText("Failed to list DLQ messages");
  await expect(ui.status).toHaveText("2 dead letters");
});
