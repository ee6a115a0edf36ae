//! From settings to the library's learners, for one group of rows.

use std::sync::LazyLock;

use foldhash::HashMap;
use kwik_compose::{Boxed, Compose, Expert, NoisyUnion, Union};
use kwik_core::{
    Accuracy, Coin, Contradiction, Dice, Distance, EarlyCoin, Enumeration, Epsilon, Error,
    FreeLinear, FreeNoisyLinear, Interval, Kernel, KernelClass, Learner, Linear, LinearClass,
    Lipschitz, Mean, Memorize, MisspecifiedEnumeration, MisspecifiedLinear, NoisyKernel,
    NoisyLinear, Prediction, Tolerance, TunedKernel,
};
use kwik_report::safe;

use crate::kind::Kind;
use crate::options::{FACES, LABEL_ERROR, MISSPECIFICATION};
use crate::settings::{Promise, Settings};
use crate::value::{Answer, Value};

pub(super) type GroupLearner = Boxed<[Value], Answer, Value>;
type Exact = Boxed<[Value], Value>;
type Real = Boxed<[Value], f64>;

/// The most that the library takes for a bound.
const LARGEST_INPUT: f64 = 1e30;

/// Builds learners. `memory` is how many distinct inputs `memorize` may hold.
pub(super) struct GroupBuilder<'a> {
    pub(super) settings: &'a Settings,
    pub(super) memory: u64,
}

