// The standalone page. index.html has already asked for every file that the first screen needs.
import { EarlyReads } from "./early.js";
import { instantiate, showFailure, warmLocale } from "./loader.js";

const page = /** @type {HTMLElement} */ (document.getElementById("dlq-page"));

/** @param {Error} error */
const fail = (error) => showFailure(page, error, () => location.reload());

const early = new EarlyReads();
const configUrl = new URL("config.json", document.baseURI).href;
early
  .ask(configUrl, {})
  .then((config) => (location.hash.includes("backend=") ? undefined : early.askFirst(config, configUrl)))
  // The console reports whatever went wrong, when it takes the reply.
  .catch(() => {});
warmLocale();

instantiate(fail)
  .then((glue) => glue.startPage(page, (address) => early.take(address)))
  .catch(fail);
