//! Times less-boltzmann on arrays that a peer script wrote, and prints the time and the answer.
//!
//! Usage: `reward-timings fit|posterior|density FOLDER FEATURES REPEATS`. The folder holds arrays of
//! little-endian doubles. The clock covers checking the input, but not reading it.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use less_boltzmann::{
    Bandwidth, ChoiceModel, Choices, Fitter, Hypotheses, Model, Options, Posterior,
};
use ndarray::Array2;
use serde_json::json;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [work, folder, width, repeats] = &arguments[..] else {
        bail!("usage: reward-timings fit|posterior|density FOLDER FEATURES REPEATS");
    };
    let (folder, width) = (Path::new(folder), width.parse()?);
    let (mut seconds, mut answer) = (f64::INFINITY, Vec::new());
    for _ in 0..repeats.parse::<u32>()? {
        let features = matrix(&folder.join("features"), width)?;
        let timed = match work.as_str() {
            "fit" => fit(folder, features)?,
            "posterior" => posterior(folder, features)?,
            "density" => density(features)?,
            _ => bail!("unknown work `{work}`"),
        };
        (seconds, answer) = (seconds.min(timed.0), timed.1);
    }
    println!("{}", json!({ "seconds": seconds, "answer": answer }));
    Ok(())
}

/// The answer is the weights, their standard errors and the log-likelihood.
fn fit(folder: &Path, features: Array2<f64>) -> Result<(f64, Vec<f64>)> {
    let situations = array(&folder.join("situations"), |id| id as usize)?;
    let chosen = array(&folder.join("chosen"), |count| count as u32)?;
    let start = Instant::now();
    let choices = Choices::new(Options::grouped(features, &situations)?, &chosen)?;
    let fit = Fitter::new(Model::Boltzmann).fit(&choices)?;
    let answer = [fit.weights().to_vec(), fit.std_errors().to_vec(), vec![fit.log_likelihood()]];
    Ok((start.elapsed().as_secs_f64(), answer.concat()))
}

fn posterior(folder: &Path, features: Array2<f64>) -> Result<(f64, Vec<f64>)> {
    let weights = matrix(&folder.join("hypotheses"), features.ncols())?;
    let chosen = array(&folder.join("chosen"), |count| count as u32)?;
    let start = Instant::now();
    let choices = Choices::new(Options::shared(features)?, &chosen)?;
    let model = ChoiceModel::new(Model::Boltzmann, choices.options())?;
    let mut posterior = Posterior::new(Hypotheses::new(weights)?, model, 0.05)?;
    posterior.update(&choices)?;
    let answer = posterior.log_probabilities().to_vec();
    Ok((start.elapsed().as_secs_f64(), answer))
}

fn density(features: Array2<f64>) -> Result<(f64, Vec<f64>)> {
    let start = Instant::now();
    let options = Options::shared(features)?;
    let model = ChoiceModel::new(Model::Less(Bandwidth::Fixed(1.0)), &options)?;
    let answer = model.crowding(&options)?.to_vec();
    Ok((start.elapsed().as_secs_f64(), answer))
}

fn matrix(path: &Path, width: usize) -> Result<Array2<f64>> {
    let values = array(path, |value| value)?;
    Ok(Array2::from_shape_vec((values.len() / width, width), values)?)
}

/// Reads a value at a time, so that the peak memory is that of the work.
fn array<T>(path: &Path, convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
    let file = File::open(path)?;
    let len = usize::try_from(file.metadata()?.len())? / size_of::<f64>();
    let (mut reader, mut bytes) = (BufReader::new(file), [0; size_of::<f64>()]);
    let mut values = Vec::with_capacity(len);
    for _ in 0..len {
        reader.read_exact(&mut bytes)?;
        values.push(convert(f64::from_le_bytes(bytes)));
    }
    Ok(values)
}
