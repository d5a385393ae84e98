//! The system's own scheduler: a systemd timer, a launchd agent or a Windows task.

use std::path::PathBuf;

use anyhow::Context;

use super::{Invocation, Offer, Part, call, replace, users_folder};

pub(super) struct Timer {
    files: Vec<(PathBuf, String)>,
    start: Vec<Vec<String>>,
    stop: Vec<String>,
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

impl Timer {
    pub fn new(assize: &Invocation, minutes: u8) -> anyhow::Result<Timer> {
        Ok(match std::env::consts::OS {
            "macos" => Timer::launchd(assize, minutes, users_folder()?),
            "windows" => Timer::task(assize, minutes),
            _ => Timer::systemd(assize, minutes, users_folder()?),
        })
    }

    fn systemd(assize: &Invocation, minutes: u8, home: PathBuf) -> Timer {
        let settings = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let folder = settings.unwrap_or_else(|| home.join(".config")).join("systemd/user");
        let quoted = |word: &str| {
            format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%").replace('$', "$$"))
        };
        let command = assize.words(&["run"]).into_iter().map(quoted).collect::<Vec<_>>().join(" ");
        let service = format!(
            "[Unit]\nDescription=assize run\n\n[Service]\nType=oneshot\nExecStart={command}\nNice=10\nStandardOutput=null\n"
        );
        let calendar = if minutes == 60 { "hourly".to_owned() } else { format!("*:0/{minutes}") };
        let timer = format!(
            "[Unit]\nDescription=assize run\n\n[Timer]\nOnCalendar={calendar}\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
        );
        let systemctl = |rest: &[&str]| words(&[&["systemctl", "--user"], rest].concat());
        Timer {
            files: vec![(folder.join("assize.service"), service), (folder.join("assize.timer"), timer)],
            start: vec![systemctl(&["daemon-reload"]), systemctl(&["enable", "--now", "assize.timer"])],
            stop: systemctl(&["disable", "--now", "assize.timer"]),
        }
    }

    fn launchd(assize: &Invocation, minutes: u8, home: PathBuf) -> Timer {
        let file = home.join("Library/LaunchAgents/assize.run.plist");
        let element = |word: &str| format!("<string>{}</string>", word.replace('&', "&amp;").replace('<', "&lt;"));
        let (command, seconds) =
            (assize.words(&["run"]).into_iter().map(element).collect::<String>(), u32::from(minutes) * 60);
        let text = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\"><dict>\n<key>Label</key><string>assize.run</string>\n\
             <key>ProgramArguments</key><array>{command}</array>\n<key>StartInterval</key><integer>{seconds}</integer>\n</dict></plist>\n"
        );
        let launchctl = |verb| words(&["launchctl", verb, &file.to_string_lossy()]);
        Timer { start: vec![launchctl("load")], stop: launchctl("unload"), files: vec![(file, text)] }
    }

    fn task(assize: &Invocation, minutes: u8) -> Timer {
        let (command, minutes) = (assize.for_shell(&["run"]), minutes.to_string());
        let create =
            words(&["schtasks", "/Create", "/F", "/TN", "assize", "/SC", "MINUTE", "/MO", &minutes, "/TR", &command]);
        Timer { files: Vec::new(), start: vec![create], stop: words(&["schtasks", "/Delete", "/F", "/TN", "assize"]) }
    }

    /// Returns whether there were any.
    fn remove_files(&self) -> anyhow::Result<bool> {
        let present: Vec<&PathBuf> = self.files.iter().map(|(path, _)| path).filter(|path| path.exists()).collect();
        present.iter().try_for_each(|path| {
            std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
        })?;
        Ok(!present.is_empty())
    }
}

impl Part for Timer {
    fn offers(&self) -> Vec<Offer> {
        let files =
            self.files.iter().map(|(path, text)| Offer { place: path.display().to_string(), text: text.clone() });
        let commands: Vec<String> = self.start.iter().map(|words| assize_platform::command_line(words)).collect();
        files.chain([Offer { place: "to start the timer".into(), text: commands.join("\n") }]).collect()
    }

    fn install(&self) -> anyhow::Result<String> {
        let is_new = self.files.iter().all(|(path, _)| !path.exists());
        self.files.iter().try_for_each(|(path, text)| replace(path, text))?;
        let started = self.start.iter().try_for_each(|words| call(words, "").map(drop));
        if started.is_err() && is_new {
            self.remove_files()?;
        }
        started.map(|()| "installed and started a timer".into()).context("the timer was not started: use --cron")
    }

    fn remove(&self) -> anyhow::Result<Option<String>> {
        let may_be_there = self.files.is_empty() || self.files.iter().any(|(path, _)| path.exists());
        // One that never started cannot be stopped, and its files still have to go.
        let was_stopped = may_be_there && call(&self.stop, "").is_ok();
        Ok((self.remove_files()? || was_stopped).then(|| "removed the timer".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scheduler_gets_an_odd_path_whole() {
        let assize = Invocation { program: vec!["/a b/assize".into()], home: "/x&%$y".into() };
        let service = &Timer::systemd(&assize, 15, "/u".into()).files[0].1;
        assert!(service.contains(r#"ExecStart="/a b/assize" "run" "--home" "/x&%%$$y""#), "{service}");
        let agent = &Timer::launchd(&assize, 15, "/u".into()).files[0].1;
        assert!(
            agent.contains("<string>/x&amp;%$y</string></array>") && agent.contains("<integer>900</integer>"),
            "{agent}"
        );
        assert!(Timer::task(&assize, 15).start[0].last().unwrap().contains("/a b/assize"));
    }
}
