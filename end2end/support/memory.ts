import type { BrowserContext, Page } from "@playwright/test";

/** Lets `wasmBytes` reach the memory of the consoles that are opened from now on. */
export async function watchMemory(context: BrowserContext): Promise<void> {
  await context.addInitScript(() => {
    WebAssembly.instantiate = new Proxy(WebAssembly.instantiate, {
      async apply(instantiate, _, values) {
        const instance = await Reflect.apply(instantiate, WebAssembly, values);
        if (instance.exports.memory) Reflect.set(globalThis, "wasmMemory", instance.exports.memory);
        return instance;
      },
    });
  });
}

export const wasmBytes = (page: Page): Promise<number> => page.evaluate("wasmMemory.buffer.byteLength");
