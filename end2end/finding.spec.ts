import { expect, job, jobs, test, UNGROUPED } from "./support";

const MINUTE = 60_000;

test("a planted incident is found through the histogram and In common alone", async ({ page, site, bull, ui }) => {
  const tenants = ["acme", "kumo", "larkspur", "northwind", "fjordline"];
  const errors = ["the warehouse timed out", "connect ECONNREFUSED 10.0.0.1:5432", "card was declined"];
  const now = Date.now();
  const background = Array.from({ length: 1800 }, (_, n) =>
    job(`b${n}`, {
      error: errors[n % 3],
      data: { n, customer: { tenant: tenants[n % 5] } },
      failedAt: now - n * 12_000,
    }),
  );
  // Smaller than any other cause, and two hours old.
  const planted = Array.from({ length: 300 }, (_, n) =>
    job(`p${n}`, {
      error: "tax rate is missing",
      data: { n, customer: { tenant: "kumo" } },
      failedAt: now - 125 * MINUTE + n * 2000,
    }),
  );
  await bull.fail([...background, ...planted]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("2,100 dead letters");
  await expect(ui.groups.last()).toContainText("tax rate");

  const histogram = page.getByRole("img", { name: /Histogram/ });
  const spike = (await histogram.locator("path.danger").evaluate((path: SVGPathElement) => {
    const bars = [...path.getAttribute("d")!.matchAll(/M(\d+) \d+V(\d+)/g)].filter((bar) => Number(bar[2]) < 50);
    return [bars[0], bars.at(-1)!].map((bar) =>
      new DOMPoint(Number(bar[1]) + 4, 50).matrixTransform(path.getScreenCTM()!).toJSON(),
    );
  })) as { x: number; y: number }[];
  await page.mouse.move(spike[0].x - 10, spike[0].y);
  await page.mouse.down();
  await page.mouse.move(spike[1].x + 10, spike[1].y, { steps: 3 });
  await page.mouse.up();
  await expect(page).toHaveURL(/since:.*until:/);
  await expect(ui.groups.first()).toContainText(/300.*tax rate is missing/);

  await ui.groups.first().click();
  await expect(ui.grid).toContainText(/In common:.*100% here, \d\d% elsewhere/);
  await ui.button("customer.tenant: kumo").click();
  await expect(ui.button("Remove payload.customer.tenant: kumo")).toBeVisible();
  await expect(ui.groups.first()).toContainText("300");
});

test("suggestions and menus count what the other filters leave", async ({ page, site, bull, ui }) => {
  const named = (id: string, queue: "orders" | "billing", name: string) => job(id, { queue, name });
  await bull.fail([named("a", "orders", "ship"), named("b", "orders", "pack"), named("c", "billing", "charge")]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("3 dead letters");
  await ui.search.pressSequentially("que");
  await page.getByRole("option", { name: "queue:" }).click();
  await expect(page.getByRole("listbox").getByRole("option")).toContainText(["queue:orders2", "queue:billing1"]);
  await ui.search.press("ArrowDown");
  await ui.search.press("Enter");
  await expect(ui.button("Remove queue: orders")).toBeVisible();
  await ui.button("Type").click();
  await expect(page.getByRole("group", { name: "Type" }).locator("label")).toHaveText(["pack 1", "ship 1"]);
  await page.getByRole("checkbox", { name: "ship" }).check();
  await expect(ui.status).toHaveText("1 of 3 dead letters");
});

test("a mistyped value gets a message and matches nothing, negated too", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1"), job("m2", { queue: "billing" })]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("2 dead letters");
  await ui.filter("-queue:biling");
  await expect(page.getByText('No letter has the queue "biling". Did you mean "billing"?')).toBeVisible();
  await expect(ui.status).toHaveText("0 of 2 dead letters");
  await expect(ui.button("Discard all filtered")).toBeDisabled();
});

test("a pasted column shows its matches and the ids not found", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(20));
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.paste('Job ID\r\n"m1"\r\nM12\r\n\r\nm99\r\n');
  await expect.poll(() => ui.ids()).toEqual(["m12", "m1"]);
  await expect(page.getByText("1 id not found: m99")).toBeVisible();
});

test("a saved view opens after a reload", async ({ page, site, bull, ui }) => {
  await bull.fail([...jobs(3), job("old", { failedAt: Date.now() - 200 * MINUTE })]);
  await site.open(page, { backends: [bull.backend] });
  await ui.button("Time").click();
  await ui.button("Last hour").click();
  await page.getByLabel("Group by").selectOption("queue");
  await ui.button("Views").click();
  await page.getByLabel("Name of the view").fill("Tonight <b>");
  await ui.button("Save").click();
  await site.open(page);
  await ui.button("Views").click();
  await ui.button("Tonight <b>").click();
  await expect(ui.status).toHaveText("3 of 4 dead letters");
  await expect(ui.groups.locator(".c-cause")).toHaveText(["orders"]);
});

test("the CSV holds the selection, or else all that matches, as text", async ({ page, site, bull, ui }) => {
  await bull.fail([job("=cmd", { error: 'line one, "quoted"\nligne deux é' }), job("m2")]);
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await expect(ui.status).toHaveText("2 dead letters");
  const csv = async () => (await ui.button("Export").click(), String(await ui.downloaded(ui.button("CSV"))));
  expect(await csv()).toMatch(/^\ufeff"id","queue"[^]*"m2"/);
  await ui.letter("=cmd").getByRole("checkbox").check();
  expect((await csv()).split("\r\n").slice(1)).toEqual([
    expect.stringMatching(/^"'=cmd","orders".*"Error: line one, ""quoted""\nligne deux é"$/),
    "",
  ]);
});

test("a search for a replayed letter says so, also after a reload", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1"), job("m2", { error: "no postcode" })]);
  await bull.work("orders");
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.button("Replay", ui.letter("m1")).click();
  await ui.expectReceipt(["1 Succeeded"]);
  await site.open(page, undefined, `${UNGROUPED}&q=id:m1`);
  await ui.button("Include 1 no longer pending").click();
  await expect(ui.letter("m1")).toContainText("Replayed");
  await ui.letter("m1").click();
  await expect(ui.details).toContainText("the audit log keeps no error text");
  await expect(ui.details.getByRole("list", { name: "Earlier replays" })).toContainText("Succeeded");
});

test("the details step through letters, and their link opens one", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(3));
  await site.open(page, { backends: [bull.backend] }, UNGROUPED);
  await ui.letter("m2").click();
  for (const [step, id] of [
    ["Next", "m1"],
    ["Next", "m0"],
    ["Previous", "m1"],
  ]) {
    await ui.button(`${step} letter`).click();
    await expect(ui.details.getByRole("heading", { level: 2 })).toHaveText(id);
  }
  await site.open(page, undefined, new URL(await ui.copied(ui.button("Link"))).hash);
  await expect(ui.payload).toContainText('"m1"');
});

test("queues whose names differ only in letter case are ticked apart", async ({ page, site, ui }) => {
  site.fault("/letters", {
    body: [
      { id: 1, queue: "Orders" },
      { id: 2, queue: "orders" },
    ],
  });
  const backend = { type: "rest", url: "/api", list: { path: "/letters" }, fields: { id: "/id", queue: "/queue" } };
  await site.open(page, { backends: [backend] });
  await ui.button("Queue").click();
  const box = (name: string) => page.getByRole("checkbox", { name: `${name} 1`, exact: true });
  await box("Orders").check();
  await expect(box("orders")).not.toBeChecked();
  await box("orders").check();
  await expect(ui.status).toHaveText("2 of 2 dead letters");
});
