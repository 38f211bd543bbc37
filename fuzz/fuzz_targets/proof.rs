//! No proof makes the checker panic, and none refutes a formula that has a model.

#![no_main]

use gridsat::{Limits, certificate::check_proof};

libfuzzer_sys::fuzz_target!(|proof: &[u8]| {
    let clauses: [&[i32]; 6] = [&[1, 2, 3], &[-1, 2], &[-2, 3], &[-3, 1], &[4, -1], &[-4, -2, 5]];
    assert!(check_proof(clauses, proof, &Limits::default()).is_err());
});
