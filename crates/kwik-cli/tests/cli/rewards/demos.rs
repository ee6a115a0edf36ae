use super::*;

#[test]
fn overlearning() {
    let told = Scratch::new().ok("demo overlearning");
    for odds in ["2.7183", "4.3519", "4.3970", "3.7525", "1.8800", "0.7018"] {
        assert_contains(&told, odds);
    }
    insta::assert_snapshot!(told);
}

#[test]
fn less() {
    let s = Scratch::new();
    insta::assert_snapshot!(s.ok("demo less --output paths.csv"));
    assert_eq!(s.read("paths.csv"), s.read("examples/trajectories.csv"));
}
