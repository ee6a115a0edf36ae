use std::io::{self, Cursor, Read};

use proptest::prelude::*;

use super::*;

const NAMES: [Name<'static>; 3] = [
    Name::required("next_state").or(&["idstateto"]),
    Name::required("reward"),
    Name::optional("terminal").may_be_left_off(),
];

type Parsed = Vec<(String, f64, bool)>;

/// Hands out a byte at a time, as a slow pipe might.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = bytes.len().min(1);
        self.0.read(&mut bytes[..length])
    }
}

fn source(bytes: impl AsRef<[u8]>) -> Source {
    Source::new("t.csv", decode(Cursor::new(bytes.as_ref().to_vec()), None), false)
}

fn trickle(bytes: impl AsRef<[u8]>) -> Source {
    Source::new("t.csv", decode(Trickle(Cursor::new(bytes.as_ref().to_vec())), None), true)
}

fn parse(source: Source, decimal: Option<DecimalMark>) -> anyhow::Result<Parsed> {
    let mut table = Table::new(source, &NAMES, decimal)?;
    let (state, reward) = (table.column("next_state")?, table.column("reward")?);
    let terminal = table.find("terminal");
    let mut rows = Vec::new();
    while let Some(row) = table.next_row()? {
        let ends = terminal.filter(|&column| !row.is_missing(column));
        let ends = ends.map_or(Ok(false), |column| row.boolean(column))?;
        rows.push((row.label(state)?.into(), row.number(reward)?, ends));
    }
    Ok(rows)
}

#[track_caller]
fn check_error(bytes: impl AsRef<[u8]>, expected: &str) {
    let message = format!("{:#}", parse(source(bytes), None).unwrap_err());
    assert!(message.contains(expected), "{message}");
}

/// Reads `cells` as a column of numbers in a file with that delimiter.
fn numbers(delimiter: char, cells: &[&str], mark: Option<DecimalMark>) -> Result<Vec<f64>, String> {
    let rows: String = cells.iter().map(|cell| format!("\"2,5\"{delimiter}\"{cell}\"\n")).collect();
    let rows = parse(source(format!("next_state{delimiter}reward\n{rows}")), mark);
    rows.map(|rows| rows.iter().map(|row| row.1).collect()).map_err(|error| error.to_string())
}

