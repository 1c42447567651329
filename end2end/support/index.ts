import { test as base, expect } from "@playwright/test";
import { Bull, type BoardOptions } from "./bull";
import { Screen } from "./screen";
import { Site } from "./site";

export { expect };
export { ODD_QUEUE, type Bull, type Failure } from "./bull";
export type { Incident } from "./incident";
export * from "./jobs";
export { Screen };
export { LOGIN_PAGE, type Site } from "./site";

export const test = base.extend<{ site: Site; bull: Bull; ui: Screen; board: BoardOptions }>({
  board: [{}, { option: true }],
  ui: ({ page }, use) => use(new Screen(page)),
  site: async ({ context }, use) => {
    const site = await Site.start();
    await site.watch(context);
    await use(site);
    await site.stop();
    expect(site.problems, "page errors, panics and CSP violations").toEqual([]);
  },
  bull: async ({ board }, use) => {
    const bull = await Bull.start(board);
    await use(bull);
    await bull.stop();
  },
});
