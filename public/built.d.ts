// What scripts/lib/finish-dist puts before the element's code.

/** wasm-bindgen's bindings to `src/host`. */
export interface Glue {
  default(options: {
    module_or_path: WebAssembly.Module;
  }): Promise<WebAssembly.ModuleImports & { __indirect_function_table: WebAssembly.Table }>;
  /** What the wasm calls for a part. It gives a function's place in its table, and an argument for it. */
  partLoaders: Record<string, (callback: number, data: number) => void>;
  wrapExports(wrap: (value: unknown) => unknown): void;
  onCrash(report: (message: string) => void): void;
  Embedded: new (container: HTMLElement, shell: object) => Embedded;
}

export interface Embedded {
  attributeChanged(name: string): void;
  free(): void;
}

/** Bindings for one more instance. */
export function newGlue(): Glue;

export const STYLE: string;
