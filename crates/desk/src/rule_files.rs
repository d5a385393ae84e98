//! Files of rules that the operator names.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow, bail};
use assize_event::build;
use assize_event::wire::{Binding, Proof, RuleFile, RuleFileKind};
use assize_rules::PackError;
use assize_text::decode;

const MOST_BYTES: u64 = 16 << 20;
const UNDATED_PACK: &str = "the rule has no `effective_from`, so nothing shows that it stood then: give it one";
const UNDATED_PROSE: &str = "nothing shows that the file stood then: commit it, or use a pack with `effective_from`";

pub fn read(path: &Path) -> anyhow::Result<RuleFile> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    read.with_context(|| cannot_read(path))?;
    parse(path, &bytes)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read the rules in {}", path.display())
}

pub fn parse(path: &Path, bytes: &[u8]) -> anyhow::Result<RuleFile> {
    let cannot_read = || cannot_read(path);
    if bytes.len() as u64 > MOST_BYTES {
        bail!("{}: it is over {} MiB", cannot_read(), MOST_BYTES >> 20);
    }
    let text = decode::text(bytes, MOST_BYTES).with_context(cannot_read)?;
    if text.contains('\0') {
        bail!("{} is not text: save it as UTF-8", path.display());
    }
    let name = decode::plain_name(&path.to_string_lossy()).to_lowercase();
    // A pipe has no ending to go by.
    let is_pack =
        name.ends_with(".toml") || !name.ends_with(".md") && text.lines().any(|line| line.trim() == "[[rule]]");
    if is_pack {
        decode::settings(bytes, MOST_BYTES).with_context(cannot_read)?;
    }
    Ok(build!(RuleFile {
        path: assize_secrets::mask(&std::path::absolute(path)?.to_string_lossy()).into_owned(),
        kind: if is_pack { RuleFileKind::Pack } else { RuleFileKind::Instructions },
        binding: Binding::Partial,
        proof: Proof::Time,
        unproved: Some(if is_pack { UNDATED_PACK } else { UNDATED_PROSE }.into()),
        text: if is_pack { text } else { assize_secrets::mask(&text).into_owned() },
    }))
}

pub fn fault(file: &str, error: &PackError) -> anyhow::Error {
    anyhow!("{file}:{}: {}", error.line, error.message)
}

/// One file, or all that a project's folder has, with the project's id.
pub fn at(path: &Path) -> anyhow::Result<(Option<String>, Vec<RuleFile>)> {
    if !path.is_dir() {
        let mut file = read(path)?;
        file.path = assize_secrets::mask(&path.to_string_lossy()).into_owned();
        return Ok((None, vec![file]));
    }
    let (project, mut files) =
        assize_authority::rule_files_in(path).with_context(|| format!("cannot read {}", path.display()))?;
    files.iter_mut().for_each(|file| assize_secrets::mask_in_place(&mut file.path));
    Ok((Some(project.id), files))
}
