use super::*;

/// Each weight with its classical error, from R's `survival::clogit`, and its robust error.
const CLOGIT: [(&str, f64, f64, f64); 6] = [
    ("asc_air", 5.207_443_299, 0.779_055_143, 0.978_815_810),
    ("asc_train", 3.869_042_702, 0.443_126_852, 0.517_458_275),
    ("asc_bus", 3.163_194_212, 0.450_265_931, 0.546_257_960),
    ("gcost", -0.015_501_525_3, 0.004_407_993_08, 0.004_947_554_97),
    ("wait", -0.096_124_796_1, 0.010_439_846_5, 0.015_060_202_9),
    ("income_air", 0.013_287_026_3, 0.010_262_407_0, 0.009_273_404_86),
];
const LOG_LIKELIHOOD: f64 = -199.128_368_716;

#[test]
fn the_travel_data_gives_the_published_fit() {
    let s = Scratch::new();
    let [classical, robust] = ["", "--robust"]
        .map(|flag| s.json(&format!("reward fit {TRAVEL} --model boltzmann {flag}")));
    assert_close(number(&classical, "log_likelihood"), LOG_LIKELIHOOD, 1e-6);
    for (name, estimate, error, robust_error) in CLOGIT {
        assert_close(weight(&classical, name) / estimate, 1.0, 1e-6);
        assert_close(number(&classical["weights"][name], "std_error") / error, 1.0, 1e-6);
        assert_close(number(&robust["weights"][name], "std_error") / robust_error, 1.0, 1e-6);
    }
    let less = s.json(&format!("reward fit {TRAVEL} --bandwidth 1"));
    assert_close(number(&less, "log_likelihood"), -199.081_054_843, 1e-6);
    assert_close(weight(&less, "gcost"), -0.015_563_674_7, 1e-8);
    assert_eq!((&less["model"], &less["bandwidth"]), (&"less".into(), &1.0.into()));
}

#[test]
fn added_constants_equal_dummies_made_by_hand() {
    let flags = "--model boltzmann --features gcost,wait,income_air --constants";
    let fit = Scratch::new().json(&format!("reward fit {TRAVEL} {flags}"));
    assert_close(number(&fit, "log_likelihood"), LOG_LIKELIHOOD, 1e-6);
    assert_close(weight(&fit, "constant_car"), -CLOGIT[0].1, 1e-6);
}

#[test]
fn duplicates_move_boltzmann_and_not_the_default() {
    let s = Scratch::new();
    duplicate_buses(&s);
    let bus = |arguments: &str| weight(&s.json(&format!("reward fit {arguments}")), "asc_bus");
    assert_close(bus("changed.csv"), bus(TRAVEL), 1e-10);
    assert!(bus("changed.csv --model boltzmann") < CLOGIT[2].1 - 1.0);
}

#[test]
fn the_order_of_rows_and_the_units_do_not_matter() {
    let s = Scratch::new();
    let clean = s.json(&format!("reward fit {TRAVEL}"));
    change_travel(&s, |mut row| {
        row[6] += "e6";
        row[7] = (row[7].parse::<f64>().unwrap() + 1e4).to_string();
        vec![row]
    });
    let text = s.read("changed.csv");
    let mut lines: Vec<&str> = text.lines().collect();
    lines[1..].sort_by_key(|line| line.chars().rev().collect::<String>());
    s.write("changed.csv", lines.join("\n"));
    let changed = s.json("reward fit changed.csv");
    assert_close(number(&changed, "log_likelihood"), number(&clean, "log_likelihood"), 1e-8);
    assert_close(weight(&changed, "gcost") * 1e6, weight(&clean, "gcost"), 1e-9);
}

#[test]
fn a_person_who_repeats_a_choice_is_no_more_evidence() {
    let s = Scratch::new();
    let text = s.read(TRAVEL);
    let (header, rows) = text.split_once('\n').unwrap();
    let again = |row: &str| {
        let (person, rest) = row.split_once(',').unwrap();
        (0..4).map(|time| format!("{person},{person}-{time},{rest}\n")).collect::<String>()
    };
    s.write("panel.csv", format!("who,{header}\n{}", rows.lines().map(again).collect::<String>()));
    let fit = s.json("reward fit panel.csv --model boltzmann --person who");
    assert_eq!(fit["std_errors"], "person");
    assert_close(number(&fit["weights"]["wait"], "std_error") / CLOGIT[4].3, 1.0, 0.003);
}

#[test]
fn counts_in_one_shared_set_have_a_closed_form() {
    let s = Scratch::new();
    s.write("set.csv", "chosen,speed\n10,0\n30,1\n");
    let fit = s.json("reward fit set.csv --model boltzmann");
    assert_close(weight(&fit, "speed"), 3_f64.ln(), 1e-9);
    let error = (1.0 / 10.0 + 1.0 / 30.0_f64).sqrt();
    assert_close(number(&fit["weights"]["speed"], "std_error"), error, 1e-9);
}

#[test]
fn the_summary_reads_well() {
    insta::assert_snapshot!(Scratch::new().ok(&format!("reward fit {TRAVEL} --fit-strength")));
}

#[test]
fn the_base_of_the_constants_does_not_depend_on_the_order_of_rows() {
    let s = Scratch::new();
    let text = s.read(TRAVEL);
    let mut lines: Vec<&str> = text.lines().collect();
    lines[1..].reverse();
    s.write("reversed.csv", lines.join("\n"));
    let [one, other] = [TRAVEL, "reversed.csv"]
        .map(|file| s.json(&format!("reward fit {file} --features wait --constants --prior 1")));
    assert_close(weight(&one, "constant_car"), weight(&other, "constant_car"), 1e-9);
}

#[test]
fn copies_that_differ_by_rounding_errors_are_copies() {
    let s = Scratch::new();
    change_travel(&s, |row| {
        let copy = |times: u32| {
            let cost = row[6].parse::<f64>().unwrap() * (1.0 + f64::from(times) * 1e-15);
            [&row[..2], &["0".into()], &row[3..6], &[cost.to_string()], &row[7..]].concat()
        };
        (1..if row[1] == "bus" { 10 } else { 1 }).map(copy).chain([row.clone()]).collect()
    });
    let [clean, noisy] = [TRAVEL, "changed.csv"].map(|file| s.json(&format!("reward fit {file}")));
    assert_close(weight(&noisy, "asc_bus"), weight(&clean, "asc_bus"), 1e-9);
}
