import { FIREFOX } from "./playwright.config";
import { expect, job, jobs, test } from "./support";

test.use({
  browserName: "firefox",
  launchOptions: FIREFOX,
  trace: "off",
});

test("the main job in Firefox", async ({ page, site, bull, ui }) => {
  test.setTimeout(120_000);
  const invalid = ["v1", "v2"].map((id) => job(id, { errorClass: "ValidationError", error: "postcode is required" }));
  const old = jobs(1500).map((failure) => ({ ...failure, id: `old-${failure.id}`, failedAt: Date.now() - 7_200_000 }));
  await bull.fail([...old, ...jobs(30), ...invalid, job("gift", { data: { coupon: "HERON" }, error: "declined" })]);
  const worker = await bull.work("orders");
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups.locator(".c-count")).toHaveText(["1,530", "2", "1"]);

  await ui.search.fill("heron");
  await expect(ui.groups).toHaveCount(1);
  await ui.letter("gift").click();
  await expect(ui.payload).toContainText("HERON");

  await ui.search.fill("warehouse");
  await ui.button("Time").click();
  await ui.button("Last hour").click();
  await ui.button("Replay all filtered").click();
  await ui.confirm("Replay 30");
  await ui.expectReceipt(["30 Succeeded"], 30_000);

  await ui.button("Clear filters").click();
  await ui.groups.filter({ hasText: "ValidationError" }).getByRole("checkbox").click();
  await ui.button("Discard selected (2)").click();
  await ui.confirm("Discard 2");
  await ui.expectReceipt(["2 Discarded"]);
  expect([...worker.deliveries].sort()).toEqual(
    jobs(30)
      .map(({ id }) => id)
      .sort(),
  );
  expect(await bull.failedIds("orders")).toEqual(["gift", ...old.map(({ id }) => id)].sort());
});
