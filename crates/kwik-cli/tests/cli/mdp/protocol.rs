//! Programs that speak the protocol, rightly and wrongly.

use super::*;

const HELLO: &str =
    r#"{"protocol":1,"states":["in","out"],"actions":[["go"],[]],"reward_range":[0,1]}"#;
const RESET: &str = r#"{"state":0}"#;

/// A program that answers each request with the next of these lines.
fn scripted(replies: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    let lines = replies.iter().map(|reply| format!("read request; echo '{reply}'\n"));
    scratch.write("env.sh", lines.collect::<String>());
    scratch
}

#[test]
fn the_example_program_is_learned_and_obeys_its_seed() {
    let s = Scratch::new();
    let mut table = String::from("state,action,next_state,probability,reward,terminal\n");
    for cell in 0..4 {
        for (action, right) in [("left", 0.2), ("right", 0.8)] {
            let out = u8::from(cell == 3);
            table += &format!("{cell},{action},{},{right},{out},{out}\n", cell + 1);
            table += &format!("{cell},{action},{},{},0,0\n", cell.max(1) - 1, 1.0 - right);
        }
    }
    s.write("corridor.csv", table);
    let best = number(&s.json("solve corridor.csv"), "value");
    let run = "run 'exec:python3 examples/corridor.py' --epsilon 0.3 --runs 3";
    let runs = s.json(&format!("{run} --threads 1"))["runs"].clone();
    assert_eq!(runs, s.json(&format!("{run} --threads 3"))["runs"]);
    assert_ne!(runs[0]["lower"], runs[1]["lower"]);
    assert!(number(&runs[0], "lower") < best && best < number(&runs[0], "upper"));
}

/// A counter with no end. In state 2 there is also `cash`, which pays 1 and ends the task.
const COUNTER: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        reply = {"protocol": 1, "states": "unlisted", "reward_range": [0, 1]}
    else:
        count = 0 if request["op"] == "reset" or request["action"] == 0 else count + 1
        state, paid = {"count": float(count), "mode": ["up", None]}, request.get("action") == 2
        actions = ["back", "on", "cash"][: 2 + (count == 2)]
        reply = {"state": state, "next_state": state, "actions": actions}
        reply |= {"reward": int(paid), "terminated": paid, "truncated": count > 5}
    print(json.dumps(reply), flush=True)
"#;

