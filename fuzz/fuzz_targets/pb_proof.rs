//! No cutting-plane proof makes the checker panic, and none refutes a formula that has a model.

#![no_main]

use gridsat::{Limits, certificate::check_pb_proof};

const FORMULA: &str = "+1 x1 +1 x2 +1 x3 = 1 ;
    +2 x1 +3 x2 +5 ~x4 >= 4 ;
    -1 x3 +1 x4 >= 0 ;
    +4 x2 +6 x4 -2 x5 <= 3 ;";
const HEADER: &[u8] = b"pseudo-Boolean proof version 3.0\n";
const FOOTER: &[u8] = b"\noutput NONE;\nconclusion UNSAT;\nend pseudo-Boolean proof;\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits = Limits::default().memory(1 << 28);
    for proof in [bytes, &[HEADER, bytes, FOOTER].concat()] {
        assert!(check_pb_proof(FORMULA.as_bytes(), proof, &limits).is_err());
    }
    // The same bytes as a formula, which may well have no model.
    let _ = check_pb_proof(bytes, &[HEADER, b"rup >= 1;", FOOTER].concat()[..], &limits);
});
