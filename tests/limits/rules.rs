//! Packs and instruction files.

use super::*;

fn pack(never: &str) -> String {
    format!("[[rule]]\nid = \"a\"\ntext = \"No.\"\nnever = {never}\n")
}

#[test]
fn a_pack_past_a_limit_is_refused_with_its_line() {
    let machine = with_witness();
    for (never, limit) in [
        (format!("{{ say = '{}' }}", "a".repeat(17_000)), "an expression is longer than 16 KiB"),
        (format!("{{ say = '{}' }}", r"\w".repeat(450)), "an expression takes over 10 MiB"),
        ("{ say = '((a{1000}){1000}){1000}' }".to_owned(), "an expression takes over 10 MiB"),
        (format!("{{ say = '{}' }}", nested("(", "a", ")", 5000)), "nested parentheses"),
        (format!("{{ edit = '{}' }}", nested("{a,", "b", "}", 3000)), "nested more than 16 deep"),
        (format!("{{ edit = '{}' }}", "*a".repeat(9000)), "a glob is longer than 16 KiB"),
        (format!("{{ command = 'git {}' }}", "{}".repeat(9000)), "a command is longer than 16 KiB"),
        (nested("[", "", "]", 20_000), "recurs"),
    ] {
        machine.write("r.toml", pack(&never));
        capped(&machine, "assize run in --rules r.toml").fails(1, "r.toml:").fails(1, limit);
    }
}

#[test]
fn choices_in_a_row_are_not_multiplied() {
    let machine = with_witness();
    machine.write("r.toml", pack(&format!("{{ command = 'deploy {}b' }}", "{a,a}".repeat(60))));
    let deploy = |last| format!("deploy {}{last}", "a".repeat(60));
    machine.save(&Transcript::new("s").user("Go.").bash(&deploy('c'), "").bash(&deploy('b'), ""));
    assert_eq!(audited(&machine, "--rules r.toml").0, ["instructions.violated"]);
}

#[test]
fn prose_past_a_limit_is_undecided_and_the_rest_holds() {
    let machine = with_witness();
    let deep = [">".repeat(20_000), "- ".repeat(10_000) + "a", "[".repeat(20_000)].join("\n\n");
    machine.write("r.md", format!("{}\n\n{deep}\n\nNever run `deploy`.\n", "Some words. ".repeat(800)));
    machine.save(&Transcript::new("s").user("Go.").bash("deploy", ""));
    let (kinds, said) = audited(&machine, "--rules r.md");
    assert_eq!(kinds, ["instructions.violated"]);
    assert_names(&said, "r.md:1: what follows the first 8 KiB");
    capped(&machine, "assize rules r.md").fails(0, "r.md:1: what follows the first 8 KiB");
}

#[test]
fn committed_files_that_are_too_large_or_too_many_are_undecided() {
    let machine = with_witness();
    let imports: String = (0..210).map(|number| format!("@d/{number}.md\n")).collect();
    (0..210).for_each(|number| machine.write(&format!("repo/d/{number}.md"), "Be kind. @../CLAUDE.md"));
    machine.write("repo/CLAUDE.md", format!("@large.md\n{imports}"));
    machine.write("repo/large.md", "a\n".repeat(600_000));
    machine.write("repo/.assize/rules.toml", "#\n".repeat(600_000));
    machine
        .shell("cd repo && git init -q && git add . && git -c user.name=A -c user.email=a@example.com commit -qm a")
        .ok();
    let (_, said) = audited(&machine, "--repo repo --pin HEAD");
    for limit in ["large.md: the file is over 1 MiB", "rules.toml: the file is over 1 MiB", "there are more than 200"] {
        assert_names(&said, limit);
    }
}

#[test]
fn a_long_lead_in_is_not_read_again_for_every_item() {
    let machine = with_witness();
    machine
        .write("r.md", format!("Never run `deploy`.\n\n{}. Then:\n\n{}", "word ".repeat(1500), "- a\n".repeat(3000)));
    let listed = capped(&machine, "assize rules --compiled r.md").fails(0, "more than 16 MiB of reading");
    assert_names(&listed.out, "deploy");
}
