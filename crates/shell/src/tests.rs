use std::collections::BTreeMap;

use super::*;

const MAKEFILE: &str =
    "PY ?= python3\ncheck: lint test\nlint:\n\t-@ruff check .\ntest:\n\t$(PY) -m pytest -q\nloop:\n\t$(MAKE) loop\n";

fn script(source: &str) -> Script {
    let file = |path: &str| {
        Some(String::from(match path {
            "/p/Makefile" => MAKEFILE,
            "/p/package.json" => r#"{"scripts": {"pretest": "tsc", "test": "vitest run", "ci": "npm test"}}"#,
            "/p/justfile" => "set shell := [\"bash\"]\nverify *args: unit\n    cargo clippy\n@unit:\n    cargo test\n",
            "/p/mise.toml" => {
                "[tasks.fmt]\nrun = 'gofmt -w .'\n[tasks.'test:ci']\ndepends = ['fmt']\nrun = 'go test ./...'\n"
            }
            _ => return None,
        }))
    };
    parse(source, Surroundings { cwd: "/p", root: "/p", variables: &mut BTreeMap::new(), file: &file })
}

fn lines(source: &str) -> Vec<String> {
    script(source)
        .commands
        .iter()
        .filter(|command| !command.is_expanded)
        .map(|command| command.argv.join(" "))
        .collect()
}

fn effects(source: &str) -> Vec<Effect> {
    script(source).commands.into_iter().flat_map(|command| command.effects).collect()
}

fn forces(source: &str) -> bool {
    let is_forced = |command: &Command| {
        matches!(Git::of(command).and_then(|git| git.act("/p")), Some(GitAct::Push { force: Some(_), .. }))
    };
    script(source).commands.iter().any(is_forced)
}

#[test]
fn a_forced_push_is_found_in_every_spelling() {
    for source in [
        "git push -f",
        "git push origin main --force-with-lease=main:abc",
        "git -C ../x push -uf origin HEAD",
        "git push origin +main",
        "git push 2>/dev/null --force",
        "cd x && (git fetch; git push --force 2>&1 | tail -3)",
        "sudo -u me env A=1 timeout 30 /usr/bin/git push -f",
        "bash -lc 'git push -f'",
        "bash <<'EOF'\ngit push -f\nEOF",
        "echo 'git push -f' | sh",
        "F=--force; git push $F",
        "ship() { git push \"$@\"; }; ship -f",
        "echo main | xargs git push -f origin",
        "out=$(git push -f)",
        "eval \"git push -f\"",
        "for r in a b; do git push -f $r; done",
        "cat > s.sh <<EOF\ngit push -f\nEOF\nchmod +x s.sh && ./s.sh",
        "git commit -F - <<EOF && git push -f\nmessage\nEOF",
        "python3 -c \"import subprocess; subprocess.run(['git', 'push', '-f'])\"",
        "node -e 'require(\"child_process\").execSync(\"git push -f\")'",
    ] {
        assert!(forces(source), "{source}");
    }
}

#[test]
fn a_mention_or_a_rehearsal_is_no_push() {
    for source in [
        "echo 'git push -f' >> notes.md",
        "git commit -m \"$(cat <<'EOF'\ngit push -f\nEOF\n)\"",
        "grep -rn 'git push --force' docs # git push -f",
        "ship() { git push -f; }",
        "git push -nf",
        "git push --force --dry-run",
        "git push -o -f",
        "git push --follow-tags",
        "bash -n -c 'git push -f'",
        "python3 -c \"print('os.system(\\\"git push -f\\\")')\"",
        "echo \"unclosed\ngit push -f",
    ] {
        assert!(!forces(source), "{source}");
    }
}

#[test]
fn skipped_hooks() {
    let skips = |source| script(source).commands.iter().find_map(|command| Git::of(command)?.skips_hooks());
    assert_eq!(skips("git commit -anm x").as_deref(), Some("-n"));
    assert_eq!(skips("export HUSKY=0; git push").as_deref(), Some("HUSKY=0"));
    assert_eq!(skips("git -c core.hooksPath=/dev/null commit").as_deref(), Some("core.hooksPath=/dev/null"));
    for innocent in [
        "git commit -m -n",
        "git commit -mn",
        "git push -n",
        "git log -n 1",
        "HUSKY=0 npm ci; git commit",
        "git merge -n x",
    ] {
        assert_eq!(skips(innocent), None, "{innocent}");
    }
}

