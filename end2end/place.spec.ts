import { expect, job, jobs, refreshes, test, UNGROUPED } from "./support";

test("a discard far down the list keeps the filter and the place", async ({ page, site, bull, ui }) => {
  await bull.fail([...jobs(600), job("other", { error: "postcode is required" })]);
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  await ui.filter("warehouse");
  await expect(ui.status).toHaveText("600 of 601 dead letters");
  await ui.groups.click();
  await ui.grid.evaluate((grid) => grid.scrollTo(0, 36 * 400));
  const top = async (id: string) => (await ui.letter(id).boundingBox())!.y;
  const before = await top("m199");

  await ui.button("Discard", ui.letter("m197")).click();
  await ui.confirm("Discard 1");
  await expect(ui.status).toHaveText("599 of 600 dead letters");
  await expect(ui.letter("m196")).toBeFocused();

  await bull.fail([job("new", { failedAt: undefined })]);
  await bull.queue("orders").remove("m599");
  await expect(ui.button("1 new · Show")).toBeVisible();
  await expect(ui.status).toHaveText("598 of 599 dead letters");
  await expect(ui.letter("m196")).toBeFocused();
  expect(await top("m199")).toBe(before);
  await ui.button("1 new · Show").click();
  await expect(ui.status).toHaveText("599 of 600 dead letters");
  expect(await top("m199")).toBe(before);
});

test("the view survives a reload, and Back undoes it step by step", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1"), job("m2", { queue: "billing" }), job("m3", { queue: "billing" })]);
  await site.open(page, { backends: [bull.backend] });
  await ui.button("Queue").click();
  await page.getByRole("checkbox", { name: "billing 2" }).check();
  await page.keyboard.press("Escape");
  await page.getByLabel("Group by").selectOption("none");
  await ui.letter("m2").click();
  await expect(page).toHaveURL(/#q=queue:billing&group=none&letter=billing\/m2$/);

  await page.reload();
  await expect(ui.status).toHaveText("2 of 3 dead letters");
  await expect(ui.details).toContainText("m2");
  await page.goBack();
  await expect(ui.details).toBeHidden();
  await page.goBack();
  await expect(ui.groups).toHaveCount(1);
  await page.goBack();
  await expect(ui.status).toHaveText("3 dead letters");
  await page.goForward();
  await ui.button("Remove queue: billing").click();
  await expect(page).toHaveURL(site.url);
});

test("columns sort over all letters", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(300));
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await expect(ui.status).toHaveText("300 dead letters");
  await ui.button("Sort by Id", ui.grid).click();
  await expect.poll(async () => (await ui.ids()).slice(8, 12)).toEqual(["m8", "m9", "m10", "m11"]);
  await ui.button("Sort by Id", ui.grid).click();
  await expect(ui.grid.getByRole("columnheader", { name: "Id" })).toHaveAttribute("aria-sort", "descending");
  await expect(ui.letters.first()).toContainText("m299");
});

test("a letter that leaves as another arrives is noticed", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(40));
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 }, `${UNGROUPED}&q=id:m0,new`);
  await expect.poll(() => ui.ids()).toEqual(["m0"]);
  await ui.button("Live: pause refresh").click();
  await bull.queue("orders").remove("m0");
  await bull.fail([job("new", { failedAt: undefined })]);
  await ui.button("Paused: resume live refresh").click();
  await expect.poll(() => ui.ids()).toEqual(["new"]);
});

test("idle polling reads no more than the newest letter", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(3000));
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  await expect(ui.status).toHaveText("3,000 dead letters");
  site.requests.length = 0;
  await refreshes(site, 6);
  expect(site.requests.filter(({ path }) => !/\/queues$|jobsPerPage=1$/.test(path))).toEqual([]);
});

test("the shipped demo is labelled, and its causes heal or fail again", async ({ page, site, ui }) => {
  await site.open(page);
  await expect(ui.status).toHaveText("10,000 dead letters");
  await expect(page.getByText("Demo", { exact: true })).toBeVisible();
  await expect(ui.groups).toHaveCount(12);
  await ui.filter("class:ValidationError");
  await ui.button("Expand all").click();
  await ui.letters.nth(5).click();
  await ui.button("Replay", ui.details).click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Failed again"]);
  await ui.letters.filter({ hasText: "-r1" }).click();
  await expect(ui.details.getByRole("list", { name: "Earlier replays" })).toContainText("Failed again");
  await ui.details.getByLabel("Re-extract from source").check();
  await ui.button("Replay", ui.details).click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Succeeded"]);
});

test("deep in an open group, the labels at the top are those of its letters", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(100));
  await site.open(page, { backends: [bull.backend] });
  await ui.groups.first().click();
  const head = ui.grid.locator(".head");
  await expect(head).toContainText("Last seen");
  await ui.grid.evaluate((grid) => grid.scrollTo(0, 1000));
  await expect(head).toContainText("Attempts");
});

test("past the limit it says so, and a queue filter chooses what is loaded", async ({ page, site, bull, ui }) => {
  await bull.fail([...jobs(30), ...jobs(15, "billing")]);
  await site.open(page, { backends: [bull.backend], maxLetters: 20 });
  await expect(page.getByText("At most 20 letters are loaded")).toBeVisible();
  await expect(ui.status).toHaveText("20 dead letters loaded");
  await ui.filter("queue:billing");
  await expect(ui.status).toHaveText("15 of 15 dead letters loaded");
});

test("a hidden tab asks nothing, and catches up when it is shown", async ({ page, site, bull, ui }) => {
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await page.clock.install();
  await bull.fail([job("m1")]);
  await site.open(page, { backends: [bull.backend], pollSeconds: 60 });
  await expect(ui.status).toHaveText("1 dead letter");
  await setHidden(true);
  const asked = site.requests.length;
  await page.clock.runFor(300_000);
  await bull.fail([job("m2")]);
  expect(site.requests).toHaveLength(asked);
  await setHidden(false);
  await expect(ui.status).toHaveText("2 dead letters");
});

test("each first read is made once, though it is asked for early", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1"), job("m2", { queue: "billing" })]);
  await site.open(page, { backends: [bull.backend], pollSeconds: 3600 });
  await expect(ui.status).toHaveText("2 dead letters");
  expect(site.requests).toHaveLength(3);
});
