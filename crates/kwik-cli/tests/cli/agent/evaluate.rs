use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::*;

const TOTAL: &str = "--gamma 1 --return-range 0,1";
const DECLARED: &str = "--states 2 --actions wait,treat";
const HEADER: &str = "episode,step,state,action,reward,next_state,terminal,propensity\n";
/// The logged policy is a coin, and is worth 0.5. Treating always is worth 0.7.
const TREAT: &str = "state,action\nnew,treat\nold,treat\n";

/// Episodes of two steps. Each treatment adds 0.2 to a chance of 0.3 of a reward at the end.
fn rows(episodes: usize) -> Vec<String> {
    let (mut rng, mut rows) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    for episode in 0..episodes {
        let treats = [rng.random_bool(0.5), rng.random_bool(0.5)];
        let reward = u8::from(
            rng.random_bool(0.3 + 0.2 * f64::from(treats[1]) + 0.2 * f64::from(treats[0])),
        );
        let [first, second] = treats.map(|treats| if treats { "treat" } else { "wait" });
        rows.push(format!("p{episode},0,new,{first},0,old,0,0.5\n"));
        rows.push(format!("p{episode},1,old,{second},{reward},,1,0.5\n"));
    }
    rows
}

fn with_log(rows: &[String]) -> Scratch {
    let s = Scratch::new();
    s.write("log.csv", format!("{HEADER}{}", rows.concat()));
    s.write("treat.csv", TREAT);
    s
}

#[test]
fn playing_brackets_the_exact_values_of_random_and_step_dependent_policies() {
    let s = Scratch::new();
    let coin: String = (0..5).map(|state| format!("{state},0,0.25\n{state},1,0.75\n")).collect();
    s.write("coin.csv", format!("state,action,probability\n{coin}"));
    for objective in ["--gamma 0.7", "--horizon 8", "--horizon 8 --minimize"] {
        let best = number(&s.json(&format!("solve chain {objective} --policy best.csv")), "value");
        let coin =
            number(&s.json(&format!("solve chain {objective} --evaluate coin.csv")), "value");
        let played = s.json(&format!(
            "evaluate best.csv chain {objective} --baseline coin.csv --epsilon 0.5"
        ));
        assert_brackets(&played, best);
        assert_brackets(&played["baseline"], coin);
        assert_brackets(&played["gain"], (best - coin).abs());
        assert_eq!(played["stopped"], "certified");
        assert_ne!(played["better"], false);
    }
}

#[test]
fn a_width_that_is_out_of_reach_is_refused_unless_the_steps_are_limited() {
    let s = Scratch::new();
    s.ok("solve chain --policy best.csv");
    for aim in
        ["--epsilon 1 --horizon 1000000000", "--epsilon 1 --horizon 100000", "--epsilon 1e-12"]
    {
        assert_contains(&s.misused(&format!("evaluate best.csv chain {aim}")), "needs at least");
    }
    assert_eq!(s.json("evaluate best.csv chain --epsilon 1e-12 --steps 5000")["steps"], 5000);
}

#[test]
fn a_policy_with_a_gap_and_options_for_the_other_evidence_are_refused() {
    let s = with_log(&rows(5));
    s.write("gap.csv", "state,action\n0,0\n");
    assert_contains(
        &s.fails("evaluate gap.csv chain"),
        "no action for state `1`, which it reaches",
    );
    assert_contains(&s.misused("evaluate logged chain"), "needs --log");
    assert_contains(&s.misused("evaluate gap.csv chain --count n"), "--count applies to logs");
    assert_contains(&s.misused("evaluate logged --log log.csv --steps 5"), "--steps applies to");
    assert_contains(&s.ok("evaluate logged --log log.csv"), "For bounds, give");
    s.misused("evaluate logged");
}

#[test]
fn weights_prove_a_gain_though_the_state_is_not_markov() {
    let s = with_log(&rows(3000));
    let logged = s.json(&format!("evaluate logged --log log.csv {TOTAL}"));
    assert_brackets(&logged, 0.5);
    assert!(logged["method"] == "returns" && number(&logged, "lower") > 0.45);

    let line = format!("evaluate treat.csv --log log.csv --baseline logged {TOTAL}");
    let found = s.json(&line);
    assert_brackets(&found, 0.7);
    assert_brackets(&found["gain"], 0.2);
    assert!(found["method"] == "weights" && number(&found["gain"], "lower") > 0.12);
    let text = unwrapped(&s.ok(&format!("{line} --report page.html")));
    assert_contains(&text, "This policy is better than the logged policy: it gains at least 0.1");
    assert_contains(&s.read("page.html"), "Where the two differ");
    assert_eq!(s.json(&format!("{line} --minimize"))["better"], false);
}

