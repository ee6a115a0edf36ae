//! A program, and its processes between runs.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kwik_mdp::Spec;
use kwik_runtime::{Error, Located, Result, ensure, invalid, usage};
use kwik_task::Labels;
use kwik_task::option_names::{ACTION_BINS, BINS};

use super::declaration::Declaration;
use super::launcher::{Launcher, ProgramKind};
use super::openings::{Opening, Openings};
use super::session::Session;
use crate::identity::Identity;

/// A program that has declared itself, and its processes that no run is using.
pub struct Program {
    pub(super) launcher: Launcher,
    pub(super) declared: Declaration,
    /// Starting Python takes far longer than a short run does.
    idle: Mutex<Vec<Session>>,
    openings: Mutex<Openings>,
    /// Whether its processes add to one run. Separate runs may each draw their own settings.
    is_shared: AtomicBool,
}

impl Program {
    pub(crate) fn start(mut launcher: Launcher) -> Result<Self> {
        let mut session = launcher.spawn()?;
        let declared = launcher.greet(&mut session)?;
        // Later processes take the cuts that the first one chose.
        launcher.options.cuts.clone_from(&declared.cuts);
        let context = &launcher.context;
        if launcher.options.bins.is_some() && declared.cuts.is_none() {
            return Err(usage!(
                "{} takes no {BINS}; they are for Gymnasium environments",
                launcher.name()
            ));
        }
        ensure!(
            launcher.options.action_bins.is_none()
                || declared.labels.forms().action_array.is_some(),
            usage!("{} takes no {ACTION_BINS}; they are for a Box of actions", launcher.name())
        );
        let bytes = 4.0 * declared.spec.states() as f64;
        context.check_memory("the environment's states", bytes)?;
        for warning in &declared.warnings {
            context.warning(format_args!("{}: {warning}", launcher.name()));
        }
        let (openings, is_shared) = Default::default();
        Ok(Self { launcher, declared, idle: Mutex::new(vec![session]), openings, is_shared })
    }

    pub(crate) fn name(&self) -> String {
        self.launcher.name()
    }

    pub(crate) fn is_hosted(&self) -> bool {
        matches!(self.launcher.kind, ProgramKind::Hosted(_))
    }

    pub(crate) fn declared(&self) -> &Declaration {
        &self.declared
    }

    pub(crate) fn identity(
        &self,
        declared: &Declaration,
        spec: &Spec,
        labels: &Labels,
    ) -> Identity {
        let name = declared.name.clone().unwrap_or_else(|| self.name());
        let (version, args) = (declared.version.clone(), self.launcher.args.clone());
        let mut identity = Identity::of_program(&name, version, args, spec, labels);
        identity.action_bins = labels.forms().action_bins;
        identity.cuts.clone_from(&declared.cuts);
        identity.settings.clone_from(&declared.settings);
        identity
    }

    /// Says that its processes are the workers of one run.
    pub fn share(&self) {
        self.is_shared.store(true, Relaxed);
    }

    /// Compares the first steps under one seed with those under others.
    ///
    /// # Errors
    /// As [`Program::check_unrepeated`].
    pub fn compare(&self, opening: &Opening) -> Result<()> {
        // Bins can make a task with no randomness at all look random.
        if self.declared.cuts.is_none() {
            self.openings().compare(opening);
        }
        self.check_unrepeated()
    }

    /// The opening for a later process to compare its own with.
    pub fn opening(&self) -> Option<Opening> {
        self.openings().longest().cloned()
    }

    /// Checks that each seed has given draws of its own.
    ///
    /// # Errors
    /// If two gave the very same random steps.
    pub fn check_unrepeated(&self) -> Result<()> {
        ensure!(
            !self.openings().has_repeat,
            Error::Contradiction(format!(
                "{} took the very same random steps under two seeds, which would be counted twice; \
                 it must draw all its random numbers from the seed that `reset` is given, and its \
                 state must hold all else that decides a step",
                self.name()
            ))
        );
        Ok(())
    }

    fn openings(&self) -> MutexGuard<'_, Openings> {
        self.openings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A process that has just answered `hello`, in the same way as the first did.
    pub(super) fn session(&self) -> Result<Session> {
        let idle = self.idle().pop();
        let mut session = match idle {
            Some(session) if session.is_unused() => return Ok(session),
            Some(session) => session,
            None if self.is_hosted() => return Err(invalid!("{} is in use already", self.name())),
            None => self.launcher.spawn()?,
        };
        let again = self.launcher.greet(&mut session).at("starting another run")?;
        let [mut first, again] =
            [&self.declared, &again].map(|d| self.identity(d, &d.spec, &d.labels));
        if !self.is_shared.load(Relaxed) {
            first.settings.clear();
        }
        if let Some(difference) = first.difference(&again) {
            return Err(invalid!(
                "{} is a different task each time it is made, so its runs cannot be compared: \
                 {difference}",
                self.name()
            ));
        }
        Ok(session)
    }

    /// Ends the idle processes, and fails if one had a reply left over or repeated its draws.
    pub(crate) fn finish(&self) -> Result<()> {
        std::mem::take(&mut *self.idle()).into_iter().try_for_each(Session::finish)?;
        self.check_unrepeated()
    }

    pub(super) fn idle(&self) -> MutexGuard<'_, Vec<Session>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
