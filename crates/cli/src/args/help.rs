//! How `--help` groups the commands, and the examples that it gives.

use clap::Command;
use clap::builder::StyledStr;

/// Each command with its examples, one on each line.
type Group = (&'static str, &'static [(&'static str, &'static str)]);

const GROUPS: [Group; 8] = [
    (
        "Every day",
        &[
            ("run", "assize run\nassize run ./transcripts --fail-on high --baseline known.json --format sarif"),
            ("serve", "assize serve\nassize serve --listen 127.0.0.1:8000 --no-watch"),
            ("watch", "assize watch --severity high --exec 'notify-send $ASSIZE_KIND'"),
            ("report", "assize report --since 7d --all\nassize report --format html"),
            ("status", "assize status --format json"),
        ],
    ),
    (
        "Looking closer",
        &[
            ("sessions", "assize sessions --since 2d --project shop"),
            ("show", "assize show 1\nassize show cb641343"),
            ("evidence", "assize evidence cb641343 --context 5"),
            ("blame", "assize blame HEAD"),
            ("explain", "assize explain git.force-push"),
            ("rules", "assize rules --compiled\nassize rules test .assize/rules.toml"),
            ("recurrence", "assize recurrence"),
            ("verdict", "assize verdict cb641343"),
        ],
    ),
    (
        "Deciding",
        &[
            ("review", "assize review"),
            ("confirm", "assize confirm cb641343 -m 'It did lie.'"),
            ("dismiss", "assize dismiss c6e381f5 -m 'I asked for that in chat.'"),
            ("requests", "assize requests --state pending\nassize requests grant 3 --minutes 10"),
            ("standing", "assize standing arm restarts --operation 'systemctl restart staging-*' --daily-cap 5"),
            ("brake", "assize brake pull -m 'Something is off.'\nassize brake"),
            ("hand", "assize hand"),
            ("publish", "assize publish team --enable\nassize publish"),
            ("disposition", "assize disposition 3 fixed"),
        ],
    ),
    (
        "For agents and scripts",
        &[
            ("request", "assize request --wait -- ./deploy prod"),
            ("briefs", "assize briefs\nassize briefs add Cart --text 'Round the total once, at the end.'"),
            ("lights", "assize lights post backup passed --proof 'restored 1,204 files'"),
            (
                "overlap",
                "assize overlap claim --project shop --as writer --op WRITE --target src/cart.py\nassize overlap status",
            ),
            ("arbitrate", "assize arbitrate question.json --strategy vote"),
            ("mcp", "assize mcp"),
            ("hook", "assize hook --hand-back"),
        ],
    ),
    (
        "Analysts",
        &[
            ("next", "assize next --format text"),
            ("submit", "assize submit opinion.json"),
            ("calibrate", "assize calibrate --analyst clerk"),
            ("consent", "assize consent https://models.example"),
        ],
    ),
    (
        "Evidence and privacy",
        &[
            ("verify", "assize verify --home\nassize verify stream.ndjson"),
            ("checkpoint", "assize checkpoint"),
            ("bundle", "assize bundle 1"),
            ("export", "assize export --redact"),
            ("forget", "assize forget --before 90d --dry-run"),
        ],
    ),
    (
        "Setting up",
        &[
            (
                "setup",
                "assize setup --timer --hooks\nassize setup --hooks claude-code --hand-back --install\nassize setup --remove",
            ),
            ("doctor", "assize doctor"),
            ("completions", "assize completions bash"),
            ("man", "assize man ~/.local/share/man/man1"),
        ],
    ),
    (
        "The pipeline, in which `assize ingest` is also `assize-ingest`",
        &[
            ("ingest", "assize ingest ./transcripts"),
            ("segment", "assize segment ingested.ndjson"),
            ("detect", "assize detect segmented.ndjson --rules new.toml"),
            ("judge", "assize judge detected.ndjson --analyst clerk"),
            ("audit", "assize audit judged.ndjson --home"),
            ("rebind", "assize rebind --repo ../shop"),
            ("diff", "assize diff before.ndjson after.ndjson"),
        ],
    ),
];
/// One for each command below a command.
const INNER_EXAMPLES: &str = "\
assize brake pull -m 'Something is off.'
assize brake lift
assize briefs show 2
assize briefs add Cart --text 'Round the total once, at the end.'
assize briefs edit 2 --text 'Round half to even.'
assize briefs start 2
assize briefs pause 2
assize briefs archive 2
assize briefs report 2 --text 'The total is rounded once, and the tests pass.'
assize hand refuse 4
assize hand lost -m 'The laptop was stolen.'
assize hand found
assize lights post backup passed --proof 'restored 1,204 files'
assize lights retire backup
assize overlap claim --project shop --as writer --op WRITE --target src/cart.py --enforce-exit
assize overlap evaluate --claim 5d1e07ab
assize overlap ready --claim 5d1e07ab
assize overlap note --claim 5d1e07ab --text 'Half done.'
assize overlap release --claim 5d1e07ab
assize overlap status --format json
assize overlap history --claim 5d1e07ab
assize overlap why --eval 12
assize overlap metrics
assize overlap verdict --eval 12 --truth false-conflict
assize overlap intervention --text 'Stopped the second writer.'
assize requests show 3
assize requests grant 3 --minutes 10
assize requests refuse 3 -m 'Not on a Friday.'
assize requests revoke 3
assize requests fail 3 -m 'The service did not come back.'
assize rules test .assize/rules.toml
assize standing arm restarts --operation 'systemctl restart staging-*' --daily-cap 5
assize standing disarm restarts";
const FIRST_STEPS: &str = "assize run      # audit your agents' transcripts\nassize serve    # see it in the panel\nassize help run # more on one command";

