/** The records of 200 replays of 5,000 letters each, all of which succeeded. It also runs in a page. */
export function millionEntries(): string[] {
  const records: string[] = [];
  for (let run = 0; run < 200; run++) {
    const add = (event: object) => records.push(JSON.stringify({ v: 2, at: 1.79e12, run: `run-${run}`, event }));
    const names = {
      backend: "bull-board /admin/queues",
      backendName: "bull-board",
      operator: "Sam",
      note: "",
      scope: "all",
    };
    const causes = [{ id: "0123456789ab", class: "Error", category: "unknown" }];
    add({ planned: { action: "replay", ...names, forcedTo: null, reextract: false, pace: {}, causes } });
    const pages = [0, 1, 2, 3, 4].map((page) => Array.from({ length: 1000 }, (_, n) => page * 1000 + n));
    for (const page of pages)
      add({ targets: page.map((n) => ({ letter: { queue: "orders", id: `m${run * 5000 + n}` }, cause: 0 })) });
    for (const page of pages)
      for (const outcome of ["sending", "succeeded"]) add({ steps: page.map((target) => ({ target, outcome })) });
    add({ state: { state: "finished", reason: "" } });
  }
  return records;
}
