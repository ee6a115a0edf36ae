use super::*;

const RIVER: &str = "--states 6 --actions 0,1 --reward-range 0,10000 --start 1,2";
const HEADER: &str = "state,action,reward,next_state,terminal\n";

fn with_logs() -> Scratch {
    let s = Scratch::new();
    for (seed, name) in ["a", "b"].iter().enumerate() {
        s.ok(&format!("run riverswim --epsilon 1 --steps 5000 --seed {seed} --log {name}.csv"));
    }
    s
}

/// A run's rows, in the columns of `HEADER`.
fn rows(s: &Scratch, name: &str) -> Vec<String> {
    let shortened = |row: &str| row.split(',').take(5).collect::<Vec<_>>().join(",") + "\n";
    s.read(name).lines().skip(1).map(shortened).collect()
}

#[test]
fn a_runs_log_is_certified_from_its_counts_alone() {
    let s = Scratch::new();
    let run = s.json("run riverswim --epsilon 5000 --log log.csv");
    let logged = s.json(&format!("certify log.csv {RIVER}"));
    assert_eq!((&logged["steps"], &logged["choose"]), (&run["runs"][0]["steps"], &"safest".into()));
    assert!(number(&logged, "upper") - number(&logged, "lower") < 8000.0);
    assert_brackets(&logged, 8027.107);
}

#[test]
fn logs_merge_in_any_order() {
    let s = with_logs();
    let mut all = [rows(&s, "a.csv"), rows(&s, "b.csv")].concat();
    all.sort_by(|a, b| b.cmp(a));
    s.write("sorted.csv", format!("{HEADER}{}", all.concat()));
    let merged = s.json(&format!("certify a.csv b.csv {RIVER}"));
    assert_eq!(merged, s.json(&format!("certify sorted.csv {RIVER}")));
    assert_eq!(
        merged,
        s.json(
            "certify b.csv a.csv --states 6 --actions 1,0 --reward-range 0,1e4 --start 2 --start 1"
        )
    );
    assert!(number(&merged, "upper") < number(&s.json(&format!("certify a.csv {RIVER}")), "upper"));
}

#[test]
fn transitions_are_never_counted_twice() {
    let s = with_logs();
    let (mut a, b) = (rows(&s, "a.csv"), rows(&s, "b.csv"));
    s.write("all.csv", format!("{HEADER}{}{}", a.concat(), b.concat()));
    s.ok("run riverswim --epsilon 1 --steps 700 --log same-seed.csv");
    a.sort();
    s.write("sorted.csv", format!("{HEADER}{}", a.concat()));
    for logs in ["a.csv a.csv", "a.csv b.csv sorted.csv", "b.csv all.csv", "a.csv same-seed.csv"] {
        assert_contains(&s.fails(&format!("certify {logs} {RIVER}")), "counted twice");
    }
}

#[test]
fn runs_that_share_a_seed_but_not_their_settings_share_no_luck() {
    let s = Scratch::new();
    s.write("coin.csv", "state,action,next_state,probability,reward\na,x,a,0.5,0\na,x,a,0.5,1\n");
    let flags = [
        "",
        "--gamma 0.9",
        "--delta 0.1",
        "--epsilon 1e-9",
        "--known-after 3",
        "--known-after 4",
        "--episode-limit 7",
        "--reward-range 0,2",
        "--value-range 0,99",
    ];
    let logs = flags.map(|flags| {
        s.ok(&format!("run coin.csv --steps 64 {flags} --log log.csv"));
        s.read("log.csv")
    });
    assert_eq!(std::collections::BTreeSet::from(logs).len(), flags.len());
}

#[test]
fn what_was_never_tried_stays_unknown() {
    let s = Scratch::new();
    s.write("log.csv", format!("{HEADER}{}", "home,wait,0.5,home,no\n".repeat(5000)));
    let line = "certify log.csv --states 3 --actions wait,go --reward-range 0,1 --gamma 0.5";
    let certificate = s.json(line);
    assert!(
        (0.98..1.0).contains(&number(&certificate, "lower"))
            && number(&certificate, "upper") >= 2.0
    );
    assert_eq!(certificate["open_pairs"][0]["action"], "go");
    let summary = unwrapped(&s.ok(&format!("{line} --report page.html")));
    for part in ["never tried", "No start is known", "each transition once", "stationary Markov"] {
        assert_contains(&summary, part);
        assert_contains(&s.read("page.html"), part);
    }
}

