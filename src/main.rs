fn main() -> std::process::ExitCode {
    skill_curator::cli_main()
}
