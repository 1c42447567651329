// A portal with its own router, shortcuts and login. The page is in the query, and the console's view in the fragment.
const main = document.querySelector("main");

let token;

async function fetchToken() {
  const response = await fetch("/session/token");
  if (!response.ok) throw new Error(`No token: HTTP ${response.status}`);
  return response.text();
}

async function getHeaders({ rejected }) {
  if (rejected || !token) token = fetchToken();
  // A failure must not be kept, or every later request would fail with it.
  token.catch(() => (token = undefined));
  return { Authorization: `Bearer ${await token}` };
}

function createConsole() {
  const element = document.createElement("dlq-console");
  element.setAttribute("config-url", "config.json");
  element.setAttribute("operator", "Sam");
  element.setAttribute("theme", "light");
  element.getHeaders = getHeaders;
  element.addEventListener("dlq-count", ({ detail }) => {
    document.querySelector(".badge").textContent = detail.pending;
  });
  element.addEventListener("dlq-navigate", ({ detail }) => {
    history[detail.replace ? "replaceState" : "pushState"](null, "", `#${detail.view}`);
  });
  return element;
}

function render() {
  if (new URLSearchParams(location.search).get("page") !== "dead-letters") return main.replaceChildren("Welcome.");
  if (!main.querySelector("dlq-console")) main.replaceChildren(createConsole());
  main.querySelector("dlq-console").setAttribute("view", location.hash.slice(1));
}

function go(address) {
  history.pushState(null, "", address);
  render();
}

document.querySelector("nav").addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  go(link.href);
});

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input")) return;
  if (event.key === "h") go("?page=home");
  if (event.key === "/") {
    event.preventDefault();
    document.querySelector("nav input").focus();
  }
});

addEventListener("popstate", render);
render();
