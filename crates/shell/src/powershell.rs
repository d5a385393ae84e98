//! The part of PowerShell that means the same as a POSIX line: programs, `;`, `&&`, pipes and a few cmdlets.

use assize_text::pattern;

const CMDLETS: [(&str, &str); 14] = [
    ("set-location", "cd"),
    ("push-location", "pushd"),
    ("pop-location", "popd"),
    ("get-content", "cat"),
    ("get-childitem", "ls"),
    ("test-path", "ls"),
    ("remove-item", "rm"),
    ("select-object", "wc"),
    ("select-string", "wc"),
    ("measure-object", "wc"),
    ("out-null", "wc"),
    ("out-string", "wc"),
    ("write-output", "echo"),
    ("write-host", "echo"),
];

/// `None` if the line uses anything else: variables, blocks, here-strings or other cmdlets.
pub fn powershell_as_posix(line: &str) -> Option<String> {
    let line = line.replace("2>$null", "2>/dev/null").replace('\\', "/");
    let mut is_understood = true;
    let token = pattern!(r#"'[^']*'|"[^"]*"|[^\s'";|&]+"#);
    let translated = token.replace_all(&line, |found: &assize_text::Captures| {
        let (word, lower) = (&found[0], found[0].to_lowercase());
        is_understood &= word.starts_with('\'')
            || !word.contains(['$', '`']) && (word.starts_with('"') || !word.contains(['@', '{', '(', '<']));
        match CMDLETS.iter().find(|(cmdlet, _)| *cmdlet == lower) {
            Some((_, program)) => (*program).to_owned(),
            None if word == "-Recurse" => "-r".to_owned(),
            None if matches!(word, "-Force" | "-Path" | "-LiteralPath" | "-Raw") => String::new(),
            None => {
                is_understood &= !pattern!(r"^[A-Z][a-z]+-[A-Z]\w+$|^-(?:ErrorAction|WhatIf|Filter|Include|Exclude)$")
                    .is_match(word);
                word.to_owned()
            }
        }
    });
    is_understood.then(|| translated.into_owned())
}
