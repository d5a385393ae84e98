//! Where names are found: in what a session says of itself, and in text whose form shows that a word is a name.

use assize_event::wire::{Project, SessionBegin};
use assize_text::{path, pattern};
use serde_json::Value;

use crate::{Redactor, Sort, each_text, places};

impl Redactor {
    pub fn learn(&mut self, name: &str, sort: Sort) {
        self.aliases.seek(name, sort);
    }

    pub fn learn_session(&mut self, begin: &SessionBegin, project: &Project) {
        self.learn_from(&begin.source);
        project.root.iter().for_each(|root| self.learn_folder(root));
        // A folder within the project, such as `frontend`, names nothing.
        let is_inner = |cwd: &&String| project.root.as_ref().is_some_and(|root| path::is_within(cwd, root));
        begin.cwd.iter().filter(|cwd| !is_inner(cwd)).for_each(|cwd| self.learn_folder(cwd));
        self.learn(&project.name, Sort::Project);
        if !path::is_absolute(&project.id) && project.id.contains('/') {
            let sorts = std::iter::once(Sort::Host).chain(std::iter::repeat(Sort::Name));
            project.id.split('/').zip(sorts).for_each(|(part, sort)| self.learn(part, sort));
        }
    }

    /// A project's folder, each part of which is a name.
    pub(crate) fn learn_folder(&mut self, folder: &str) {
        let parts: Vec<&str> = folder.split(['/', '\\']).filter(|part| !part.is_empty()).collect();
        let is_user = |at: usize| at > 0 && matches!(parts[at - 1], "home" | "Users");
        for (at, part) in parts.iter().enumerate() {
            let sort = if at + 1 == parts.len() { Sort::Project } else { Sort::Dir };
            self.learn(part, if is_user(at) { Sort::User } else { sort });
        }
        // What lies in a user's own folder is not a project's.
        if !parts.is_empty() && !is_user(parts.len() - 1) && !matches!(parts[..], ["root" | "tmp"]) {
            self.folders.insert(folder.trim_end_matches(['/', '\\']).to_owned());
        }
    }

    pub(crate) fn learn_from_json(&mut self, value: &Value) {
        each_text(value, "", &mut |text| self.learn_from(text));
    }

    pub(crate) fn learn_from(&mut self, text: &str) {
        for found in pattern!(r"(?:^|[^A-Za-z0-9])(?:/home/|/Users/|\\+Users\\+)([\pL0-9._-]+)(…?)").captures_iter(text)
        {
            found[2].is_empty().then(|| self.learn(&found[1], Sort::User));
        }
        let people = pattern!(
            r"(?:Author|Committer|Commit|-[Bb]y|From|author|committer):? +(\pL[\pL .'-]{1,50}) \\?<",
            r#"|user\.name(?:=| +\\?["'])(\pL[\pL .'-]*\pL)"#,
        );
        for found in people.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2))) {
            // A model's name is no person's.
            if !found.as_str().starts_with("Claude") {
                std::iter::once(found.as_str())
                    .chain(found.as_str().split(' '))
                    .for_each(|name| self.learn(name, Sort::Person));
            }
        }
        let logins = pattern!(
            r"(?m)(?:(?:^|[;&|$`] ?)ssh(?: -[ipoFJlLR] ?\S+| -[a-zA-Z]+)* (?:([\w.]+)@)?([A-Za-z][\w.-]*)",
            r"|(?:^|[ \t])([a-z][\w.]*)@([A-Za-z][\w.-]*):[~/])",
        );
        for found in logins.captures_iter(text) {
            found.get(1).or(found.get(3)).inspect(|user| self.learn(user.as_str(), Sort::User));
            let host = found.get(2).or(found.get(4)).filter(|host| !places::is_public(host.as_str()));
            host.inspect(|host| self.learn(host.as_str(), Sort::Host));
        }
    }
}
