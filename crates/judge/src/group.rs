//! An analyst has a process group of its own, so that what it starts ends with it.

use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, Once};

use assize_platform::{Ending, end_group, in_own_group, on_interrupt};

use crate::locked;

/// A leader is taken off this list before it is reaped, so no number here can belong to another process.
static LEADERS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(end_all_on_interrupt);
    let mut leaders = locked(&LEADERS);
    in_own_group(command).spawn().inspect(|child| leaders.push(child.id()))
}

pub(crate) fn end(child: &Child) {
    locked(&LEADERS)
        .extract_if(.., |leader| *leader == child.id())
        .for_each(|leader| end_group(leader, Ending::Forced));
}

/// The terminal's Ctrl-C reaches only our own group.
fn end_all_on_interrupt() {
    let _ = on_interrupt(|end_this_process| {
        let leaders = locked(&LEADERS);
        leaders.iter().for_each(|&leader| end_group(leader, Ending::Forced));
        end_this_process();
    });
}
