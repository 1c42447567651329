import type { Page } from "@playwright/test";

/** Keeps count of what the next page begins. Returns a function that says what is left of it after a collection. */
export async function watchForLeaks(page: Page) {
  await page.addInitScript(() => {
    const timers = new Set<number>();
    const memories: WeakRef<WebAssembly.Memory>[] = [];
    const { setTimeout, clearTimeout, setInterval, fetch } = window as Window;
    const { instantiate } = WebAssembly;
    let requests = 0;
    const clear = (id: number) => (timers.delete(id), clearTimeout(id));
    Object.assign(window, {
      setTimeout(run: () => void, delay: number) {
        const id: number = setTimeout(() => (timers.delete(id), run()), delay);
        timers.add(id);
        return id;
      },
      setInterval(run: () => void, delay: number) {
        const id = setInterval(run, delay);
        timers.add(id);
        return id;
      },
      clearTimeout: clear,
      clearInterval: clear,
      fetch: (...request: Parameters<typeof fetch>) => (requests++, fetch(...request).finally(() => requests--)),
      alive() {
        const sizes = memories.flatMap((memory) => memory.deref()?.buffer.byteLength ?? []);
        return { timers: timers.size, requests, instances: sizes.length, wasmBytes: sizes.reduce((a, b) => a + b, 0) };
      },
    });
    Object.assign(WebAssembly, {
      async instantiate(module: WebAssembly.Module, imports: WebAssembly.Imports) {
        const instance = await instantiate(module, imports);
        memories.push(new WeakRef(instance.exports.memory as WebAssembly.Memory));
        return instance;
      },
    });
  });
  const devtools = await page.context().newCDPSession(page);
  return async () => {
    await devtools.send("HeapProfiler.collectGarbage");
    const { nodes, jsEventListeners: listeners } = await devtools.send("Memory.getDOMCounters");
    const { usedSize: heapBytes } = await devtools.send("Runtime.getHeapUsage");
    const alive: Record<"timers" | "requests" | "instances" | "wasmBytes", number> = await page.evaluate("alive()");
    return { ...alive, nodes, listeners, heapBytes };
  };
}
