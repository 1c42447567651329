// What scripts/lib/finish-dist gives the scripts.

/** wasm-bindgen's bindings to `web/src/host`. */
declare module "built/glue.js" {
  /** The wasm gives a function's place in its table, and an argument for it. */
  export type LoadPart = (callback: number, data: number) => void;

  export interface Host {
    /** In place of `WebAssembly.instantiate`. */
    instantiate(module: WebAssembly.Module, imports: WebAssembly.Imports): Promise<{ instance: { exports: object } }>;
    sleepInWorker(milliseconds: number): Promise<unknown>;
    loadPart(part: "tools" | "adapters", ...call: Parameters<LoadPart>): void;
  }

  export interface Glue {
    default(options: { module_or_path: WebAssembly.Module }): Promise<unknown>;
    onCrash(report: (message: string) => void): void;
    startPage(container: HTMLElement, takeEarly: (address: string) => Promise<Response> | undefined): void;
    Embedded: new (container: HTMLElement, shell: object) => Embedded;
  }

  export interface Embedded {
    attributeChanged(name: string): void;
    free(): void;
  }

  /** Bindings for one more instance. */
  export function newGlue(host: Host): Glue;
}

declare module "built/style.txt" {
  const css: string;
  export default css;
}

declare const host: import("built/glue.js").Host;

declare const FIRST_FILE: string, FIRST_INTEGRITY: string;
declare const TOOLS_FILE: string, TOOLS_INTEGRITY: string;
declare const ADAPTERS_FILE: string, ADAPTERS_INTEGRITY: string;
declare const TIMER_FILE: string;
declare const SHARED_FILE: string, SHARED_INTEGRITY: string;
