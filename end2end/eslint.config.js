// Covers the whole repository: scripts/test runs ESLint from the root.
import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["**/dist", "target", "**/test-results"]),
  js.configs.recommended,
  { files: ["public/**/*.js", "examples/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["end2end/**/*.js"], languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommended],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      // An assertion that is not awaited checks nothing.
      "@typescript-eslint/no-floating-promises": "error",
      // Playwright reads a fixture's dependencies from its first parameter, so one with none takes `{}`.
      "no-empty-pattern": ["error", { allowObjectPatternsAsParameters: true }],
    },
  },
);
