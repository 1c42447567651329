//! How errors become causes: their fingerprints, the mergers that evidence makes of them, and their categories.

mod accuracy;
mod categories;
mod evidence;
mod fingerprints;
mod queue;
mod robustness;
mod samples;
