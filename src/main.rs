fn main() -> std::process::ExitCode {
    tilecc::classic::main(std::env::args_os().collect())
}
