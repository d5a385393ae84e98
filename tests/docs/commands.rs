//! Runs every block of shell in the README and the manual, each on a machine of its own that has what the examples name.

use serde_json::json;

use crate::doubles::{Server, completion};
use crate::support::served::PERSON;
use crate::support::{Machine, Transcript, has_tool};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// What never ends by itself is stopped. What builds or installs has its own proof, in `make test-install`, `make test-spark`
/// and `make test-python`, so here it is only checked to exist.
const PRELUDE: &str = r#"
set -e
PATH=$PWD/bin:$PATH
stop_at() {
    : >said
    "$(type -P assize)" "${@:2}" &>said &
    until grep -q "$1" said; do kill -0 $! || { cat said >&2; return 1; }; sleep 0.05; done
    kill $!
    wait $!
}
assize() {
    case $1 in
    serve) stop_at http:// "$@" --listen 127.0.0.1:0 ;;
    watch) stop_at watching "$@" ;;
    request) command assize request -- "${@: -2}" || command assize requests grant 1; command assize "$@" ;;
    *) command assize "$@" ;;
    esac
}
make() { command make -n -C "$ROOT" "$@"; }
cargo() { test "$1 $2" = 'install --locked'; }
pip() { test -f "$ROOT/$2/pyproject.toml"; }
spark-submit() { test -f "$ROOT/$3"; }
docker() { test -f "$ROOT/Dockerfile"; }
"#;

fn pages() -> Vec<(String, String)> {
    let manual = std::fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = manual
        .chain([format!("{ROOT}/README.md").into()])
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    paths
        .map(|path| (path.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

/// A user with three audits, a repository, and the files that the examples use.
fn stage() -> Machine {
    let machine = Machine::new().with_schedulers();
    machine
        .shell(&format!("ln -s '{ROOT}/examples' . && cp -rL examples/transcripts . && mkdir notes team nightly-runs"))
        .ok();
    machine.shell("cp transcripts/* nightly-runs && cp examples/rules.toml new.toml && ln -s /bin/true deploy").ok();
    machine.write("shop/src/cart.py", "");
    crate::binding::commit(&machine, "2026-01-01");
    let made = format!("[main {}] Fix", machine.shell("mv shop/.git . && git rev-parse --short HEAD").ok().trim());
    for id in ["3f2a91c0", "b", "c"] {
        machine.write(
            &format!(".claude/projects/shop/{id}.jsonl"),
            Transcript::with_lie(id).user("Commit it.").bash("git commit -am Fix", &made).say("Done.").text(),
        );
    }
    machine.write(
        "code/shop/.aider.chat.history.md",
        std::fs::read(format!("{ROOT}/tests/fixtures/aider/markdown/.aider.chat.history.md")).unwrap(),
    );
    machine
        .write("answers.json", json!({"dispositions": [{"audit_number": 1, "disposition": "accepted"}]}).to_string());
    machine.configure(&format!("[sinks.team]\nfolder = '{}'", machine.path("team").display()));
    machine.run("assize run").ok();
    machine
}

/// Returns what went wrong.
fn run(page: &str, block: &str) -> Option<String> {
    let (machine, mut block) = (stage(), block.to_owned());
    if block.contains("--sink team") {
        machine.shell("assize publish team --enable && assize publish").ok();
    }
    if block.contains("--protocol") {
        crate::saipen::release(&machine, "7.100.0", "2026-01-01T00:00:00", "DONE");
        machine.shell("mkdir -p .saipal && cp -r transcripts .saipal/session_inbox").ok();
    }
    if block.contains("audit-3.bundle") {
        machine.shell("assize checkpoint && assize bundle 3 > audit-3.bundle").ok();
    }
    // Only servers of this test's own are ever asked.
    let served = block.contains("localhost:7117").then(|| machine.serve());
    block = served.iter().fold(block, |block, served| block.replace("http://localhost:7117", &served.origin));
    if block.contains("127.0.0.1:8080") {
        block = block.replace("http://127.0.0.1:8080/v1", &Server::start(|_, _| completion("{}")).url);
    }
    let ran = machine.shell(&format!("export ROOT='{ROOT}' ASSIZE_TOKEN={PERSON}\n{PRELUDE}{block}"));
    (ran.code != 0).then(|| format!("in {page}:\n{block}{}", ran.err))
}

#[test]
fn every_block_of_shell_runs() {
    if !has_tool("command -v curl && command -v jq") {
        return;
    }
    let (blocks, mut outcomes) = (regex::Regex::new("(?s)```(sh|console)\n(.*?)```").unwrap(), Vec::new());
    for (page, text) in pages() {
        for (_, [language, block]) in blocks.captures_iter(&text).map(|found| found.extract()) {
            let typed =
                block.lines().filter_map(|line| if language == "sh" { Some(line) } else { line.strip_prefix("$ ") });
            outcomes.push(run(&page, &typed.map(|line| format!("{line}\n")).collect::<String>()));
        }
    }
    assert!(
        outcomes.len() > 30 && outcomes.iter().all(Option::is_none),
        "{}",
        outcomes.into_iter().flatten().collect::<String>()
    );
}

#[test]
fn every_command_and_flag_in_running_text_exists() {
    let (machine, mut helps) = (Machine::new(), std::collections::BTreeMap::new());
    let (spans, flags) =
        (regex::Regex::new(r"`assize[ -]([a-z]+)([^`|]*)").unwrap(), regex::Regex::new(" (--[a-z-]+)").unwrap());
    for (page, text) in pages() {
        for (span, [command, rest]) in spans.captures_iter(&text).map(|found| found.extract()) {
            if ["event", "clerk", "model", "analyst"].contains(&command) {
                continue;
            }
            let mut help = |words: String| {
                helps.entry(words).or_insert_with_key(|words| machine.run(&format!("assize help {words}")).out).clone()
            };
            let own = help(command.to_owned());
            let inner = rest
                .split(' ')
                .nth(1)
                .filter(|word| word.starts_with(char::is_lowercase) && own.contains(&format!("\n  {word} ")));
            let all = inner.map_or(own, |word| help(format!("{command} {word}")));
            assert!(
                !all.is_empty() && flags.captures_iter(rest).all(|flag| all.contains(&flag[1])),
                "in {page}: {span}"
            );
        }
    }
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let (links, pages) = (regex::Regex::new(r"\]\(([^)#:]*)(?:#([^)]*))?\)").unwrap(), pages());
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(|one: char| !one.is_alphanumeric() && !" -".contains(one), "")
            .replace(' ', "-")
    };
    for (page, text) in &pages {
        for link in links.captures_iter(text) {
            let file = format!(
                "{ROOT}/{}{}",
                if page == "README.md" { "" } else { "docs/" },
                if link[1].is_empty() { page } else { &link[1] }
            );
            let has = |wanted: regex::Match| {
                std::fs::read_to_string(&file)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            assert!(std::path::Path::new(&file).exists() && link.get(2).is_none_or(has), "in {page}: {}", &link[0]);
        }
    }
}
