//! Pairs as arenas publish them, and long rankings.

use super::*;

/// `tiefighter` takes 3 of the 4 points against `gpt`.
const WON_WON_TIED_TIED: [&str; 7] = [
    "left,right,winner tiefighter,gpt,left gpt,tiefighter,right gpt,tiefighter,tie tiefighter,gpt,Draw gpt,gpt,left",
    "model_a,model_b,winner,reply_a,reply_b tiefighter,gpt,model_a,x,y gpt,tiefighter,model_b,x,y gpt,tiefighter,tie_(bothbad),x,y tiefighter,gpt,both_bad,x,y",
    "Model_A,Model_B,Winner tiefighter,gpt,A gpt,tiefighter,B gpt,tiefighter,TIE tiefighter,gpt,tie",
    "left,right,winner,count gpt,tiefighter,tiefighter,2 gpt,tiefighter,tie,2",
    "id,model_a,model_b,winner_model_a,winner_model_b,winner_tie 7,tiefighter,gpt,1,0,0 8,gpt,tiefighter,0,1,0 9,gpt,tiefighter,0,0,1 10,gpt,tiefighter,0,0,1",
    "situation,home,away,winner w,tiefighter,gpt,home x,gpt,tiefighter,away y,gpt,tiefighter,draw z,gpt,tiefighter,draw",
    "winner,loser,tie tiefighter,gpt,0 tiefighter,gpt,0 gpt,tiefighter,1 gpt,tiefighter,1",
];

#[test]
fn every_layout_gives_one_ranking_and_serves_every_command() {
    for rows in WON_WON_TIED_TIED {
        let s = table(rows);
        let fit = s.json("reward fit c.csv --save m.json");
        let top = &fit["ranking"][0];
        assert_eq!(top["name"], "tiefighter", "{rows}");
        assert_close(number(top, "score"), 3f64.ln() / 2.0, 1e-9);
        assert_eq!([&top["best_rank"], &top["worst_rank"], &fit["choices"]], [1, 2, 4]);
        s.write("o.csv", "option,size\ngpt,1\ntiefighter,2\n");
        assert_eq!(s.json("reward ask o.csv --answers c.csv")["answers"], 4);
        let compared = s.json("reward compare c.csv");
        assert_close(weight(&compared["less"], "constant_tiefighter"), 3f64.ln(), 1e-9);
        assert_eq!(s.json("reward posterior c.csv")["choices"], 4);
        s.write("next.csv", "left,right\ngpt,tiefighter\n");
        assert_close(
            number(&s.json("reward predict m.json next.csv")["shares"], "gpt"),
            0.25,
            1e-9,
        );
    }
}

#[test]
fn a_name_is_not_taken_for_a_side() {
    let s = table("model_a,model_b,winner b,a,a b,a,a a,b,a a,b,b");
    assert_close(weight(&s.json("reward fit c.csv"), "constant_b"), -3f64.ln(), 1e-9);
    let s = table("left,right,winner 17,23,17 23,17,17 17,23,23");
    assert_close(weight(&s.json("reward fit c.csv"), "constant_23"), -2f64.ln(), 1e-9);
    for winner in ["c", "1", "tiefighter", ""] {
        let s = table(&format!("left,right,winner x,y,left x,y,{winner}"));
        assert_contains(&s.fails("reward fit c.csv"), "line 3");
    }
    let s = table("white,black,result x,y,1-0 y,x,0-1 x,y,1/2-1/2");
    assert_close(
        weight(&s.json("reward fit c.csv --chosen result"), "constant_y"),
        -5f64.ln(),
        1e-9,
    );
    assert_contains(
        &table("team1,team2,winner gpt,x,x GPT,x,tie").fails("reward fit c.csv"),
        "one name or two",
    );
    // Here `left` and `right` are features.
    let s = table("situation,winner,left,right 1,2,1,0 1,1,0,0 2,1,0,1 2,1,0,0");
    assert_close(weight(&s.json("reward fit c.csv"), "left"), 2f64.ln(), 1e-9);
}

#[test]
fn what_the_contests_cannot_settle_is_said() {
    let s = table("left,right,winner a,b,left a,b,right c,a,left");
    assert_contains(&s.run("reward fit c.csv").stderr, "`c` never lost");
    s.ok("reward fit c.csv --prior 5 --fit-strength");
    let s = table("left,right,winner,count a,b,left,900 a,b,right,100 c,d,tie,2");
    assert_contains(&s.fails("reward fit c.csv"), "`c` and `d` never met the other names");
    let top = &s.json("reward fit c.csv --prior 5")["ranking"][0];
    assert_eq!((&top["name"], &top["worst_rank"]), (&"a".into(), &3.into()));
}

#[test]
fn a_feature_of_the_sides_is_allowed_for() {
    // The longer answer has odds of 3, and otherwise `x` has odds of 2.
    let s = table(
        "model_a,model_b,winner,count,long_a,long_b x,y,a,6,1,0 x,y,b,1,1,0 x,y,a,2,0,1 x,y,b,3,0,1",
    );
    let fit = s.json("reward fit c.csv --features long --constants --save m.json");
    assert_close(weight(&fit, "long"), 3f64.ln(), 1e-9);
    assert_close(number(&fit["ranking"][0], "score"), 2f64.ln() / 2.0, 1e-9);
    let first = &s.json("reward predict m.json c.csv")["situations"][0]["options"][0];
    assert_close(number(first, "probability"), 6.0 / 7.0, 1e-9);
}

#[test]
fn a_long_ranking_is_a_choice_at_each_stage() {
    let size = |place: usize| (place * 7 % 11) as f64 - place as f64 / 10.0;
    let (mut ranked, mut staged) = ("rank,size".to_owned(), "situation,chosen,size".to_owned());
    for place in 1..=30 {
        ranked += &format!(" {place},{}", size(place));
        staged.extend(
            (place..=30).map(|at| format!(" {place},{},{}", u8::from(at == place), size(at))),
        );
    }
    let ranked = table(&ranked).json("reward fit c.csv --rank rank");
    let staged = table(&staged).json("reward fit c.csv --model boltzmann");
    assert_close(weight(&ranked, "size"), weight(&staged, "size"), 1e-9);
    assert_close(
        number(&ranked, "null_log_likelihood"),
        number(&staged, "null_log_likelihood"),
        1e-9,
    );
}

#[test]
fn a_saved_fingerprint_is_of_every_dummy_though_they_are_sparse() {
    let s = table("winner,loser c,k a,b d,e f,g h,i j,l");
    s.ok("reward posterior c.csv --directions 2 --save b.json");
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let fnv = |bytes: Vec<u8>| bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step);
    // The dummies of `b` to `l`, and then the wins.
    let row = |name, wins| {
        let numbers = (1..12).map(|at| f64::from(at == name)).chain([wins]);
        fnv(numbers.flat_map(f64::to_le_bytes).collect())
    };
    let first = fnv(b"1".into()).wrapping_add(row(2, 1.0)).wrapping_add(row(10, 0.0));
    assert_contains(&s.read("b.json"), &format!("[[{first},"));
}
