fn main() -> std::process::ExitCode {
    lexdrift::cli::main()
}
