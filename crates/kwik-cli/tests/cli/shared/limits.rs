//! What is too large is refused by name, in a process that has too little memory to attempt it.

use super::cases::*;
use crate::support::*;

#[track_caller]
fn check_refused(scratch: &Scratch, command: &str, limit: &str) {
    let run = scratch.shell(&format!("ulimit -v 1000000; kwik {command} --threads 2"));
    assert_eq!(run.code, 1, "kwik {command}\n{}", run.stderr);
    assert_contains(&run.stderr, limit);
}

#[test]
fn too_many_states_are_refused() {
    let scratch = with_inputs();
    for command in ["run", "solve", "export"] {
        for task in ["grid:1000000", "deepsea:1000000", "grid:4294967296"] {
            check_refused(&scratch, &format!("{command} {task}"), "limit of 10,000,000 states");
        }
    }
    let certify = "certify log.csv --states 10000001 --actions a,b --reward-range -1,3";
    check_refused(&scratch, certify, "limit of 10,000,000 states");
}

#[test]
fn a_model_too_large_for_the_process_is_refused_without_a_flag() {
    let scratch = with_inputs();
    scratch.write("one.csv", "state,action,reward,next_state\n0,a,0,0\n");
    for command in [
        "solve grid:2000",
        "run grid:1000",
        "run chain --runs 1000000000",
        "certify one.csv --states 10000000 --actions a,b,c,d --reward-range 0,1",
        "reward posterior choices.csv --directions 1000000000",
    ] {
        check_refused(&scratch, command, "--max-memory");
    }
}

#[test]
fn every_reader_heeds_max_memory() {
    each_reader(|case, scratch| {
        check_refused(scratch, &format!("{} --max-memory 100", case.command), "--max-memory");
    });
}

#[test]
fn an_endless_line_is_refused_in_every_table() {
    each_reader(|case, scratch| {
        for table in case.tables() {
            let clean = scratch.read(table);
            scratch.write(table, clean.clone() + &"7".repeat(2 << 20));
            check_refused(scratch, case.command, "1 MiB");
            scratch.write(table, clean);
        }
    });
    check_refused(&Scratch::new(), "solve /dev/zero", "1 MiB");
}

#[test]
fn too_many_features_are_refused() {
    let scratch = Scratch::new();
    let header: String = (0..1001).map(|index| format!("x{index},")).collect();
    scratch.write("wide.csv", format!("{header}chosen\n{}1\n", "0,".repeat(1001)));
    for command in
        ["learn linear --target chosen", "reward fit", "reward posterior", "reward compare"]
    {
        check_refused(&scratch, &format!("{command} wide.csv"), "limit of 1,000 features");
    }
}
