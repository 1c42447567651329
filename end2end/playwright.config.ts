import { existsSync } from "node:fs";
import path from "node:path";
import { defineConfig } from "@playwright/test";

/** The program that the variable names, or else the first of `usual` on PATH. */
export function findProgram(variable: string, usual: string[]): string {
  const names = process.env[variable] ? [process.env[variable]] : usual;
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.resolve(folder, name))).find(existsSync);
  if (!found) throw new Error(`Found no ${names.join(" or ")}. Put it on PATH, or set ${variable} to its path.`);
  return found;
}

/** The Firefox that people have, over WebDriver BiDi, rather than Playwright's own build of it. */
export const FIREFOX = {
  channel: "moz-firefox",
  get executablePath() {
    return findProgram("FIREFOX", ["firefox-esr", "firefox"]);
  },
  args: [],
};

export default defineConfig({
  testMatch: "**/*.spec.ts",
  workers: 1,
  // A test that needs its second try is reported as flaky, and is to be mended.
  retries: process.env.CI ? 1 : 0,
  forbidOnly: Boolean(process.env.CI),
  timeout: 60_000,
  expect: { timeout: 10_000 },
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    locale: "en-US",
    timezoneId: "UTC",
    actionTimeout: 10_000,
    trace: "retain-on-failure",
    launchOptions: {
      executablePath: findProgram("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