impl GroupBuilder<'_> {
    pub(super) fn build(&self, accuracy: Accuracy) -> Result<GroupLearner, Error> {
        let settings = self.settings;
        if settings.has(&[Kind::Dice]) {
            return self.dice(accuracy);
        }
        if settings.promise() == Promise::Exact {
            return Ok(match settings.learners[..] {
                [Kind::Memorize] => self.memorize()?,
                [Kind::Enumerate] => self.enumerate()?,
                _ => Union::new([self.memorize()?, self.enumerate()?])?.boxed(),
            }
            .map_output(Answer::Value));
        }
        let all = |each| settings.learners.iter().map(|&kind| self.real(kind, each)).collect();
        let real = match settings.learners[..] {
            [kind] => self.real(kind, accuracy)?,
            _ if settings.noise() > 0.0 => {
                NoisyUnion::new(accuracy, settings.noise(), all)?.boxed()
            }
            _ => Union::within(accuracy.epsilon(), settings.label_error, |epsilon| {
                all(Accuracy::from_parts(epsilon, accuracy.delta()))
            })?
            .boxed(),
        };
        let inner = real.try_map_observation(Value::number);
        Ok(Numeric { inner, wrap: |y| Answer::Value(Value::Number(y)), margin: 0.0 }.boxed())
    }

    fn memorize<Y: Clone + PartialEq + Send + Sync + 'static>(
        &self,
    ) -> Result<Boxed<[Value], Y>, Error> {
        Ok(Memorize::<Vec<Value>, Y>::new(self.memory)?.map_input(<[Value]>::to_vec))
    }

    fn enumerate(&self) -> Result<Exact, Error> {
        let table = self.settings.hypotheses.clone();
        let hypotheses = 0..table.count();
        let output = move |&hypothesis: &usize, &row: &usize| table.output(hypothesis, row).clone();
        Ok(self.on_table_rows(Enumeration::new(hypotheses, output)?))
    }

    fn on_table_rows<L>(&self, learner: L) -> Boxed<[Value], L::Output, L::Observation>
    where
        L: Compose<Input = usize>,
    {
        let table = self.settings.hypotheses.clone();
        learner.try_map_input(move |inputs| table.find(inputs))
    }

    fn dice(&self, accuracy: Accuracy) -> Result<GroupLearner, Error> {
        let faces = &self.settings.faces;
        let places: HashMap<_, _> = faces.iter().cloned().map(Value::Text).zip(0..).collect();
        let place = move |face: &Value| {
            places.get(face).copied().ok_or_else(|| {
                let face = face.to_string();
                Error::Refused(format!("`{}` is not among the {FACES}", safe(&face)))
            })
        };
        let dice = Dice::new(accuracy, faces.len())?;
        Ok(dice.map_input(|_| ()).try_map_observation(place).map_output(Answer::Chances))
    }

    fn real(&self, kind: Kind, accuracy: Accuracy) -> Result<Real, Error> {
        let Settings { label_error, misspecification, input_bound, .. } = *self.settings;
        let (dimensions, noise) = (self.settings.inputs.len(), self.settings.noise());
        // To a learner that takes bounded errors, misspecification is one more, paid twice.
        let bounded_error = label_error + noise + misspecification;
        let inner_epsilon = || less(accuracy.epsilon(), misspecification);
        let near = |inner| Numeric { inner, wrap: |y| y, margin: misspecification }.boxed();
        Ok(match kind {
            Kind::Memorize => {
                less(accuracy.epsilon(), label_error).and_then(|_| self.memorize())?
            }
            Kind::Enumerate => self.real_enumerate(accuracy)?,
            Kind::Linear => self.linear(accuracy)?,
            Kind::Distance if self.settings.any_weights => near(
                UnboundedDistance::new(
                    dimensions,
                    self.settings.radius(),
                    inner_epsilon()?,
                    bounded_error,
                )?
                .try_map_input(numbers),
            ),
            Kind::Distance => near(
                Distance::new(dimensions, self.settings.radius(), inner_epsilon()?, bounded_error)?
                    .try_map_input(numbers),
            ),
            Kind::Lipschitz => {
                let constant = self.settings.lipschitz;
                near(
                    Lipschitz::new(
                        dimensions,
                        constant,
                        input_bound,
                        inner_epsilon()?,
                        bounded_error,
                    )?
                    .try_map_input(numbers),
                )
            }
            Kind::Kernel if self.settings.is_tuned() => {
                let tolerance = Tolerance::Absolute(less(accuracy.epsilon(), label_error)?.get());
                TunedKernel::new(dimensions, tolerance)?.try_map_input(numbers)
            }
            Kind::Kernel => {
                let Settings { length_scale, weight_bound, .. } = *self.settings;
                let class = KernelClass::new(dimensions, length_scale, weight_bound, input_bound)?;
                if noise > 0.0 {
                    NoisyKernel::new(class, accuracy, noise)?.try_map_input(numbers)
                } else {
                    near(
                        Kernel::new(class, inner_epsilon()?, bounded_error)?.try_map_input(numbers),
                    )
                }
            }
            Kind::Coin if self.settings.hoeffding => on_flips(Coin::new(accuracy)),
            Kind::Coin => on_flips(EarlyCoin::new(accuracy)?),
            Kind::Mean => {
                let epsilon = less(accuracy.epsilon(), label_error + 2.0 * misspecification)?;
                Mean::new(Accuracy::from_parts(epsilon, accuracy.delta()), noise)?.map_input(|_| ())
            }
            Kind::Dice => return Err(Error::Refused("dice does not answer with a number".into())),
        })
    }

    fn real_enumerate(&self, accuracy: Accuracy) -> Result<Real, Error> {
        let (table, noise) = (self.settings.hypotheses.clone(), self.settings.noise());
        let (hypotheses, distance) =
            (0..table.count(), self.settings.misspecification + self.settings.label_error);
        // Only a damaged state holds text here, and the learners refuse the NaN.
        let output = move |&hypothesis: &usize, &row: &usize| {
            table.output(hypothesis, row).number().unwrap_or(f64::NAN)
        };
        if noise == 0.0 {
            let learner =
                MisspecifiedEnumeration::new(hypotheses, output, accuracy.epsilon(), distance);
            return Ok(self.on_table_rows(learner?));
        }
        let experts = hypotheses.map(|hypothesis| {
            let output = output.clone();
            Expert::new(move |row| output(&hypothesis, row))
        });
        Ok(self.on_table_rows(NoisyUnion::from_children(accuracy, noise, distance, experts)?))
    }

    fn linear(&self, accuracy: Accuracy) -> Result<Real, Error> {
        let Settings { label_error, misspecification, intercept, .. } = *self.settings;
        let dimensions = self.settings.inputs.len() + usize::from(intercept);
        let input_bound = self.settings.input_bound.hypot(f64::from(intercept));
        let features = move |inputs: &[Value]| -> Result<Vec<f64>, Error> {
            inputs.iter().map(Value::number).chain(intercept.then_some(Ok(1.0))).collect()
        };
        let noise = self.settings.noise();
        if self.settings.any_weights {
            let input_bound =
                if self.settings.input_bound_grows { LARGEST_INPUT } else { input_bound };
            return Ok(if noise > 0.0 || misspecification > 0.0 {
                let bias = misspecification + label_error;
                FreeNoisyLinear::new(dimensions, input_bound, accuracy, noise, bias)?
                    .try_map_input(features)
            } else {
                FreeLinear::new(dimensions, input_bound, accuracy.epsilon(), label_error)?
                    .try_map_input(features)
            });
        }
        let class = LinearClass::new(dimensions, self.settings.weight_bound, input_bound)?;
        Ok(if misspecification > 0.0 {
            MisspecifiedLinear::new(class, accuracy, noise, misspecification + label_error)?
                .try_map_input(features)
        } else if noise > 0.0 {
            NoisyLinear::new(class, accuracy, noise)?.try_map_input(features)
        } else {
            Linear::new(class, accuracy.epsilon(), label_error)?.try_map_input(features)
        })
    }
}

