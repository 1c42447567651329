//! The fingerprint as a wasm module of its own, which `scripts/bench` times beside Drain3.

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn count_causes(errors: &str) -> usize {
    let causes = errors.split('\0').map(dlq_console::domain::fingerprint::Fingerprint::of);
    causes.collect::<rustc_hash::FxHashSet<_>>().len()
}

fn main() {}
