use super::*;

#[test]
fn overlearning() {
    let told = Scratch::new().ok("demo overlearning");
    for odds in ["2.718282", "4.351910", "4.396994", "3.752485", "1.880008", "0.701821"] {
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
