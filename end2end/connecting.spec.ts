import { expect, job, UNGROUPED } from "./support";
import { test } from "./support/portal";

const jobs = (count: number) => Array.from({ length: count }, (_, n) => job(`m${n}`));

test("a dead backend behind a proxy, and the page's own policy, are each named", async ({ page, site, bull, ui }) => {
  site.fault("/api/queues", { status: 502, body: "<html>Bad Gateway</html>" });
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.alert).toContainText(
    "Check that the backend is running, at the host and port that the proxy is given",
  );

  await site.open(page, JSON.stringify({ backends: [bull.backend] }));
  await expect(ui.alert).toContainText(/Content-Security-Policy does not allow.*connect-src/);
  expect(site.problems.splice(0).join()).toContain("CSP violation");
});

test("a token goes under the header that is named", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(1));
  site.fault(({ path, headers }) => path.includes("/api/") && headers["x-api-key"] !== "k9", { status: 401 });
  await site.open(page, { backends: [{ ...bull.backend, auth: { header: "X-Api-Key" } }] });
  await page.getByLabel("Token").fill("k9");
  await ui.button("Use token").click();
  await expect(ui.status).toHaveText("1 dead letter");
});

test("the example portal recovers from a failed token request, and one expiry renews once", async ({
  page,
  site,
  bull,
  portal,
  ui,
}) => {
  await bull.fail(jobs(60));
  portal.requireToken();
  site.fault("/session/token", { status: 500, times: 1 });
  await portal.openExample(portal.configFor(bull));
  await expect(ui.alert).toContainText("No token");
  await ui.button("Retry").click();
  await ui.button("Discard all").click();

  let renewals = 0;
  page.on("request", (request) => (renewals += Number(request.url().endsWith("/session/token"))));
  site.fault("/api/queues/orders/m", { delay: 100 });
  await ui.confirm("Discard 60");
  await expect.poll(() => site.writes.length, { intervals: [20] }).toBeGreaterThan(10);
  site.fault(({ path, headers }) => path.includes("/api/") && headers.authorization === "Bearer first", {
    status: 401,
    delay: 100,
  });
  portal.renewToken("second");
  await ui.expectReceipt(["60 Discarded"]);
  expect(renewals).toBe(1);
});

test("the element retries its configuration, and takes back another backend's count", async ({
  page,
  site,
  bull,
  portal,
  ui,
}) => {
  await bull.fail(jobs(3));
  const url = site.proxy(bull.url);
  await portal.openExample({
    backends: [
      { type: "bull-board", url },
      { name: "Down", type: "bull-board", url: "/nothing" },
    ],
  });
  const mend = site.fault("/portal/config.json", { status: 503 });
  await page.reload();
  await expect(ui.alert).toContainText("config.json could not be loaded");
  mend();
  await ui.button("Retry").click();
  await expect(page.locator("nav .badge")).toHaveText("3");
  await page.getByLabel("Backend").selectOption("Down");
  await expect(page.locator("nav .badge")).toHaveText("");
});

test("readOnly reaches an open tab: before a run, and during one", async ({ page, site, bull, ui }) => {
  await bull.fail(jobs(40));
  const config = { backends: [bull.backend] };
  await site.open(page, config, UNGROUPED);
  await ui.button("Discard all").click();
  site.configure({ ...config, readOnly: true });
  await ui.confirm("Discard 40");
  await expect(ui.root).toContainText("This console is read-only.");
  expect(site.writes).toEqual([]);

  await site.open(page, config);
  await ui.button("Replay all").click();
  await ui.setPace({ "Try first": 0 });
  await ui.dialog.getByLabel("Rate").fill("2");
  await ui.confirm("Replay 40");
  site.configure({ ...config, readOnly: true });
  await expect(ui.run).toContainText(/Paused.*read-only/, { timeout: 20_000 });
  expect(site.writes.length).toBeLessThan(30);
});
