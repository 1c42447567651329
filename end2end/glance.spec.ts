import { expect, job, test, type Failure } from "./support";
import { expectNoViolation } from "./support/axe";

const [MINUTE, DAY] = [60_000, 86_400_000];
const CUSTOMERS = ["acme", "=globex", "Søren & Co", "initech", "hooli", "umbrella", "stark"];

/** An incident of the last 20 minutes, in which customer `n` has `n + 1` shares. */
function charges(count: number, prefix = "c"): Failure[] {
  const shares = CUSTOMERS.flatMap((name, n) => Array<string>(n + 1).fill(name));
  return Array.from({ length: count }, (_, n) =>
    job(`${prefix}${n}`, {
      error: `country "UK" was refused with status 503 (request ${1000 + n})`,
      data: {
        orderId: n,
        apiToken: "t0k3n",
        ...(n % 50 === 49 ? {} : { customer: { id: n, name: shares[n % shares.length] } }),
      },
      failedAt: Date.now() - ((count - n) * 20 * MINUTE) / count,
    }),
  );
}

const bounces = Array.from({ length: 18 }, (_, n) =>
  job(`b${n}`, { error: `mailbox u${n}@example.com unavailable`, failedAt: Date.now() - (n + 1) * (DAY / 2) }),
);

test("the affected customers are on the clipboard in two clicks, with no configuration", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail([...charges(300), ...bounces]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("318 dead letters");
  await ui.groups.first().click();
  const copied = await ui.copied(ui.button("Copy all"));

  const counts = new Map<string, number>();
  for (const { id, data } of await bull.queue("orders").getFailed(0, -1)) {
    const name = data.customer?.name.replace("=", "'=") ?? "(none)";
    if (id!.startsWith("c")) counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  const [heading, ...rows] = copied.trimEnd().split("\n");
  expect(heading).toBe("Customer\tLetters");
  expect(rows.sort()).toEqual([...counts].map((pair) => pair.join("\t")).sort());

  await expect(ui.groups.first()).toContainText('country "UK" was refused with status 503 (request n)');
  await expect(ui.grid).toContainText(/Began at .*, and is still failing, 1\d a minute/);
  await expect(ui.root).toContainText("2 causes · 1 failing now");
  await expect(ui.button("3 h")).toHaveAttribute("aria-pressed", "true");
  await ui.button(/^All 9 d/).click();
  await expect(ui.status).toHaveText("318 dead letters");

  await ui.groups.first().click();
  await ui.grid.evaluate((grid) => grid.scrollTo(0, 0));
  if ((await ui.groups.first().getAttribute("aria-expanded")) === "false") await ui.groups.first().click();
  await ui.grid.evaluate((grid) => grid.scrollTo(0, 4000));
  await expect(ui.letter("c299")).toBeHidden();
  await expect(ui.groups.first()).toBeInViewport({ ratio: 1 });
});

test("a cause that was replayed and fails anew came back, with its earlier run", async ({ page, site, bull, ui }) => {
  await bull.fail([...charges(30), ...bounces]);
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  await expect(ui.groups.first()).toContainText("New");
  const worker = await bull.work("orders");
  await ui.button("Replay all").click();
  await ui.dialog.getByRole("checkbox", { name: /^Include .*mailbox/ }).uncheck();
  await ui.dialog.getByLabel("Note").fill("INC-101");
  await ui.confirm("Replay 30");
  await ui.expectReceipt(["30 Succeeded"]);
  await worker.stop();
  expect(await bull.ids("orders", "failed")).toHaveLength(18);

  await bull.fail(charges(25, "again").map((failure) => ({ ...failure, failedAt: Date.now() })));
  await page.reload();
  await expect(ui.groups.first()).toContainText("Came back");
  await expect(ui.groups.first()).not.toContainText("New");
  await ui.groups.first().click();
  await expect(page.getByRole("list", { name: "History" })).toContainText("Sam replayed 30, all succeeded: “INC-101”");
  await ui.button("Receipt", ui.grid).click();
  await expect(page.getByRole("region", { name: "Receipt" })).toContainText(/30 .*country "UK".* · orders/);
});

test("a payload value becomes a column, a menu, a grouping, a link and a CSV column", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(charges(100));
  await site.open(page, { backends: [bull.backend] }, "#group=none&letter=orders/c0");
  const line = (text: string) => ui.payload.locator(".line", { hasText: text });
  await line("apiToken").hover();
  await expect(ui.button("Add as column", line("apiToken"))).toHaveCount(0);
  await line("acme").hover();
  await ui.button("Add as column", line("acme")).click();
  await expect(ui.letter("c98")).toContainText("hooli");
  await expect(ui.letter("c99")).toContainText("(none)");
  await line("acme").hover();
  await ui.button("Group by", line("acme")).click();
  await expect(page).toHaveURL(/group=payload\.customer\.name&column=payload\.customer\.name/);
  await expect(ui.groups).toHaveCount(8);
  await expect(ui.groups.last()).toContainText(/2.*\(none\)/);

  const columns = [{ name: "Client", path: "payload.customer.name" }];
  const links = [{ label: "CRM", url: "https://crm.example/?q={Client}" }];
  await site.open(
    page,
    { backends: [bull.backend], columns, links },
    "#group=payload.apiToken&column=payload.apiToken&letter=orders/c3",
  );
  await expect(ui.details.getByRole("link", { name: "CRM" })).toHaveAttribute("href", /q=S%C3%B8ren%20%26%20Co$/);
  await expect(ui.root).not.toContainText("t0k3n");
  await ui.button("Client").click();
  await page.getByRole("checkbox", { name: "acme 4" }).check();
  await page.keyboard.press("Escape");
  await expect(ui.status).toHaveText("4 of 100 dead letters");
  await ui.button("Export").click();
  expect((await ui.downloaded(ui.button("CSV"))).toString()).toMatch(/,"Client"\r\n(.*,"acme"\r\n){4}$/);
});

test("payloads that are not in memory are counted apart, until they are read", async ({ page, site, bull, ui }) => {
  const heavy = charges(40).map((failure) => ({
    ...failure,
    data: { ...(failure.data as object), bulk: "x".repeat(50_000) },
  }));
  await bull.fail(heavy);
  await site.open(page, { backends: [bull.backend], payloadMegabytes: 1 });
  await expect(ui.status).toHaveText("40 dead letters");
  await ui.groups.first().click();
  await expect(ui.grid).toContainText("21 payloads are not read, and not counted here");
  expect(await ui.copied(ui.button("Copy all"))).toContain("(not read yet)\t21\n");
  await ui.button("Read them").click();
  await expect(ui.grid).not.toContainText("not read");
  expect(await ui.copied(ui.button("Copy all"))).toContain("acme\t2\n");
});

for (const width of [390, 700]) {
  test(`the summary is whole and accessible at ${width} px`, async ({ page, site, ui }) => {
    await page.setViewportSize({ width, height: 1200 });
    await site.open(page, { backends: [{ type: "demo", count: 600 }] });
    await expect(ui.groups.first()).toContainText(/Came back.*min ago/);
    await expect(ui.groups.first().locator(".c-last-seen")).toBeVisible();
    await ui.groups.first().click();
    await expect(ui.button("Copy all")).toBeVisible();
    const bottomOf = async (selector: string) =>
      await ui.grid
        .locator(selector)
        .boundingBox()
        .then((box) => box!.y + box!.height);
    await expect
      .poll(async () => (await bottomOf(".overview")) - (await bottomOf(".group-actions")))
      .toBeGreaterThan(0);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      await expectNoViolation(page, colorScheme);
    }
  });
}
