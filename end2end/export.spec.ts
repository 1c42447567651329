import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, job, jobs, test } from "./support";

test("the CSV holds no formula in LibreOffice, whichever separator it expects", async ({
  page,
  site,
  bull,
  ui,
}, info) => {
  test.setTimeout(120_000);
  const errors = ["x;=1+1;y", 'x";=1+1;"y', "x\n=1+1", "x,=1+1,y", "x\t@SUM(1)"];
  await bull.fail([...errors.map((error, n) => job(`m${n}`, { error })), job("=1+1", { name: "=2+2" })]);
  await site.open(page, { backends: [bull.backend] });
  await expect(ui.status).toHaveText("6 dead letters");
  await ui.button("Export").click();
  const folder = info.outputPath();
  mkdirSync(folder, { recursive: true });
  const opened = (csv: Buffer | string, separator: string) => {
    writeFileSync(`${folder}/letters.csv`, csv);
    const filter = `--infilter=CSV:${separator.charCodeAt(0)},34,76,1,,0,false,true,false,false,false,-1,true`;
    const options = ["--headless", `-env:UserInstallation=file://${folder}/profile`, filter, "--convert-to", "fods"];
    execFileSync("soffice", [...options, "letters.csv"], { cwd: folder, stdio: "ignore" });
    return readFileSync(`${folder}/letters.fods`, "utf8");
  };
  const csv = await ui.downloaded(ui.button("CSV"));
  expect(opened("a,x;=1+1;y", ";"), "the check can fail").toContain("table:formula");
  for (const separator of [",", ";"]) expect(opened(csv, separator)).not.toContain("table:formula");
  expect(opened(csv, ",").match(/<table:table-row /g)).toHaveLength(7);
});

test("an export says that it is partial while a queue fails", async ({ page, site, bull, ui }) => {
  await bull.fail([...jobs(2), ...jobs(2, "billing")]);
  const mend = site.fault("activeQueue=billing", { status: 500 });
  await site.open(page, { backends: [bull.backend] });
  const exported = async () => {
    const [download] = await Promise.all([page.waitForEvent("download"), ui.button("CSV").click()]);
    return download.suggestedFilename();
  };
  await expect(ui.alert).toBeVisible();
  await ui.button("Export").click();
  await expect(page.getByText("This is partial")).toBeVisible();
  expect(await exported()).toContain("partial");
  mend();
  await ui.button("Retry").click();
  await expect(ui.status).toHaveText("4 dead letters");
  await ui.button("Export").click();
  expect(await exported()).not.toContain("partial");
});
