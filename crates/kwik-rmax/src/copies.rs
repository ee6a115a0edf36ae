//! A run in several copies of an environment, which step together.

use std::ops::ControlFlow;

use kwik_certify::Transition;
use kwik_mdp::Copies;

use crate::run::{Run, RunError, Stopped};

/// One copy's step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CopyStep {
    /// Which copy took it.
    pub copy: usize,
    /// Its place in the episode, from 0.
    pub step: u64,
    /// What happened.
    pub transition: Transition,
    /// Whether the environment cut the episode short.
    pub truncated: bool,
}

impl Run {
    /// As [`advance_with`](Self::advance_with), with an episode under way in each copy. An
    /// interruption waits until every copy has taken its step.
    ///
    /// # Errors
    /// The environment fails, or contradicts what was declared.
    pub fn advance_copies<E: Copies + ?Sized>(
        &mut self,
        environment: &mut E,
        steps: u64,
        mut watch: impl FnMut(&CopyStep) -> ControlFlow<()>,
    ) -> Result<Stopped, RunError<E::Error>> {
        self.prepare_for(environment)?;
        let mut interrupted = false;
        loop {
            if let Some(stopped) = self.stopped(steps, interrupted) {
                return Ok(stopped);
            }
            let actions = self.choose_for_copies(environment, steps - self.steps())?;
            let taken = environment.step_copies(&actions).map_err(RunError::Environment)?;
            self.add_new_states(environment.spec())?;
            for (copy, (action, step)) in actions.into_iter().zip(taken).enumerate() {
                self.agent.switch_episode(copy);
                let (Some(action), Some(step), Some(position), false) =
                    (action, step, self.agent.position(), self.agent.is_certified())
                else {
                    self.cut_episode();
                    continue;
                };
                interrupted |=
                    watch(&CopyStep { copy, ..self.learn(position, action, step)? }).is_break();
            }
        }
    }

    /// An action for at most `most` copies. One that cannot begin its next episode yet gets none.
    fn choose_for_copies<E: Copies + ?Sized>(
        &mut self,
        environment: &mut E,
        most: u64,
    ) -> Result<Vec<Option<usize>>, RunError<E::Error>> {
        let (mut actions, mut waiting) = (vec![None; environment.copies()], Vec::new());
        let mut left = most;
        let mut choose = |run: &mut Self, environment: &E, copy: usize, state| {
            if left > 0 {
                left -= 1;
                actions[copy] = Some(run.choose(state, environment.mask_of(copy))?);
            }
            Ok::<_, RunError<E::Error>>(())
        };
        for copy in 0..environment.copies() {
            self.agent.switch_episode(copy);
            match self.going_on().filter(|it| environment.state_of(copy) == Some(it.0)) {
                Some((state, _)) => choose(self, environment, copy, state)?,
                None => waiting.push(copy),
            }
        }
        if !waiting.is_empty() {
            environment.reset_copies(&waiting).map_err(RunError::Environment)?;
            self.add_new_states(environment.spec())?;
        }
        for copy in waiting {
            if let Some(state) = environment.state_of(copy) {
                self.agent.switch_episode(copy);
                self.begin(state)?;
                choose(self, environment, copy, state)?;
            }
        }
        Ok(actions)
    }
}