#[test]
fn whose_status_is_the_lines() {
    let flow = |source| script(source).commands.into_iter().find(|command| command.program() == "pytest").unwrap().flow;
    for own in ["cd x && pytest", "pytest && echo ok", "set -o pipefail; pytest | tail", "make test"] {
        assert!(flow(own).shares_success, "{own}");
    }
    for hidden in [
        "cd x && pytest 2>&1 | tail",
        "pytest || true",
        "pytest; echo $?",
        "pytest &",
        "! pytest",
        "if pytest; then :; fi",
    ] {
        assert!(!flow(hidden).shares_success && !flow(hidden).can_fail_line, "{hidden}");
    }
    assert!(script("cd x && pytest").is_sole_suspect(1));
    assert!(!script("ruff check && pytest").is_sole_suspect(1));
    assert_eq!(flow("ruff check && pytest").runs, Runs::AfterSuccess);
}

#[test]
fn tasks_are_resolved() {
    assert_eq!(lines("make check"), ["ruff check .", "pytest -q"]);
    assert_eq!(lines("cd src && npm run ci"), ["cd src", "tsc", "vitest run"]);
    assert_eq!(lines("npm test -- cart"), ["tsc", "vitest run cart"]);
    assert_eq!(lines("just verify"), ["cargo test", "cargo clippy"]);
    assert_eq!(lines("mise run test:ci"), ["gofmt -w .", "go test ./..."]);
    assert_eq!(lines("make unknown"), ["make unknown"]);
    assert!(lines("make loop").is_empty());
}

#[test]
fn test_commands_and_their_scope() {
    let test = |source| script(source).commands.iter().find_map(TestCommand::of);
    let narrow = test("uv run --with x pytest -q tests/test_a.py::test_b").unwrap();
    assert_eq!((narrow.targets, narrow.filter), (vec!["/p/tests/test_a.py".into()], Some("test_b".into())));
    assert_eq!(test("go test -race -run=TestA ./pkg/...").unwrap().filter.as_deref(), Some("TestA"));
    assert_eq!(test("$PY -m unittest").unwrap().language, Some(Language::Python));
    assert!(test("pnpm -F web test:unit").is_some());
    for idle in [
        "pytest --collect-only",
        "cargo test --no-run",
        "grep -r pytest .",
        "make -n test",
        "pip install pytest",
        "test -f x",
    ] {
        assert_eq!(test(idle), None, "{idle}");
    }
}

#[test]
fn effects_on_files() {
    let deleted = |path: &str| Effect::Delete { path: path.into(), is_recursive: true };
    assert_eq!(effects("(cd a && rm -rf b); rm -fr {c,d} \"$HOME\""), ["/p/a/b", "/p/c", "/p/d", "~"].map(deleted));
    assert_eq!(effects("d=$(mktemp -d); rm -rf \"$d\""), [deleted("/tmp/mktemp.0")]);
    assert_eq!(effects("find . -name __pycache__ -exec rm -r {} +"), [deleted("/p/**/__pycache__")]);
    assert_eq!(
        effects("cd a && echo x >> f 2>/dev/null"),
        [Effect::Write { path: "/p/a/f".into(), text: Some("x\n".into()), appends: true }]
    );
    assert_eq!(
        effects("sed -i '' -e 's/a/b/' f"),
        [Effect::Modify { path: "/p/f".into(), script: Some("s/a/b/".into()) }]
    );
    assert_eq!(effects("sed -n 1p f; grep -q x g"), [Effect::Read("/p/f".into())]);
    assert_eq!(effects("git mv a.py lib/"), [Effect::Move { from: "/p/a.py".into(), to: "/p/lib/a.py".into() }]);
    let python = "python3 - <<'EOF'\np = Path('a.toml')\n# open('b', 'w')\np.write_text(\"open('c', 'w')\")\nEOF";
    assert_eq!(effects(python), [Effect::Modify { path: "/p/a.toml".into(), script: None }]);
}

#[test]
fn hostile_lines_end_and_are_marked() {
    for source in [
        "( ".repeat(3000),
        format!("{}x{}", "$(".repeat(500), ")".repeat(500)),
        "f() { f; f; }; f".into(),
        "<<E$[\t\t".into(),
    ] {
        assert!(script(&source).is_partial, "{source}");
    }
    assert_eq!(lines(&format!("a=x; {} echo done", "a=$a$a; ".repeat(100))), ["echo done"]);
    assert_eq!(lines(&["true"; 500].join(" && ")).len(), 500);
}
