//! One small, valid use of every command, for the tests that hold them all to the same rules.

use std::fmt::Write;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::*;

/// Labels that a browser, a spreadsheet and a terminal would each act on.
pub(super) const MARKUP: &str = "<script>";
pub(super) const FORMULA: &str = "=1+1";
pub(super) const ESCAPE: &str = "é\u{1b}[2J";

pub(super) struct Case {
    pub(super) command: &'static str,
    /// The flags that name a file to write.
    pub(super) outputs: &'static [&'static str],
}

const fn case(command: &'static str, outputs: &'static [&'static str]) -> Case {
    Case { command, outputs }
}

const LEARNT: &[&str] = &["--output", "--save", "--report"];

pub(super) const CASES: [Case; 31] = [
    case("run table.csv --steps 300", &["--policy", "--log", "--save", "--report"]),
    case("run table.csv --steps 400 --resume run.json", &["--policy", "--report"]),
    case("run table.csv --steps 300 --structure blanks.csv --rolls rolls.csv", &["--report"]),
    case("run lamp.csv --steps 300 --parents parents.csv", &["--policy", "--report"]),
    case("certify log.csv --structure blanks.csv --rolls rolls.csv", &["--policy", "--report"]),
    case(
        "certify lit.csv --actions power.csv --rewards power.csv --parents parents.csv",
        &["--report"],
    ),
    case("solve table.csv", &["--policy"]),
    case("solve table.csv --evaluate pairs.csv", &["--policy"]),
    case("export table.csv", &[]),
    case("certify log.csv --actions pairs.csv --reward-range -1,3", &["--policy", "--report"]),
    case(
        "certify moves.csv --actions pairs.csv --rewards pay.csv --logged-policy rule.csv --improve",
        &["--report"],
    ),
    case("evaluate rule.csv table.csv --rewards pay.csv --steps 300", &["--report"]),
    case(
        "evaluate rule.csv --log log.csv --baseline logged --logged-policy pairs.csv --reward-range -1,3",
        &["--report"],
    ),
    case("select rule.csv pairs.csv --env table.csv --replications 30", &["--save", "--report"]),
    case("select rule.csv --env table.csv --replications 4 --resume picks.json", &["--report"]),
    case("learn linear rows.csv --by group", LEARNT),
    case("learn linear rows.csv --resume learnt.json", &["--output", "--report"]),
    case("learn memorize words.csv", LEARNT),
    case("learn dice words.csv --epsilon 0.9 --delta 0.9", LEARNT),
    case("learn enumerate words.csv --hypotheses guesses.csv", LEARNT),
    case("reward fit choices.csv --constants", &["--save", "--report"]),
    case("reward posterior choices.csv --hypotheses rewards.csv", &["--save", "--report"]),
    case("reward posterior later.csv --resume belief.json", &["--report"]),
    case("reward compare choices.csv --hypotheses rewards.csv", &["--report"]),
    case("reward predict fit.json choices.csv", &["--output", "--report"]),
    case("reward predict belief.json choices.csv", &["--output", "--report"]),
    case(
        "reward irl lit.csv power.csv --env lamp.csv --prior 1",
        &["--output", "--policy", "--report"],
    ),
    case("reward ask offers.csv", &["--report"]),
    case("demo less", &["--output"]),
    case("demo coin", &[]),
    case("completions bash", &[]),
];

impl Case {
    pub(super) fn inputs(&self) -> impl Iterator<Item = &'static str> {
        self.command.split(' ').filter(|word| word.ends_with(".csv") || word.ends_with(".json"))
    }

    pub(super) fn tables(&self) -> impl Iterator<Item = &'static str> {
        self.inputs().filter(|input| input.ends_with(".csv"))
    }

    /// The command with every output, each in a file named after its flag.
    pub(super) fn writing_all(&self) -> String {
        let flags = self.outputs.iter().map(|flag| format!(" {flag} {}", file_of(flag)));
        self.command.to_owned() + &flags.collect::<String>()
    }
}

pub(super) fn file_of(flag: &str) -> &str {
    flag.trim_start_matches('-')
}

/// Checks each case in a folder of its own that holds the inputs.
pub(super) fn each_case(check: impl Fn(&Case, &Scratch) + Sync) {
    // Made before the pool's threads need it, so that none of them waits for another.
    LazyLock::force(&INPUTS);
    CASES.par_iter().for_each(|case| check(case, &with_inputs()));
}

/// As [`each_case`], without the slow demos, for tests that run a case many times.
pub(super) fn each_reader(check: impl Fn(&Case, &Scratch) + Sync) {
    each_case(|case, scratch| case.inputs().take(1).for_each(|_| check(case, scratch)));
}

pub(super) fn with_inputs() -> Scratch {
    let scratch = Scratch::new();
    INPUTS.iter().for_each(|(name, text)| scratch.write(name, text));
    scratch
}

