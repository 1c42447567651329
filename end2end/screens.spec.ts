/** Each screen beyond the list is worked by keyboard alone, fits its window, and passes axe. */
import type { Locator } from "@playwright/test";
import { expect, jobs, type Screen } from "./support";
import { expectNoViolation } from "./support/axe";
import { test } from "./support/team";

const WINDOWS = [
  ["a desktop, dark", { width: 1440, height: 900 }, "dark"],
  ["a phone, light", { width: 390, height: 844 }, "light"],
] as const;
const MOST_TABS = 80;

function keyboard(ui: Screen) {
  const keys = ui.page.keyboard;
  const reach = async (target: Locator) => {
    await expect(target).toBeVisible();
    const hasFocus = () => target.evaluate((element) => element.matches(":focus"));
    for (let presses = 0; presses < MOST_TABS && !(await hasFocus()); presses++) await keys.press("Tab");
    await expect(target).toBeFocused();
  };
  const press = async (name: string | RegExp, within?: Locator) => {
    await reach(ui.button(name, within));
    await keys.press("Enter");
  };
  const type = async (label: string, text: string) => {
    await reach(ui.root.getByLabel(label, { exact: true }));
    await keys.press("ControlOrMeta+a");
    await keys.type(text);
  };
  const check = async (screen: string) => {
    await expectNoViolation(ui.page, screen);
    for (const box of await ui.page.locator(".dlq, dialog[open]").all())
      expect(await box.evaluate((box) => box.scrollWidth - box.clientWidth), screen).toBe(0);
  };
  const openFirstGroup = async () => {
    await expect(ui.button("Replay all")).toBeEnabled();
    for (const key of ["/", "ArrowDown", "ArrowRight", "ArrowDown"]) await keys.press(key);
  };
  return { keys, reach, press, type, check, openFirstGroup };
}

