//! The fingerprint as a wasm module of its own, which `scripts/bench` times beside Drain3.

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn count_causes(errors: &str) -> usize {
    use dlq_console::domain::cause::fingerprint::Fingerprint;

    let mut causes = rustc_hash::FxHashSet::default();
    errors.split('\0').filter(|error| causes.insert(Fingerprint::of(error))).count()
}

fn main() {}
