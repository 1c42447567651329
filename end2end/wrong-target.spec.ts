import { expect, job, ODD_QUEUE, refreshes, test, UNGROUPED, writes } from "./support";

const live = (backend: object) => ({ backends: [backend], pollSeconds: 0.5 });
const still = (backend: object) => ({ backends: [backend], pollSeconds: 3600 });

test("discarding all filtered leaves the other cause", async ({ page, site, bull, ui }) => {
  const other = { error: "postcode is required" };
  await bull.fail([job("a1"), job("b1", other), job("a2"), job("b2", other), job("a3")]);
  await site.open(page, live(bull.backend), "#q=warehouse");
  await expect(ui.status).toHaveText("3 of 5 dead letters");
  await ui.button("Discard all filtered").click();
  await expect(ui.dialog).toContainText("permanent");
  await ui.confirm("Discard 3");
  await ui.expectReceipt(["3 Discarded"]);
  expect(await bull.failedIds("orders")).toEqual(["b1", "b2"]);
});

test("discarding all leaves a letter that arrived after the load", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await site.open(page, still(bull.backend));
  await expect(ui.status).toHaveText("1 dead letter");
  await bull.fail([job("m2")]);
  await ui.button("Discard all").click();
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Discarded"]);
  expect(await bull.failedIds("orders")).toEqual(["m2"]);
});

test("a tick stays on its letter when a newer one arrives", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await bull.work("orders");
  await site.open(page, live(bull.backend), UNGROUPED);
  await ui.letters.first().getByRole("checkbox").check();
  await bull.fail([job("m2", { failedAt: Date.now() - 300_000 })]);
  await ui.button("1 new · Show").click();
  await expect.poll(() => ui.ids()).toEqual(["m2", "m1"]);
  await ui.button("Replay selected (1)").click();
  await ui.expectReceipt(["1 Succeeded"]);
  expect(writes(site)).toEqual(["orders/m1/retry"]);
});

test("letters that share a timestamp or an id are acted on alone", async ({ page, site, bull, ui }) => {
  const failedAt = Date.now() - 600_000;
  await bull.fail([job("x", { failedAt }), job("y", { failedAt }), job("x", { failedAt, queue: "billing" })]);
  await site.open(page, live(bull.backend), UNGROUPED);
  await ui.button("Discard", ui.letter("x").filter({ hasText: "orders" })).click();
  await ui.confirm("Discard 1");
  await expect(ui.status).toHaveText("2 dead letters");
  expect([await bull.failedIds("orders"), await bull.failedIds("billing")]).toEqual([["y"], ["x"]]);
});

test("a stale discard spares the job that a colleague replayed", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await site.open(page, still(bull.backend), UNGROUPED);
  await ui.button("Discard", ui.letter("m1")).click();
  await bull.retry("orders", "m1");
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Skipped"]);
  expect([await bull.state("orders", "m1"), site.writes]).toEqual(["waiting", []]);
});

test("a stale replay does not run a completed job again", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  const worker = await bull.work("orders");
  await site.open(page, still(bull.backend), UNGROUPED);
  await expect(ui.status).toHaveText("1 dead letter");
  await bull.retry("orders", "m1");
  await expect.poll(() => bull.state("orders", "m1")).toBe("completed");
  await ui.button("Replay", ui.letter("m1")).click();
  await ui.expectReceipt(["1 Skipped"]);
  expect([worker.count(), site.writes]).toEqual([1, []]);
});

test("a reused id is not taken for the letter that was seen", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await site.open(page, still(bull.backend), UNGROUPED);
  await ui.button("Discard", ui.letter("m1")).click();
  await bull.queue("orders").remove("m1");
  await bull.fail([job("m1", { failedAt: undefined })]);
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Skipped"]);
  expect(await bull.failedIds("orders")).toEqual(["m1"]);
});

