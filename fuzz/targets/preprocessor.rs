#![no_main]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tilecc_fuzz::preprocessor(bytes));
