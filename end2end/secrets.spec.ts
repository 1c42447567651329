/** No secret is readable in anything that the console shows, copies, links, stores or exports. */
import type { Page } from "@playwright/test";
import { expect, job, test } from "./support";

const LEAKS: [text: string, secret: string][] = [
  ["connect to amqp://svc:Plum77x@mq.example refused", "Plum77x"],
  ["upstream said no\nx-api-key: k9xTqLmWz\nCookie: sid=Qw3rTy", "k9xTqLmWz"],
  ["Cookie: sid=Qw3rTy", "Qw3rTy"],
  ["401 for Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbg", "eyJhbGci"],
  ['rejected headers [{"name":"X-Api-Key","value":"walrusKey"}]', "walrusKey"],
  ["login failed, password: hunterTwo", "hunterTwo"],
  ["Invalid key provided: sk_live_4eC39HqLyjWDarjtT1", "4eC39Hq"],
  ["bad key -----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\n-----END PRIVATE KEY-----", "MIIEvQ"],
  ["GET https://files.example/a.pdf?X-Amz-Signature=9f86d081884c7d65 expired", "9f86d081"],
];
const ANY_SECRET = new RegExp(LEAKS.map(([, secret]) => secret).join("|"));
const leaking = () => LEAKS.map(([text], n) => job(`m${n}`, { error: text, data: { note: text } }));

const stored = (page: Page) =>
  page.evaluate(async () => {
    const opening = indexedDB.open("dlq-console");
    await new Promise((resolve) => (opening.onsuccess = resolve));
    const all = opening.result.transaction("log").objectStore("log").getAll();
    await new Promise((resolve) => (all.onsuccess = resolve));
    return JSON.stringify([all.result, { ...localStorage }, { ...sessionStorage }]);
  });

test("secrets in errors and payloads are hidden in rows, titles, copies, the CSV and the log", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail(leaking());
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.groups).toHaveCount(LEAKS.length);
  expect(await page.content()).not.toMatch(ANY_SECRET);
  await page.getByLabel("Group by").selectOption("none");
  for (const n of LEAKS.keys()) {
    await ui.letter(`m${n}`).click();
    await expect(ui.payload).toContainText("••••••");
    expect(await page.content()).not.toMatch(ANY_SECRET);
    expect(await ui.copied(ui.button("Copy error"))).not.toMatch(ANY_SECRET);
    expect(await ui.copied(ui.button("Copy", ui.details))).not.toMatch(ANY_SECRET);
  }
  await ui.button("Export").click();
  const csv = String(await ui.downloaded(ui.button("CSV")));
  expect([csv.includes("mq.example refused"), ANY_SECRET.test(csv)]).toEqual([true, false]);

  await ui.button("Discard all").click();
  await ui.dialog.getByLabel("Note").fill("rotated password=hunterTwo");
  await ui.confirm(`Discard ${LEAKS.length}`);
  await ui.expectReceipt([`${LEAKS.length} Discarded`]);
  await ui.button("Receipt").click();
  expect(await ui.copied(ui.button("Copy summary"))).not.toMatch(ANY_SECRET);
  expect(await stored(page)).not.toMatch(ANY_SECRET);
});

test("a secret that is searched for stays out of the chip, the address and saved views", async ({
  page,
  site,
  bull,
  ui,
}) => {
  await bull.fail([...leaking(), job("keyed", { data: { pin: "4821" } })]);
  await site.open(page, { backends: [bull.backend] });
  for (const secret of ["plum77x", "payload.pin:4821", "sk_live_4eC39HqLyjWDarjtT1"]) {
    await ui.filter(secret);
    await expect(ui.status).toHaveText("1 of 10 dead letters");
    await ui.button("Views").click();
    await page.getByLabel("Name of the view").fill(`View ${secret.length}`);
    await ui.button("Save").click();
    await page.keyboard.press("Escape");
    await expect(page).toHaveURL(/%E2%80%A2/);
    const everywhere = page.url() + (await page.locator(".search").innerHTML()) + (await stored(page));
    expect(everywhere).not.toMatch(/plum77x|4821|4eC39Hq/i);
    await ui.button("Clear filters").click();
  }
  await page.goBack();
  await expect(ui.status).toHaveText("1 of 10 dead letters");
  await page.reload();
  await expect(page.getByText("A secret was left out of this link")).toBeVisible();
  await expect(ui.status).toHaveText("0 of 10 dead letters");
});
