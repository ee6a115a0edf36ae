//! Several learners that answer together, each for an input of its own or for a shared one.

use std::borrow::Borrow;
use std::iter::repeat;

use kwik_core::{Accuracy, Error, Learner, Prediction};

use crate::total_bound;

/// Learns several targets side by side, each with its own input, and answers when all are known.
///
/// The children are a list of one type, or a [`pair`](Self::pair) of any two types. Pairs nest.
///
/// - **Assumes** that each target is in its child's class, and that an observation has a part for
///   every child.
/// - **Promises** that with probability `1 - delta` every part of every answer is within `epsilon`:
///   each of `k` children runs at `delta / k`.
/// - **Bound:** the sum of the children's.
///
/// ```
/// use kwik_compose::CrossProduct;
/// use kwik_core::{Accuracy, Coin, Learner, Memorize};
///
/// let accuracy = Accuracy::new(0.1, 0.05)?;
/// let letters = |_| Memorize::<char, &str>::new(26);
/// let mut both = CrossProduct::pair(accuracy, letters, |each| Ok(Coin::new(each)))?;
/// assert_eq!(both.bound(), 26 + 220);
/// while !both.predict(&('a', ()))?.is_known() {
///     both.observe(&('a', ()), &("vowel", true))?;
/// }
/// assert_eq!(both.predict(&('a', ()))?.known(), Some(("vowel", 1.0)));
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CrossProduct<C>(C);

impl<C> CrossProduct<C> {
    /// The children: a list or a pair.
    pub fn children(&self) -> &C {
        &self.0
    }
}

impl<L> CrossProduct<Vec<L>> {
    /// A product of `count` children, each built from its place and its share of `accuracy`.
    ///
    /// # Errors
    /// `count` is 0, or `child` fails.
    pub fn new(
        count: usize,
        accuracy: Accuracy,
        child: impl FnMut(usize, Accuracy) -> Result<L, Error>,
    ) -> Result<Self, Error> {
        build_list(count, accuracy, child).map(Self)
    }
}

impl<A, B> CrossProduct<(A, B)> {
    /// A product of two children, each built from its share of `accuracy`.
    ///
    /// # Errors
    /// Building a child fails.
    pub fn pair(
        accuracy: Accuracy,
        first: impl FnOnce(Accuracy) -> Result<A, Error>,
        second: impl FnOnce(Accuracy) -> Result<B, Error>,
    ) -> Result<Self, Error> {
        accuracy.split(2).and_then(|each| Ok(Self((first(each)?, second(each)?))))
    }
}

impl<L: Learner<Input: ToOwned>> Learner for CrossProduct<Vec<L>> {
    type Input = [<L::Input as ToOwned>::Owned];
    type Output = Vec<L::Output>;
    type Observation = Vec<L::Observation>;

    fn predict(&self, inputs: &Self::Input) -> Result<Prediction<Self::Output>, Error> {
        require_length(&self.0, inputs)?;
        predict_list(&self.0, inputs.iter().map(Borrow::borrow))
    }

    fn observe(&mut self, inputs: &Self::Input, seen: &Self::Observation) -> Result<(), Error> {
        require_length(&self.0, inputs)?;
        observe_list(&mut self.0, inputs.iter().map(Borrow::borrow), seen)
    }

    fn bound(&self) -> u64 {
        total_bound(&self.0)
    }
}

impl<A: Learner<Input: ToOwned>, B: Learner<Input: ToOwned>> Learner for CrossProduct<(A, B)> {
    type Input = (<A::Input as ToOwned>::Owned, <B::Input as ToOwned>::Owned);
    type Output = (A::Output, B::Output);
    type Observation = (A::Observation, B::Observation);

    fn predict(&self, inputs: &Self::Input) -> Result<Prediction<Self::Output>, Error> {
        let (first, second) = &self.0;
        Ok(both(first.predict(inputs.0.borrow())?, second.predict(inputs.1.borrow())?))
    }

    fn observe(&mut self, inputs: &Self::Input, seen: &Self::Observation) -> Result<(), Error> {
        let (first, second) = &mut self.0;
        first.observe(inputs.0.borrow(), &seen.0)?;
        second.observe(inputs.1.borrow(), &seen.1)
    }

