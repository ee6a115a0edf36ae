//! The sizes that kwik refuses at once, rather than running out of memory later.

use std::sync::LazyLock;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::print;

pub(crate) const STATES: Limit = Limit { max: 10_000_000, unit: "states" };
pub(crate) const ROWS: Limit = Limit { max: 100_000_000, unit: "table rows" };
pub(crate) const FEATURES: Limit = Limit { max: 1_000, unit: "features" };
pub(crate) const LINE_BYTES: Limit = Limit { max: 1 << 20, unit: "bytes (1 MiB) a line" };

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limit {
    pub(crate) max: u64,
    unit: &'static str,
}

impl Limit {
    pub(crate) fn check(self, amount: u64) -> anyhow::Result<()> {
        anyhow::ensure!(amount <= self.max, "{} is over {self}", print::count(amount));
        Ok(())
    }
}

impl std::fmt::Display for Limit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the limit of {} {}", print::count(self.max), self.unit)
    }
}

/// Three quarters of the tightest cap on this process, or 8 GB where the system tells of none.
pub(crate) fn default_memory() -> f64 {
    static BYTES: LazyLock<f64> = LazyLock::new(|| {
        let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let system = System::new_with_specifics(memory).ok();
        let installed = system.as_ref().map(System::total_memory);
        let container = system.and_then(|system| Some(system.cgroup_limits()?.total_memory));
        let caps = [installed, container, address_space()].into_iter().flatten();
        caps.filter(|&bytes| bytes > 0).min().map_or(8e9, |bytes| 0.75 * bytes as f64)
    });
    *BYTES
}

#[cfg(unix)]
fn address_space() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}
