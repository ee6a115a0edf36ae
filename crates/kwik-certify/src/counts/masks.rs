//! Actions that the environment does not allow.

use super::{Counts, check_state};
use crate::error::Error;

impl Counts {
    /// Notes which of the actions of `state` may be taken. The others are never chosen, and no
    /// bound counts on them. Says whether the mask is new.
    ///
    /// # Errors
    /// The mask has the wrong length, allows nothing, differs from an earlier one of the same
    /// state, or bars an action that was taken. No certificate is given after that.
    #[inline]
    pub fn set_mask(&mut self, state: usize, allowed: &[bool]) -> Result<bool, Error> {
        if self.mask(state) == Some(allowed) {
            return Ok(false);
        }
        self.check_mask(state, allowed).inspect_err(|_| self.contradicted = true)?;
        self.allowed.resize(self.spec.pairs(), true);
        self.has_mask.resize(self.spec.states(), false);
        self.allowed[self.spec.pairs_of(state)].copy_from_slice(allowed);
        self.has_mask[state] = true;
        Ok(true)
    }

    /// Whether each action of `state` may be taken, if that has been said.
    #[inline]
    pub fn mask(&self, state: usize) -> Option<&[bool]> {
        self.has_mask.get(state)?.then(|| &self.allowed[self.spec.pairs_of(state)])
    }

    /// The states that have a mask, each with it.
    pub fn masks(&self) -> impl Iterator<Item = (usize, &[bool])> {
        (0..self.has_mask.len()).filter_map(|state| Some((state, self.mask(state)?)))
    }

    /// Whether `pair` is not known to be barred.
    #[inline]
    pub fn is_allowed(&self, pair: usize) -> bool {
        self.allowed.get(pair) != Some(&false)
    }

    /// The actions of `state` that are not known to be barred, each with its pair.
    #[inline]
    pub fn allowed(&self, state: usize) -> impl Iterator<Item = (usize, usize)> {
        self.spec.pairs_of(state).enumerate().filter(|&(_, pair)| self.is_allowed(pair))
    }

    /// `action`, or the first allowed one if it is barred or the state has no such action.
    #[inline]
    pub fn or_first_allowed(&self, state: usize, action: usize) -> usize {
        match self.mask(state) {
            Some(mask) if mask.get(action) != Some(&true) => {
                mask.iter().position(|&allowed| allowed).unwrap_or(action)
            }
            None if action >= self.spec.actions(state) => 0,
            _ => action,
        }
    }

    fn check_mask(&self, state: usize, allowed: &[bool]) -> Result<(), Error> {
        check_state(&self.spec, state)?;
        if allowed.len() != self.spec.actions(state) || !allowed.contains(&true) {
            return Err(Error::MaskShape { state, actions: self.spec.actions(state) });
        }
        let conflicts = |action: usize| match self.mask(state) {
            Some(earlier) => earlier[action] != allowed[action],
            None => !allowed[action] && self.tries(state, action) > 0,
        };
        let conflict = (0..allowed.len()).find(|&action| conflicts(action));
        conflict.map_or(Ok(()), |action| Err(Error::Barred { state, action }))
    }
}
