import { expect, job, jobs, test, type Screen } from "./support";
import { expectNoViolation } from "./support/axe";

for (const colorScheme of ["light", "dark"] as const) {
  test(`no screen or dialog has an axe violation, ${colorScheme}`, async ({ page, site, bull, ui }) => {
    test.setTimeout(180_000);
    await page.emulateMedia({ colorScheme });
    const check = (screen: string) => expectNoViolation(page, screen);
    const checkOverlay = async (opener: string) => {
      await ui.button(opener).click();
      await expect(page.locator(":popover-open > *, dialog[open] .actions").first()).toBeVisible();
      await expect(page.getByText("Checking…")).toBeHidden();
      await check(opener);
      await page.keyboard.press("Escape");
    };
    await site.open(page, { backends: [{ type: "demo", count: 400 }] });
    await expect(ui.status).toHaveText("400 dead letters");
    await check("groups");
    for (const opener of ["Queue", "Time", "More", "Views", "Export", "Connection", "Keyboard shortcuts"])
      await checkOverlay(opener);
    for (const opener of ["Discard all", "Replay all"]) await checkOverlay(opener);
    await ui.filter("-class:TimeoutError category:permanent,nosuch");
    await ui.groups.first().click();
    await ui.letters.first().getByRole("checkbox").check();
    await ui.letters.nth(1).click();
    await expect(ui.grid).toContainText("In common");
    await ui.search.fill("queue:");
    await check("an open group, a selection, details and suggestions");
    await ui.search.clear();
    await ui.button("Replay all filtered").click();
    await ui.button(/^Replay \d+$/, ui.dialog).click();
    await expect(ui.run).toContainText("Stopped itself");
    await check("a stopped run");
    for (const tab of ["Runs", "Audit log"]) {
      await ui.tab(tab).click();
      await expect(page.getByRole("group", { name: "Entries" })).toContainText("msg-");
      await check(tab);
    }
    await site.open(page, { backends: [{ ...bull.backend, auth: "bearer" }], pollSeconds: 0.5 });
    await expect(page.getByText("queue is empty")).toBeVisible();
    await check("empty");
    site.fault("/api/", { status: 401 });
    await expect(ui.alert).toBeVisible();
    await check("an outage");
    await site.open(page, "{}");
    await expect(ui.alert).toBeVisible();
    await check("a wrong configuration");
  });
}

/** Presses `key` until `name` has the focus, as someone without a mouse would. */
async function reach(ui: Screen, name: string | RegExp, key = "Tab") {
  const focused = ui.root.getByRole("button", { name, exact: true }).and(ui.page.locator(":focus"));
  for (let presses = 0; presses < 12 && (await focused.count()) === 0; presses++) await ui.page.keyboard.press(key);
  await expect(focused).toBeVisible();
}

