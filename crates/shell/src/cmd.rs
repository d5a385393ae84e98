//! The part of `cmd.exe` that means the same as a POSIX line: programs, `&`, `&&`, pipes and a few built-ins.

use assize_text::{Captures, pattern};

/// `None` if the line uses anything else: variables, escapes, blocks, conditions or loops.
pub(crate) fn cmd_as_posix(line: &str) -> Option<String> {
    if pattern!(r"(?i)[%^($`';]|(?:^|[&|]) *(?:if|for|set|start)\b").is_match(line) {
        return None;
    }
    let line = line.replace('\\', "/");
    let part = pattern!(r#"(?i)"[^"]*"|&&|>&|(?<then>&)|(?<nul>> ?nul\b)"#);
    let line = part.replace_all(&line, |found: &Captures| match (found.name("then"), found.name("nul")) {
        (Some(_), _) => ";".to_owned(),
        (_, Some(_)) => ">/dev/null".to_owned(),
        _ => found[0].to_owned(),
    });
    // Git Bash needs the slash of a switch doubled.
    let built_in = pattern!(r"(?i)(^|[;&|]) *(rd|rmdir|del|erase|type|cd)((?: +//?[a-z]\b)*) ");
    let line = built_in.replace_all(&line, |found: &Captures| {
        let program = match found[2].to_lowercase().as_str() {
            "rd" | "rmdir" if found[3].contains(['s', 'S']) => "rm -r",
            "rd" | "rmdir" => "rmdir",
            "del" | "erase" => "rm",
            "type" => "cat",
            _ => "cd",
        };
        format!("{} {program} ", &found[1])
    });
    Some(line.into_owned())
}
