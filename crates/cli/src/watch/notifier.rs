//! Has the system's file notifications fill the inbox.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use assize_home::Home;
use assize_ingest::Places;
use notify::{Config, ErrorKind, Event, EventKindMask, PathOp, RecommendedWatcher, Watcher};

use super::inbox::{Change, Inbox};
use super::layout::Layout;
use crate::output;

/// Neither has reads or changes of owner, which a pass causes.
const OF_NAMES: EventKindMask = EventKindMask::CREATE.union(EventKindMask::REMOVE).union(EventKindMask::MODIFY_NAME);
const OF_CONTENTS: EventKindMask = OF_NAMES.union(EventKindMask::MODIFY_DATA);

pub struct Notifier<'a> {
    paths: &'a [PathBuf],
    home: &'a Home,
    inbox: Arc<Inbox>,
    /// The config's sources, as they were when it could last be read.
    configured: Vec<PathBuf>,
    layout: Arc<Layout>,
    watchers: Vec<RecommendedWatcher>,
    complaints: BTreeSet<String>,
}

impl<'a> Notifier<'a> {
    pub fn start(paths: &'a [PathBuf], home: &'a Home, inbox: Arc<Inbox>) -> anyhow::Result<Notifier<'a>> {
        let (configured, layout, watchers, complaints) = Default::default();
        let mut notifier = Notifier { paths, home, inbox, configured, layout, watchers, complaints };
        notifier.subscribe()?;
        Ok(notifier)
    }

    pub fn places(&self) -> usize {
        self.layout.places
    }

    /// Finds the places again. If that fails, the old subscriptions stay.
    pub fn renew(&mut self) {
        if let Err(error) = self.subscribe() {
            self.complain(format!("{error:#}"));
        }
    }

    fn subscribe(&mut self) -> anyhow::Result<()> {
        let layout = Arc::new(self.survey());
        let of_names = layout.clone();
        let mut names = self.watcher(OF_NAMES, move |path, _| of_names.name_change(path))?;
        let of_contents = layout.clone();
        let mut contents =
            self.watcher(OF_CONTENTS, move |path, is_removal| of_contents.content_change(path, is_removal))?;
        self.add(&mut names, layout.folders.keys().map(PathOp::watch_non_recursive).collect());
        self.add(&mut contents, layout.tops().map(PathOp::watch_recursive).collect());
        // The old ones end only now, so that nothing falls between.
        self.watchers = vec![names, contents];
        // A folder may have come before its parent was watched.
        if self.survey() != *layout {
            self.inbox.add(Change::Unknown);
        }
        self.layout = layout;
        Ok(())
    }

    fn survey(&mut self) -> Layout {
        // A pass says what is wrong with the config.
        if let Ok(sources) = self.home.sources() {
            self.configured = sources.iter().map(|source| self.home.locate(source)).collect();
        }
        Layout::of(&Places::of(self.paths, &self.configured), self.home.root(), &self.home.config_path())
    }

    fn watcher(
        &self,
        kinds: EventKindMask,
        meaning: impl Fn(PathBuf, bool) -> Option<Change> + Send + 'static,
    ) -> anyhow::Result<RecommendedWatcher> {
        let inbox = self.inbox.clone();
        let handle = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => {
                let changes = event.paths.into_iter().filter_map(|path| meaning(path, event.kind.is_remove()));
                changes.for_each(|change| inbox.add(change));
            }
            // Subscribing again repairs the fault, or names it.
            _ => inbox.add(Change::Unknown),
        };
        let config = Config::default().with_event_kinds(kinds).with_follow_symlinks(false);
        RecommendedWatcher::new(handle, config)
            .context("cannot get file notifications (on Linux, see fs.inotify.max_user_instances)")
    }

    /// One place that cannot be watched must not stop the watch of the rest.
    fn add(&mut self, watcher: &mut RecommendedWatcher, mut paths: Vec<PathOp>) {
        while let Err(failure) = watcher.update_paths(paths) {
            match failure.source.kind {
                ErrorKind::PathNotFound => {}
                ErrorKind::MaxFilesWatch => self.complain(
                    "too many folders to watch: changes in some go unnoticed until fs.inotify.max_user_watches is raised".into(),
                ),
                _ => self.complain(format!("changes will go unnoticed: {}", failure.source)),
            }
            paths = failure.remaining;
            if failure.origin.is_none() {
                break;
            }
        }
    }

    fn complain(&mut self, complaint: String) {
        if self.complaints.insert(complaint.clone()) {
            output::message(&complaint);
        }
    }
}