/// What `--json` prints, less the timings.
#[track_caller]
pub(super) fn result(scratch: &Scratch, command: &str) -> Value {
    fn drop_timings(value: &mut Value) {
        if let Value::Object(fields) = value {
            fields.retain(|key, _| !key.contains("second"));
            fields.values_mut().for_each(drop_timings);
        }
    }
    let mut value = scratch.json(command);
    drop_timings(&mut value);
    value
}

static INPUTS: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let mut files = Vec::from(tables());
    let scratch = Scratch::new();
    files.iter().for_each(|(name, text)| scratch.write(name, text));
    for (command, name) in [
        ("run table.csv --steps 200", "run.json"),
        ("select rule.csv --env table.csv --replications 3", "picks.json"),
        ("learn linear rows.csv --by group", "learnt.json"),
        ("reward fit choices.csv --constants", "fit.json"),
        ("reward posterior choices.csv --hypotheses rewards.csv", "belief.json"),
    ] {
        scratch.ok(&format!("{command} --save {name}"));
        files.push((name, scratch.read(name)));
    }
    files
});

fn tables() -> [(&'static str, String); 19] {
    let [a, b, c] = [MARKUP, FORMULA, ESCAPE];
    let table = format!(
        "state,action,next_state,probability,reward,terminal\n{a},{b},{b},0.75,1.5,false\n\
         {a},{b},{a},0.25,0,false\n{b},{c},{c},1,-0.5,false\n{c},{a},{a},0.5,2.25,false\n\
         {c},{a},{c},0.5,0,true\n"
    );
    let log = format!(
        "episode,state,action,reward,next_state,terminal\n{a},{a},{b},1.5,{b},false\n\
         {a},{b},{c},-0.5,{c},false\n{a},{c},{a},0,{c},true\n"
    );
    let blanks = format!(
        "state,action,next_state,reward,terminal,die,face\n{a},{b},{b},1.5,false,{a},{b}\n\
         {a},{b},{a},0,false,{a},{c}\n{b},{c},{c},-0.5,false,,\n{c},{a},{a},2.25,false,,\n\
         {c},{a},{c},0,true,,\n"
    );
    let lamp = format!(
        "state,action,next_state,probability,reward\n(0),{b},(1),1,0\n(1),{b},(0),1,1.5\n\
         (0),{c},(0),1,0\n(1),{c},(1),1,1\n"
    );
    let (mut rows, mut words) = (format!("group,{a},{b},y\n"), format!("{a},y\n"));
    let mut choices = format!("situation,option,chosen,{a},{b}\n");
    for row in 0..90 {
        let (one, other) = (f64::from(row * 7 % 11) / 4.0, f64::from(row * 5 % 13) / 2.0);
        let [label, next] = [0, 1].map(|shift| [a, b, c][(row as usize + shift) % 3]);
        let (situation, chosen) = (row / 3, u8::from(row % 3 == row / 3 * 5 % 7 % 3));
        writeln!(rows, "{label},{one},{other},{}", 2.0 * one - other).unwrap();
        writeln!(words, "{label},{next}").unwrap();
        writeln!(choices, "{b}{situation},{label},{chosen},{one},{other}").unwrap();
    }
    [
        ("table.csv", table),
        ("pairs.csv", format!("state,action\n{a},{b}\n{b},{c}\n{c},{a}\n")),
        ("rule.csv", format!("state,action\n{c},{a}\n{a},{b}\n{b},{c}\n")),
        ("pay.csv", format!("state,reward\n{a},1.5\n{b},-0.5\n{c},0\n")),
        (
            "moves.csv",
            format!(
                "episode,state,action,next_state,terminal\n{a},{a},{b},{b},false\n{a},{b},{c},{c},true\n"
            ),
        ),
        ("log.csv", log),
        ("blanks.csv", blanks),
        ("rolls.csv", format!("die,face\n{a},{b}\n{a},{c}\n{a},{b}\n")),
        ("lamp.csv", lamp),
        ("parents.csv", "variable,parent\n0,0\n0,0\n".into()),
        ("lit.csv", format!("state,action,next_state\n(0),{b},(1)\n(1),{c},(1)\n(1),{b},(0)\n")),
        (
            "power.csv",
            format!("state,action,reward\n(0),{b},0\n(1),{b},1.5\n(0),{c},0\n(1),{c},1\n"),
        ),
        ("offers.csv", format!("option,{a}\n{a},0.5\n{b},1.5\n{c},2.5\n")),
        ("rows.csv", rows),
        ("words.csv", words),
        ("guesses.csv", format!("{a},{b},{c}\n{a},{b},{b}\n{b},{c},{a}\n{c},{a},{a}\n")),
        ("choices.csv", choices),
        (
            "later.csv",
            format!("situation,option,chosen,{a},{b}\n{a},{b},1,0.5,1\n{a},{c},0,1.5,0\n"),
        ),
        ("rewards.csv", format!("name,{a},{b}\n{a},0.5,0\n{b},0,-0.25\n{c},0,0\n")),
    ]
}
