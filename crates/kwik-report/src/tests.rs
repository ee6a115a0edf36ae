use proptest::prelude::*;

use super::*;

/// A page with one of everything, where `text` stands in every place that takes text.
fn page(text: &str, values: &[f64]) -> String {
    let points = || values.iter().copied().zip(values.iter().copied().rev());
    let lines = LineChart::new(text, text)
        .with(Series::line(text, points()))
        .with(Series::steps(text, points()).dashed())
        .with(Series::band(text, points().map(|(x, y)| (x, y.min(x), y))))
        .with(Series::level(text, values.first().copied().unwrap_or(1.0)));
    let (mut intervals, mut bars) = (IntervalPlot::new(text), BarChart::new(text));
    for (row, (one, other)) in points().enumerate() {
        intervals.add(&format!("{text}{row}"), text, one, one.min(other), one.max(other));
        bars.add(&format!("{text}{row}"), text, one);
    }
    let mut page = Page::new(text, text);
    page.highlights([(text, text.into())]).section(text).paragraph(text);
    page.table(&[text], [vec![text.into()]]).chart(text, text, &intervals).chart(text, text, &bars);
    page.chart(text, text, &lines).chart(text, text, &lines.log_x().log_y());
    page.render(text, Spelling::Flags)
}

#[test]
fn markup_in_a_label_stays_text() {
    let html = page("\"><script>alert(1)</script>", &[1.0, 2.0, 3.0]);
    assert!(!html.contains("<script"));
    assert!(html.matches("&lt;script&gt;").count() >= 30);
    assert_eq!(html.matches(r#"<svg class="plot""#).count(), 4);
}

#[test]
fn a_page_sets_an_option_as_code_and_shows_no_backticks() {
    let text =
        format!("give {} or `{}`", OptionName::new("steps").set_to("N"), JobName::new("run"));
    let mut page = Page::new("About `rows`", &text);
    page.table(&[""], [vec![OptionName::new("delta").to_string()]]);
    let html = page.render("", Spelling::Keywords);
    assert!(html.contains("give <code>steps=N</code> or <code>kwik.run</code>"));
    assert!(html.contains(">delta<") && !html.contains('`'));
}

#[test]
fn a_page_refers_to_nothing_outside_itself() {
    let html = page("text", &[1.0, 2.0]).replace("http://www.w3.org/2000/svg", "");
    for reference in ["://", "src=", "href=", "url(", "@import"] {
        assert!(!html.contains(reference), "{reference}");
    }
}

#[test]
fn a_long_series_is_thinned_but_keeps_its_spike() {
    let points = (0..200_000).map(|x| (f64::from(x), f64::from(x == 123_457)));
    let chart = LineChart::new("x", "y").y_range(0.0, 1.0).with(Series::line("", points));
    let svg = chart.draw().into_string();
    assert!(svg.len() < 40_000);
    let line = svg.lines().max_by_key(|line| line.len()).unwrap();
    let heights = line.split(',').skip(1).filter_map(|rest| rest.split(' ').next());
    assert_eq!(heights.collect::<std::collections::BTreeSet<_>>().len(), 2);
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn degenerate_data_draws(values in prop::collection::vec(prop_oneof![
        prop::num::f64::ANY,
        prop::sample::select(&[0.0, 1.0, 1.0 + f64::EPSILON, -1.0, f64::MAX, f64::MIN, 5e-324][..]),
    ], 0..5)) {
        let html = page("text", &values);
        prop_assert!(!html.contains("NaN") && !html.contains("could not be drawn"));
        prop_assert!(html.len() < 200_000);
    }
}
