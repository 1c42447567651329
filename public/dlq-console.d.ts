/** Importing this module defines `<dlq-console>`. Its attributes are in `DlqConsoleAttributes`. */
export interface DlqConsoleElement extends HTMLElement {
  /** What `config.json` would hold, as an object or as JSON. It wins over `config-url`. */
  config?: object | string | null;
  /** Asked before each request to a backend or to `audit.url`, and again with `rejected` after a 401. */
  getHeaders?: ((request: DlqRequest) => DlqHeaders | Promise<DlqHeaders>) | null;
  /** The portal's address for a view, for links that the operator copies. */
  linkTo?: ((view: string) => string | URL) | null;
}

export interface DlqConsoleAttributes {
  "config-url"?: string;
  view?: string;
  theme?: "light" | "dark";
  operator?: string;
  "read-only"?: boolean;
}

export interface DlqRequest {
  url: string;
  rejected: boolean;
}

export type DlqHeaders = Headers | [string, string][] | Record<string, string | null | undefined> | null | undefined;

/** As it is sent to `audit.url`. */
export interface DlqAuditEntry {
  id: string;
  kind: "intent" | "outcome";
  run: string;
  operator: string;
  action: "replay" | "discard" | "purge";
  backend: string;
  letters: { queue: string; id: string; [field: string]: unknown }[];
  [field: string]: unknown;
}

export interface DlqEventMap {
  /** `null` after a switch to a backend whose count is not known yet. */
  "dlq-count": CustomEvent<{ pending: number | null }>;
  /** `replace` means that Back should skip the view before. */
  "dlq-navigate": CustomEvent<{ view: string; replace: boolean }>;
  "dlq-audit": CustomEvent<DlqAuditEntry>;
  "dlq-error": CustomEvent<{ message: string }>;
}

declare global {
  interface HTMLElementTagNameMap {
    "dlq-console": DlqConsoleElement;
  }

  // The events bubble, so any element, the document and the window can hear them.
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface GlobalEventHandlersEventMap extends DlqEventMap {}
}