test("the whole job is done without a mouse", async ({ page, site, bull, ui }) => {
  const invalid = ["v1", "v2", "v3"].map((id, n) =>
    job(id, { error: "postcode is required", failedAt: Date.now() - 900_000 - n * 10_000 }),
  );
  await bull.fail([...jobs(60), ...invalid, job("gift", { data: { coupon: "HERON" }, error: "card was declined" })]);
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  await expect(ui.status).toHaveText("64 dead letters");
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await test.step("reads the shortcuts", async () => {
    await press("?");
    await expect(ui.dialog).toContainText("Select the row");
    await press("Escape");
  });

  await test.step("finds an order and reads its payload", async () => {
    await press("/");
    await page.keyboard.type("heron");
    await press("Enter", "ArrowDown");
    await expect(ui.groups).toBeFocused();
    await press("ArrowRight", "End", "Enter");
    await expect(ui.payload).toContainText("HERON");
    await press("Escape");
    await expect(ui.letter("gift")).toBeFocused();
    await press("/", "Backspace", "ArrowDown");
    await expect(ui.status).toHaveText("64 dead letters");
  });

  await test.step("keeps the focus on a row that is scrolled away", async () => {
    await press("Enter", "j", "j", "j");
    await expect(ui.letter("m59")).toBeFocused();
    await ui.grid.evaluate((grid) => grid.scrollTo(0, 1500));
    await expect(ui.letter("m20")).toBeVisible();
    await press("j");
    await expect(ui.letter("m58")).toBeInViewport();
    await press("ArrowLeft", "ArrowLeft");
    await expect(ui.groups.first()).toHaveAttribute("aria-expanded", "false");
  });

  await test.step("replays the timeouts", async () => {
    await press("x");
    await reach(ui, "Replay selected (60)");
    await press("Enter");
    await expect(ui.button("Cancel")).toBeFocused();
    await press("Escape");
    await expect(ui.button("Replay selected (60)")).toBeFocused();
    expect(site.writes).toEqual([]);
    await press("Enter");
    await expect(ui.dialog).toBeVisible();
    await press("Tab", "Enter");
    await ui.expectReceipt(["60 Succeeded"]);
  });

  await test.step("discards a range of the invalid ones", async () => {
    await expect(ui.groups.first()).toBeFocused();
    await press("Enter", "j", "j", "j", "Shift+ArrowDown");
    await reach(ui, "Discard selected (2)");
    await press("Enter");
    await expect(ui.dialog).toBeVisible();
    await press("Tab", "Enter");
    await expect(ui.button("Undo")).toBeVisible();
    await press("u");
    await expect(ui.root).toContainText("Undone. Nothing was sent.");
    await reach(ui, "Discard selected (2)");
    await press("Enter");
    await expect(ui.dialog).toBeVisible();
    await press("Tab", "Enter");
    await ui.expectReceipt(["2 Discarded"], 20_000);
    await expect(ui.letter("v3")).toBeFocused();
  });
  expect([worker.count(), await bull.failedIds("orders")]).toEqual([60, ["gift", "v3"]]);
});

for (const [name, viewport, forcedColors] of [
  ["a phone", { width: 390, height: 844 }, "none"],
  ["200% zoom in forced colours", { width: 640, height: 400 }, "active"],
] as const) {
  test(`on ${name}, an operator reads the causes, opens a payload and replays a group`, async ({
    page,
    site,
    bull,
    ui,
  }) => {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ forcedColors, reducedMotion: "reduce" });
    await bull.fail([...jobs(3), job("other", { error: "postcode is required" })]);
    const worker = await bull.work("orders");
    await site.open(page, { backends: [bull.backend] });
    await ui.groups.getByText("the warehouse timed out").click();
    await ui.letter("m2").click();
    await ui.payload.getByText('"m2"').click();
    await expectNoViolation(page, "details");
    await ui.button("Close details").click();
    await ui.button("Replay 3").click();
    await ui.confirm("Replay 3");
    await ui.expectReceipt(["3 Succeeded"]);
    await expectNoViolation(page, "list");
    expect(worker.count()).toBe(3);
    expect(await page.locator(".dlq").evaluate((root) => root.scrollWidth - root.clientWidth)).toBe(0);
  });
}

test("the details panel resizes, and stays so", async ({ page, site, ui }) => {
  await site.open(page, { backends: [{ type: "demo", count: 5 }] }, "#group=none");
  await ui.letters.first().click();
  const width = async () => (await ui.details.boundingBox())!.width;
  await page.getByRole("separator").hover();
  await page.mouse.down();
  await page.mouse.move(840, 400);
  await page.mouse.up();
  await page.getByRole("separator").press("ArrowLeft");
  await page.reload();
  await expect.poll(width).toBe(640);
});

test.describe("in German", () => {
  test.use({ locale: "de-DE", timezoneId: "Europe/Berlin" });

  test("numbers and times follow the locale, and so may a typed count", async ({ page, site, ui }) => {
    await site.open(page, { backends: [{ type: "demo", count: 1200 }] }, "#group=none");
    await expect(ui.status).toHaveText("1.200 dead letters");
    await expect(ui.letters.first().locator(".c-age")).toHaveAttribute("title", /^\d+\. .*\d\d:\d\d:\d\d MES?Z$/);
    await ui.button("Discard all").click();
    await ui.dialog.locator("input[required]").fill("1.200");
    await expect(ui.button("Discard 1.200")).toBeEnabled();
  });
});
