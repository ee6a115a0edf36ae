//! Noticing choices that a continued posterior has already taken in.

use foldhash::HashSet;
use kwik_report::numbers;
use kwik_runtime::{Context, Error, Result, ensure, invalid};
use less_boltzmann::Posterior;

use crate::data::{Names, Survey};
use crate::options::RESUME;

/// One for each situation, from its name and its rows in any order. They are saved, so the recipe
/// must stay as it is.
pub(super) fn fingerprints(survey: &Survey) -> Vec<u64> {
    let (names, options) = (&survey.names, survey.offered());
    let mut prints: Vec<u64> =
        names.situations.distinct.iter().map(|name| fnv(FNV_START, name.as_bytes())).collect();
    for (row, entries) in options.entries().enumerate() {
        let (mut hash, mut next) = (FNV_START, 0);
        for (column, value) in entries.chain([(options.features(), survey.responses[row])]) {
            // Each byte of the zeros in between only multiplies the hash.
            hash = hash.wrapping_mul(FNV_PRIME.wrapping_pow(8 * (column - next) as u32));
            (hash, next) = (fnv(hash, &value.to_le_bytes()), column + 1);
        }
        let print = &mut prints[names.situations.of_row[row]];
        *print = print.wrapping_add(hash);
    }
    prints
}

const FNV_START: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x100_0000_01b3;

/// Continues the 64-bit FNV-1a hash.
fn fnv(hash: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(hash, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME))
}

fn counted_twice(file: &str) -> Error {
    invalid!(
        "{file} holds choices that the saved posterior has taken in, and they would count twice; \
         with {RESUME}, give only the new ones, and give a situation that truly recurs a new name"
    )
}

/// With no fingerprints, only the very same choices show: they double every log-likelihood.
pub(super) fn check_unrecorded(
    before: &Posterior,
    after: &Posterior,
    file: &str,
    context: &Context,
) -> Result<()> {
    let mut pairs = before.log_likelihoods().into_iter().zip(after.log_likelihoods());
    let is_doubled = after.choices() == 2 * before.choices()
        && pairs.all(|(once, now)| (now - 2.0 * once).abs() <= 1e-8 * once.abs());
    ensure!(!is_doubled, counted_twice(file));
    context.warning(format_args!(
        "the saved posterior kept no record of its first choices, so kwik cannot tell whether {file} \
         repeats some; if it does, they now count twice"
    ));
    Ok(())
}

/// Refuses a table that holds the whole of an earlier one, or a situation of it by name. Rows that
/// are merely numbered may agree by chance, so a part of those gets a warning.
pub(super) fn check(
    batches: &[Vec<u64>],
    new: &[u64],
    names: &Names,
    context: &Context,
) -> Result<()> {
    let (new, file): (HashSet<u64>, _) = (new.iter().copied().collect(), &names.file);
    ensure!(
        !batches.iter().any(|batch| batch.iter().all(|print| new.contains(print))),
        counted_twice(file)
    );
    let repeated: HashSet<_> =
        batches.iter().flatten().filter(|print| new.contains(print)).collect();
    if !repeated.is_empty() {
        ensure!(names.layout.situation.is_empty(), counted_twice(file));
        context.warning(format_args!(
            "{file} agrees with an earlier table in the name, the options and the choices of {}; \
             unless they truly recurred, they now count twice",
            numbers::plural(repeated.len() as u64, "situation")
        ));
    }
    Ok(())
}
