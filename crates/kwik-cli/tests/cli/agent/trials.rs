//! Logs with one decision a row. The Python package's tests have the rest.

use crate::support::*;

#[test]
fn a_rule_of_format_1_gives_each_row_its_action() {
    let scratch = Scratch::new();
    scratch.write("rule.json", fixture("rule-1.json"));
    let rows = "Name;Region;Age;Income\n=a;north;49;1\nb;;49,5;1\nc;north;;1\nd;south;;\n\
                e;south;30;25000\nf;mars;30;25000,5\n";
    let run = scratch.pipe("predict rule.json -", rows);
    assert_eq!(
        run.stdout,
        "Name,Region,Age,Income,action\n'=a,north,49,1,none\nb,,\"49,5\",1,letter\n\
         c,north,,1,letter\nd,south,,,none\ne,south,30,25000,letter\nf,mars,30,\"25000,5\",call\n"
    );
    assert_contains(&run.stderr, "`mars` for `region` (standard input, line 7)");
    scratch.write("short.csv", "region,age\nnorth,3\n");
    assert_contains(&scratch.fails("predict rule.json short.csv"), "no column `income`");
}

#[test]
fn a_packed_log_is_read_and_a_rule_replaces_only_a_rule() {
    let scratch = Scratch::new();
    let row = |row: usize| format!("{},{}\n", ["a", "b"][row % 2], row % 2);
    scratch.write("log.csv", format!("arm,outcome\n{}", String::from_iter((0..400).map(row))));
    assert_eq!(scratch.shell("gzip log.csv").code, 0);
    let command = "certify log.csv.gz --improve --logged-policy uniform --policy rule.json";
    for _ in 0..2 {
        assert_eq!(scratch.json(command)["policy"]["tree"]["action"], "b");
    }
    scratch.write("rule.json", "{\"mine\": true}");
    assert_contains(&scratch.misused(command), "would overwrite rule.json");
}

#[test]
fn a_log_of_several_steps_is_never_taken_for_a_trial() {
    let scratch = Scratch::new();
    for (header, row) in [
        ("state,action,reward,episode", "0,go,1,0"),
        ("state,action,reward,next", "0,go,1,0"),
        ("state,action,reward,next_state,terminal", "0,go,1,0,false"),
    ] {
        scratch.write("log.csv", format!("{header}\n{row}\n{row}\n"));
        let message = scratch.fails("evaluate uniform --log log.csv --logged-policy uniform");
        assert_contains(&unwrapped(&message), "one decision a row");
    }
}
