//! The `tracewalk` program.

#[global_allocator]
static ALLOCATOR: tracewalk::Allocator = tracewalk::Allocator;

fn main() -> std::process::ExitCode {
    tracewalk::run()
}
