//! Whatever an outside solver prints, reading it never panics.

#![no_main]

use gridsat::{Clues, Puzzle, sat::Answer};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let puzzle = Puzzle::new(Clues::open(&[3, 7], &[4, 6])).unwrap();
    let _ = Answer::read(text, &puzzle).map_err(|error| error.to_string());
});
