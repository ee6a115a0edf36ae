//! Categories and actions as people type them: `North`, `north` and `ｎｏｒｔｈ`.

use foldhash::HashMap;
use kwik_report::safe;
use kwik_runtime::{Result, ensure, invalid};
use kwik_table::usual_width;

/// In fewer letters, or beside digits, case may carry a meaning, as in the genotypes `AA` and `Aa`.
const SHORTEST_WORD: usize = 3;

/// Known labels, by what is left of each without its case, its width and a last full stop.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Spellings(HashMap<String, String>);

fn key(label: &str) -> String {
    usual_width(label).trim_end_matches('.').to_lowercase()
}

impl Spellings {
    /// Of labels that are spelled alike, the first stands for them all.
    pub(crate) fn new(labels: &[impl AsRef<str>]) -> Self {
        Self(labels.iter().rev().map(|it| (key(it.as_ref()), it.as_ref().into())).collect())
    }

    /// The known label that `typed` stands for, or an error if it may as well be another.
    pub(crate) fn find(&self, typed: &str) -> Result<Option<&str>> {
        let Some(known) = self.0.get(&key(typed)) else { return Ok(None) };
        let letters = typed.chars().filter(|it| it.is_alphabetic()).count();
        let is_word = letters >= SHORTEST_WORD && !typed.contains(char::is_numeric);
        ensure!(
            is_word || usual_width(known) == usual_width(typed),
            invalid!(
                "`{}` and `{}` may be one label or two; spell them alike, or rename one",
                safe(known),
                safe(typed)
            )
        );
        Ok(Some(known))
    }
}
