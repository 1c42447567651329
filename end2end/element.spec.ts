import type { Page } from "@playwright/test";
import type { DlqAuditEntry, DlqConsoleElement } from "../public/dlq-console";
import { expect, job, jobs, refreshes, Screen, writes } from "./support";
import { watchForLeaks } from "./support/leaks";
import { breakDialogs, fromDocs, test } from "./support/portal";
import { seedCauses } from "./support/release";
import { listen } from "./support/servers";
import { DIST } from "./support/site";

const DEMO = { backends: [{ type: "demo", count: 200 }], pollSeconds: 3600 };
const UNGROUPED = 'view="group=none"';

const setAttribute = (page: Page, name: string, value: string) =>
  page.locator("dlq-console").evaluate((element, [name, value]) => element.setAttribute(name, value), [name, value]);

test.describe("in the plain portal", () => {
  test("does the main job, keeps the badge, and renews the token", async ({ page, portal, site, bull }) => {
    const work = await seedCauses(bull);
    const audit = await portal.hear<DlqAuditEntry>("dlq-audit");
    portal.requireToken();
    await portal.openExample(portal.configFor(bull));
    await expect(page.locator("nav .badge")).toHaveText("3");
    portal.renewToken("second");
    await work(portal.screen());

    await expect(page.locator("nav .badge")).toHaveText("0");
    await expect(page).toHaveTitle("Acme admin");
    expect(site.writes.at(-1)!.headers.authorization).toBe("Bearer second");
    const intents = audit.filter(({ kind }) => kind === "intent");
    expect(intents.map(({ operator, action, letters }) => [operator, action, letters.length])).toEqual([
      ["Sam", "replay", 2],
      ["Sam", "discard", 1],
    ]);
    const wasm = { path: expect.stringMatching(/\.wasm$/) };
    expect(portal.cdnRequests).toEqual([{ path: "/dlq-console.js" }, wasm, wasm, wasm]);
  });

  test("the portal's URL follows the view, and the view follows Back and links", async ({ page, portal }) => {
    const ui = portal.screen();
    await portal.openExample(DEMO, "?page=dead-letters#q=category:permanent");
    await expect(ui.status).toHaveText(/^\d+ of 200/);
    await ui.tab("Runs").click();
    await ui.tab("Audit log").click();
    await expect(page).toHaveURL(/\?page=dead-letters#tab=audit&q=category:permanent$/);
    await page.goBack();
    await expect(ui.tab("Runs")).toHaveAttribute("aria-selected", "true");
    await page.getByRole("link", { name: "Worth replaying" }).click();
    await expect(ui.root.locator(".search")).toContainText(/transient/i);
  });

  test("styles and keys cross in neither direction, but the theme does", async ({ page, portal }) => {
    const ui = portal.screen();
    await portal.openExample(DEMO);
    await expect(ui.status).toHaveText("200 dead letters");
    for (const [name, value] of Object.entries({ "letter-spacing": "normal", "text-transform": "none" })) {
      await expect(ui.status).toHaveCSS(name, value);
    }
    await expect(ui.status).not.toHaveCSS("font-family", /Georgia/);
    await expect(ui.button("Replay all")).toHaveCSS("border-radius", "2px");
    await expect(page.locator("nav h1")).toHaveCSS("font-size", "32px");
    expect(await ui.root.locator(".dlq").boundingBox()).toEqual(await page.locator("main").boundingBox());
    await setAttribute(page, "theme", "dark");
    await expect(ui.root.locator(".dlq")).toHaveCSS("color-scheme", "dark");

    await page.keyboard.press("/");
    await expect(page.getByLabel("Find a customer")).toBeFocused();
    await ui.groups.first().click();
    await page.keyboard.press("/");
    await page.keyboard.type("http/h");
    await expect(ui.search).toHaveValue("http/h");
    await ui.tab("Runs").click();
    await page.keyboard.press("h");
    await expect(page.locator("main")).toHaveText("Welcome.");
  });

  test("removed in the middle of a run, it resumes without a repeat", async ({ page, portal, site, bull }) => {
    const ids = await bull.fail(jobs(20));
    const worker = await bull.work("orders");
    const ui = portal.screen();
    site.fault("/m12/retry", { hang: true });
    await portal.openExample(portal.configFor(bull));
    await expect(ui.status).toHaveText("20 dead letters");
    await ui.button("Replay all").click();
    await ui.confirm("Replay 20");
    await expect.poll(() => writes(site)).toContain("orders/m12/retry");
    await page.getByRole("link", { name: "Home" }).click();
    await page.getByRole("link", { name: "Dead letters" }).click();

    await ui.button("Open the run").click();
    const receipt = page.getByRole("region", { name: "Receipt" });
    await expect(receipt).toContainText(/Interrupted.*\d Not sent/, { timeout: 30_000 });
    await ui.button(/^Resume/).click();
    await expect(receipt).toContainText(/Finished.*\d Unconfirmed/);
    expect(new Set(writes(site)).size).toBe(site.writes.length);
    expect(worker.deliveries).toContain("m19");
    expect([...worker.deliveries, ...(await bull.failedIds("orders"))].sort()).toEqual(ids.sort());
  });

  test("50 mounts leave no request, timer, listener or memory", async ({ page, portal, site, bull }) => {
    test.setTimeout(180_000);
    await bull.fail(jobs(200));
    const measure = await watchForLeaks(page);
    await portal.openExample(portal.configFor(bull, { pollSeconds: 0.5 }), "?page=home");
    // In the page, since Playwright's locators hold on to what they find.
    const show = (name: string) =>
      page.evaluate((name) => {
        document.querySelector<HTMLElement>(`a[href="?page=${name}"]`)!.click();
      }, name);
    const mount = async () => {
      await show("dead-letters");
      await page.waitForFunction(
        () => !!document.querySelector("dlq-console")?.shadowRoot?.querySelector("[aria-level]"),
      );
    };
    const cycle = async (times: number) => {
      for (let time = 0; time < times; time++) await mount().then(() => show("home"));
      await expect.poll(measure).toMatchObject({ timers: 0, requests: 0, instances: 0 });
      return measure();
    };

    const before = await cycle(10);
    await mount();
    site.fault("/api/queues", { hang: true, times: 1 });
    await expect.poll(async () => (await measure()).requests).toBe(1);
    const mounted = await measure();
    expect(mounted.instances).toBe(1);
    expect(mounted.timers).toBeGreaterThan(0);
    await show("home");
    const after = await cycle(50);

    test.info().annotations.push({ type: "memory", description: JSON.stringify({ before, mounted, after }) });
    expect(after.listeners).toBeLessThanOrEqual(before.listeners);
    expect(after.nodes).toBeLessThanOrEqual(before.nodes);
    expect(after.heapBytes - before.heapBytes).toBeLessThan(1_000_000);
  });
});

test("the snippets of docs/embedding.md work as written", async ({ page, portal }) => {
  const ui = portal.screen();
  portal.serveFolder(DIST, "/dlq/");
  await portal.openBare(fromDocs("embedding", "With a script tag", "html"));
  await expect(ui.groups.first()).toBeVisible();
  portal.serve("docs.js", fromDocs("embedding", "Properties", "js") + fromDocs("embedding", "Events", "js"));
  await page.addScriptTag({ url: "docs.js", type: "module" });
  await ui.tab("Runs").click();
  await expect(page).toHaveURL(/#tab=runs$/);
  await page.goBack();
  await expect(ui.grid).toBeVisible();
});

test("the page does the main job in an iframe", async ({ page, portal, bull }) => {
  const work = await seedCauses(bull);
  portal.serveFolder(DIST, "/dlq/");
  portal.serve("/dlq/config.json", JSON.stringify(portal.configFor(bull)));
  await portal.openBare(fromDocs("embedding", "In an iframe", "html"));
  const ui = new Screen(page, page.frameLocator("iframe").locator("body"));
  await expect(ui.status).toHaveText("1 of 3 dead letters");
  await ui.button("Clear filters").click();
  await work(ui);
});

test("properties count when set before the upgrade, and after connection", async ({ page, portal, site, bull }) => {
  await bull.fail(jobs(2));
  const config = portal.configFor(bull, { pollSeconds: 0.5 });
  const [early, late] = [portal.screen("#early"), portal.screen("#late")];
  portal.requireToken();
  await portal.openBare('<dlq-console id="early"></dlq-console><dlq-console id="late"></dlq-console>');
  await early.root.evaluate((element: DlqConsoleElement, config) => {
    element.config = config;
    element.getHeaders = async () => new Headers({ Authorization: "Bearer first" });
  }, config);
  await portal.define();
  await expect(early.status).toHaveText("2 dead letters");
  await early.root.evaluate((element: DlqConsoleElement) => {
    element.getHeaders = ({ url }) => ({ Authorization: "Bearer first", "X-Url": url, "X-Absent": undefined });
  });
  await expect.poll(() => site.requests.at(-1)!.headers["x-url"]).toContain("/api/queues");
  expect(site.requests.at(-1)!.headers).not.toHaveProperty("x-absent");

  await expect(late.status).toContainText("Waiting for config-url");
  await late.root.evaluate((element: DlqConsoleElement, config) => void (element.config = config), config);
  await expect(late.alert).toContainText("401");
  await late.root.evaluate((element: DlqConsoleElement) => {
    element.getHeaders = async () => ({ Authorization: "Bearer first" });
  });
  await expect(late.status).toHaveText("2 dead letters");

  await late.groups.getByRole("checkbox").check();
  await late.root.evaluate((element: DlqConsoleElement) => void (element.config = structuredClone(element.config)));
  await refreshes(site, 2);
  await expect(late.button("Replay selected (2)")).toBeVisible();
  await expect(early.toolbar).toBeHidden();
  await late.root.evaluate((element: DlqConsoleElement, config) => void (element.config = config), DEMO);
  await expect(late.status).toHaveText("200 dead letters");
  await expect(early.status).toHaveText("2 dead letters");
  expect(page.url()).toBe(portal.url);
});

test("the portal's headers reach the backend and audit.url, and nothing else", async ({ page, portal, site, bull }) => {
  await bull.fail([job("m1")]);
  await bull.work("orders");
  const strays: unknown[] = [];
  const elsewhere = await listen(({ headers }, response) => {
    if (headers["x-key"]) strays.push(headers);
    response.writeHead(200, { "access-control-allow-origin": "*", "access-control-allow-headers": "*" }).end();
  });
  const ui = portal.screen();
  const reached = new Set<string>();
  page.on("request", (request) => request.headers()["x-key"] && reached.add(request.url().split("/")[3]));
  site.fault("POST /audit", { status: 204 });
  const backends = [{ type: "bull-board", url: site.proxy(bull.url), auth: "bearer" }];
  portal.serve("config.json", JSON.stringify({ backends, audit: { url: "/audit" }, pollSeconds: 0.5 }));
  await portal.openBare(`<dlq-console config-url="config.json" ${UNGROUPED}></dlq-console>`, elsewhere.origin);
  await ui.root.evaluate((element: DlqConsoleElement) => void (element.getHeaders = () => ({ "X-Key": "secret" })));
  await portal.define();
  await ui.button("Replay", ui.letter("m1")).click();
  await expect.poll(() => [...reached].sort()).toEqual(["audit", "proxy"]);

  site.fault("GET /admin/queues", { redirect: elsewhere.origin });
  await expect(ui.alert).toContainText(/redirect/i);
  await elsewhere.stop();
  expect(strays).toEqual([]);
});

test("a late echo of dlq-navigate does not undo typing", async ({ page, portal }) => {
  const ui = portal.screen();
  const sent = await portal.hear<{ view: string }>("dlq-navigate");
  await portal.openElement(DEMO);
  await ui.search.pressSequentially("tim");
  await expect.poll(() => sent.map(({ view }) => view)).toEqual(["q=t", "q=ti", "q=tim"]);
  await setAttribute(page, "view", "q=t");
  await page.keyboard.type("e");
  await setAttribute(page, "view", "#q=tim");
  await expect(ui.search).toHaveValue("time");
  await setAttribute(page, "view", "tab=runs");
  await expect(ui.tab("Runs")).toHaveAttribute("aria-selected", "true");
});

test("a move keeps the selection, the scroll position and an open dialog", async ({ page, portal }) => {
  const ui = portal.screen();
  await portal.openElement(DEMO, UNGROUPED);
  await ui.letters.first().getByRole("checkbox").check();
  const top = await ui.ids();
  await ui.grid.evaluate((grid) => grid.scrollTo(0, 2000));
  await expect.poll(() => ui.ids()).not.toContain(top[1]);
  await ui.button("Discard selected (1)").click();
  await expect(ui.dialog).toBeVisible();
  await ui.root.evaluate((element) => document.querySelector("aside")!.append(element));

  await expect(page.locator("aside dialog:modal")).toBeVisible();
  await expect(ui.grid).toHaveJSProperty("scrollTop", 2000);
  await ui.confirm("Discard 1");
  await expect(ui.status).toHaveText("199 dead letters");
});

test("read-only applies at once, and a copied link is the portal's", async ({ page, portal, site, bull }) => {
  await bull.fail([job("m1")]);
  const ui = portal.screen();
  await portal.openElement(portal.configFor(bull), 'view="letter=orders/m1"');
  await expect(ui.button("Replay all")).toBeEnabled();
  await setAttribute(page, "read-only", "");
  await expect(ui.button("Replay all")).toBeDisabled();
  await ui.button("Replay", ui.details).click({ force: true });

  expect(await ui.copied(ui.button("Link", ui.details))).toMatch(/\/portal\/#.*letter=orders\/m1$/);
  await ui.root.evaluate((element: DlqConsoleElement) => void (element.linkTo = (view) => `/ops/dlq?${view}`));
  expect(await ui.copied(ui.button("Link", ui.details))).toMatch(/^http:.*\/ops\/dlq\?.*letter=orders\/m1$/);
  expect(site.writes).toEqual([]);
});

test("a portal may remove the element from within any of its events", async ({ page, portal }) => {
  await portal.openElement(DEMO);
  const ui = portal.screen();
  await ui.root.evaluate((element) => element.addEventListener("dlq-navigate", () => element.remove()));
  await ui.tab("Runs").click();
  await expect(page.locator("main")).toBeEmpty();
});

test("a missing configuration and a failed download each say so", async ({ page, portal }) => {
  const ui = portal.screen();
  const errors = await portal.hear<{ message: string }>("dlq-error");
  portal.wasm = { status: 200, body: "not the wasm" };
  await portal.openElement(DEMO);
  await expect(ui.alert).toContainText("could not be downloaded");
  portal.wasm = undefined;
  await ui.button("Start again").click();
  await expect(ui.status).toHaveText("200 dead letters");
  await setAttribute(page, "config-url", "missing.json");
  await expect(ui.alert).toContainText("missing.json could not be loaded");
  await expect.poll(() => errors.map(({ message }) => message).join()).toMatch(/^The console could not.*missing\.json/);
});

test("a crash says so, ends that element's run, and spares the other", async ({ page, portal, site, bull }) => {
  await bull.fail(jobs(200));
  await bull.work("orders");
  const errors = await portal.hear<{ message: string }>("dlq-error");
  const [crashing, other] = [portal.screen("#one"), portal.screen("#two")];
  portal.serve("config.json", JSON.stringify(portal.configFor(bull, { pollSeconds: 0.5 })));
  await portal.openBare(
    ["one", "two"].map((id) => `<dlq-console id="${id}" config-url="config.json"></dlq-console>`).join(""),
  );
  await portal.define();
  await expect(crashing.status).toHaveText("200 dead letters");
  await crashing.button("Replay all").click();
  await crashing.confirm("Replay 200");
  await expect.poll(() => site.writes.length).toBeGreaterThan(6);

  await page.evaluate(breakDialogs);
  await crashing.tab("Triage").press("?");
  await expect(crashing.alert).toContainText("has crashed");
  await expect.poll(() => errors).toEqual([{ message: expect.stringContaining("has crashed") }]);
  await refreshes(site);
  const sent = site.writes.length;
  await refreshes(site, 3);
  expect(site.writes).toHaveLength(sent);
  await expect(other.status).toHaveText(`${200 - sent} dead letters`);
  await crashing.button("Start again").click();
  await expect(crashing.status).toHaveText(`${200 - sent} dead letters`);
  expect(site.problems.splice(0).join()).toContain("panicked");
});

test("a portal that shows the element much later already has all of its code", async ({ page, portal }) => {
  await portal.openBare("<main></main>");
  await portal.define();
  await expect.poll(() => portal.cdnRequests).toHaveLength(5);
  portal.wasm = { status: 404, body: "" };
  await page.evaluate((config) => {
    document.querySelector("main")!.append(Object.assign(document.createElement("dlq-console"), { config }));
  }, DEMO);
  const ui = portal.screen();
  await expect(ui.button("Replay all")).toBeEnabled();
});