test("a dialog keeps its targets through refreshes", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1"), job("m2")]);
  await site.open(page, live(bull.backend));
  await expect(ui.status).toHaveText("2 dead letters");
  await ui.button("Discard all").click();
  await bull.fail([job("m3", { failedAt: undefined })]);
  await refreshes(site, 3);
  await ui.confirm("Discard 2");
  await ui.expectReceipt(["2 Discarded"]);
  expect(await bull.failedIds("orders")).toEqual(["m3"]);
});

test("a filter unselects what it hides", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1"), job("m2"), job("m3")]);
  await site.open(page, live(bull.backend), UNGROUPED);
  await ui.letters.first().getByRole("checkbox").click();
  await ui.letters
    .last()
    .getByRole("checkbox")
    .click({ modifiers: ["Shift"] });
  await expect(ui.toolbar).toContainText("3 selected");
  await ui.filter("id:m2");
  await ui.button("Clear filters").click();
  await ui.button("Discard selected (1)").click();
  await ui.confirm("Discard 1");
  await expect.poll(() => bull.failedIds("orders")).toEqual(["m1", "m3"]);
});

test("odd characters reach the right letter, and unsafe ids reach none", async ({ page, site, bull, ui }) => {
  const odd = "a/b?c=d#e %41+é";
  await bull.fail([job(odd, { queue: ODD_QUEUE }), ...["retry", "Clean", "..", "metrics"].map((id) => job(id))]);
  await site.open(page, live(bull.backend), UNGROUPED);
  await expect(ui.button("Replay", ui.letter("retry"))).toBeDisabled();
  await ui.button("Discard all").click();
  await expect(ui.dialog).toContainText("left out");
  await ui.confirm("Discard 1");
  await ui.expectReceipt(["1 Discarded"]);
  expect(writes(site)).toEqual([`${ODD_QUEUE}/${odd}/clean`]);
  expect(await bull.failedIds(ODD_QUEUE)).toEqual([]);
});

test("forbidden writes stay visible, say why, and send nothing", async ({ page, site, bull, ui }) => {
  await bull.fail([job("old", { queue: "archive" }), job("once", { queue: "no-retry" })]);
  await site.open(page, live(bull.backend), UNGROUPED);
  for (const [id, action, reason] of [
    ["old", "Discard", "read-only in bull-board"],
    ["once", "Replay", "does not allow retries"],
  ]) {
    await ui.button(action, ui.letter(id)).focus();
    await expect(page.getByRole("tooltip")).toContainText(reason);
    await page.keyboard.press("Enter");
  }
  await site.open(page, { ...live(bull.backend), readOnly: true }, UNGROUPED);
  await expect(ui.button("Discard", ui.letter("once"))).toHaveAttribute("title", "This console is read-only.");
  await ui.button("Discard all").click({ force: true });
  await refreshes(site);
  await expect(ui.dialog).toBeHidden();
  expect(site.writes).toEqual([]);
});

test("a row's Replay asks first if the list has moved under a resting pointer", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1")]);
  await bull.work("orders");
  await bull.work("billing");
  await site.open(page, live(bull.backend), UNGROUPED);
  await expect(ui.button("Replay", ui.letter("m1"))).toBeEnabled();
  await ui.button("Replay", ui.letter("m1")).hover();
  await bull.fail([job("newer", { queue: "billing", failedAt: Date.now() - 300_000 })]);
  await expect.poll(() => ui.ids()).toEqual(["newer", "m1"]);
  await page.mouse.down();
  await page.mouse.up();
  await expect(ui.dialog).toContainText(/newer.*The list moved under the pointer/);
  expect(writes(site)).toEqual([]);
});

test("a negation typed as its chip reads reaches no letter that it names", async ({ page, site, bull, ui }) => {
  await bull.fail([job("m1", { errorClass: "CardError" }), job("m2", { queue: "billing" })]);
  await site.open(page, live(bull.backend));
  await expect(ui.status).toHaveText("2 dead letters");
  await ui.search.fill("-class: CardError");
  await expect(page.getByText("needs its value straight after the colon")).toBeVisible();
  await expect(ui.button("Discard all filtered")).toBeDisabled();
  await ui.search.fill("-queue:orders, billing");
  await expect(ui.status).toHaveText("0 of 2 dead letters");
});
