//! `kwik run` with the kernel agent.

use super::*;

/// Each step shows a new number and a useless one. Naming the first one's sign earns 1, and an
/// episode has 5 steps, so the best policy earns 5 and any that ignores the number 2.5.
const SIGNS: &str = r#"
import json, random, sys
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "hello":
        reply = {"protocol": 1, "name": "signs", "states": "unlisted", "actions": ["minus", "plus"],
                 "numbers": [{"name": "level"}, {"name": "<b>noise"}], "time_limit": 5}
    else:
        if request["op"] == "reset":
            random.seed(request.get("seed", random.random()))
            reply, key, left = {}, "state", 5
        else:
            left -= 1
            reply = {"reward": int(request["action"] == (level > 0)), "terminated": False, "truncated": left == 0}
            key = "next_state"
        level = random.uniform(-1, 1)
        reply[key] = [level, 1000 * random.random()]
    print(json.dumps(reply), flush=True)
"#;

fn signs() -> (Scratch, String) {
    let scratch = Scratch::new();
    scratch.write("signs.py", SIGNS);
    (scratch, format!("'exec:{} signs.py'", python()))
}

#[test]
fn floats_go_to_the_kernel_agent_which_bounds_only_its_own_policy() {
    let (s, env) = signs();
    let files = "--policy signs.json --report signs.html --save run.json";
    let result = s.json(&format!("run {env} --steps 600 --reward-range 0,1 {files}"));
    let run = &result["runs"][0];
    assert_eq!((&result["agent"], &result["horizon"]), (&"kernel".into(), &5.into()));
    assert_eq!((&run["steps"], &run["stopped"]), (&600.into(), &"steps".into()));
    assert!(number(run, "value") > 4.3 && run["upper"].is_null(), "{run}");
    assert!((3.0..number(run, "value")).contains(&number(run, "lower")), "{run}");
    assert_close(number(&run["episode_return"], "mean"), number(run, "value"), 1e-9);
    assert!(run["importance"][0].as_f64() > run["importance"][1].as_f64());
    let page = s.read("signs.html");
    assert!(page.contains("The learning curve") && page.contains("&lt;b&gt;noise"));
    assert!(!page.contains("<b>"));

    let again = s.json(&format!("evaluate signs.json {env} --episodes 200"));
    assert_close(number(&again, "value"), number(run, "value"), 0.4);

    // A finished run says the same again, and takes no step.
    let resume = format!("run {env} --reward-range 0,1 --resume run.json");
    assert_eq!(s.json(&resume)["runs"], result["runs"]);
    let further = &s.json(&format!("{resume} --steps 700"))["runs"][0];
    assert_eq!(number(further, "learning_steps"), number(run, "learning_steps") + 75.0);
    assert_eq!((&further["steps"], &further["fresh_episodes"]), (&700.into(), &5.into()));
    assert_contains(&s.fails(&format!("{resume} --gamma 0.9")), "has no --gamma");
    assert_contains(&s.fails(&format!("{resume} --agent interval")), "has --agent kernel");
    assert_contains(&s.fails("run chain --resume run.json"), "another task");
    assert_contains(&s.misused(&format!("{resume} --save signs.json")), "would overwrite");
}

#[test]
fn costs_are_made_small_and_bounded_from_above_with_workers_at_any_thread_count() {
    let (s, env) = signs();
    let command = format!("run {env} --steps 500 --minimize --reward-range 0,1 --workers 2");
    let run = &s.json(&command)["runs"][0];
    assert!(number(run, "value") < 0.8 && run["lower"].is_null(), "{run}");
    assert!((number(run, "value")..2.2).contains(&number(run, "upper")), "{run}");
    assert_eq!(run["steps"], 500);
    assert_eq!(&s.json(&format!("{command} --threads 1"))["runs"][0], run);

    s.write(
        "signs.py",
        SIGNS.replace(r#"request.get("seed", "#, r#"1 if "seed" in request else ("#),
    );
    assert_contains(&s.fails(&command), "two workers played the very same random episodes");
}

#[test]
fn with_no_range_or_too_few_steps_it_says_what_is_missing() {
    let (s, env) = signs();
    let summary = unwrapped(&s.ok(&format!("run {env} --steps 60")));
    assert_contains(&summary, "For bounds, give the least and the greatest");
    assert_contains(&summary, "chosen because the observations are continuous");
    for steps in [0, 1, 7] {
        let run = &s.json(&format!("run {env} --steps {steps} --reward-range 0,1"))["runs"][0];
        assert!(run["value"].is_null() && run["lower"].is_null() && run["steps"] == steps);
    }
    let endless = s.json("run chain --agent kernel --steps 40 --runs 2");
    assert!(endless["average"] == true && endless["runs"][1]["value"].is_null());
}

#[test]
fn what_it_cannot_do_is_refused_before_it_begins() {
    let s = Scratch::new();
    for option in ["--epsilon 1", "--deterministic", "--log steps.csv", "--known-after 3"] {
        let message = s.misused(&format!("run chain --agent kernel {option}"));
        assert_contains(&message, "is for an agent with a table of states");
    }
    assert_contains(&s.misused("run chain --agent kernel --policy a.csv"), "--policy FILE.json");
    s.write("text.csv", "state,action,next_state,probability,reward\nup,go,up,1,0\n");
    assert_contains(&s.misused("run text.csv --agent kernel"), "has the state `up`");
    assert_contains(&s.fails("run chain --agent kernel --steps 1e15"), "--max-memory");
}

#[test]
fn a_released_policy_earns_what_it_did_and_a_released_run_goes_on() {
    let (s, env) = signs();
    s.write("policy.json", fixture("policy-1.json"));
    assert!(number(&s.json(&format!("evaluate policy.json {env} --episodes 200")), "value") > 4.3);

    s.write("run.json", fixture("run-kernel-1.json"));
    let resume = format!("run {env} --reward-range 0,1 --resume run.json");
    let saved: Value = serde_json::from_str(&s.read("run.json")).unwrap();
    let trials = saved["record"]["judged"]["parts"][0].as_array().unwrap();
    let rewards = trials.iter().flat_map(|trial| trial["rewards"].as_array().unwrap());
    let mean = rewards.filter_map(Value::as_f64).sum::<f64>() / trials.len() as f64;
    let result = s.json(&resume);
    assert_eq!((&result["horizon"], &result["runs"][0]["steps"]), (&5.into(), &80.into()));
    assert_close(number(&result["runs"][0], "value"), mean, 1e-9);
    assert_eq!(s.json(&format!("{resume} --steps 120"))["runs"][0]["learning_steps"], 90);
}
