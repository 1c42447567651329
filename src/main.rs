//! The wasm module. It starts nothing by itself: the loader calls one of the hosts.

fn main() {
    #[cfg(target_arch = "wasm32")]
    dlq_console::host::prepare();
}
