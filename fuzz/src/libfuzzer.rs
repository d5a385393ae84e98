//! Hands the target that `FUZZ_TARGET` names to libFuzzer. `fuzz/run` builds and starts this.
#![no_main]

use std::sync::LazyLock;

use assize_fuzz::Target;
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| Target::named(&std::env::var("FUZZ_TARGET").unwrap()));

fuzz_target!(init: TARGET.write_seeds("corpus".as_ref()), |input: &[u8]| (TARGET.run)(input));

fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let mutated = assize_fuzz::mutate(&bytes[..size], seed, TARGET.is_json).filter(|text| text.len() <= most);
    let Some(text) = mutated else { return fuzzer_mutate(bytes, size, most) };
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
});
