//! Help, completions and exit statuses.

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