for (const [name, viewport, colorScheme] of WINDOWS) {
  test.describe(`on ${name}`, () => {
    test.use({ viewport, colorScheme });
    test.slow();

    test("a cause is held, noted and released", async ({ page, site, bull, ui }) => {
      await bull.fail(jobs(3));
      await site.open(page, { backends: [bull.backend] });
      const { keys, reach, press, check, openFirstGroup } = keyboard(ui);
      await openFirstGroup();
      for (const [button, text, result] of [
        ["Hold", "Wait for the deploy", "held it: “Wait for the deploy”"],
        ["Add note", "See INC-7", "noted: “See INC-7”"],
        ["Release", "", "released it"],
      ]) {
        await press(button);
        await expect(ui.dialog.getByRole("textbox").first()).toBeFocused();
        await keys.type(text);
        await check(button);
        await keys.press("Enter");
        await expect(ui.root.getByRole("list", { name: "History" })).toContainText(result);
        await check(`after ${button}`);
      }
      await reach(ui.tab("Triage"));
      await keys.press("ArrowLeft");
      await expect(ui.root.getByRole("list", { name: "Holds and notes" }).getByRole("listitem")).toHaveCount(3);
      await check("holds and notes");
    });

    test("a payload is fixed by several changes, or as text, and sent from a file", async ({
      page,
      site,
      bull,
      ui,
    }) => {
      await bull.fail(jobs(1).map((failure) => ({ ...failure, data: { country: "UK", legacy: 1 } })));
      const received: unknown[] = [];
      await bull.work("orders", ({ data }) => received.push(data));
      await site.open(page, { backends: [{ ...bull.backend, edit: true }] });
      const { keys, reach, press, type, check, openFirstGroup } = keyboard(ui);
      await openFirstGroup();
      await press("Fix and replay");
      await press("Edit as text (unmasked)");
      await type("Payload", '{"country":"FR"}');
      await check("edit as text");
      await keys.press("Escape");
      await press("Fix and replay");
      await type("Path", "country");
      await type("New value", "GB");
      await press("Add another change");
      await reach(ui.dialog.getByLabel("Kind of change").last());
      await keys.press("ArrowDown");
      await reach(ui.dialog.getByLabel("Path").last());
      await keys.type("legacy");
      await check("fix");
      await press("Fix and replay 1");
      await ui.expectReceipt(["1 Succeeded"]);

      await press("Repair");
      await check("the repair menu");
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Replay from file")]);
      const buffer = Buffer.from('{"id":"old","queue":"orders","payload":{"country":"DE"}}\n');
      await chooser.setFiles({ name: "letters.jsonl", mimeType: "text/plain", buffer });
      await expect(ui.dialog).toBeVisible();
      await check("replay from file");
      await press("Replay 1");
      await expect.poll(() => received).toEqual([{ country: "GB" }, { country: "DE" }]);
    });

    test("a replay keeps trying and is cancelled, and a discard is undone", async ({ page, site, bull, ui }) => {
      await bull.fail(jobs(30));
      await bull.work("orders", () => Promise.reject(new Error("the warehouse timed out")));
      await site.open(page, { backends: [bull.backend], undoSeconds: 120 });
      const { keys, reach, press, type, check } = keyboard(ui);
      await expect(ui.button("Replay all")).toBeEnabled();
      await press("Replay all");
      await press("Change");
      await reach(ui.dialog.getByLabel("Keep trying"));
      await keys.press("Space");
      await type("Minutes to try", "5");
      await check("pace");
      await press("Replay 30");
      await expect(ui.run).toContainText("Waiting to try again");
      await check("keep trying");
      await press("Cancel run");
      await check("cancelling");
      await press("Cancel run", ui.dialog);
      await expect(ui.run).toContainText("Cancelled");

      await press("Discard all");
      await press("Discard 30");
      await check("undo");
      await press("Undo");
      await expect(ui.root).toContainText("Undone. Nothing was sent.");
      await press("Receipt", ui.run);
      await press(/^5 Failed again/);
      await expect(ui.root).toContainText("5 entries");
      await check("receipt");
      await reach(ui.tab("Runs"));
      await keys.press("ArrowRight");
      await type("Filter the audit log", "m7");
      await expect(ui.root).toContainText("1 entry");
      await check("audit log");
      expect(await bull.failedIds("orders")).toHaveLength(30);
    });

    test("a proposed mapping is corrected", async ({ page, site, ui }) => {
      const items = ["a", "b"].map((id) => ({ id, topic: "sms", error: "the carrier timed out", body: { id } }));
      site.fault("/api/failed", { body: JSON.stringify({ items }) });
      await site.open(page, { backends: [{ type: "rest", url: "/api", list: { path: "/failed" } }] });
      const { keys, reach, press, check } = keyboard(ui);
      await expect(ui.status).toContainText("2 dead letters");
      await press("Connection");
      await reach(ui.dialog.getByLabel("id", { exact: true }));
      await expect(ui.dialog.getByRole("table")).toContainText("the carrier timed out");
      await check("proposal");
      await keys.type("/topic");
      await expect(ui.dialog).toContainText('Several letters have the same "id"');
    });

    test("a colleague's run is opened, and a discarded payload is downloaded", async ({ team, bull }) => {
      await bull.fail(jobs(20));
      await team.start({ backends: [bull.backend] });
      expect((await team.command("discard", "--query", "id:m0", "--yes")).code).toBe(0);
      const ui = await team.open("sam");
      await ui.page.setViewportSize(viewport);
      await ui.page.emulateMedia({ colorScheme });
      const { keys, reach, press, type, check } = keyboard(ui);
      await expect(ui.button("Replay all")).toBeEnabled();
      const replay = team.command("replay", "--query", "", "--rate", "1", "--yes");
      await expect(ui.root).toContainText("cron is replaying 19");
      await check("a colleague at work");
      await press("Open the run");
      await press("Pause");
      await replay;
      await reach(ui.tab("Runs"));
      await keys.press("ArrowRight");
      await type("Filter the audit log", "id:m0");
      await expect(ui.root).toContainText("1 entry");
      await check("kept payloads");
      await Promise.all([ui.page.waitForEvent("download"), press("Download the originals (unmasked)")]);
    });
  });
}
