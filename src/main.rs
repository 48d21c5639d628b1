//! The `tracewalk` program.

fn main() -> std::process::ExitCode {
    tracewalk::run()
}
