import type { Page } from "@playwright/test";
import { expect, UNGROUPED, type Screen, type Site } from "./support";
import { example, test } from "./support/apis";

async function replayThenDiscard(ui: Screen, replayed: [string, number], discarded: number, receipt: string) {
  await ui.filter(replayed[0]);
  await ui.button("Replay all filtered").click();
  // Nothing works on these servers' queues, so a trial would have no outcome.
  if (receipt === "Queued") await ui.setPace({ "Try first": 0 });
  await ui.confirm(`Replay ${replayed[1]}`);

  await ui.expectReceipt([`${replayed[1]} ${receipt}`], 40_000);
  await ui.button("Clear filters").first().click();
  await expect(ui.status).toHaveText(`${discarded} dead letters`);
  await ui.button("Discard all").click();
  if (discarded > 100) await ui.dialog.getByRole("textbox", { name: /type/i }).fill(String(discarded));
  await ui.confirm(`Discard ${discarded}`);
  await ui.expectReceipt([`${discarded} Discarded`], 40_000);
  await ui.page.reload();
}

async function expectGreen(ui: Screen) {
  await ui.button("Connection").click();
  await expect(ui.dialog.locator(".note")).toHaveText([/^Connected/]);
  await ui.button("Close", ui.dialog).click();
}

async function logIn(page: Page, site: Site, django: string) {
  await page.goto(`${django}/login/?next=/api/Cursor/`);
  await page.getByLabel("Username").fill("sam");
  await page.getByLabel("Password").fill("for-tests");
  await page.getByRole("button", { name: "Log in" }).click();
  await page.waitForURL(/Cursor\/$/);
  await page.goto(site.url);
}

const djangoBackend = (url: string, route: string, list: object) => ({
  type: "rest",
  url: `${url}/api`,
  csrf: { cookie: "csrftoken", header: "X-CSRFToken" },
  list: { items: "/results", ...list },
  get: { path: `/${route}/{id}/` },
  replay: { method: "POST", path: `/${route}/{id}/retry/` },
  discard: { method: "DELETE", path: `/${route}/{id}/` },
  fields: { id: "/id", error: "/last_error", failedAt: "/failed_at", payload: "/payload", status: "/status" },
  statuses: { pending: ["dead"], succeeded: ["delivered"] },
});

test.describe.configure({ timeout: 150_000 });

for (const [route, list] of Object.entries({
  PageNumber: { path: "/PageNumber/?page={page}" },
  LimitOffset: { path: "/LimitOffset/?limit={limit}&offset={offset}", total: "/count" },
  Cursor: { path: "/Cursor/", next: "/next" },
})) {
  test(`Django REST Framework with ${route}Pagination`, async ({ page, site, ui, apis }) => {
    const django = await apis.django(130);
    await logIn(page, site, django.url);

    const bare = { type: "rest", url: `${django.url}/api`, list: { path: `/${route}/` } };
    await site.open(page, { backends: [bare] });
    await expect(ui.groups).toContainText([/117.*Timed out after/, /13.*has no address/]);
    await ui.button("Connection").click();
    await expect(ui.dialog.getByRole("row").nth(1)).toContainText(/130orders.*has no address.*\{"order":130\}/);
    await ui.dialog.getByLabel("type").selectOption("/topic");
    await site.open(page, await ui.copied(ui.button("Copy configuration")));
    await ui.filter("type:orders");
    await expect(ui.status).toHaveText("130 of 130 dead letters");
    await expectGreen(ui);
    expect(site.writes).toEqual([]);

    await site.open(page, { pollSeconds: 0.5, backends: [djangoBackend(django.url, route, list)] });
    await expect(ui.status).toHaveText("130 dead letters");
    await expectGreen(ui);
    await replayThenDiscard(ui, ["timed", 117], 13, "Succeeded");
    await expect(ui.root).toContainText("Dead letter queue is empty");
    expect(await django.states()).toEqual([["delivered", 1, 117]]);
  });
}

