use super::*;

#[test]
fn it_says_plainly_when_less_does_not_help() {
    let s = Scratch::new();
    let compare = format!("reward compare {TRAVEL} --bandwidth 1");
    assert_eq!(s.json(&compare)["verdict"], "neither");
    assert!(s.ok(&compare).starts_with("LESS does not clearly help"));
}

#[test]
fn duplicates_are_found_and_less_wins() {
    let s = Scratch::new();
    duplicate_buses(&s);
    let added = s.read("changed.csv").lines().count() - s.read(TRAVEL).lines().count();
    let compared = s.json("reward compare changed.csv");
    assert_eq!(compared["duplicate_rows"], added);
    assert_eq!(compared["most_duplicated"][0]["copies"], 10);
    assert_eq!(compared["verdict"], "less");
    let strength = &compared["strength"];
    assert!(
        number(strength, "lower") > 0.5
            && number(strength, "lower") < 1.0
            && number(strength, "upper") > 1.0,
        "{strength}"
    );
}

#[test]
fn one_demonstration_has_a_verdict_though_no_fit() {
    let s = Scratch::new();
    s.write("c.csv", "chosen,left,right\n1,1,0\n0,0,1\n0,0,1\n0,0,1\n");
    s.write("h.csv", "name,left,right\nleft,1,0\nright,0,1\n");
    let compared = s.json("reward compare c.csv --hypotheses h.csv");
    let odds = &compared["posteriors"]["overlearning"];
    assert_eq!((&odds["verdict"], &compared["less"]), (&"over-learns".into(), &Value::Null));
    assert_close(number(odds, "boltzmann_log_odds").exp(), 4.351_910, 1e-6);
}

#[test]
fn the_result_is_the_same_at_any_thread_count() {
    let s = Scratch::new();
    let [one, three] = [1, 3].map(|n| s.json(&format!("reward compare {PATHS} --threads {n}")));
    assert_eq!(one, three);
}