#[test]
fn unlisted_states_travel_as_themselves_and_keep_their_labels() {
    let s = Scratch::new();
    s.write("counter.py", COUNTER);
    s.write("old.json", fixture("run-4-own-actions.json"));
    let run = "run 'exec:python3 counter.py' --return-range 0,1 --steps 3000 --policy policy.csv";
    for flags in ["--log log.csv", "--workers 2", "--resume old.json"] {
        let run = &s.json(&format!("{run} {flags}"))["runs"][0];
        assert!((number(run, "lower")..=number(run, "upper")).contains(&0.9025), "{run}");
        assert_contains(&s.read("policy.csv"), r#""{count: 2, mode: (up, None)}",cash,"#);
    }
    assert_contains(&s.read("log.csv"), r#""{count: 2, mode: (up, None)}",cash,1,<end>,true,"#);
    let played = s.json("evaluate policy.csv 'exec:python3 counter.py' --steps 300");
    assert_eq!(played["value"], 1.0);
}

#[test]
fn an_unlisted_state_keeps_its_actions() {
    let hello = r#"{"protocol":1,"states":"unlisted","reward_range":[0,1]}"#;
    let first = r#"{"state":"a","actions":["x","y"]}"#;
    for (second, fault) in [
        (r#"{"state":"a","actions":["y","x"]}"#, "state `a` has other actions than it had before"),
        (r#"{"state":"b"}"#, "state `b` came without its `actions`"),
    ] {
        assert_contains(&scripted(&[hello, first, second]).fails("run 'exec:sh env.sh'"), fault);
    }
}

/// A conversation in the first version of the protocol, which every later release must follow.
#[test]
fn protocol_1_is_spoken() {
    let s = Scratch::new();
    let replies = [
        r#"{"protocol":1,"states":["in"],"actions":[["go"]],"more":true,"reward_range":[0,1]}"#,
        r#"{"states":["out"],"actions":[[]],"start":[[0,1]],"a later key":1}"#,
        RESET,
        r#"{"next_state":1,"reward":0.5,"terminated":true}"#,
    ];
    let [hello, more, reset, step] = replies.map(|reply| format!("echo '{reply}'"));
    let hear = "read -r request; echo \"$request\" >> heard";
    s.write("env.sh", [hear, &hello, &more, hear, &reset, hear, &step].join("\n"));
    let run = s.json("run 'exec:sh env.sh' --env-arg size=3 --deterministic --steps 1");
    assert_close(number(&run["runs"][0], "lower"), 0.5, 1e-9);
    let heard: Vec<serde_json::Value> =
        s.read("heard").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(heard[0], serde_json::json!({"op": "hello", "protocol": 1, "args": {"size": 3}}));
    assert!(heard[1]["op"] == "reset" && heard[1]["seed"].as_u64().unwrap() < 1 << 31);
    assert_eq!(heard[2], serde_json::json!({"op": "step", "action": 0}));
}

#[test]
fn nonsense_is_named() {
    let step = |reply| [HELLO, RESET, reply];
    for (replies, fault) in [
        (&["Loading the arm"][..], "standard error"),
        (&[r#"{"protocol":2}"#], "protocol 2"),
        (&[r#"{"protocol":1,"states":3}"#], "`actions` is missing"),
        (&[r#"{"protocol":1,"states":99999999999,"actions":2}"#], "limit of 10,000,000 states"),
        (&[r#"{"error":"no licence"}"#], "no licence"),
        (&[HELLO], "exited before it answered"),
        (&[HELLO, r#"{"state":2}"#], "states 0 to 1"),
        (&step(r#"{"next_state":1,"reward":0,"terminated":false}"#), "`out`, which has no actions"),
        (&step(r#"{"next_state":0,"reward":0,"done":false}"#), "`terminated`"),
        (&[HELLO, r#"{"state":0,"action_mask":[1,1]}"#], "2 entries for 1 actions"),
        (&[HELLO, r#"{"state":0,"action_mask":[false]}"#], "allows no action"),
        (&step(RESET), "the reply to another request"),
        (&step(r#"{"next_state":0,"reward":2,"terminated":false}"#), "2 is outside"),
    ] {
        assert_contains(&scripted(replies).fails("run 'exec:sh env.sh'"), fault);
    }
}

/// Action 1 pays 1. The first step gets two replies, and `pause` comes before each later one.
fn repeating(pause: &str) -> Scratch {
    let scratch = Scratch::new();
    let script = format!(
        r#"read q; echo '{{"protocol":1,"states":1,"actions":2,"reward_range":[0,1]}}'
        read q; echo '{RESET}'
        reply() {{ echo '{{"next_state":0,"terminated":false,"reward":'"${{q##*:}}"; }}
        read q; reply
        while {pause}; reply; read q; do :; done"#
    );
    scratch.write("env.sh", script);
    scratch
}

#[test]
fn a_stray_reply_gives_no_certificate_and_nothing_shifted_is_kept() {
    for pause in [":", "sleep 0.2"] {
        let (s, run) = (repeating(pause), "run 'exec:sh env.sh' --deterministic --steps 2");
        assert_contains(&s.fails(run), "nothing asked for");
        assert_contains(
            &s.fails(&format!("{run} --save s.json --log log.csv")),
            "nothing asked for",
        );
        let saved: serde_json::Value = s.read("s.json").parse().unwrap();
        assert_eq!(saved["run"]["episodes"], 0);
        assert!(!s.path("log.csv").exists());
    }
}

#[test]
fn an_endless_declaration_meets_the_memory_limit() {
    let s = Scratch::new();
    let more = r#"{"start":[[0,1],[0,1],[0,1],[0,1]],"more":true}"#;
    s.write("env.sh", format!(r#"read q; echo '{{"protocol":1,"more":true}}'; yes '{more}'"#));
    assert_contains(&s.fails("run 'exec:sh env.sh' --max-memory 5MB"), "--max-memory allows 5 MB");
}
