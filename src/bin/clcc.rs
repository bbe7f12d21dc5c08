use tilecc::driver::{self, Role};

fn main() -> std::process::ExitCode {
    tilecc::failure::exit_code(driver::main(Role::Clcc, std::env::args_os().skip(1).collect()))
}