fn numbers(inputs: &[Value]) -> Result<Vec<f64>, Error> {
    inputs.iter().map(Value::number).collect()
}

fn on_flips(coin: impl Compose<Input = (), Output = f64, Observation = bool>) -> Real {
    coin.map_input(|_| ()).try_map_observation(|&label: &f64| match label {
        0.0 | 1.0 => Ok(label == 1.0),
        value => Err(Error::OutOfRange { name: "a flip", value, expected: "0 or 1" }),
    })
}

/// What is left of `epsilon` once `spent` has gone on errors that no data removes.
fn less(epsilon: Epsilon, spent: f64) -> Result<Epsilon, Error> {
    static REQUIREMENT: LazyLock<String> =
        LazyLock::new(|| format!("above what {LABEL_ERROR} and {MISSPECIFICATION} take up"));
    Epsilon::new(epsilon.get() - spent)
        .map_err(|_| Error::Unattainable { epsilon: epsilon.get(), requirement: &REQUIREMENT })
}

/// Adapts a learner of numbers without losing its intervals.
#[derive(Clone)]
struct Numeric<Y, Z> {
    inner: Boxed<[Value], f64, Z>,
    /// Gives the same number another type.
    wrap: fn(f64) -> Y,
    /// How far the target may be from the function that `inner` learns.
    margin: f64,
}

impl<Y, Z> Learner for Numeric<Y, Z> {
    type Input = [Value];
    type Output = Y;
    type Observation = Z;

    fn predict(&self, inputs: &[Value]) -> Result<Prediction<Y>, Error> {
        Ok(self.inner.predict(inputs)?.map(self.wrap))
    }

    fn interval(&self, inputs: &[Value]) -> Result<Option<Interval>, Error> {
        let widen = |interval: Interval| interval.widened(self.margin);
        Ok(self
            .inner
            .interval(inputs)?
            .map(|found| if self.margin > 0.0 { widen(found) } else { found }))
    }

    fn observe(&mut self, inputs: &[Value], label: &Z) -> Result<(), Error> {
        self.inner.observe(inputs, label)
    }

    fn bound(&self) -> u64 {
        self.inner.bound()
    }
}

/// A [`Distance`] whose ball widens to hold the point, which its first label locates.
#[derive(Clone)]
pub(super) struct UnboundedDistance {
    inner: Distance,
    radius: f64,
    epsilon: Epsilon,
    label_error: f64,
    is_located: bool,
}

impl UnboundedDistance {
    /// `radius` limits the inputs.
    pub(super) fn new(
        dimensions: usize,
        radius: f64,
        epsilon: Epsilon,
        label_error: f64,
    ) -> Result<Self, Error> {
        let inner = Distance::new(dimensions, radius, epsilon, label_error)?;
        Ok(Self { inner, radius, epsilon, label_error, is_located: false })
    }
}

/// How far from the origin a label at this input shows the point to be, at most.
pub(super) fn point_reach(input: impl Iterator<Item = f64>, label: f64, label_error: f64) -> f64 {
    (input.fold(0.0, f64::hypot) + label + label_error) * (1.0 + 1e-9)
}

impl Learner for UnboundedDistance {
    type Input = [f64];
    type Output = f64;
    type Observation = f64;

    fn predict(&self, input: &[f64]) -> Result<Prediction<f64>, Error> {
        Ok(self.inner.predict(input)?.known().filter(|_| self.is_located).into())
    }

    fn interval(&self, input: &[f64]) -> Result<Option<Interval>, Error> {
        Ok(self.inner.interval(input)?.filter(|_| self.is_located))
    }

    fn observe(&mut self, input: &[f64], label: &f64) -> Result<(), Error> {
        if self.is_located {
            return self.inner.observe(input, label);
        }
        let radius = self.radius.max(point_reach(input.iter().copied(), *label, self.label_error));
        // So far away, rounding alone would pass epsilon.
        let mut inner = Distance::new(input.len(), radius, self.epsilon, self.label_error)
            .map_err(|_| Contradiction::NoFit)?;
        inner.observe(input, label)?;
        (self.inner, self.is_located) = (inner, true);
        Ok(())
    }

    fn bound(&self) -> u64 {
        self.inner.bound().max(1)
    }
}
