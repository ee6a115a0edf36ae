use super::*;

const AGENTS: [(&str, &str); 3] =
    [("earning", ""), ("closing", "--epsilon 1"), ("rmax", "--agent rmax --known-after 30")];

#[test]
fn a_resumed_run_equals_an_unbroken_one() {
    let s = Scratch::new();
    s.write("table.csv", s.ok("export sixarms"));
    for task in ["grid:6", "table.csv"] {
        for (_, flags) in AGENTS {
            let unbroken =
                s.json(&format!("run {task} {flags} --seed 3 --steps 9000 --save whole.json"));
            s.ok(&format!("run {task} {flags} --seed 3 --steps 1234 --save part.json"));
            let resumed =
                s.json(&format!("run {task} --resume part.json --save part.json --steps 9000"));
            assert_eq!(resumed["runs"], unbroken["runs"]);
            assert!(s.read("part.json") == s.read("whole.json"));
        }
    }
}

#[test]
fn saved_runs_of_format_1_open_and_go_on() {
    let s = Scratch::new();
    for (name, _) in AGENTS {
        let text = fixture(&format!("run-1-{name}.json"));
        s.write("old.json", &text);
        let opened = &s.json("run chain --resume old.json")["runs"][0];
        let saved: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(
            (&opened["steps"], &opened["total_reward"]),
            (&200.into(), &saved["run"]["total_reward"])
        );
        let later = &s.json("run chain --resume old.json --steps 20000")["runs"][0];
        assert_eq!(later["steps"], 20_000);
        assert_brackets(later, number(&s.json("solve chain"), "value"));
    }
}

#[test]
fn a_saved_run_of_format_2_keeps_its_fresh_episodes_and_goes_on() {
    let s = Scratch::new();
    let text = fixture("run-2-fresh.json");
    s.write("old.json", &text);
    let saved: Value = serde_json::from_str(&text).unwrap();
    let opened = &s.json("run chain --resume old.json")["runs"][0];
    assert_eq!(opened["fresh_episodes"], saved["run"]["agent"]["trials"]["current"]["episodes"]);
    let later = &s.json("run chain --resume old.json --steps 1000000")["runs"][0];
    assert_eq!(later["stopped"], "certified");
    assert_brackets(later, number(&s.json("solve chain --horizon 7"), "value"));
}

#[test]
fn a_saved_run_of_format_3_stays_refuted_and_keeps_its_bound() {
    let s = Scratch::new();
    s.write("old.json", fixture("run-3-refuted.json"));
    s.write(
        "coin.csv",
        "state,action,next_state,probability,reward,terminal\ns,a,s,0.3,1,1\ns,a,s,0.7,0,1\n",
    );
    for steps in ["", "--steps 50000"] {
        let run = &s.json(&format!("run coin.csv --resume old.json {steps}"))["runs"][0];
        assert_eq!(run["refuted"][0]["assumption"], "structure");
        assert!(run["upper"].is_null() && (0.2..=0.3).contains(&number(run, "lower")), "{run}");
    }
}

#[test]
fn a_saved_run_of_format_4_keeps_its_average() {
    let s = Scratch::new();
    s.write("old.json", fixture("run-4-average.json"));
    let best = number(&s.json("solve chain --average"), "value");
    for (steps, error) in [("", 0.5), ("--steps 50000", 0.25)] {
        let result = s.json(&format!("run chain --resume old.json {steps}"));
        let run = &result["runs"][0];
        assert!(result["average"] == true && run["lower"].is_null() && run["upper"].is_null());
        assert!((number(run, "value") - best).abs() < error, "{run}");
    }
    s.ok("run chain --steps 100 --save new.json");
    assert_contains(&s.fails("run chain --resume new.json --average"), "--average");
}

#[test]
fn another_task_or_setting_is_refused_by_name() {
    let s = Scratch::new();
    s.write("table.csv", s.ok("export chain"));
    s.ok("run table.csv --steps 100 --save run.json");
    assert_contains(&s.fails("run riverswim --resume run.json"), "riverswim");
    for flags in [
        "--gamma 0.9",
        "--delta 0.1",
        "--seed 1",
        "--agent rmax",
        "--deterministic",
        "--value-range 0,999",
        "--return-range 0,999",
    ] {
        let error = s.fails(&format!("run table.csv --resume run.json {flags}"));
        assert_contains(&error, flags.split(' ').next().unwrap());
    }
    assert_contains(&s.fails("run table.csv --resume run.json --reward-range 0,99"), "reward");
    s.ok("run table.csv --resume run.json --gamma 0.95 --seed 0 --agent interval");
    s.write("table.csv", s.read("table.csv").replace("0.8", "0.7").replace("0.2", "0.3"));
    assert_contains(&s.fails("run table.csv --resume run.json"), "table.csv");
}

#[test]
fn a_new_epsilon_builds_on_the_experience_and_the_logs_add_up() {
    let s = Scratch::new();
    s.ok("run riverswim --steps 5000 --save run.json --log first.csv");
    assert_contains(&s.misused("run riverswim --resume run.json --log first.csv"), "new file");
    let run = &s.json("run riverswim --resume run.json --epsilon 6000 --log second.csv")["runs"][0];
    assert_eq!(run["stopped"], "certified");
    let logged = s.json(
        "certify first.csv second.csv --states 6 --actions 0,1 --reward-range 0,10000 --start 1,2",
    );
    assert_eq!((&logged["steps"], &logged["upper"]), (&run["steps"], &run["upper"]));
}

#[test]
fn a_pipe_gets_one_saved_run_and_no_checkpoints() {
    let s = Scratch::new();
    let saved = s.ok("run chain --steps 50 --save -");
    assert_eq!(serde_json::from_str::<Value>(&saved).unwrap()["kind"], "run");
}
