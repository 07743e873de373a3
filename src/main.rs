use std::num::NonZero;

/// glibc keeps what one thread frees from the others, which adds 100 MB to a large first run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default freed memory is kept for a second, and so one phase of a run adds to the peak of the next.
const PURGE_DELAY_MILLISECONDS: std::ffi::c_long = 25;

/// By default it reserves far ahead, and under `ulimit -v` leaves no room for threads or the index.
const RESERVE_KIB: std::ffi::c_long = 32 << 10;

/// Each thread has a stack and pages of its own, so memory would otherwise grow with the machine.
const MOST_THREADS: usize = 8;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLISECONDS);
    mimalloc::option_set(mimalloc::sys::mi_option_arena_reserve, RESERVE_KIB);
    start_threads();
    skill_curator::cli_main()
}

/// The main thread is one of them, since waking another and waiting for it takes longer than a small job.
fn start_threads() {
    let mut pool = rayon::ThreadPoolBuilder::new().use_current_thread();
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        pool = pool.num_threads(cores.min(MOST_THREADS));
    }
    // If the threads cannot be started, the first work that needs them says so.
    drop(pool.build_global());
}
