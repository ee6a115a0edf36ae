//! Flags, streams and exit statuses.

use super::cases::*;
use crate::support::*;

#[test]
fn completions_know_the_commands_and_flags() {
    let scratch = Scratch::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = scratch.ok(&format!("completions {shell}"));
        assert_contains(&script, "certify");
        assert_contains(&script, "max-memory");
    }
    assert_eq!(scratch.json("completions bash")["script"], scratch.ok("completions bash"));
}

#[test]
fn a_bad_value_of_a_shared_flag_is_wrong_usage() {
    let scratch = Scratch::new();
    for flag in ["--threads 0", "--max-memory lots", "--encoding klingon", "--decimal dash"] {
        let name = flag.split(' ').next().unwrap();
        assert_contains(&scratch.misused(&format!("completions bash {flag}")), name);
    }
}

#[test]
fn json_is_one_value_and_the_same_at_any_thread_count() {
    each_case(|case, scratch| {
        let with =
            |threads| result(scratch, &format!("{} --threads {threads}", case.writing_all()));
        assert_eq!(with(1), with(3), "kwik {}", case.command);
    });
}

#[test]
fn a_failure_under_json_prints_nothing_on_standard_output() {
    each_reader(|case, scratch| {
        let table = case.tables().next().unwrap();
        scratch.write(table, scratch.read(table) + "\"never closed");
        let run = scratch.run(&format!("{} --json", case.command));
        assert_eq!((run.code, &*run.stdout), (1, ""), "kwik {}", case.command);
    });
}

#[test]
fn an_unknown_flag_or_command_is_wrong_usage() {
    each_case(|case, scratch| {
        assert_contains(&scratch.misused(&format!("{} --colour", case.command)), "--colour");
    });
    for command in ["", "fly", "run", "reward", "demo"] {
        assert_contains(&Scratch::new().misused(command), "Usage:");
    }
}

#[cfg(unix)]
#[test]
fn progress_is_drawn_on_a_terminal_only() {
    let (scratch, command) = (Scratch::new(), "kwik run riverswim --steps 200000 --json");
    let on_terminal = scratch.shell(&format!(
        "TERM=xterm python3 -c 'import pty; pty.spawn([\"sh\", \"-c\", \"{command} > out\"])'"
    ));
    assert_contains(&on_terminal.stdout, "/200,000 steps");
    assert!(serde_json::from_str::<serde_json::Value>(&scratch.read("out")).is_ok());
    assert_eq!(scratch.shell(&format!("TERM=xterm {command}")).stderr, "");
}
