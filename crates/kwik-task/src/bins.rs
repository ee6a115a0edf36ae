//! Cutting continuous observations into states.

use std::num::{NonZeroU32, NonZeroU64};
use std::str::FromStr;

use kwik_runtime::{Context, Input, Result, invalid};
use kwik_table::Name;
use serde::{Deserialize, Serialize};

use crate::label_list::LabelList;

/// Into how many parts to cut each continuous number of an observation: one count for them all, or
/// one each. It parses from `N` or `N1,N2,...`, and deserialises from a number or a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "LabelList")]
pub struct Bins(Vec<NonZeroU32>);

impl FromStr for Bins {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = |part: &str| {
            part.trim().parse().ok().filter(|count: &NonZeroU32| count.get() <= 10_000)
        };
        let counts: Option<_> = text.split(',').map(count).collect();
        counts.map(Self).ok_or("expected a number of parts from 1 to 10000, or one for each continuous observation, as in 6 or 1,1,6,12")
    }
}

impl TryFrom<LabelList> for Bins {
    type Error = &'static str;

    fn try_from(list: LabelList) -> Result<Self, Self::Error> {
        list.joined().parse()
    }
}

/// Where each number of an observation is cut, in rising order; `None` for a discrete one. A
/// number's bin is how many of its cuts are at or below it.
pub type Cuts = Vec<Option<Vec<f64>>>;

/// The cuts that a policy file keeps, if its states are bins. A pipe can be read only once, and that
/// is for its actions, so it has none.
///
/// # Errors
/// If the file cannot be read, or its cuts are lost or out of order.
pub fn read_cuts(policy: &Input, context: &Context) -> Result<Option<Cuts>> {
    if matches!(policy, Input::Path(path) if !path.is_file()) {
        return Ok(None);
    }
    let mut table = policy.open(&[Name::required("state").or(&["idstate"])], context)?;
    let Some(column) = table.find("cuts") else { return Ok(None) };
    while let Some(row) = table.next_row()? {
        if !row.is_missing(column) {
            let cuts = serde_json::from_str::<Cuts>(row.text(column)).ok();
            let rising = cuts.filter(|cuts| cuts.iter().flatten().all(|part| part.is_sorted()));
            let fault = "expected a list of rising cuts for each number of an observation";
            return Ok(Some(rising.ok_or_else(|| row.error(column, fault))?));
        }
    }
    Err(invalid!("{} has a column `cuts`, but not the row that filled it", table.file()))
}

/// The `action_bins` that a policy file was learnt with, if it says and is no pipe.
///
/// # Errors
/// If the file cannot be read.
pub fn read_action_bins(policy: &Input, context: &Context) -> Result<Option<NonZeroU64>> {
    if matches!(policy, Input::Path(path) if !path.is_file()) {
        return Ok(None);
    }
    let mut table = policy.open(&[Name::required("state").or(&["idstate"])], context)?;
    let Some(column) = table.find("action_bins") else { return Ok(None) };
    let bins = table.next_row()?.map(|row| row.count(column)).transpose()?;
    Ok(bins.and_then(NonZeroU64::new))
}
