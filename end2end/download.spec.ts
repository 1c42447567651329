import { statSync } from "node:fs";
import path from "node:path";
import { expect, test } from "./support";
import { DIST } from "./support/site";

/** In Brotli bytes. Lower it when the build shrinks; docs/performance.md has the figure that we are after. */
const BUDGET = 495_000;

test("the first screen's download stays within its budget", async ({ page, site, ui }) => {
  const names = new Set<string>();
  page.on("request", (request) => names.add(path.basename(request.url())));
  await site.open(page);
  await expect(ui.groups.first()).toBeVisible();
  names.delete(path.basename(site.url));
  const sizeOf = (name: string) => statSync(path.join(DIST, name), { throwIfNoEntry: false })?.size;
  const sizes = ["index.html", ...names].map((name) => sizeOf(`${name}.br`) ?? sizeOf(name)!);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(BUDGET);
});
