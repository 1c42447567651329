//! The wasm module: the layers that need a browser. It starts nothing by itself; the loader calls one of the hosts.

mod browser;
mod host;
mod ui;

use dlq_console::{app, backend, domain};

fn main() {
    host::prepare();
}