#[test]
fn files_as_people_save_them_read_the_same() {
    const CLEAN: &str = "next_state,reward,terminal\nété,0.5,false\n7,-2,true\n";
    let expected = vec![("été".to_owned(), 0.5, false), ("7".to_owned(), -2.0, true)];
    let texts = [
        CLEAN.to_owned(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n  \n,,\n# a remark\n"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("0.5", "\"0,5\""),
        CLEAN.replace("0.5", "50%").replace("-2", "\u{2212}2.0E+00"),
        CLEAN.replace("été", "e\u{301}te\u{301}").replace('7', "7.0"),
        CLEAN.replace("next_state,reward", " Next State\u{a0}, \"REWARD\" "),
        CLEAN.replace("next_state", "idstateto"),
        CLEAN.replace(",false", "").replace("true", "Yes"),
        CLEAN.replace("\n7", "\nnext_state,reward,terminal\n7"),
        format!("# {CLEAN}"),
        format!("sep=,\nMy \"best\" reward table\n\"Exported\" today\nYear,2024\n\n{CLEAN}"),
        ",next_state,reward,terminal\n0,été,0.5,False\n1,7,-2.0,True\n".into(),
        "\"next_state\" \"reward\" \"terminal\"\n\"4\" \"été\" 0.5 FALSE\n\"9\" \"7\" -2 TRUE\n"
            .into(),
        "next_state\treward\tterminal\n1\tété\t0.5\tNA\n2\t7\t-2\t1\n".into(),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in texts.into_iter().map(String::into_bytes).chain([utf16]) {
        let text = String::from_utf8_lossy(&bytes);
        for source in [source(&bytes), trickle(&bytes)] {
            let rows = parse(source, None).map_err(|error| error.to_string());
            assert_eq!(rows.as_ref(), Ok(&expected), "{text:?}");
        }
    }
}

#[test]
fn a_named_encoding_is_used() {
    let bytes = Cursor::new(b"next_state,reward\ncaf\xe9,1\n");
    let source = Source::new("t.csv", decode(bytes, Some(encoding_rs::WINDOWS_1252)), false);
    assert_eq!(parse(source, None).unwrap()[0].0, "café");
}

#[test]
fn errors_give_the_file_line_and_column() {
    let rows = |rows: &str| format!("Title\r\nnext_state,reward\r\n\"a\r\nb\",1\r\n\r\n{rows}");
    check_error(rows("a,x"), "t.csv, line 6, column `reward`: expected a finite number, not `x`");
    check_error(
        rows("a,"),
        "line 6, column `reward`: expected a finite number, but the cell is empty",
    );
    check_error(rows("a,NaN"), "not `NaN`");
    check_error(rows("a,1e999"), "not `1e999`");
    check_error(rows(",1"), "column `next_state`: expected a label");
    check_error(rows("a"), "line 6: 1 cell, but the header on line 2 has 2");
    check_error(rows("a,0,5"), "line 6: 3 cells");
    check_error(rows("\"a,1\nb,2\n"), "line 6: a quote opens here and never closes");
    check_error(rows("\"a\"b,1"), "line 6: column 1 goes on after its closing quote");
    check_error(b"next_state,reward\ncaf\xe9,1\n", "line 2: this is not UTF-8 text");
    check_error(b"n\0e\0x\0t\0\n\0", "--encoding utf-16le");
    check_error(
        "Title\nnext_state;rewrd\n1;2\n",
        "line 2: the header has no column `reward`; it has `next_state`, `rewrd`",
    );
    check_error("next_state,reward,reward\n", "two columns are named `reward`");
    check_error("Next State,next-state,reward\n", "could be the column `next_state`");
    check_error("next_state,reward\n1,0,5\n1,0,5\n", "line 3: the first row has one cell more");
    check_error(" \n\n", "t.csv is empty");
}

#[test]
fn a_line_over_the_limit_is_refused_even_if_it_never_ends() {
    let limit = limits::LINE_BYTES.max as usize;
    let file = |length: usize| format!("next_state,reward\n{},1\n", "x".repeat(length - 2));
    assert!(parse(source(file(limit)), None).is_ok());
    check_error(file(limit + 9), "line 2: the line is over the limit of 1,048,576 bytes");
    let endless = parse(Source::new("t.csv", io::repeat(b'x'), false), None);
    assert!(endless.unwrap_err().to_string().contains("1 MiB"));
}

#[test]
fn a_doubtful_number_is_settled_by_the_file_or_refused() {
    for (delimiter, cells, expected) in [
        (',', &["1.234"][..], &[1.234][..]),
        (',', &["1,234", "0.5"], &[1234.0, 0.5]),
        (',', &["1,234,567", "1,234.5"], &[1_234_567.0, 1234.5]),
        (';', &["0,333", "1,234"], &[0.333, 1.234]),
        (';', &["1.234", "12", "0,5"], &[1234.0, 12.0, 0.5]),
        (';', &["1.234", "0.5"], &[1.234, 0.5]),
        (';', &["1\u{202f}234,5", "1,5E-03", "33,3 %"], &[1234.5, 0.0015, 0.333]),
    ] {
        assert_eq!(numbers(delimiter, cells, None).as_deref(), Ok(expected), "{cells:?}");
    }
    for (delimiter, cell) in [(';', "1.234"), (';', "1,234"), ('\t', "1.234"), (',', "1,234")] {
        let message = numbers(delimiter, &[cell, "7"], None).unwrap_err();
        assert!(message.contains("line 2") && message.contains("--decimal"), "{message}");
    }
    assert_eq!(numbers(';', &["1.234"], Some(DecimalMark::Comma)), Ok(vec![1234.0]));
    assert_eq!(numbers(';', &["1.234"], Some(DecimalMark::Point)), Ok(vec![1.234]));
    assert!(
        numbers(';', &["0,5", "0.5"], None).unwrap_err().contains("line 2 has a decimal comma")
    );
    for cell in ["1,2,3", "12,34.5", "1 2", "(5)", "5-", "1/3", "5 kg", "--5", "%", "01.02.2024"] {
        assert!(numbers(';', &[cell], None).is_err(), "{cell}");
    }
}

#[test]
fn counts_are_whole_numbers_or_words() {
    let mut table = Table::new(source("n\n3\n2.0\nYES\nfalse\n-1\n0.5\n"), &[], None).unwrap();
    let (column, mut counts) = (table.column("n").unwrap(), Vec::new());
    while let Some(row) = table.next_row().unwrap() {
        counts.push(row.count(column).ok());
    }
    assert_eq!(counts, [Some(3), Some(2), Some(1), Some(0), None, None]);
}

#[test]
fn a_value_that_spells_a_column_is_not_taken_for_the_header() {
    let open = |text| Table::new(source(text), &[Name::required("y")], None);
    for text in ["colour,liked\nred,n\nblue,y\ngreen,n\n", "liked\nn\ny\nn\n"] {
        let message = open(text).err().unwrap().to_string();
        assert!(message.contains("line 1: the header has no column `y`"), "{message}");
    }
    let mut table = open("Flips\n\ny\ny\nn\ny\n").unwrap();
    while table.next_row().unwrap().is_some() {}
    assert_eq!(table.rows(), 3);
}

#[test]
fn index_and_id_columns_are_not_features() {
    let features = |header: &str, row: &dyn Fn(u32) -> String| {
        let rows: Vec<_> = (1..9).map(row).collect();
        let text = format!("{header}\n{}", rows.join("\n"));
        let table = Table::new(source(text), &[Name::required("y")], None).unwrap();
        let names = table.features().unwrap().into_iter().map(|column| table.name(column));
        names.collect::<Vec<_>>().join(" ")
    };
    let header = ",Unnamed: 0,...1,index,ID,trial_id,userId,grid,paid,COVID,y";
    assert_eq!(features(header, &|row| format!("{row},").repeat(10) + "0"), "grid paid COVID");
    assert_eq!(features("X,a,y", &|row| format!("{row},5,0")), "a");
    assert_eq!(features("X,a,y", &|row| format!("{},5,0", row * row)), "X a");
}

#[test]
fn too_many_features_are_refused() {
    let header: String = (0..1001).map(|index| format!("x{index},")).collect();
    let table = Table::new(source(header + "y\n"), &[Name::required("y")], None).unwrap();
    assert!(format!("{:#}", table.features().unwrap_err()).contains("limit of 1,000 features"));
}

#[test]
fn rows_that_straddle_the_buffer_keep_their_values_and_lines() {
    let rows: String = (0..60_000).map(|row| format!("\"é{row}\",{row}.5\r\n")).collect();
    let text = format!("next_state,reward\r\n{rows}");
    let expected: Parsed =
        (0..60_000).map(|row| (format!("é{row}"), f64::from(row) + 0.5, false)).collect();
    assert!(parse(source(&text), None).unwrap() == expected);
    check_error(text + "a,b", "line 60002,");
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn what_the_csv_crate_writes_reads_back(
        rows in prop::collection::vec(("[a-c][a-c,;\t\"\r\n é]{0,6}[\"d]", -1e9..1e9), 1..6),
        delimiter in prop::sample::select(&b",;\t|"[..]),
        quote_all: bool,
    ) {
        let style = if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
        writer.write_record(["next_state", "reward"])?;
        rows.iter().try_for_each(|row| writer.serialize(row))?;
        let bytes = writer.into_inner()?;
        let expected: Parsed = rows.into_iter().map(|(label, value)| (label, value, false)).collect();
        prop_assert_eq!(&parse(source(&bytes), None).unwrap(), &expected);
        prop_assert_eq!(&parse(trickle(&bytes), None).unwrap(), &expected);
    }

    #[test]
    fn a_number_reads_back_exactly_under_either_mark(value: f64, form in 0..3) {
        let text = match form {
            0 => format!("{value}"),
            1 => format!("{value:E}"),
            _ => format!("{value:+.20e}"),
        };
        for (mark, cell) in [(DecimalMark::Point, text.clone()), (DecimalMark::Comma, text.replace('.', ","))] {
            prop_assert_eq!(numbers(';', &[&cell], Some(mark)), Ok(vec![value]));
        }
    }

    #[test]
    fn broken_input_gives_finite_numbers_or_an_error_that_names_the_file(
        edits in prop::collection::vec((0..70_usize, 0..4_usize, prop_oneof![
            prop::collection::vec(any::<u8>(), 0..3),
            "[,;\"\r\n .%#'e−é0-9-]{1,4}".prop_map(String::into_bytes),
        ]), 1..6),
    ) {
        let mut bytes = b"next_state,reward,terminal\r\n\"a\",1.234,no\nb,\"1,234.5\",1\n".to_vec();
        for (at, length, insert) in edits {
            bytes.splice(at.min(bytes.len())..(at + length).min(bytes.len()), insert);
        }
        for source in [source(&bytes), trickle(&bytes)] {
            match parse(source, None) {
                Ok(rows) => prop_assert!(rows.iter().all(|row| row.1.is_finite())),
                Err(error) => prop_assert!(error.to_string().starts_with("t.csv"), "{error}"),
            }
        }
    }
}

#[test]
fn a_file_of_many_batches_reads_the_same_on_one_thread_and_two() {
    const ROWS: u32 = 200_000;
    let label =
        |row: u32| if row.is_multiple_of(1000) { "é\r\n;".into() } else { row.to_string() };
    let line = |row| match label(row) {
        label if label.contains(';') => format!("\"{label}\"; {row},5\r\n"),
        label => format!("{label};-{row},25\r\n"),
    };
    let reward = |row: u32| {
        if row.is_multiple_of(1000) { 0.5 + f64::from(row) } else { -0.25 - f64::from(row) }
    };
    let text = format!("next_state;reward\r\n{}", (0..ROWS).map(line).collect::<String>());
    let expected: Parsed = (0..ROWS).map(|row| (label(row), reward(row), false)).collect();
    for threads in [1, 2] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert!(parse(source(&text), None).unwrap() == expected);
            check_error(format!("{text}a;2.5\n"), "line 200202, column `reward`");
            check_error(format!("{text}\"a;2\n"), "line 200202: a quote opens");
        });
    }
}