#[test]
fn the_order_of_rows_and_the_source_of_propensities_change_nothing() {
    let mut rows = rows(400);
    let line = format!("evaluate treat.csv --log log.csv --baseline logged {TOTAL}");
    let expected = with_log(&rows).json(&line);
    rows.reverse();
    let s = with_log(&rows);
    assert_eq!(s.json(&line), expected);
    s.write("log.csv", s.read("log.csv").replace("propensity", "x").replace("episode", "who"));
    s.write(
        "coin.csv",
        "state,action,probability\nnew,wait,.5\nnew,treat,.5\nold,wait,.5\nold,treat,.5\n",
    );
    assert_eq!(s.json(&format!("{line} --logged-policy coin.csv --column episode=who")), expected);
    assert_eq!(s.json(&format!("{line} --column episode=who"))["method"], "counts");
    let never = s.fails(&format!("{line} --logged-policy treat.csv --column episode=who"));
    assert_contains(&never, "action `wait`, to which --logged-policy gives no chance");
}

#[test]
fn episodes_do_not_speak_for_a_start_that_they_may_not_have_had() {
    let s = with_log(&rows(100));
    let method = |start: &str| {
        s.json(&format!("evaluate treat.csv --log log.csv {TOTAL} --start {start}"))["method"]
            .clone()
    };
    assert_eq!(["new", "old", "new,old"].map(method), ["weights", "counts", "counts"]);
}

#[test]
fn an_unknown_says_how_many_more_episodes_it_would_take() {
    let s = with_log(&rows(60));
    let line = format!("evaluate treat.csv --log log.csv --baseline logged {TOTAL}");
    let found = s.json(&line);
    assert!(found["better"].is_null() && number(&found, "more_episodes") >= 1.0);
    assert_contains(&unwrapped(&s.ok(&line)), "more episodes would settle it");
}

#[test]
fn broken_episodes_are_named_and_allowed_any_return() {
    let line = format!("evaluate logged --log log.csv {TOTAL} --json");
    for (place, row, fault) in [
        (2, "", "episode `p1` lacks step 0, before line 4"),
        (2, "p1,1,new,wait,0,old,0,0.5\n", "episode `p1` lacks step 0"),
        (3, "p1,0,old,wait,0,,1,0.5\n", "episode `p1` repeats step 0 on line 5"),
        (2, "p1,0,new,wait,0,new,0,0.5\n", "enters `new` on line 4, but is in `old` on line 5"),
        (2, "p1,0,new,wait,0,,1,0.5\n", "ends on line 4, but goes on in line 5"),
    ] {
        let mut rows = rows(20);
        rows[place] = row.into();
        let s = with_log(&rows);
        let run = s.run(&line);
        assert_contains(&unwrapped(&run.stderr), fault);
        assert_eq!(s.json(&line.replace(" --json", ""))["broken"], 1);
        let by_counts = s.fails(&format!("evaluate treat.csv --log log.csv {TOTAL} --markov"));
        assert_contains(&unwrapped(&by_counts), "mend the broken episodes");
        assert_contains(
            &unwrapped(&s.run(&format!("certify log.csv {DECLARED} {TOTAL}")).stderr),
            fault,
        );
    }
    let s = with_log(&rows(20).into_iter().rev().collect::<Vec<_>>());
    s.write("log.csv", s.read("log.csv").replace("step", "x"));
    assert_contains(&unwrapped(&s.fails(&line)), "20 of 20 episodes are broken");
    s.write("log.csv", format!("{HEADER}a,0,new,wait,0,,1,1.5\n"));
    assert_contains(&s.fails(&line), "line 2: a propensity");
}

#[test]
fn unfinished_episodes_and_uncovered_actions_are_reported() {
    let mut rows = rows(500);
    rows.retain(|row| !row.contains(",0,,1,"));
    let s = with_log(&rows);
    let found = s.json(&format!("evaluate logged --log log.csv {TOTAL}"));
    assert!(
        number(&found, "lower") < 0.5
            && found["upper"] == 1.0
            && number(&found, "unfinished") > 200.0
    );
    s.write("novel.csv", "state,action\nnew,operate\n");
    let found = s.json(&format!("evaluate novel.csv --log log.csv {TOTAL}"));
    assert_eq!([&found["lower"], &found["upper"]], [0.0, 1.0]);
    assert_eq!(found["uncovered"][0]["action"], "operate");
}

#[test]
fn an_improvement_is_written_only_if_it_is_proved() {
    let line = format!("certify log.csv {DECLARED} {TOTAL} --improve --policy new.csv");
    let s = with_log(&rows(30));
    assert!(s.json(&line)["better"].is_null() && !s.path("new.csv").exists());
    assert_contains(&unwrapped(&s.ok(&line)), "No policy was proved better");

    let s = with_log(&rows(4000));
    let found = s.json(&format!("{line} --start new"));
    let policy = s.read("new.csv");
    let chances = policy.lines().filter(|row| row.contains(",treat,"));
    let chances = chances.map(|row| row.split(',').nth(2).unwrap().parse().unwrap_or(1.0));
    assert_brackets(&found["gain"], 0.2 * chances.sum::<f64>() - 0.2);
    assert!(found["better"] == true && number(&found["gain"], "lower") > 0.05);
}

