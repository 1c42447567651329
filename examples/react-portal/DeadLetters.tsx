import "dlq-console";
import type { DlqConsoleAttributes, DlqConsoleElement, DlqEventMap, DlqRequest } from "dlq-console";

type Listeners = { [Name in keyof DlqEventMap as `on${Name}`]?: (event: DlqEventMap[Name]) => void };

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "dlq-console": DlqConsoleAttributes & Listeners & Pick<DlqConsoleElement, "config" | "getHeaders" | "linkTo">;
    }
  }
}

let token: Promise<string> | undefined;

async function fetchToken() {
  const response = await fetch("/session/token");
  if (!response.ok) throw new Error(`No token: HTTP ${response.status}`);
  return response.text();
}

async function getHeaders({ rejected }: DlqRequest) {
  if (rejected || !token) token = fetchToken();
  // A failure must not be kept, or every later request would fail with it.
  token.catch(() => (token = undefined));
  return { Authorization: `Bearer ${await token}` };
}

const linkTo = (view: string) => `?${new URLSearchParams({ page: "dead-letters", view })}`;

interface Props {
  view: string;
  go(address: string, replace: boolean): void;
  onCount(pending: number): void;
}

export function DeadLetters({ view, go, onCount }: Props) {
  return (
    <dlq-console
      config-url="config.json"
      operator="Sam"
      theme="dark"
      view={view}
      getHeaders={getHeaders}
      linkTo={linkTo}
      ondlq-count={({ detail }) => onCount(detail.pending ?? 0)}
      ondlq-navigate={({ detail }) => go(linkTo(detail.view), detail.replace)}
    />
  );
}
