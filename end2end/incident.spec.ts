import type { Page } from "@playwright/test";
import { expect, test, type Bull, type Screen, type Site } from "./support";

for (const version of ["latest", "6.12.7", "5.23.0"] as const) {
  test.describe(`bull-board ${version}`, () => {
    test.use({ board: { version } });
    test("an operator works an incident of 10,000 failed jobs", ({ page, site, bull, ui }) =>
      workIncident(page, site, bull, ui));
  });
}

async function workIncident(page: Page, site: Site, bull: Bull, ui: Screen) {
  test.setTimeout(180_000);
  const incident = await bull.seedIncident();
  const { timeouts, validation, needle } = incident;
  const worker = await bull.work("billing");
  await site.open(page, { backends: [bull.backend] });
  const without = (ids: string[], gone: string[]) => ids.filter((id) => !gone.includes(id));
  const shown = (count: number) => count.toLocaleString("en-US");

  await test.step("sees the 12 causes, largest first, with no click", async () => {
    await expect(ui.status).toHaveText("10,000 dead letters");
    await expect(page).toHaveTitle("(10,000) Dead letters");
    await expect(ui.groups.locator(".c-count")).toHaveText(incident.causes.map(({ count }) => shown(count)));
    await expect(ui.groups).toContainText(incident.causes.map(({ phrase }) => phrase));
  });

  await test.step("finds an order by a value in its payload, in 2", async () => {
    await ui.search.fill(needle.value.toLowerCase());
    await expect(ui.status).toHaveText("1 of 10,000 dead letters");
    await ui.letter(needle.id).click();
    await expect(ui.payload).toContainText(needle.data.orderId);
  });

  await test.step("replays only the last hour's timeouts, in 3", async () => {
    const count = timeouts.lastHour.length;
    await ui.search.fill("class:TimeoutError since:1h");
    await ui.button("Replay all filtered").click();
    await ui.confirm(`Replay ${count}`);
    await ui.expectReceipt([`${count} Succeeded`], 90_000);
    expect([...worker.deliveries].sort()).toEqual(timeouts.lastHour);
    expect(await bull.failedIds("billing")).toEqual(without(incident.ids.billing, timeouts.lastHour));
  });

  await test.step("discards only the validation failures, in 5", async () => {
    await ui.button("Clear filters").click();
    await ui.groups.filter({ hasText: "ValidationError" }).getByRole("checkbox").click();
    await ui.button(`Discard selected (${shown(validation.count)})`).click();
    await expect(ui.button("Cancel", ui.dialog)).toBeFocused();
    await expect(ui.button(`Discard ${shown(validation.count)}`, ui.dialog)).toBeDisabled();
    await ui.dialog.locator("input[required]").fill(String(validation.count));
    await ui.confirm(`Discard ${shown(validation.count)}`);
    await ui.expectReceipt([`${shown(validation.count)} Discarded`], 90_000);
    expect(await bull.failedIds("orders")).toEqual(without(incident.ids.orders, validation.ids));
    expect(await bull.failedIds("emails")).toEqual(incident.ids.emails);
  });

  const handled = timeouts.lastHour.length + validation.count;
  await expect(ui.status).toHaveText(`${shown(incident.total - handled)} dead letters`);
  expect(site.writes).toHaveLength(handled);
}