test("Django: a session that expires in mid-run, and a missing slash", async ({ page, site, ui, apis }) => {
  const django = await apis.django(60);
  await logIn(page, site, django.url);
  const backend = djangoBackend(django.url, "Cursor", { path: "/Cursor/", next: "/next" });
  await site.open(page, { backends: [{ ...backend, get: { path: "/Cursor/{id}" } }] });
  await ui.button("Connection").click();
  await expect(ui.dialog.locator(".note.danger")).toContainText('"get.path", with any / at its end');

  await site.open(page, { backends: [{ ...backend, discard: { method: "DELETE", path: "/Cursor/{id}" } }] }, UNGROUPED);
  await ui.button("Discard", ui.letter("60")).click();
  await ui.confirm("Discard 1");
  await expect(ui.run).toContainText('discard.path" lacks a /');

  await site.open(page, { backends: [backend] }, "#q=-id:60");
  await ui.button("Replay all filtered").click();
  await ui.confirm("Replay 59");
  await expect.poll(() => site.writes.length, { intervals: [20] }).toBeGreaterThan(15);
  await django.sql("delete from django_session");
  await expect(ui.run).toContainText(/Paused.*Log in again/);
  await logIn(await page.context().newPage(), site, django.url);
  await ui
    .button(/^Resume/)
    .first()
    .click();
  await ui.expectReceipt(["59 Succeeded"], 20_000);
  expect(await django.states()).toEqual([
    ["dead", 0, 1],
    ["delivered", 1, 59],
  ]);
});

test("rq-dashboard", async ({ page, site, ui, apis }) => {
  const rq = await apis.rq(230);
  await site.open(page, example("rq", rq.url));
  await expect(ui.groups).toContainText([/207.*TimeoutError/, /23.*ValueError/]);
  await expectGreen(ui);
  await ui.filter("id:j1");
  await ui.button("Replay all filtered").click();
  await ui.confirm("Replay 1");
  await expect.poll(() => rq.redis.lrange("rq:queue:orders", 0, -1)).toEqual(["j1"]);
  await page.waitForTimeout(1500);
  await ui.expectReceipt(["1 Queued"]);
  rq.work();
  await ui.expectReceipt(["1 Succeeded"], 20_000);
  await ui.button("Clear filters").first().click();
  await replayThenDiscard(ui, ["class:TimeoutError", 206], 23, "Succeeded");
  await expect(ui.root).toContainText("Dead letter queue is empty");
  expect(await rq.redis.hvals("deliveries")).toEqual(Array(207).fill("1"));
  expect(await rq.redis.exists("rq:failed:orders", "rq:job:j10")).toBe(0);
});

test("Prefect", async ({ page, site, ui, apis }) => {
  const prefect = await apis.prefect(210);
  await prefect.fail("stray", "ValueError: no address", {});
  await site.open(page, example("prefect", prefect.url));
  await expect(ui.status).toHaveText("211 dead letters");
  await expectGreen(ui);
  await ui.filter("stray");
  await ui.button("Replay all filtered").click();
  await ui.confirm("Replay 1");
  await ui.expectReceipt(["1 Refused"]);
  await ui.button("Clear filters").first().click();
  await replayThenDiscard(ui, ["timed", 189], 22, "Queued");
  await expect(ui.root).toContainText("Dead letter queue is empty");
  expect([await prefect.counted("SCHEDULED"), await prefect.counted("FAILED")]).toEqual([189, 0]);
});

test("Go: null for an empty list, pages from 0, base64, and Basic", async ({ page, site, ui, apis }) => {
  const go = await apis.go(130);
  const backend = {
    type: "rest",
    url: go.url,
    list: { path: "/dead?page={page}", items: "/items" },
    get: { path: "/dead/{id}" },
    replay: { method: "POST", path: "/dead/{id}/replay" },
    discard: { method: "DELETE", path: "/dead/{id}" },
    fields: { id: "/id", error: "/error", failedAt: "/failed_at", payload: { at: "/body", encoding: "base64" } },
  };
  const logIn = async () => {
    await page.getByLabel("User name").fill("sam");
    await page.getByLabel("Password").fill("pässword");
    await ui.button("Log in").click();
  };
  await site.open(page, { backends: [backend] });
  await expect(ui.alert).toContainText('set the backend\'s "auth"');
  await site.open(page, { pollSeconds: 0.5, backends: [{ ...backend, auth: "basic" }] });
  await logIn();
  await expect(ui.status).toHaveText("130 dead letters");
  await expect(ui.root).toContainText('set "list.firstPage" to 0');
  await ui.filter("payload.order:77");
  await expect(ui.status).toHaveText("1 of 130 dead letters");
  await ui.button("Clear filters").first().click();
  await replayThenDiscard(ui, ["timeout", 117], 13, "Queued");
  await logIn();
  await expect(ui.root).toContainText("Dead letter queue is empty");
  const { dead, replayed } = await go.state();
  expect([dead, replayed.length, new Set(replayed).size]).toEqual([0, 117, 117]);
});
