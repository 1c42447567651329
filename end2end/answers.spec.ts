/** Search, pastes, times and the audit log give the answer that was meant. */
import { FIREFOX } from "./playwright.config";
import { expect, job, jobs, Screen, test, UNGROUPED } from "./support";

test("search sees through colour codes, and suggests the payload's field", async ({ page, site, bull, ui }) => {
  const error = "\x1b[31mTimeoutError\x1b[39m: ledger \x1b[1mtimed\x1b[22m out";
  await bull.fail([job("m1", { error, stack: "", data: { order: { orderId: "ORD-1" } } }), job("m2", { error: "no" })]);
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.filter('"ledger timed out"');
  await expect(ui.letters.locator(".c-error")).toHaveText(["ledger timed out"]);
  await ui.button("Clear filters").click();
  await ui.filter("orderId:ORD-1");
  await expect(page.getByText("Did you mean payload.order.orderId:ORD-1?")).toBeVisible();
});

test("every pasted id is accounted for, and a new list replaces the old", async ({ page, site, bull, ui }) => {
  const order = (id: string, number: number, more = {}) =>
    job(id, { data: { orderNumber: number, total: 7004 }, ...more });
  await bull.fail([order("a", 7001), order("b", 7002, { queue: "billing" }), order("c", 7003), order("d4", 7005)]);
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Discard", ui.letter("c")).click();
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Discarded"]);
  await ui.filter("queue:orders");
  await ui.paste("7,001\n7,002\n7,003\n7,004\n");
  await expect.poll(() => ui.ids()).toEqual(["a"]);
  await expect(page.locator(".findings p")).toContainText([
    "1 id not found: 7004",
    "1 id hidden by another filter: 7002",
    "1 id already replayed or discarded: 7003",
    "3 ids were found in payloads, as payload.orderNumber",
  ]);
  await ui.paste("d4\n");
  await expect.poll(() => ui.ids()).toEqual(["d4"]);
});

test("order numbers that are also jobs' ids are named as a doubt", async ({ page, site, bull, ui }) => {
  await bull.fail([3, 4, 1, 2].map((orderId) => job("", { id: undefined, data: { orderId } })));
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await expect(ui.status).toHaveText("4 dead letters");
  await ui.paste("#1\n#2");
  await ui.button("Search payload.orderId instead").click();
  await expect.poll(async () => (await ui.ids()).sort()).toEqual(["3", "4"]);
});

test.describe("in Berlin", () => {
  test.use({ timezoneId: "Europe/Berlin" });

  test("a link means the same letters in Firefox in New York", async ({ page, playwright, site, bull, ui }) => {
    await bull.fail([6, 7, 8, 13].map((hour) => job(`at${hour}`, { failedAt: Date.UTC(2026, 11, 1, hour, 30) })));
    await site.open(page, { backends: [bull.backend] }, UNGROUPED);
    await ui.button("Time").click();
    await page.getByLabel("Since").fill("2026-12-01T08:00");
    await page.getByLabel("Until").fill("2026-12-01T07:00");
    await ui.button("Apply").click();
    await expect(ui.alert).toHaveText('"Until" must be later than "Since".');
    await page.getByLabel("Until").fill("2026-12-01T10:00");
    await ui.button("Apply").click();
    await ui.filter("until:2026-12-01T09:00");
    await expect.poll(() => ui.ids()).toEqual(["at7"]);
    await expect(page).toHaveURL(/T09:00:00%2B01:00/);

    const firefox = await playwright.firefox.launch({ ...FIREFOX, env: { ...process.env, TZ: "America/New_York" } });
    const there = new Screen(await (await firefox.newContext({ timezoneId: "America/New_York" })).newPage());
    await there.page.goto(page.url());
    await expect.poll(() => there.ids()).toEqual(["at7"]);
    await there.button("Time").click();
    await expect(there.page.getByLabel("Since", { exact: true })).toHaveValue("2026-12-01T02:00");
    await firefox.close();
  });
});

test.describe("in Sydney", () => {
  test.use({ timezoneId: "Australia/Sydney" });

  test("the audit log is searched by exact id, cause, operator and day, and its view is in the address", async ({
    page,
    site,
    bull,
    ui,
  }) => {
    await page.clock.install({ time: Date.UTC(2027, 5, 27, 20) });
    await bull.fail([
      ...jobs(460).map((failure) => ({ ...failure, id: undefined })),
      job("odd", { error: "no postcode" }),
    ]);
    await site.open(page, { backends: [bull.backend] }, UNGROUPED);
    await ui.letter("odd").click();
    const cause = await ui.details.locator("dt:text-is('Cause') + dd").innerText();
    await ui.button("Discard all").click();
    await ui.dialog.getByLabel("Note").fill("INC-456");
    await ui.dialog.getByLabel("to confirm").fill("461");
    await ui.confirm("Discard 461");
    await ui.expectReceipt(["461 Discarded"], 30_000);
    await ui.tab("Audit log").click();
    for (const [search, count] of [
      ["27", "1 entry"],
      ["456", "1 entry"],
      ["id:27,456 operator:sam", "2 entries"],
      ["operator:kim", "0 entries"],
      ["2027-06-28", "461 entries"],
      ["2027-06-27", "0 entries"],
      ["Jun 28, 2027", "461 entries"],
      ["since:2027-06-28T07:00", "0 entries"],
      [`-cause:${cause} until:2027-06-29`, "460 entries"],
      [`cause:${cause}`, "1 entry"],
    ]) {
      await page.getByLabel("Filter the audit log").fill(search);
      await expect(page.locator(".lines > p"), search).toHaveText(new RegExp(`^${count}`));
    }
    await expect(page).toHaveURL(/log=cause:/);
    await page.reload();
    await expect(page.getByRole("group", { name: "Entries" })).toContainText("odd");
    await page.getByLabel("Filter the audit log").fill("retries:3");
    await expect(ui.alert).toContainText('does not keep "retries"');
  });
});

test("a summary has its queues and cause after a reload, and a fresh count while paused", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(2));
  await site.open(page, { backends: [bull.backend] });
  await ui.button("Discard all").click();
  await ui.confirm("Discard 2");
  await ui.expectReceipt(["2 Discarded"]);
  await site.open(page, undefined, "#tab=runs");
  await ui.button(/^Live/).click();
  await bull.fail(jobs(3, "billing"));
  expect(await ui.copied(ui.button("Copy summary"))).toMatch(/Queues: orders.*the warehouse timed out.*server now: 3/s);
});
