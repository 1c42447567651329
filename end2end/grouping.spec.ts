import { expect, job, refreshes, test, UNGROUPED } from "./support";

const full = (shop: string) => job(shop, { error: `[${shop}] export queue is full`, data: { shop } });
const missing = (field: string, count: number) =>
  Array.from({ length: count }, (_, n) => job(`${field}${n}`, { error: `${field} is required` }));

test("a merged group shows what varies, and splits in one click", async ({ page, site, bull, ui }) => {
  await bull.fail([full("acme"), full("hooli"), full("wonka"), ...missing("email", 2), ...missing("zip", 1)]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups.locator(".c-count")).toHaveText(["3", "2", "1"]);
  await ui.groups.filter({ hasText: "Merged" }).click();
  await expect(ui.grid.getByText("Varies:")).toHaveText(/^Varies: (acme|hooli|wonka)(, (acme|hooli|wonka)){2}$/);

  await ui.button("Split").click();
  await expect(ui.groups).toHaveCount(5);
  await page.reload();
  await ui.groups.filter({ hasText: "[hooli]" }).getByRole("checkbox").click();
  await ui.button("Replay selected (1)").click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Queued"]);
  expect(await bull.ids("orders", "waiting")).toEqual(["hooli"]);
});

test("a link to a merged group still works when one member is left", async ({ page, site, bull, ui }) => {
  await bull.fail([full("acme"), full("hooli"), ...missing("zip", 1)]);
  await site.open(page, { backends: [bull.backend] });
  await ui.groups.filter({ hasText: "Merged" }).click();
  await ui.button("Only this cause").click();
  await page.reload();
  await expect(ui.status).toHaveText("2 of 3 dead letters");
  await bull.retry("orders", "acme");
  await page.reload();
  await expect(ui.status).toHaveText("1 of 2 dead letters");
  await expect(ui.groups).toContainText(["[hooli]"]);
});

test("the operator merges two groups, and undoes it", async ({ page, site, bull, ui }) => {
  await bull.fail([full("acme"), full("hooli"), ...missing("email", 4), ...missing("zip", 1)]);
  await site.open(page, { backends: [bull.backend] });
  const counts = ui.groups.locator(".c-count");
  for (const hasText of ["export queue", "zip"]) await ui.groups.filter({ hasText }).getByRole("checkbox").click();
  await ui.button("Merge groups").click();
  await expect(counts).toHaveText(["4", "3"]);
  await page.reload();
  await ui.groups.filter({ hasText: "Merged" }).click();
  await expect(ui.letters).toHaveCount(3);
  await ui.button("Split").click();
  await expect(counts).toHaveText(["4", "2", "1"]);
  expect(site.writes).toEqual([]);
});

test("groups do not reshuffle under a selection", async ({ page, site, bull, ui }) => {
  await bull.fail([full("acme"), ...missing("zip", 2)]);
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  const acme = ui.groups.filter({ hasText: "[acme]" }).getByRole("checkbox");
  await acme.click();
  await bull.fail([full("hooli"), full("wonka")]);
  await expect(ui.button(/^2 new/)).toBeVisible();
  await refreshes(site);
  await expect(ui.groups).toContainText(["zip is required", "[acme] export queue is full"]);
  await expect(acme).toBeChecked();

  await ui.button(/^2 new/).click();
  await expect(ui.groups).toHaveCount(4);
  await expect(acme).toBeChecked();
  await acme.click();
  await expect(ui.groups.locator(".c-count")).toHaveText(["3", "2"]);
});

test("a rule sets a group, a category and a runbook", async ({ page, site, bull, ui }) => {
  await bull.fail([...missing("email", 2), ...missing("zip", 1), full("acme")]);
  const runbook = "https://wiki.example.com/mapping";
  const rules = [{ match: { contains: "is required" }, group: "Mapping gaps", category: "transient", runbook }];
  await site.open(page, { backends: [bull.backend], rules });
  await expect(ui.groups.locator(".c-count")).toHaveText(["3", "1"]);
  await expect(ui.groups.first()).toContainText("Mapping gaps");
  await expect(ui.groups.first().locator(".c-category")).toHaveText("Transient");
  await ui.groups.first().click();
  await expect(ui.grid.getByRole("link", { name: "Runbook" })).toHaveAttribute("href", runbook);
});

test("a 1 MB error and a 10,000-line trace open", async ({ page, site, bull, ui }) => {
  const error = `the reply was ${"very ".repeat(200_000)}long`;
  const frames = Array.from({ length: 10_000 }, (_, n) => `    at step${n} (/srv/deep.js:${n + 1}:1)`);
  const stack = ["RangeError: too deep", ...frames].join("\n");
  await bull.fail([job("huge", { error }), job("deep", { error: "too deep", stack })]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups).toHaveCount(2);

  await site.open(page, undefined, UNGROUPED);
  await ui.letter("huge").locator(".c-id").click();
  await expect(ui.details).toContainText("the reply was very very");
  await ui.letter("deep").locator(".c-id").click();
  await ui.details.getByText(/\d stack frames/).click();
  await expect(ui.details.getByText("at step0 ")).toBeVisible();
});

test("a cause is counted across queues, and split by hour", async ({ page, site, bull, ui }) => {
  const [early, late] = [5, 3].map((hours) => Date.now() - hours * 3_600_000);
  await bull.fail([
    job("a", { failedAt: early }),
    job("b", { failedAt: late }),
    job("c", { queue: "billing", failedAt: late }),
  ]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups).toContainText([/2.*orders/, /1.*billing/]);
  await page.getByLabel("Group by").selectOption("cause-across-queues");
  await expect(ui.groups).toContainText([/3.*several/]);
  await page.getByLabel("Split by hour").check();
  await expect(ui.groups).toContainText([/2.*several/, /1.*orders/]);
});
