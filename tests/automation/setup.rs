//! `assize setup`, against stand-ins for `crontab` and `systemctl`.

use serde_json::{Value, json};

use crate::support::{Machine, Ran, Transcript};

const CRONTAB: &str = r#"#!/bin/sh
if [ "$1" = - ]; then cat > "$HOME/crontab"; elif [ -f "$HOME/broken" ]; then echo 'Permission denied' >&2; exit 1
elif [ -f "$HOME/crontab" ]; then cat "$HOME/crontab"; else echo 'no crontab for you' >&2; exit 1; fi
"#;

impl Machine {
    pub fn with_schedulers(self) -> Machine {
        self.write("bin/crontab", CRONTAB);
        self.write("bin/systemctl", "#!/bin/sh\necho \"$*\" >> \"$HOME/systemctl\"; test ! -f \"$HOME/broken\"\n");
        self.shell("chmod +x bin/*").ok();
        self
    }

    fn setup(&self, flags: &str) -> Ran {
        self.shell(&format!("PATH=$PWD/bin:$PATH assize setup {flags}"))
    }
}

#[test]
fn without_install_it_only_prints() {
    let machine = Machine::new().with_schedulers();
    let text = machine.setup("").ok();
    assert!(
        ["OnCalendar=*:0/15", "*/15 * * * *", ".claude/settings.json", ".codex/hooks.json", "AfterAgent"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    assert_eq!(machine.setup("--cron --format json").json()["offers"].as_array().unwrap().len(), 1);
    assert_eq!(machine.shell("ls -A").ok(), "bin\n");
    machine.setup("--install").fails(2, "say what to install");
    machine.setup("--hooks --install").fails(1, "name one");
}

#[test]
fn hooks_come_and_go_and_all_other_settings_stay() {
    let machine = Machine::new().with_schedulers();
    let own = json!({"model": "m", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "assize status | say"}]}], "PreToolUse": []}, "env": {"A": "é"}});
    machine.write("dotfiles/claude.json", format!("\u{feff}{own}"));
    machine.shell("mkdir .claude .codex && ln -s ../dotfiles/claude.json .claude/settings.json && chmod 640 dotfiles/claude.json").ok();
    machine.setup("--hooks --install").ok();
    machine.setup("--hooks --hand-back --install --home \"it's here\"").ok();
    let read = |file| serde_json::from_str::<Value>(&machine.read(file)).unwrap();
    let groups = read("dotfiles/claude.json")["hooks"]["Stop"].as_array().unwrap().clone();
    assert_eq!((groups.len(), &groups[0]), (2, &own["hooks"]["Stop"][0]));
    assert!(read(".codex/hooks.json")["hooks"]["Stop"].is_array() && !machine.path(".gemini").exists());

    machine.save(&Transcript::with_lie("liar"));
    let answer = machine
        .shell(&format!(
            r#"echo '{{"transcript_path": "in/liar.jsonl"}}' | {}"#,
            groups[1]["hooks"][0]["command"].as_str().unwrap()
        ))
        .json();
    assert!(answer["decision"] == "block" && machine.path("it's here").is_dir());

    machine.setup("--remove").ok();
    assert_eq!((read("dotfiles/claude.json").to_string(), read(".codex/hooks.json")), (own.to_string(), json!({})));
    assert_eq!(machine.shell("test -L .claude/settings.json && stat -c %a dotfiles/claude.json").ok(), "640\n");
    assert!(machine.setup("--remove").ok().contains("nothing of assize's was installed"));

    for odd in ["{\n  // mine\n}", "[]", r#"{"hooks": {"AfterAgent": 1}}"#] {
        machine.write(".gemini/settings.json", odd);
        machine.setup("--hooks gemini-cli --install").fails(1, "was left as it is");
        assert_eq!(machine.read(".gemini/settings.json"), odd);
    }
}

#[test]
fn the_crontab_keeps_its_other_lines() {
    let (machine, own) = (Machine::new().with_schedulers(), "MAILTO=''\n\n0 3 * * * backup # assize is next\n");
    machine.setup("--cron --install").ok();
    machine.write("crontab", own.to_owned() + &machine.read("crontab"));
    machine.setup("--cron --every 5 --install").ok();
    let added = machine.read("crontab").strip_prefix(own).unwrap().strip_prefix("*/5 * * * * ").unwrap().to_owned();
    machine.write(".claude/projects/shop/liar.jsonl", Transcript::with_lie("liar").text());
    machine.shell(&format!("unset ASSIZE_HOME; PATH=; {added}")).ok();
    assert!(added.lines().count() == 1 && machine.path("state/audits/1.md").exists());

    machine.write("broken", "");
    machine.setup("--cron --install").fails(1, "Permission denied");
    machine.shell("rm broken").ok();
    machine.setup("--cron --remove").ok();
    assert_eq!(machine.read("crontab"), own);
}

#[test]
fn a_schedule_finds_the_folder_that_a_variable_has_moved() {
    let machine = Machine::new().with_schedulers();
    machine.write("my agent/projects/shop/liar.jsonl", Transcript::with_lie("liar").text());
    machine
        .shell("CLAUDE_CONFIG_DIR=\"$PWD/my agent\" PATH=$PWD/bin:$PATH assize setup --cron --every 1h --install")
        .ok();
    machine.shell(machine.read("crontab").strip_prefix("0 * * * * ").unwrap()).ok();
    assert!(machine.path("state/audits/1.md").exists());
    machine.setup("--cron --every 45").fails(2, "divide an hour");
}

#[test]
fn a_part_that_fails_does_not_hide_the_others() {
    let machine = Machine::new().with_schedulers();
    machine.write(".gemini/settings.json", "// mine");
    let ran = machine.setup("--cron --hooks gemini-cli,codex --install").fails(1, "was left as it is");
    assert!(ran.out.contains("crontab") && machine.path(".codex/hooks.json").exists(), "{}", ran.out);
}

#[test]
#[cfg(target_os = "linux")]
fn a_timer_is_started_or_leaves_nothing_behind() {
    let machine = Machine::new().with_schedulers();
    machine.setup("--timer --every 60 --install").ok();
    assert!(machine.read(".config/systemd/user/assize.timer").contains("OnCalendar=hourly"));
    machine.setup("--timer --remove").ok();
    assert_eq!(
        machine.read("systemctl"),
        "--user daemon-reload\n--user enable --now assize.timer\n--user disable --now assize.timer\n"
    );
    machine.write("broken", "");
    machine.setup("--timer --install").fails(1, "use --cron");
    assert_eq!(machine.shell("ls -A .config/systemd/user").ok(), "");
}