#[test]
fn a_file_gives_each_state_its_own_actions() {
    let s = Scratch::new();
    s.write("pairs.csv", "state,action\nhall,enter\nroom,leave\nroom,stay\n");
    s.write(
        "log.csv",
        format!("{HEADER}hall,enter,-1,room,0\nroom,leave,4,street,1\nroom,stay,0,room,\n"),
    );
    let exact = s.json("certify log.csv --actions pairs.csv --reward-range -1,4 --start hall --gamma 0.5 --deterministic --policy p.csv");
    assert_brackets(&exact, 1.0);
    assert_close(number(&exact, "lower"), number(&exact, "upper"), 1e-6);
    assert_contains(&s.read("p.csv"), "room,leave,4,");
}

#[test]
fn a_row_that_contradicts_the_declaration_is_named() {
    let s = Scratch::new();
    for (row, flags, cause) in [
        ("a,x,2,b,0", "", "--reward-range"),
        ("a,z,0,b,0", "", "no action `z`"),
        ("a,x,0,c,0", "", "--states"),
        ("a,x,0,b,0", "--deterministic", "second outcome"),
    ] {
        s.write("log.csv", format!("{HEADER}a,x,0,a,0\nb,x,0,b,0\n{row}\n"));
        let error = s
            .fails(&format!("certify log.csv --states 2 --actions x,y --reward-range 0,1 {flags}"));
        assert_contains(&error, cause);
        assert_contains(&error, "line 4");
    }
}

#[test]
fn declarations_are_required_and_an_unclear_ending_is_refused() {
    let s = Scratch::new();
    s.write("log.csv", "state,action,reward,next_state,done\n0,0,0,0,1\n");
    assert_contains(
        &s.misused("certify log.csv --states 1 --actions 0 --epsilon 1"),
        "--reward-range",
    );
    assert_contains(&s.misused("certify log.csv --actions 0 --reward-range 0,1"), "--states");
    assert_contains(
        &s.fails("certify log.csv --states 1 --actions 0 --reward-range 0,1"),
        "`done`",
    );
    assert_contains(
        &s.fails("certify log.csv --states 1e9 --actions 0 --reward-range 0,1"),
        "limit",
    );
}

#[test]
fn an_ending_is_read_under_any_usual_name_and_never_guessed() {
    let s = Scratch::new();
    let certify = "certify log.csv --states 1 --actions 0 --reward-range 0,1 --start 0";
    let log = |columns: &str, cells: &str| {
        let rows = format!("0,0,1,0,{cells}\n").repeat(500);
        s.write("log.csv", format!("state,action,reward,next_state,{columns}\n{rows}"));
    };
    for (columns, cells) in [("is_terminal", "1"), ("terminals", "1"), ("term,terminal", "1,1")] {
        log(columns, cells);
        assert_brackets(&s.json(certify), 1.0);
    }
    for (columns, cells, message) in [
        ("terminal,terminated", "1,0", "says otherwise"),
        ("terminated,terminal", "1,0", "says otherwise"),
        ("dones", "1", "`dones`, which may mean"),
        ("over", "1", "`over` is ignored"),
        ("terminal,truncated", "1,1", "time limit"),
    ] {
        log(columns, cells);
        assert_contains(&s.run(certify).stderr, message);
    }
}

#[test]
fn labels_as_numpy_writes_them_are_the_plain_ones() {
    let s = Scratch::new();
    let rows = "\"(0, 1)\",3.000000000000000000e+00,1,\"(np.int64(0), np.int64(1))\",0\n\
                \"(0,1)\",np.int64(4),0,,1\n";
    s.write("log.csv", format!("{HEADER}{rows}"));
    let flags = "--states 1 --actions 3,4 --reward-range 0,1 --start '(0,1)' --deterministic";
    assert_close(number(&s.json(&format!("certify log.csv {flags}")), "lower"), 20.0, 1e-4);
}

#[test]
fn logs_that_overlap_are_refused() {
    let s = Scratch::new();
    s.ok("run chain --steps 1000 --log all.csv");
    let rows = rows(&s, "all.csv");
    s.write("early.csv", format!("{HEADER}{}", rows[..600].concat()));
    s.write("late.csv", format!("{HEADER}{}", rows[400..].concat()));
    let error = s.fails("certify early.csv late.csv --states 5 --actions 0,1 --reward-range 0,10");
    assert_contains(&error, "the first 200 rows of late.csv are the last of early.csv");
}