#[test]
fn repeated_rows_give_no_bound_on_the_best_policy() {
    let line = format!("certify log.csv {DECLARED} {TOTAL} --improve");
    let mut rows = rows(1000);
    assert!(with_log(&rows).json(&line)["upper"].is_number());
    for row in rows.iter_mut().filter(|row| row.contains("treat,0,,1")).take(150) {
        *row += &row.replace("treat,0,,1", "wait,0,,1").repeat(20);
    }
    let found = with_log(&rows).json(&line);
    assert!(found["upper"].is_null() && found["broken"] == 150);
}

#[test]
fn the_logs_of_a_resumed_run_are_certified_without_a_warning() {
    let s = Scratch::new();
    s.ok("run sixarms --steps 2000 --save arms.json --log first.csv");
    s.ok("run sixarms --steps 4000 --resume arms.json --log second.csv");
    let declared = "--states 7 --actions 0,1,2,3,4,5 --reward-range 0,6000";
    assert_eq!(s.run(&format!("certify second.csv first.csv {declared}")).stderr, "");
    assert_contains(&s.run(&format!("certify second.csv {declared}")).stderr, "is broken");
}

/// A log of one-step episodes: for each action, its tries and its chance of paying 1.
fn bandit(arms: &[(usize, f64)]) -> Scratch {
    let (s, mut rng) = (Scratch::new(), Xoshiro256PlusPlus::seed_from_u64(2));
    let tries = arms.iter().enumerate().flat_map(|(arm, &(tries, p))| vec![(arm, p); tries]);
    let rows = tries.map(|(arm, p)| format!("s,{arm},{},,1\n", u8::from(rng.random_bool(p))));
    s.write(
        "log.csv",
        format!("state,action,reward,next_state,terminal\n{}", rows.collect::<String>()),
    );
    let pairs: String = (0..arms.len()).map(|arm| format!("s,{arm}\n")).collect();
    s.write("pairs.csv", format!("state,action\n{pairs}"));
    s
}

#[test]
fn the_safest_policy_is_not_valued_by_its_luck() {
    // Among so many fair coins, some paid nearly every time.
    let s = bandit(&[(40, 0.5); 3000]);
    let found = s.json("certify log.csv --actions pairs.csv --reward-range 0,1 --horizon 1");
    let [least, most] = [0, 1].map(|end| found["approximate"][end].as_f64().unwrap());
    assert!(least < 0.5 && most > 0.5 && number(&found, "value") < 0.7, "{found}");
}

#[test]
fn the_summary_says_when_the_best_policy_is_much_better() {
    let line = "certify log.csv --actions pairs.csv --reward-range -100,1 --horizon 1";
    let s = bandit(&[(10_000, 0.5), (200, 0.9)]);
    assert!((number(&s.json(line), "best_gains") - 0.4).abs() < 0.1);
    assert_contains(&unwrapped(&s.ok(line)), "likely to be far from the best");
    assert!(bandit(&[(10_000, 0.5), (200, 0.5)]).json(line)["best_gains"].is_null());
}

#[test]
fn propensities_that_the_log_belies_are_refused() {
    let understated =
        |row: &String| row.replace(",0.5", if row.contains("treat") { ",0.3" } else { ",0.7" });
    let s = with_log(&rows(1000).iter().map(understated).collect::<Vec<_>>());
    for line in
        ["evaluate treat.csv --log log.csv", &format!("certify log.csv {DECLARED} --improve")]
    {
        let error = unwrapped(&s.fails(&format!("{line} {TOTAL}")));
        assert_contains(&error, "action `treat` was taken in");
    }
    s.ok(&format!("evaluate logged --log log.csv {TOTAL}"));
    assert_contains(&unwrapped(&s.fails("evaluate treat.csv log.csv")), "give it as --log");
}

#[test]
fn episodes_cut_short_do_not_drag_the_estimates_down() {
    let mut rows = rows(4000);
    // The estimates then come from a model, so the state must show the first treatment.
    for episode in rows.chunks_mut(2).filter(|rows| rows[0].contains("treat")) {
        episode.iter_mut().for_each(|row| *row = row.replace("old", "treated"));
    }
    let mut place = 0..;
    rows.retain(|_| place.next().is_some_and(|place| place % 4 != 1));
    let s = with_log(&rows);
    let chances = "new,treat,0.6\nnew,wait,0.4\nold,treat,1\ntreated,treat,1\n";
    s.write("coin.csv", format!("state,action,probability\n{chances}"));
    let found = s.json(&format!("evaluate coin.csv --log log.csv --baseline logged {TOTAL}"));
    assert!((number(&found["baseline"], "value") - 0.5).abs() < 0.03);
    assert!((number(&found, "value") - 0.62).abs() < 0.05);
    assert!(found["better"].is_null() && found["more_episodes"].is_null());
}

#[test]
fn the_likely_range_allows_for_the_luck_of_near_ties() {
    let s = Scratch::new();
    let run = &s.json("run inventory --seed 1 --policy orders.csv")["runs"][0];
    let truth = number(&s.json("solve inventory --evaluate orders.csv"), "value");
    let [least, most] = [0, 1].map(|end| run["approximate"][end].as_f64().unwrap());
    assert!((least..most).contains(&truth) && most - least < 15.0, "{least} to {most}");
}
