// A portal that keeps both its page and the console's view in the query.
import { StrictMode, useEffect, useState, type MouseEvent } from "react";
import { createRoot } from "react-dom/client";
import { DeadLetters } from "./DeadLetters";

function Portal() {
  const [search, setSearch] = useState(location.search);
  const [pending, setPending] = useState(0);
  const route = new URLSearchParams(search);

  useEffect(() => {
    const follow = () => setSearch(location.search);
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  function go(address: string, replace: boolean) {
    history[replace ? "replaceState" : "pushState"](null, "", address);
    setSearch(location.search);
  }

  function open(event: MouseEvent<HTMLAnchorElement>) {
    event.preventDefault();
    go(event.currentTarget.href, false);
  }

  return (
    <>
      <nav>
        <strong>Acme admin</strong>
        <a href="?page=home" onClick={open}>
          Home
        </a>
        <a href="?page=dead-letters" onClick={open}>
          Dead letters {pending > 0 && <span className="badge">{pending}</span>}
        </a>
      </nav>
      <main>
        {route.get("page") === "dead-letters" ? (
          <DeadLetters view={route.get("view") ?? ""} go={go} onCount={setPending} />
        ) : (
          "Welcome."
        )}
      </main>
    </>
  );
}

createRoot(document.getElementById("portal")!).render(
  <StrictMode>
    <Portal />
  </StrictMode>,
);
