import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect, job } from "./support";
import { fromDocs, ROOT } from "./support/portal";
import { freePort, seedCauses, shell, test } from "./support/release";

/** Copies what git would commit, with its times, to the working folder. */
const COPY_SOURCES = `git -C "$ROOT" ls-files -z --cached --others --exclude-standard |
  (cd "$ROOT" && while read -rd '' file; do [[ ! -e $file ]] || printf '%s\\0' "$file"; done) |
  tar -C "$ROOT" --null -T - -cf - | tar -xf -`;

test("the npm package works in a fresh Vite and React app", async ({ page, portal, bull, release, folder, launch }) => {
  test.setTimeout(240_000);
  const ui = portal.screen();
  const app = path.join(folder, "examples/react-portal");
  await shell(`${COPY_SOURCES}; cp -R "$RELEASE" release`, folder, { ROOT, RELEASE: release });

  await test.step("under Vite's development server, as docs/embedding.md says", async () => {
    const port = await freePort();
    const steps = `${fromDocs("embedding", "With npm", "sh").trim()} -- --host 127.0.0.1 --port ${port} --strictPort`;
    await page.goto(await launch(steps, folder, port));
    await page.getByRole("link", { name: "Dead letters" }).click({ timeout: 60_000 });
    await expect(ui.groups.first()).toBeVisible({ timeout: 30_000 });
  });

  const work = await seedCauses(bull);
  await shell("npm run build", app);
  portal.serveFolder(path.join(app, "dist"));
  portal.serve("config.json", JSON.stringify(portal.configFor(bull)));
  portal.requireToken();
  await page.goto(`${portal.url}?page=dead-letters`);
  await expect(page.locator("nav .badge")).toHaveText("3");

  await ui.search.pressSequentially("postcode");
  await expect(ui.search).toHaveValue("postcode");
  await ui.tab("Runs").click();
  await expect(page).toHaveURL(/view=tab%3Druns%26q%3Dpostcode$/);
  await page.goBack();
  await expect(ui.status).toHaveText("1 of 3 dead letters");
  await ui.button("Clear filters").click();
  portal.renewToken("second");
  await work(ui);
  await expect(page.locator("nav .badge")).toBeHidden();
});

test("the release archive shows a real queue with one command, and no Rust", async ({
  page,
  site,
  bull,
  ui,
  release,
  folder,
  launch,
}) => {
  await shell('tar -xzf "$RELEASE"/*.tar.gz --strip-components 1', folder, { RELEASE: release });
  const [port, work] = [await freePort(), await seedCauses(bull)];
  await site.watch(page.context());
  await page.goto(
    await launch(`PATH= ./dlq serve bull-board ${bull.url} --listen 127.0.0.1:${port}`, ".", port, {
      HOME: folder,
      XDG_DATA_HOME: undefined,
    }),
  );
  await work(ui);
  expect(readdirSync(path.join(folder, ".local/share/dlq-console"))).toContain("dlq.sqlite3");
});

test("a clone does the main job with scripts/serve, and shows the queue with scripts/dlq", async ({
  page,
  site,
  bull,
  ui,
  folder,
  launch,
}) => {
  test.setTimeout(900_000);
  // The clone has the checkout's very sources, so with their times it may share its compiled code.
  const clone = `mkdir origin && cd origin && ${COPY_SOURCES}
    git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Sources
    git clone -q "file://$PWD" ../clone && cd ../clone
    git ls-files -z | while read -rd '' file; do touch -r "$ROOT/$file" "$file"; done`;
  await shell(clone, folder, { ROOT });
  const port = await freePort();
  const env = { PORT: port, CARGO_TARGET_DIR: path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target") };
  const url = await launch(`scripts/serve bull-board ${bull.url}`, "clone", port, env);
  const work = await seedCauses(bull);
  await site.watch(page.context());
  await page.goto(url);
  await work(ui);

  await bull.fail([job("later")]);
  const other = await freePort();
  const serve = `scripts/dlq serve bull-board ${bull.url} --data ../data --listen 127.0.0.1:${other}`;
  await page.goto(await launch(serve, "clone", other, { ...env, DLQ_DIST: undefined }));
  await expect(ui.status).toHaveText("1 dead letter");
});

test("both packages carry the licences of what is in the wasm", async ({ release }) => {
  expect(readdirSync(release)).toHaveLength(2);
  for (const archive of readdirSync(release)) {
    const names = (await shell(`tar -tzf ${archive}`, release)).split("\n");
    const top = names[0];
    expect(names).toEqual(
      expect.arrayContaining(["LICENSE-MIT", "LICENSE-APACHE", "CHANGELOG.md"].map((name) => top + name)),
    );
    const notices = await shell(`tar -xzOf ${archive} ${top}THIRD-PARTY-NOTICES.txt`, release);
    expect(notices).toMatch(/^leptos [\d.]+: MIT/m);
    expect(notices).toContain("Permission is hereby granted");
    expect(notices).not.toMatch(/^(proptest|leptos_macro) /m);
  }
});

test("a licence that is not permissive stops the notices", async ({ folder }) => {
  const crate = (name: string, more: string) => {
    mkdirSync(path.join(folder, name, "src"), { recursive: true });
    writeFileSync(path.join(folder, name, "src/lib.rs"), "");
    writeFileSync(path.join(folder, name, "Cargo.toml"), `[package]\nname = "${name}"\nversion = "1.0.0"\n${more}`);
  };
  crate("dlq-web", '[dependencies]\nlinked = { path = "../linked" }');
  for (const licence of ["GPL-3.0-only", "(MIT OR Apache-2.0) AND MPL-2.0"]) {
    crate("linked", `license = "${licence}"`);
    const notices = `source "$ROOT/scripts/lib/setup.sh" && need_rust && cd "$APP"
      cargo generate-lockfile --offline && "$ROOT/scripts/lib/notices"`;
    await expect(shell(notices, folder, { ROOT, APP: path.join(folder, "dlq-web") })).rejects.toThrow(
      `permissive: ${licence}`,
    );
  }
});
