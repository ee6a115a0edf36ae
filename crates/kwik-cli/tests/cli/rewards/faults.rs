use super::*;

/// Six situations of two options. `cells` gives a row's features from its index and `chosen`.
fn choices(features: &str, cells: impl Fn(usize, usize) -> String) -> Scratch {
    let scratch = Scratch::new();
    let row = |row: usize| {
        let chosen = usize::from(row % 2 == usize::from((row / 2).is_multiple_of(3)));
        format!("s{},o{},{chosen},{}\n", row / 2, row % 2, cells(row, chosen))
    };
    let rows: String = (0..12).map(row).collect();
    scratch.write("c.csv", format!("situation,option,chosen,{features}\n{rows}"));
    scratch
}

fn price(row: usize) -> usize {
    row * row % 7
}

#[test]
fn features_that_cannot_be_told_apart_are_named() {
    let s = choices("euros,size,cents", |row, _| format!("{0},{1},{0}00", price(row), row % 5));
    assert_contains(&s.fails("reward fit c.csv"), "`euros` and `cents` are collinear");
    let s = choices("price,age", |row, _| format!("{},{}", price(row), 40 - row / 2));
    assert_contains(&s.fails("reward fit c.csv"), "`age` is constant within every situation");
}

#[test]
fn perfect_separation_is_said_and_a_prior_mends_it() {
    let s = choices("price,tell", |row, chosen| format!("{},{chosen}", price(row)));
    let error = s.fails("reward fit c.csv");
    assert_contains(&error, "`tell`");
    assert_contains(&error, "--prior");
    assert!((1.0..5.0).contains(&weight(&s.json("reward fit c.csv --prior 2"), "tell")));
}

#[test]
fn a_cell_without_a_number_is_placed() {
    for cell in ["", "NaN", "inf", "cheap"] {
        let s = choices("price,size", |row, _| {
            format!("{},{}", if row == 4 { cell.into() } else { price(row).to_string() }, row % 5)
        });
        let error = s.fails("reward fit c.csv");
        assert_contains(&error, "c.csv, line 6");
        assert_contains(&error, "`price`");
    }
}

#[test]
fn an_unusual_situation_is_named_in_a_warning() {
    let s = choices("price", |row, _| price(row).to_string());
    s.write("c.csv", s.read("c.csv").replace("s1,o0,1", "s1,o0,0").replace("s2,o1,0", "s2,o1,1"));
    let run = s.run("reward fit c.csv");
    assert_eq!(run.code, 0);
    assert_contains(&run.stderr, "tells nothing, in 1 situation: `s1`");
    assert_contains(&run.stderr, "as a choice, in 1 situation: `s2`");
}

#[test]
fn an_id_column_is_left_out_with_a_note() {
    let s = choices("price,trial_id", |row, _| format!("{},{}", price(row), row * 37 % 101));
    assert_contains(&s.run("reward fit c.csv").stderr, "`trial_id`");
    assert_eq!(s.json("reward fit c.csv")["weights"].as_object().unwrap().len(), 1);
}

#[test]
fn hypotheses_must_match_the_features() {
    let s = choices("price", |row, _| price(row).to_string());
    for (text, fault) in [
        ("name,cost\na,1\n", "`price`"),
        ("name,price,size\na,1,1\n", "`size`"),
        ("name,price\na,1\na,2\n", "named twice"),
        ("name,prior,price\na,0,1\n", "positive"),
    ] {
        s.write("h.csv", text);
        assert_contains(&s.fails("reward posterior c.csv --hypotheses h.csv"), fault);
    }
}

#[test]
fn a_column_that_codes_the_choice_otherwise_is_noticed() {
    let s = Scratch::new();
    let recode = |code: fn(&[String]) -> u32| {
        change_travel(&s, |mut row| {
            row[2] = code(&row).to_string();
            vec![row]
        });
    };
    recode(|row| 1 + row[0].parse::<u32>().unwrap() % 4);
    assert_contains(&s.fails("reward fit changed.csv"), "the number of the chosen option");
    recode(|row| 1 + row[2].parse::<u32>().unwrap());
    assert_contains(&s.run("reward fit changed.csv").stderr, "write 0 and 1");
}

#[test]
fn task_numbers_that_start_again_for_each_person_are_noticed_and_can_be_read() {
    let s = Scratch::new();
    change_travel(&s, |mut row| {
        let number: u32 = row[0].parse().unwrap();
        row[0] = format!("{},{}", number / 7, number % 7);
        vec![row]
    });
    s.write("panel.csv", format!("person,{}", s.read("changed.csv")));
    assert_contains(&s.run("reward fit panel.csv").stderr, "--situation person,task");
    assert_eq!(s.run(&format!("reward fit {TRAVEL}")).stderr, "");
    let fit = s.json("reward fit panel.csv --situation person,situation --person person");
    assert_close(
        weight(&fit, "wait"),
        weight(&s.json(&format!("reward fit {TRAVEL}")), "wait"),
        1e-9,
    );
}