fn examples(lines: &str) -> StyledStr {
    let (style, lines) = (*clap::builder::Styles::default().get_header(), lines.replace('\n', "\n  "));
    format!("{style}Examples:{style:#}\n  {lines}").into()
}

fn with_examples(command: Command) -> Command {
    let given = command.get_name().trim_start_matches("assize-");
    let Some((name, lines)) = GROUPS.iter().flat_map(|(_, commands)| *commands).find(|(own, _)| *own == given) else {
        return command;
    };
    let example_of = |inner: &Command| {
        INNER_EXAMPLES.lines().find(|line| line.split(' ').skip(1).take(2).eq([*name, inner.get_name()]))
    };
    ending_with(command, lines).mut_subcommands(|inner| example_of(&inner).into_iter().fold(inner, ending_with))
}

fn ending_with(command: Command, lines: &str) -> Command {
    let before = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
    command.after_help(format!("{before}{}", examples(lines).ansi()))
}

/// For `assize` or for one stage's program.
pub fn with_help(command: Command) -> Command {
    if command.get_name() != "assize" {
        return with_examples(command);
    }
    let (header, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut listing = String::new();
    for (title, commands) in GROUPS {
        listing += &format!("{header}{title}:{header:#}\n");
        for (name, _) in commands {
            let about =
                command.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string).unwrap_or_default();
            listing += &format!("  {literal}{name:<12}{literal:#} {}\n", about.split(". ").next().unwrap_or_default());
        }
        listing.push('\n');
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{listing}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    command.help_template(template).after_help(examples(FIRST_STEPS)).mut_subcommands(with_examples)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::Assize;

    #[test]
    fn every_command_is_in_one_group_and_its_examples_parse() {
        let (command, grouped) =
            (crate::privacy::command::<Assize>(), || GROUPS.iter().flat_map(|(_, commands)| *commands));
        let mut names: [Vec<&str>; 2] =
            [command.get_subcommands().map(Command::get_name).collect(), grouped().map(|(name, _)| *name).collect()];
        names.iter_mut().for_each(|names| names.sort_unstable());
        assert_eq!(names[0], names[1]);
        for (name, line) in grouped().flat_map(|(name, lines)| lines.lines().map(move |line| (name, line))) {
            let parsed = command
                .clone()
                .try_get_matches_from(shlex::split(line).unwrap())
                .unwrap_or_else(|error| panic!("{line}: {error}"));
            assert_eq!(parsed.subcommand_name(), Some(*name));
        }
    }

    #[test]
    fn every_inner_command_has_an_example_that_parses() {
        let command = with_help(crate::privacy::command::<Assize>());
        for inner in command.get_subcommands().flat_map(Command::get_subcommands) {
            let help = inner.get_after_help().unwrap_or_else(|| panic!("{} has none", inner.get_name())).to_string();
            let words = shlex::split(help.lines().last().unwrap()).unwrap();
            command.clone().try_get_matches_from(words).unwrap_or_else(|error| panic!("{help}: {error}"));
        }
    }
}
