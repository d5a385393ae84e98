fn main() -> std::process::ExitCode {
    assize_cli::segment()
}
