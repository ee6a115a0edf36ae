//! A sign of life during one long library call.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

/// It is drawn only on a terminal, and cleared when dropped. Print nothing meanwhile.
pub(super) fn spinner(activity: &'static str) -> ProgressBar {
    let spinner =
        ProgressBar::new_spinner().with_message(activity).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}
