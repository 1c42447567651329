/** The operator's place, the keyboard and touch. */
import { expect, job, jobs, test, UNGROUPED, writes } from "./support";

test("a reload, Back and another tab all return to the same rows of an open group", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail([...jobs(600), job("odd", { error: "no postcode" })]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("601 dead letters");
  await ui.groups.first().click();
  await ui.grid.evaluate((grid) => grid.scrollTo(0, 250 * 36));
  const isBack = () => expect(ui.letter("m345")).toBeInViewport();
  await isBack();
  await page.reload();
  await isBack();
  await ui.tab("Runs").click();
  await ui.tab("Triage").click();
  await isBack();

  await ui.filter("postcode");
  await expect(ui.letter("odd"), "the one letter that is found is shown").toBeVisible();
  await page.goBack();
  await isBack();
  await site.open(page, undefined, "#letter=orders/m100");
  await expect(ui.letter("m100")).toBeInViewport();
});

test("Tab goes through a long payload line by line, and the found line can be copied", async ({
  page,
  site,
  bull,
  ui,
}) => {
  const data = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`key${n}`, `value ${n}.`]));
  await bull.fail([job("m1", { data })]);
  await site.open(page, { backends: [bull.backend] }, "#letter=orders/m1");
  await ui.payload.locator(".line", { hasText: '"key0"' }).getByRole("button", { name: "Copy value" }).focus();
  for (let n = 1; n < 60; n++) {
    for (let button = 0; button < 4; button++) await page.keyboard.press("Tab");
    await expect(ui.payload.locator(".line:focus-within")).toContainText(`"key${n}"`);
  }
  await ui.details.getByLabel("Find").fill("value 7.");
  await page.keyboard.press("Tab");
  await expect(ui.button("Copy found")).toBeFocused();
  expect(await ui.copied(ui.button("Copy found"))).toBe("value 7.");
});

test("a view's name that is taken is asked about, and a double click deletes one view, with Undo", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(1));
  await site.open(page, { backends: [bull.backend] });
  await ui.button("Views").click();
  for (const name of ["One", "Two", "One"]) {
    await page.getByLabel("Name of the view").fill(name);
    await ui.button("Save").click();
  }
  await expect(ui.alert).toContainText("A view has this name already");
  await ui.button("Delete the view One").dblclick();
  await expect(page.locator(".saved-view .item")).toHaveText(["Two"]);
  await ui.button("Undo").click();
  await ui.button("Views").click();
  await expect(page.locator(".saved-view .item")).toHaveText(["One", "Two"]);
});

test("Escape from a menu gives the focus back, and a double click on Confirm does one thing", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(40));
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Queue").click();
  await page.getByRole("checkbox", { name: "orders" }).press("Space");
  await page.keyboard.press("Escape");
  await expect(ui.button("Queue")).toBeFocused();

  await ui.button("Replay all filtered").click();
  await ui.button("Replay 40", ui.dialog).dblclick();
  await expect.poll(() => writes(site)).toHaveLength(5);
  await expect(ui.details).toBeHidden();
});

test.describe("on a touch screen", () => {
  test.use({ hasTouch: true, isMobile: true, viewport: { width: 390, height: 800 } });

  test("a tap does one thing", async ({ page, site, bull, ui }) => {
    await bull.fail(jobs(3));
    await site.open(page, { backends: [bull.backend] }, UNGROUPED);
    await expect(ui.button("Replay all")).toBeEnabled();
    await page.getByRole("img", { name: "Histogram" }).tap({ position: { x: 4, y: 4 } });
    await expect(page.locator(".chip")).toHaveCount(2);
    await expect(page.locator(":popover-open")).toHaveCount(0);
    await ui.button("Clear filters").tap();

    await ui.letter("m1").tap();
    const line = ui.payload.locator(".line").nth(1);
    await line.tap({ position: { x: (await line.boundingBox())!.width - 20, y: 10 } });
    await expect(ui.button("Copy path", line)).toBeVisible();
    await expect(page.getByText("Copied")).toBeHidden();
  });
});
