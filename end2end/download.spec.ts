import { statSync } from "node:fs";
import path from "node:path";
import { expect, jobs, test, UNGROUPED, writes } from "./support";
import { DIST } from "./support/site";

/** In Brotli bytes. */
const BUDGETS = { firstScreen: 415_000, everything: 910_000 };
const LATER_PARTS = /app-(tools|shared|adapters)-/;

const sizeOf = (name: string) => statSync(path.join(DIST, name), { throwIfNoEntry: false })?.size;
const total = (names: string[]) =>
  ["index.html", ...names].reduce((sum, name) => sum + (sizeOf(`${name}.br`) ?? sizeOf(name) ?? 0), 0);

test("the download stays within its budgets", async ({ page, site, bull, ui }) => {
  const arrived = new Set<string>();
  page.on("response", (response) => arrived.add(path.basename(new URL(response.url()).pathname)));
  await bull.fail(jobs(3));
  const mend = site.fault(LATER_PARTS, { hang: true });
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups.first()).toBeVisible();
  expect(total([...arrived])).toBeLessThanOrEqual(BUDGETS.firstScreen);

  mend();
  await site.open(page, { backends: [{ type: "demo" }] });
  await expect(ui.button("Replay all")).toBeEnabled();
  expect([...arrived].filter((name) => LATER_PARTS.test(name))).toHaveLength(3);
  expect(total([...arrived])).toBeLessThanOrEqual(BUDGETS.everything);
});

test("without its second download it lists and searches, sends nothing, and recovers", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(jobs(3));
  const mend = site.fault("app-tools-", { status: 503 });
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await expect(ui.alert).toContainText("Part of the console could not be downloaded");
  await ui.filter("id:m1");
  await expect(ui.status).toHaveText("1 of 3 dead letters");
  await ui.button("Replay", ui.letter("m1")).click({ force: true });
  await expect(page.getByRole("tooltip")).toHaveText("The console is still downloading.");
  await ui.letter("m1").click();

  mend();
  await expect(ui.details).toContainText("the warehouse timed out");
  await expect(ui.alert).toBeHidden();
  expect(writes(site)).toEqual([]);
});

test("a list that is pasted before the second download waits for it", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(3));
  for (const leaves of [false, true]) {
    let release!: () => void;
    site.fault("app-tools-", { delay: new Promise<void>((resolve) => (release = resolve)) });
    await site.open(page, { backends: [bull.backend] });
    await expect(ui.status).toHaveText("3 dead letters");
    await ui.paste("m0\nm2");
    if (leaves) await ui.tab("Runs").click();
    release();
    await expect(page.getByText(leaves ? "No runs yet" : "2 of 3 dead letters")).toBeVisible();
  }
});

test("says so while a backend's adapter cannot be downloaded, and then starts", async ({ page, site, ui }) => {
  const mend = site.fault("app-adapters-", { status: 503 });
  await site.open(page);
  await expect(ui.alert).toContainText("could not be downloaded");
  mend();
  await expect(ui.groups.first()).toBeVisible();
});
