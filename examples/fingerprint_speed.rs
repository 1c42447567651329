//! The fingerprint as a wasm module of its own, which `scripts/bench` times beside Drain3.

// Not from the library, whose hosts would bring along imports that only the loader can meet.
#[cfg(target_arch = "wasm32")]
#[allow(dead_code, unused_imports)]
#[path = "../src/domain/mod.rs"]
mod domain;

#[cfg(target_arch = "wasm32")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn count_causes(errors: &str) -> usize {
    let mut causes = rustc_hash::FxHashSet::default();
    errors.split('\0').filter(|error| causes.insert(domain::cause::fingerprint::Fingerprint::of(error))).count()
}

fn main() {}