    fn bound(&self) -> u64 {
        self.0.0.bound().saturating_add(self.0.1.bound())
    }
}

/// Learns a target with several outputs, one child for each, and answers when all are known.
///
/// This is a [`CrossProduct`] whose children are all given the same input.
///
/// - **Assumes** that each output is in its child's class, and that all are observed together.
/// - **Promises** every output within `epsilon`, with probability `1 - delta` in all.
/// - **Bound:** the sum of the children's.
///
/// ```
/// use kwik_compose::OutputCombination;
/// use kwik_core::{Accuracy, Learner, Linear, LinearClass};
///
/// // A linear map of the plane: here, a quarter turn.
/// let class = LinearClass::new(2, 10.0, 10.0)?;
/// let row = |_, each: Accuracy| Linear::new(class, each.epsilon(), 0.0);
/// let mut map = OutputCombination::new(2, Accuracy::new(1e-6, 0.05)?, row)?;
/// map.observe(&[1.0, 0.0], &vec![0.0, 1.0])?;
/// map.observe(&[0.0, 1.0], &vec![-1.0, 0.0])?;
/// let turned = map.predict(&[3.0, 4.0])?.known();
/// assert!(turned.is_some_and(|y| (y[0] + 4.0).abs() <= 1e-6 && (y[1] - 3.0).abs() <= 1e-6));
/// # Ok::<(), kwik_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OutputCombination<C>(C);

impl<C> OutputCombination<C> {
    /// The learners of the outputs: a list or a pair.
    pub fn children(&self) -> &C {
        &self.0
    }

    /// The same learners, for teaching them side by side.
    pub fn children_mut(&mut self) -> &mut C {
        &mut self.0
    }
}

impl<L> OutputCombination<Vec<L>> {
    /// Combines `outputs` children, each built from its place and its share of `accuracy`.
    ///
    /// # Errors
    /// `outputs` is 0, or `child` fails.
    pub fn new(
        outputs: usize,
        accuracy: Accuracy,
        child: impl FnMut(usize, Accuracy) -> Result<L, Error>,
    ) -> Result<Self, Error> {
        build_list(outputs, accuracy, child).map(Self)
    }
}

impl<A, B> OutputCombination<(A, B)> {
    /// Combines two children of any types, each built from its share of `accuracy`.
    ///
    /// # Errors
    /// Building a child fails.
    pub fn pair(
        accuracy: Accuracy,
        first: impl FnOnce(Accuracy) -> Result<A, Error>,
        second: impl FnOnce(Accuracy) -> Result<B, Error>,
    ) -> Result<Self, Error> {
        let each = accuracy.split(2)?;
        Ok(Self((first(each)?, second(each)?)))
    }
}

impl<L: Learner> Learner for OutputCombination<Vec<L>> {
    type Input = L::Input;
    type Output = Vec<L::Output>;
    type Observation = Vec<L::Observation>;

    fn predict(&self, input: &L::Input) -> Result<Prediction<Self::Output>, Error> {
        predict_list(&self.0, repeat(input))
    }

    fn observe(&mut self, input: &L::Input, seen: &Self::Observation) -> Result<(), Error> {
        observe_list(&mut self.0, repeat(input), seen)
    }

    fn bound(&self) -> u64 {
        total_bound(&self.0)
    }
}

impl<A: Learner, B: Learner<Input = A::Input>> Learner for OutputCombination<(A, B)> {
    type Input = A::Input;
    type Output = (A::Output, B::Output);
    type Observation = (A::Observation, B::Observation);

    fn predict(&self, input: &A::Input) -> Result<Prediction<Self::Output>, Error> {
        Ok(both(self.0.0.predict(input)?, self.0.1.predict(input)?))
    }

    fn observe(
        &mut self,
        input: &A::Input,
        (first, second): &Self::Observation,
    ) -> Result<(), Error> {
        self.0.0.observe(input, first)?;
        self.0.1.observe(input, second)
    }

    fn bound(&self) -> u64 {
        self.0.0.bound().saturating_add(self.0.1.bound())
    }
}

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
