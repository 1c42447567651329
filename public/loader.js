// Downloads and starts the console. The build fills in the file names and the integrity value.
const GLUE = new URL("@GLUE@", import.meta.url);
const WASM = new URL("@WASM@", import.meta.url);
const WASM_INTEGRITY = "@WASM_INTEGRITY@";

/** @typedef {{ default: (options: { module_or_path: Response }) => Promise<unknown> }} Glue */

/** @returns {Promise<[Glue, Response]>} */
function download() {
  // An error page fails the integrity check, so the status needs no check of its own.
  return Promise.all([import(GLUE.href), fetch(WASM, { integrity: WASM_INTEGRITY })]);
}

/**
 * @param {string} advice
 * @param {unknown} error
 */
function report(advice, error) {
  console.error(advice, error);
  const message = document.createElement("p");
  message.setAttribute("role", "alert");
  message.textContent = `${advice} (${String(error)})`;
  document.getElementById("dlq-page")?.replaceChildren(message);
}

download()
  .then(
    async ([glue, wasm]) => {
      await glue.default({ module_or_path: wasm });
      glue.startPage(document.getElementById("dlq-page"));
    },
    (error) => report("The console could not be downloaded. Check your connection, then reload the page.", error),
  )
  .catch((error) =>
    report("The console could not start. It needs a current browser, and a page that allows WebAssembly.", error),
  );
