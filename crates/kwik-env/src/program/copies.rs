//! A vector environment, whose copies step together.

use kwik_mdp::{Copies, Step};
use kwik_runtime::{Result, ensure, invalid};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::instance::ProgramInstance;

/// A reply for each copy that was asked about, or null for one that did not move.
#[derive(Deserialize)]
struct Replies<T> {
    copies: Vec<Option<T>>,
}

impl ProgramInstance {
    fn ask_copies<T: DeserializeOwned>(
        &mut self,
        count: usize,
        request: std::fmt::Arguments<'_>,
    ) -> Result<Vec<Option<T>>> {
        let Replies { copies } = self.ask(request)?;
        let found = copies.len();
        ensure!(found == count, invalid!("{found} of {count} copies replied"));
        Ok(copies)
    }
}

impl Copies for ProgramInstance {
    fn copies(&self) -> usize {
        self.lanes.len()
    }

    fn state_of(&self, copy: usize) -> Option<usize> {
        self.lanes[copy].state
    }

    fn mask_of(&self, copy: usize) -> Option<&[bool]> {
        Some(&self.lanes[copy].mask[..]).filter(|mask| !mask.is_empty())
    }

    fn reset_copies(&mut self, copies: &[usize]) -> Result<()> {
        let seed = self.seed.take().map_or(String::new(), |seed| format!(r#","seed":{seed}"#));
        let request = format_args!(r#"{{"op":"reset","copies":{copies:?}{seed}}}"#);
        for (&copy, start) in copies.iter().zip(self.ask_copies(copies.len(), request)?) {
            self.lanes[copy].state = None;
            start.map(|start| self.begin(copy, start)).transpose()?;
        }
        Ok(())
    }

    fn step_copies(&mut self, actions: &[Option<usize>]) -> Result<Vec<Option<Step>>> {
        let request = format_args!(r#"{{"op":"step","actions":{}}}"#, json!(actions));
        let replies = self.ask_copies(self.lanes.len(), request)?;
        let mut steps = Vec::with_capacity(replies.len());
        for (copy, (action, reply)) in actions.iter().zip(replies).enumerate() {
            let Some((action, reply)) = action.zip(reply) else {
                self.lanes[copy].state = None;
                steps.push(None);
                continue;
            };
            let (from, (step, mask)) = (self.leave(copy, action)?, self.read_step(reply)?);
            steps.push(Some(self.arrive(copy, from, step, mask)?));
        }
        Ok(steps)
    }
}
