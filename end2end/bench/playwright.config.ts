import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

const launchOptions = tests.use!.launchOptions!;
// bull-board's page asks for web fonts. Without names they fail at once, which is to its advantage.
const args = [...launchOptions.args!, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"];

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "*.bench.ts",
  outputDir: "../test-results",
  timeout: 10 * 60_000,
  use: { trace: "off", actionTimeout: 120_000, launchOptions: { ...launchOptions, args } },
});
