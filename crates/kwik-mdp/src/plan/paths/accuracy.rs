//! How closely one block must be solved, for the whole table to meet its tolerance.

use super::process::Place;
use crate::plan::{Control, NEGLIGIBLE};

/// The error that a block may add to that of its exits.
#[derive(Clone, Copy)]
pub(super) struct Accuracy {
    pub(super) own: Allowance,
    /// The largest errors of its exits.
    pub(super) inherited: Allowance,
}

/// An error, as an amount and as a share of the value. The share is 0 where it is not asked for.
#[derive(Clone, Copy, Default)]
pub(super) struct Allowance {
    pub(super) amount: f64,
    share: f64,
}

impl Accuracy {
    /// The whole tolerance.
    pub(super) fn new(control: &Control) -> Self {
        let own = Allowance { amount: control.tolerance, share: control.relative };
        Self { own, inherited: Allowance::default() }
    }

    #[inline]
    pub(super) fn inherit(&mut self, exit: &Place) {
        let (Place::Worth(worth), Allowance { amount, share }) = (exit, &mut self.inherited) else {
            return;
        };
        *amount = amount.max(worth.error);
        if worth.error > *share * worth.value.abs() + NEGLIGIBLE {
            *share = worth.error / worth.value.abs().max(NEGLIGIBLE);
        }
    }

    /// What a block with this `size`, as a share of the table, may use. Half of the tolerance is
    /// divided by size, and a little of the rest goes to each block for as long as it lasts.
    pub(super) fn for_block(self, size: f64) -> Self {
        let part = |own: f64, used: f64| (own * size / 2.0).max((0.4 * own - used) / 16.0);
        let Self { own, inherited } = self;
        let (amount, share) =
            (part(own.amount, inherited.amount), part(own.share, inherited.share));
        Self { own: Allowance { amount, share }, inherited }
    }

    /// The error that may be added to a value of this size.
    #[inline]
    pub(super) fn added_to(&self, value: f64) -> f64 {
        match self.own {
            Allowance { amount, share: 0.0 } => amount,
            Allowance { share, .. } => share * value.abs() + NEGLIGIBLE,
        }
    }

    /// The error that it may have in all.
    #[inline]
    pub(super) fn allowed(&self, value: f64) -> f64 {
        let Allowance { amount, share } = self.inherited;
        let inherited = if self.own.share > 0.0 { amount.min(share * value.abs()) } else { amount };
        inherited + self.added_to(value)
    }

    /// The same for any value, as a method that works in amounts needs it.
    pub(super) fn amount(&self) -> f64 {
        self.inherited.amount + self.own.amount
    }
}
