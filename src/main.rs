/// glibc keeps what one thread frees from the others, which adds 100 MB to a large first run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default freed memory is kept for a second, and so one phase of a run adds to the peak of the next.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 25;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    skill_curator::cli_main()
}
