/** WebKitGTK, the engine of Safari as Linux has it, over plain WebDriver. */
import { readdirSync } from "node:fs";
import { expect, job, jobs, test } from "./support";
import { freePort, launch } from "./support/programs";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";

test("the main job in WebKit", async ({ site, bull }) => {
  test.setTimeout(120_000);
  const ids = await bull.fail(jobs(30));
  await bull.fail([job("gift", { data: { coupon: "HERON" }, error: "declined" })]);
  const worker = await bull.work("orders");
  site.configure({ operator: "Sam", backends: [bull.backend] });

  const port = await freePort();
  const display = `:${port}`;
  const screen = launch("Xvfb", [display, "-screen", "0", "1440x900x24", "-nolisten", "tcp"], {});
  await screen.until(async () => readdirSync("/tmp/.X11-unix").includes(`X${port}`));
  const driver = launch("WebKitWebDriver", ["--host=127.0.0.1", `--port=${port}`], { DISPLAY: display });
  const call = async (path: string, body?: object, method = body ? "POST" : "GET") => {
    const reply = await fetch(`http://127.0.0.1:${port}${path}`, { method, body: JSON.stringify(body) });
    const { value } = await reply.json();
    if (!reply.ok) throw new Error(`${path}: ${JSON.stringify(value)}`);
    return value;
  };
  await driver.until(() => call("/status"));
  const session = `/session/${(await call("/session", { capabilities: { alwaysMatch: { timeouts: { implicit: 20_000 } } } })).sessionId}`;
  const find = async (xpath: string) =>
    `${session}/element/${(await call(`${session}/element`, { using: "xpath", value: xpath }))[ELEMENT]}`;
  const click = async (xpath: string) => call(`${await find(xpath)}/click`, {});
  const press = (label: string) => click(`//button[.="${label}" and not(@aria-disabled)]`);

  try {
    await call(`${session}/window/rect`, { width: 1400, height: 880 });
    await call(`${session}/url`, { url: site.url });
    await find('//*[@role="status"][.="31 dead letters"]');
    await call(`${await find('//input[@type="search"]')}/value`, { text: "heron" });
    await click('//*[@aria-level="2"]//*[contains(@class, "c-error")]');
    await find('//*[@aria-label="Payload"][contains(., "HERON")]');
    await press("Discard all filtered");
    await click('//dialog//button[.="Discard 1"]');
    await press("Discard now");
    await find('//button[.="1 Discarded"]');
    await press("Clear filters");
    await press("Replay all");
    await click('//dialog//button[.="Replay 30"]');
    await find('//button[.="30 Succeeded"]');
  } finally {
    await call(session, undefined, "DELETE");
    await driver.stop();
    await screen.stop();
  }
  expect([...worker.deliveries].sort()).toEqual([...ids].sort());
  expect(await bull.state("orders", "gift")).toBe("unknown");
});
