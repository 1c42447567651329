// The standalone page. index.html has already asked for every file that is named here.
import { downloadWasm, explainDownload, instantiate, showFailure } from "./loader.js";

const page = /** @type {HTMLElement} */ (document.getElementById("dlq-page"));

/** @param {Error} error */
const fail = (error) => showFailure(page, error, () => location.reload());

Promise.all([import(new URL("@GLUE@", import.meta.url).href).catch(explainDownload), downloadWasm()])
  .then(async ([glue, module]) => {
    await instantiate(glue, module, fail);
    glue.startPage(page);
  })
  .catch(fail);
