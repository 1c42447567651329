// What the wasm calls to have one of its later parts linked. It is bundled with the bindings, where `host` is in scope.
/* global host */

/** @type {import("built/glue.js").LoadPart} */
export const __wasm_split_load_tools = (callback, data) => host.loadPart("tools", callback, data);

/** @type {import("built/glue.js").LoadPart} */
export const __wasm_split_load_adapters = (callback, data) => host.loadPart("adapters", callback, data);
