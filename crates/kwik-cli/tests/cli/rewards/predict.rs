use super::*;

fn options(predicted: &Value) -> &Value {
    &predicted["situations"][0]["options"]
}

#[test]
fn a_fit_names_the_best_only_with_enough_evidence() {
    let s = Scratch::new();
    s.write("new.csv", "option,speed\nslow,0\nfast,1\n");
    for (slow, best) in [(1, Value::Null), (100, "fast".into())] {
        s.write("set.csv", format!("option,chosen,speed\nslow,{slow},0\nfast,{},1\n", 3 * slow));
        s.ok("reward fit set.csv --save fit.json");
        let predicted = s.json("reward predict fit.json new.csv");
        let fast = &options(&predicted)[1];
        assert_close(number(fast, "probability"), 0.75, 1e-9);
        assert!(number(fast, "lower") < 0.75 && 0.75 < number(fast, "upper"));
        assert_eq!(
            (&predicted["situations"][0]["best"], &predicted["guaranteed"]),
            (&best, &false.into())
        );
    }
    assert_contains(&s.ok("reward predict fit.json new.csv"), "large-sample approximation");
}

#[test]
fn a_posteriors_interval_spans_the_plausible_candidates() {
    let s = Scratch::new();
    s.write("set.csv", "option,chosen,speed\nslow,2,0\nfast,8,1\n");
    s.write("h.csv", "name,speed\neager,2\nkeen,1\nlazy,-2\n");
    s.ok("reward posterior set.csv --hypotheses h.csv --save belief.json");
    let predicted = s.json("reward predict belief.json set.csv");
    let logistic = |weight: f64| 1.0 / (1.0 + (-weight).exp());
    assert_close(number(&options(&predicted)[1], "lower"), logistic(1.0), 1e-9);
    assert_close(number(&options(&predicted)[1], "upper"), logistic(2.0), 1e-9);
    assert_eq!(predicted["situations"][0]["best"], "fast");
    assert_eq!(predicted["guaranteed"], true);
}

#[test]
fn options_that_the_model_cannot_judge_are_refused() {
    let s = Scratch::new();
    s.ok(&format!("reward fit {TRAVEL} --features gcost,wait --constants --save fit.json"));
    s.write("new.csv", "option,gcost,wait\ncar,1,1\nboat,1,1\n");
    assert_contains(&s.fails("reward predict fit.json new.csv"), "no constant for `boat`");
    s.write("new.csv", "option,gcost\ncar,1\n");
    assert_contains(&s.fails("reward predict fit.json new.csv"), "`wait`");
}

#[test]
fn saved_models_of_format_1_predict_as_new_ones_do() {
    let s = Scratch::new();
    for (name, command, new) in [
        ("reward-fit-1.json", format!("fit {TRAVEL}"), "examples/trips.csv"),
        ("reward-posterior-1.json", format!("posterior {PATHS}"), "examples/trajectories.csv"),
    ] {
        s.write("old.json", fixture(name));
        s.ok(&format!("reward {command} --bandwidth 0.5 --save new.json"));
        let [old, new] =
            ["old", "new"].map(|age| s.json(&format!("reward predict {age}.json {new}")));
        for key in ["probability", "lower", "upper"] {
            assert_close(number(&options(&old)[1], key), number(&options(&new)[1], key), 1e-9);
        }
    }
}

#[test]
fn options_that_tie_are_all_best() {
    let s = Scratch::new();
    s.write("set.csv", "chosen,a,b\n100,0,0\n300,1,0\n300,0,1\n");
    s.write("h.csv", "name,a,b\nboth,1.1,1.1\n");
    s.ok("reward fit set.csv --save fit.json");
    s.ok("reward posterior set.csv --hypotheses h.csv --save belief.json");
    for (model, rows) in [("fit", "z,2,2\ny,2,2"), ("belief", "z,0.1,0.2\ny,0.3,0")] {
        s.write("new.csv", format!("option,a,b\nx,0,0\n{rows}\n"));
        let predicted = s.json(&format!("reward predict {model}.json new.csv"));
        assert_eq!([0, 1, 2].map(|row| &options(&predicted)[row]["best"]), [false, true, true]);
        assert_eq!(predicted["situations"][0]["best"], "y");
    }
}

#[test]
fn the_usual_columns_stand_in_for_those_of_the_model() {
    let s = Scratch::new();
    s.write("own.csv", s.read(TRAVEL).replace("situation,option", "trip,mode"));
    s.ok("reward fit own.csv --situation trip --option mode --save own.json");
    s.ok(&format!("reward fit {TRAVEL} --save usual.json"));
    let [own, usual] = ["own", "usual"]
        .map(|model| s.json(&format!("reward predict {model}.json examples/trips.csv")));
    assert_eq!(own, usual);
    assert_contains(&s.run("reward predict usual.json own.csv").stderr, "--situation");
}
