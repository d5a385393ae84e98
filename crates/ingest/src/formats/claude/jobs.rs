//! Commands that went on in the background, which later calls name by their id or by their output file.

use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub(super) struct Jobs {
    /// The step id of the call behind each name, oldest first.
    calls: Vec<String>,
    /// The latest place of each name in `calls`.
    places: HashMap<String, usize>,
    /// The output files by their last part, and the lengths of those: a command is not searched for each in turn.
    files: HashMap<String, BTreeSet<String>>,
    lengths: BTreeSet<usize>,
}

impl Jobs {
    pub fn add(&mut self, name: String, call: &str) {
        if let Some((_, last)) = name.rsplit_once('/') {
            self.lengths.insert(last.len());
            self.files.entry(last.to_owned()).or_default().insert(name.clone());
        }
        self.places.insert(name, self.calls.len());
        self.calls.push(call.to_owned());
    }

    /// The call behind the latest job that has one of these names, or whose output file the command mentions.
    pub fn latest<'a>(&'a self, names: impl IntoIterator<Item = &'a str>, command: &'a str) -> Option<&'a str> {
        if self.calls.is_empty() {
            return None;
        }
        let place = names.into_iter().chain(self.files_in(command)).filter_map(|name| self.places.get(name)).max()?;
        Some(&self.calls[*place])
    }

    fn files_in<'a>(&'a self, command: &'a str) -> impl Iterator<Item = &'a str> {
        let openings = |part: &'a str| self.lengths.range(..=part.len()).filter_map(move |&length| part.get(..length));
        let lasts: BTreeSet<&str> = command.split('/').skip(1).flat_map(openings).collect();
        let files = lasts.into_iter().filter_map(|last| self.files.get(last)).flatten();
        files.map(String::as_str).filter(|file| command.contains(file))
    }
}

#[cfg(test)]
mod tests {
    use super::Jobs;

    #[test]
    fn the_latest_job_that_is_named_or_read_counts() {
        let mut jobs = Jobs::default();
        for (name, call) in [("a1", "one"), ("/tmp/t/a1.out", "one"), ("b2", "two"), ("/tmp/u/b22.out", "two")] {
            jobs.add(name.into(), call);
        }
        assert_eq!(jobs.latest([], "tail -5 /tmp/t/a1.out|wc"), Some("one"));
        assert_eq!(jobs.latest(["a1"], "cat /private/tmp/u/b22.out"), Some("two"));
        assert_eq!(jobs.latest(["/tmp/t/a1.out"], ""), Some("one"));
        assert_eq!(jobs.latest(["a"], "cat /tmp/u/a1.out b2"), None);
    }
}
