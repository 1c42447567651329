import { readFile } from "node:fs/promises";
import { expect, type Locator, type Page } from "@playwright/test";

/** The console's screen, in the operator's words. It works on the page, and on an element or frame that holds one. */
export class Screen {
  readonly status: Locator;
  readonly alert: Locator;
  readonly search: Locator;
  readonly grid: Locator;
  readonly groups: Locator;
  readonly letters: Locator;
  readonly toolbar: Locator;
  readonly dialog: Locator;
  readonly details: Locator;
  readonly payload: Locator;
  /** The progress and counts of the run that was last begun. */
  readonly run: Locator;

  constructor(
    readonly page: Page,
    readonly root: Locator = page.locator("body"),
  ) {
    this.status = root.getByRole("status");
    this.alert = root.getByRole("alert");
    this.search = root.getByRole("searchbox", { name: "Search" });
    this.grid = root.getByRole("treegrid", { name: "Dead letters" });
    this.groups = this.grid.locator("[role=row][aria-expanded]");
    this.letters = this.grid.locator("[role=row][aria-level]:not([aria-expanded])");
    this.toolbar = root.getByRole("toolbar", { name: "Selection" });
    this.dialog = root.getByRole("dialog");
    this.details = root.getByRole("region", { name: "Details" });
    this.payload = this.details.getByRole("group", { name: "Payload" });
    this.run = root.getByRole("region", { name: "Latest run" });
  }

  button(name: string | RegExp, within: Locator = this.root): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  tab(name: string): Locator {
    return this.root.getByRole("tab", { name });
  }

  letter(id: string): Locator {
    return this.letters.filter({ has: this.page.getByRole("checkbox", { name: `Select ${id}`, exact: true }) });
  }

  /** The ids of the letter rows in the page, from the top. */
  ids(): Promise<string[]> {
    return this.letters.locator(".c-id").allTextContents();
  }

  async filter(query: string): Promise<void> {
    await this.search.fill(query);
    await this.search.press("Enter");
  }

  /** Confirms the open dialog, whose button must read `label`. A discard is not left to wait. */
  async confirm(label: string): Promise<void> {
    await this.button(label, this.dialog).click();
    await expect(this.dialog).toBeHidden();
    const removal = /^(Discard|Purge) /.exec(label);
    if (removal) await this.button(`${removal[1]} now`).click();
  }

  /** Fills in the open dialog's pace, by the fields' names. */
  async setPace(fields: Record<string, number | string>): Promise<void> {
    await this.button("Change", this.dialog).click();
    for (const [name, value] of Object.entries(fields))
      await this.dialog.getByLabel(name, { exact: true }).fill(String(value));
  }

  /** Waits until the latest run has exactly these counts, such as "5 Succeeded". */
  async expectReceipt(counts: string[], timeout?: number): Promise<void> {
    await expect(this.run.locator(".counts button")).toHaveText(counts, { timeout });
  }

  /** Clicks a button that copies, and returns what it copied. */
  async copied(button: Locator): Promise<string> {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.evaluate(() => navigator.clipboard.writeText(""));
    await button.click();
    const read = () => this.page.evaluate(() => navigator.clipboard.readText());
    await expect.poll(read).not.toBe("");
    return read();
  }

  /** Clicks a button that downloads, and returns the file. */
  async downloaded(button: Locator): Promise<Buffer> {
    const [download] = await Promise.all([this.page.waitForEvent("download"), button.click()]);
    return readFile(await download.path());
  }

  async paste(text: string): Promise<void> {
    await this.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await this.page.evaluate((text) => navigator.clipboard.writeText(text), text);
    await this.search.press("ControlOrMeta+v");
  }
}
