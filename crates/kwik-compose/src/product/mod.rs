//! Several learners that answer together.

mod cross;
mod outputs;

pub use cross::CrossProduct;
use kwik_core::{Accuracy, Error, Learner, Prediction};
pub use outputs::OutputCombination;

fn build_list<L>(
    count: usize,
    accuracy: Accuracy,
    mut child: impl FnMut(usize, Accuracy) -> Result<L, Error>,
) -> Result<Vec<L>, Error> {
    let each = accuracy.split(count as u64)?;
    (0..count).map(|place| child(place, each)).collect()
}

fn require_length<L, T>(children: &[L], values: &[T]) -> Result<(), Error> {
    let (expected, found) = (children.len(), values.len());
    if expected == found { Ok(()) } else { Err(Error::WrongLength { expected, found }) }
}

/// Every child is asked even after one abstains, so that a malformed input is always an error.
fn predict_list<'a, L: Learner<Input: 'a>>(
    children: &[L],
    inputs: impl Iterator<Item = &'a L::Input>,
) -> Result<Prediction<Vec<L::Output>>, Error> {
    let ask = |(child, input): (&L, _)| child.predict(input).map(Prediction::known);
    let answers = children.iter().zip(inputs).map(ask).collect::<Result<Vec<_>, _>>()?;
    Ok(answers.into_iter().collect::<Option<_>>().into())
}

fn observe_list<'a, L: Learner<Input: 'a>>(
    children: &mut [L],
    inputs: impl Iterator<Item = &'a L::Input>,
    observations: &[L::Observation],
) -> Result<(), Error> {
    require_length(children, observations)?;
    let mut lessons = children.iter_mut().zip(inputs).zip(observations);
    lessons.try_for_each(|((child, input), observation)| child.observe(input, observation))
}

fn both<A, B>(first: Prediction<A>, second: Prediction<B>) -> Prediction<(A, B)> {
    first.known().zip(second.known()).into()
}
