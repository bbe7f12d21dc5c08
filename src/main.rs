fn main() -> std::process::ExitCode {
    tilecc::commands::main(std::env::args_os())
}
