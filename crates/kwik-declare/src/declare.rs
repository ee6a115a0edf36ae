//! From the options to an experience that has the structure.

use kwik_env::Source;
use kwik_report::{OptionName, safe};
use kwik_rmax::{Experience, Settings, Spec, Structure, Structured};
use kwik_runtime::{Context, Result, ensure, invalid, usage};
use kwik_task::Labels;
use kwik_task::option_names::{
    BINS, DETERMINISTIC, KNOWN_SUPPORT, PARENTS, REWARDS, ROLLS, STRUCTURE,
};

use crate::errors::explain_structure;
use crate::options::StructureOptions;
use crate::table::StructureTable;
use crate::{parents, rolls};

/// The structure options, checked, with the sheet that they name.
pub struct Declaration<'a> {
    options: &'a StructureOptions,
    /// The option that declares the structure.
    pub option: OptionName,
    /// `None` for factors, and for a known support until its table has been fetched.
    pub sheet: Option<StructureTable>,
}

impl<'a> Declaration<'a> {
    /// `None` if the options declare no structure.
    ///
    /// # Errors
    /// If they declare several, or its file cannot be read.
    pub fn read(
        options: &'a StructureOptions,
        known_support: bool,
        deterministic: bool,
        context: &Context,
    ) -> Result<Option<Self>> {
        ensure!(
            options.rolls.is_none() || options.structure.is_some(),
            usage!("{ROLLS} needs a {STRUCTURE} that has dice")
        );
        let given = [
            (STRUCTURE, options.structure.is_some()),
            (KNOWN_SUPPORT, known_support),
            (PARENTS, options.parents.is_some()),
        ];
        let mut given = given.into_iter().filter(|it| it.1).map(|it| it.0);
        let Some(option) = given.next() else { return Ok(None) };
        if let Some(other) = given.next().or(deterministic.then_some(DETERMINISTIC)) {
            return Err(usage!("give {option} or {other}, not both"));
        }
        let sheet = options
            .structure
            .as_ref()
            .map(|input| StructureTable::read(input, context))
            .transpose()?;
        Ok(Some(Self { options, option, sheet }))
    }

    /// No steps yet in `source`, whose labels gain the dice.
    ///
    /// # Errors
    /// If the structure does not fit the environment.
    pub fn for_run(mut self, source: &mut Source, context: &Context) -> Result<Experience> {
        ensure!(
            source.cuts().is_none(),
            usage!("{} needs Markov states, which {BINS} are not", self.option)
        );
        ensure!(
            !source.labels().is_unlisted(),
            usage!("{} needs listed states, which {} lacks", self.option, source.name())
        );
        if self.sheet.is_none() && self.options.parents.is_none() {
            self.sheet = Some(StructureTable::support_of(&source.task(context)?));
        }
        if let Some(sheet) = &self.sheet {
            source.name_dice(sheet.dice.clone());
        }
        let (spec, labels) = (source.spec(), source.labels());
        let paid = match source.known_rewards() {
            None if self.sheet.is_none() => Some(rewards_of(source)?),
            known => known.map(<[f64]>::to_vec),
        };
        let structure = self.structure(spec, labels, paid, context)?;
        let mut experience = self.experience(spec.clone(), structure, labels, context)?;
        for state in 0..spec.states() {
            let mask = source.mdp().and_then(|table| table.action_mask(state));
            if let Some(mask) = mask.filter(|mask| mask.contains(&true)) {
                experience.set_mask(state, mask)?;
            }
        }
        experience
            .check_structure()
            .map_err(|error| explain_structure(error, labels).at(self.option))?;
        Ok(experience)
    }

    /// No transitions yet of what logs are about. `labels` gain the dice, and unless `spec` has a
    /// start it gets the sheet's. `rewards` has the known reward of each pair.
    ///
    /// # Errors
    /// If the structure does not fit the logs' states and actions.
    pub fn for_logs(
        self,
        mut spec: Spec,
        labels: &mut Labels,
        rewards: Option<Vec<f64>>,
        context: &Context,
    ) -> Result<Experience> {
        if let Some(sheet) = &self.sheet {
            labels.name_dice(sheet.dice.clone());
            if spec.start().is_none() {
                if sheet.start.is_empty() {
                    let (file, first) = (&sheet.name, safe(sheet.state(0)));
                    context
                        .note(format_args!("{file} has no `start` column; starting in `{first}`"));
                }
                spec = spec.with_start(sheet.start_in(labels)).map_err(|e| labels.explain(&e))?;
            }
        } else if let Some(end) = (0..labels.states()).find(|&state| labels.actions(state) == 0) {
            // An end that no log shows would be missing from the variables' values.
            return Err(invalid!(
                "an episode ends in `{}`, but from logs {PARENTS} takes only tasks that never end; \
                 leave out {PARENTS}, or list the outcomes with {STRUCTURE}",
                safe(&labels.state(end))
            ));
        }
        let structure = self.structure(&spec, labels, rewards, context)?;
        self.experience(spec, structure, labels, context)
    }

    fn structure(
        &self,
        spec: &Spec,
        labels: &Labels,
        rewards: Option<Vec<f64>>,
        context: &Context,
    ) -> Result<Structure> {
        match (&self.sheet, &self.options.parents) {
            (Some(sheet), _) => sheet.resolve(spec, labels, rewards.as_deref()),
            (None, Some(input)) => {
                let rewards = rewards.ok_or_else(|| usage!("{PARENTS} needs {REWARDS}"))?;
                parents::factored(input, (spec, labels), rewards, context)
            }
            (None, None) => Err(usage!("{KNOWN_SUPPORT} needs an environment that has a table")),
        }
    }

    fn experience(
        &self,
        spec: Spec,
        structure: Structure,
        labels: &Labels,
        context: &Context,
    ) -> Result<Experience> {
        let mut experience = Experience::structured(spec, structure)
            .map_err(|error| explain_structure(error, labels).at(self.option))?;
        if let Some(input) = &self.options.rolls {
            rolls::record(input, labels.dice(), &mut experience, context)?;
        }
        Ok(experience)
    }
}

/// `settings`, with the return range that the structure implies, unless they have one.
pub fn with_implied_returns(settings: Settings, experience: &Experience) -> Settings {
    let structure = experience.structure().filter(|_| settings.return_range().is_none());
    let range = structure.and_then(|structure| structure.return_range(settings.objective()));
    range.map_or(settings, |range| settings.with_return_range(range))
}

/// The reward of each pair, where a table gives each just one.
fn rewards_of(source: &Source) -> Result<Vec<f64>> {
    let table = source.mdp().ok_or_else(|| usage!("{PARENTS} needs {REWARDS}"))?;
    let (spec, mut rewards) = (table.spec(), Vec::new());
    for (state, action) in spec.each_pair() {
        let mut paid = table.outcomes(state, action).map(|outcome| outcome.reward);
        // A barred pair pays nothing, and must not widen the range.
        let reward = paid.next().unwrap_or(spec.reward_range().lower());
        ensure!(
            paid.all(|other| other == reward),
            usage!(
                "{PARENTS} needs {REWARDS}: the reward of {} depends on its outcome",
                source.labels().describe(state, action)
            )
        );
        rewards.push(reward);
    }
    Ok(rewards)
}
