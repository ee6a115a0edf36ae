//! Environments in a child process, which speak the protocol of `docs/protocol.md`.

mod declaration;
mod launcher;
mod live;
mod messages;
mod session;
mod starts;
mod table;

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, bail};
use kwik_mdp::Spec;

use self::declaration::Declaration;
pub(super) use self::launcher::{Kind, Launcher};
pub(super) use self::live::Live;
use self::session::Session;
use super::Identity;
use crate::global::Global;
use crate::print;

/// A program that has declared itself, and its processes that no run is using.
pub(crate) struct Program {
    launcher: Launcher,
    declared: Declaration,
    /// Starting Python takes far longer than a short run does.
    idle: Mutex<Vec<Session>>,
}

impl Program {
    pub(super) fn start(launcher: Launcher, global: &Global) -> anyhow::Result<Self> {
        let mut session = launcher.spawn()?;
        let declared = launcher.greet(&mut session)?;
        let bytes = 4.0 * declared.spec.states() as f64;
        global.check_memory("the environment's states", bytes)?;
        for warning in &declared.warnings {
            print::warning(format_args!("{}: {warning}", launcher.name()));
        }
        Ok(Self { launcher, declared, idle: Mutex::new(vec![session]) })
    }

    pub(super) fn name(&self) -> String {
        self.launcher.name()
    }

    pub(super) fn declared(&self) -> &Declaration {
        &self.declared
    }

    pub(super) fn identity(&self, declared: &Declaration, spec: &Spec) -> Identity {
        let name = declared.name.clone().unwrap_or_else(|| self.name());
        let (version, args) = (declared.version.clone(), self.launcher.args.clone());
        Identity::of_program(&name, version, args, spec, &declared.labels)
    }

    /// A process that has just answered `hello`, in the same way as the first did.
    fn session(&self) -> anyhow::Result<Session> {
        let idle = self.idle().pop();
        let mut session = match idle {
            Some(session) if session.is_unused() => return Ok(session),
            Some(session) => session,
            None => self.launcher.spawn()?,
        };
        let again = self.launcher.greet(&mut session).context("starting another run")?;
        let [first, again] = [&self.declared, &again].map(|d| self.identity(d, &d.spec));
        if let Some(difference) = first.difference(&again) {
            bail!(
                "{} is a different task each time it is made, so its runs cannot be compared: \
                 {difference}",
                self.name()
            );
        }
        Ok(session)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
