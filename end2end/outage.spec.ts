import { expect, job, jobs, LOGIN_PAGE, test, UNGROUPED } from "./support";

for (const [name, fault, cause] of [
  ["answers 500", { status: 500, body: { message: "Redis is away" } }, /HTTP 500.*Redis is away/],
  ["hangs", { hang: true }, /timed out/],
  ["answers 200 with a login page", { body: LOGIN_PAGE }, /login page/],
  ["answers 200 with an error", { body: { error: "no tenant" } }, /lacks a "queues" list.*no tenant/],
] as const) {
  test(`a list that ${name} gets a banner, and is never empty`, async ({ page, site, bull, ui }) => {
    await bull.fail([job("m1")]);
    const mend = site.fault("/api/queues", fault);
    await site.open(page, { backends: [{ ...bull.backend, timeoutSeconds: 1 }], pollSeconds: 3600 });
    await expect(ui.alert).toContainText(cause);
    await expect(page.getByText("queue is empty")).toBeHidden();
    mend();
    await ui.button("Retry").click();
    await expect(ui.status).toHaveText("1 dead letter");
    await expect(ui.alert).toBeHidden();
  });
}

test("the rows stay through an outage, with their age", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 }, UNGROUPED);
  await expect(ui.status).toHaveText("1 dead letter");
  site.fault("/api/queues", { status: 503 });
  await expect(ui.alert).toContainText(/HTTP 503.*The rows shown are \d+ s old/);
  await expect(ui.letter("m1")).toBeVisible();
});

test("a write that is redirected to a login page stops the run", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(4));
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("4 dead letters");
  site.fault("PUT", { redirect: "/login" });
  await ui.button("Replay all").click();
  await ui.confirm("Replay 4");
  await expect(ui.run).toContainText(/Stopped itself.*login/);
  await ui.expectReceipt(["1 Unconfirmed", "3 Not sent"]);
  await expect(ui.status).toHaveText("4 dead letters");
  expect(site.writes).toHaveLength(1);
});

test("empty and no matches are different states", async ({ page, site, bull, ui }) => {
  await site.open(page, { backends: [bull.backend], pollSeconds: 0.5 });
  await expect(page.getByText("Dead letter queue is empty")).toBeVisible();
  await bull.fail([job("m1")]);
  await expect(ui.status).toHaveText("1 dead letter");
  await ui.filter("nothing-like-this");
  await expect(page.getByText("No matches")).toBeVisible();
  await expect(page.getByText("queue is empty")).toBeHidden();
});

test("a wrong or missing configuration is an error, never the demo", async ({ page, site, ui }) => {
  await site.open(page, { readonly: true, backends: [{ type: "demo" }] });
  await expect(ui.alert).toContainText('"readonly" is not a known key. Did you mean "readOnly"?');
  site.fault("config.json", { status: 404 });
  await site.open(page);
  await expect(ui.alert).toContainText(/config.json could not be loaded.*404/);
  await expect(ui.grid).toBeHidden();
});
