/// glibc keeps what one thread frees from the others, which adds 100 MB to a large first run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    skill_curator::cli_main()
}
