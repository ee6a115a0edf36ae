//! `kwik select`.

use super::*;

/// Its value is `x` with noise. Before each answer it does whatever `fault` says.
fn simulation(s: &Scratch, fault: &str) -> String {
    let script = format!(
        "import json, random, sys, time\n\
         for line in sys.stdin:\n    \
             asked = json.loads(line)\n    \
             row, seed = asked['candidate'], asked['seed']\n    \
             x = row['x']\n    \
             {fault}\n    \
             print(json.dumps({{'y': x + random.Random(seed + x).gauss(0, 1), 'size': x}}), flush=True)\n"
    );
    s.write("sim.py", script);
    s.write("rows.csv", "x\n1\n2\n3\n");
    format!("select rows.csv --simulate \"'{}' -S sim.py\" --metric y", python())
}

#[test]
fn a_command_gives_the_same_choice_on_any_number_of_workers() {
    let s = Scratch::new();
    let line = simulation(&s, "pass");
    let found = s.json(&line);
    assert_eq!(
        (&found["best"], &found["candidates"][2]["parameters"]["x"]),
        (&"3".into(), &3.into())
    );
    assert_eq!(found, s.json(&format!("{line} --workers 3")));
    assert_eq!(s.json(&format!("{line} --constraint 'size<=2.5'"))["best"], "2");
    assert_contains(&s.misused(&format!("{line} --constraint size=2")), "NAME<=NUMBER");
}

#[test]
fn a_script_may_answer_once_and_exit() {
    let s = Scratch::new();
    let line = simulation(&s, "print(x + seed % 7, flush=True); break");
    assert_eq!(s.json(&format!("{line} --replications 16"))["replications"], 15);
}

#[test]
fn a_failing_command_is_named_with_its_candidate_and_seed_and_the_rest_is_saved() {
    for (fault, words) in [
        ("sys.exit(3)", "exit status 3"),
        ("time.sleep(60)", "raise --timeout"),
        ("print('nan', flush=True); continue", "gave NaN for `y`"),
        ("print('{\"z\": 1}', flush=True); continue", "no number for `y`"),
        ("print('working', flush=True); continue", "printed `working`"),
    ] {
        let s = Scratch::new();
        let line = simulation(&s, &format!("if x == 3: {fault}"));
        let message = unwrapped(&s.fails(&format!("{line} --timeout 2 --save saved.json")));
        assert_contains(&message, "candidate `3`, seed ");
        assert_contains(&message, words);
        let saved: Value = serde_json::from_str(&s.read("saved.json")).unwrap();
        assert!(saved["candidates"][1]["outputs"]["0"].is_array());
        let line = simulation(&s, "pass");
        assert_eq!(s.json(&format!("{line} --resume saved.json")), s.json(&line));
    }
}

#[test]
fn a_program_with_a_fixed_seed_of_its_own_gets_no_verdict() {
    let s = Scratch::new();
    let line = simulation(&s, "sys.own = getattr(sys, 'own', 0) + 1; seed = sys.own");
    let run = s.run(&format!("{line} --workers 2 --replications 16 --json"));
    assert_contains(&unwrapped(&run.stderr), "ignores its seed");
    let found: Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(found["best"].is_null() && found["refuted"][0]["assumption"] == "seeded");
}

#[test]
fn names_and_parameters_stay_text() {
    let s = Scratch::new();
    let line = simulation(
        &s,
        "assert row['note'] in ('$(touch made)', '007') and row['on'] in (True, False)",
    );
    s.write("rows.csv", "name;x;note;on\n<script>;9;$(touch made);TRUE\nb;1;007;false\n");
    assert_eq!(s.json(&format!("{line} --report page.html"))["best"], "<script>");
    assert!(!s.path("made").exists() && !s.read("page.html").contains("<script>"));
}

#[test]
fn policy_files_are_ranked_as_solving_ranks_them() {
    let s = Scratch::new();
    let best = number(&s.json("solve chain --gamma 0.9 --policy best.csv"), "value");
    s.ok("solve chain --gamma 0.1 --policy hasty.csv");
    let line = "select hasty.csv best.csv --env chain --gamma 0.9 --epsilon 1";
    let found = s.json(line);
    assert!(found["best"] == "best.csv" && found["proved"] == true);
    assert_brackets(&found["candidates"][1], best);
    assert_eq!(found, s.json(&format!("{line} --workers 2")));
    assert_contains(
        &s.misused("select best.csv best.csv --env chain"),
        "two candidates are called",
    );
}

#[test]
fn a_selection_in_format_1_goes_on() {
    let s = Scratch::new();
    let line = simulation(&s, "pass");
    s.write("old.json", fixture("selection-1.json"));
    let resumed = s.json(&format!("{line} --resume old.json"));
    assert_eq!(resumed, s.json(&format!("{line} --seed 5")));
}
