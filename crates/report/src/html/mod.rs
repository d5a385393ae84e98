//! HTML, for the report as one file and for the panel. maud escapes every value, and none is ever put in unescaped.

mod finding;
mod light;
mod page;
mod text;
mod work;

pub use finding::{arguments, finding_heading, opinion, quotes, rule_then, severity, status};
pub use light::{Light, lights};
pub use page::report_html;
pub use text::{Tone, badge, block, brief, line, marked, time, title, verdict, with_code};
pub use work::{overlaps, projects, test_lights, tests_badge};

pub const STYLE: &str = include_str!("style.css");
