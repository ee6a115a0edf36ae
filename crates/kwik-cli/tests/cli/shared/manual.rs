//! The manual is true: its commands run, they print what it quotes, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use rayon::prelude::*;

use crate::support::*;

/// The README's commands, for a reader with a checkout. Building and installing are tested by
/// `cargo xtask` itself.
const CARGO: &str = r#"
cargo() {
    case "$*" in
        "run --release -- "*) shift 3; kwik "$@" ;;
        "xtask "* | "install "*) ;;
        *) echo "the manual's test cannot run: cargo $*" >&2; return 1 ;;
    esac
}
pip() { test "$1" = install; }
"#;

/// An `sh` block.
#[derive(Debug)]
struct Script {
    line: usize,
    commands: String,
    /// The `output` block that follows it, if any.
    quoted: String,
}

#[derive(Debug, Default)]
struct Page {
    scripts: Vec<Script>,
    links: Vec<String>,
    anchors: Vec<String>,
}

impl Page {
    fn parse(text: &str) -> Self {
        let (mut page, mut inner) = (Self::default(), String::new());
        let mut follows_script = false;
        for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Heading { .. }) => inner.clear(),
                Event::Text(text) | Event::Code(text) => inner += &text,
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&inner)),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    inner = format!("{language}\n");
                }
                Event::End(TagEnd::CodeBlock) => {
                    let line = text[..range.start].lines().count() + 1;
                    if let Some(commands) = inner.strip_prefix("sh\n") {
                        let (commands, quoted) = (commands.into(), String::new());
                        page.scripts.push(Script { line, commands, quoted });
                    } else if follows_script && let Some(quoted) = inner.strip_prefix("output\n") {
                        page.scripts.last_mut().unwrap().quoted = quoted.into();
                    }
                    follows_script = inner.starts_with("sh\n");
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                _ => {}
            }
        }
        page
    }

    fn open(path: &Path) -> Self {
        Self::parse(&fs::read_to_string(repository().join(path)).unwrap())
    }
}

/// What GitHub makes of a heading.
fn anchor(heading: &str) -> String {
    let kept = |character: &char| character.is_alphanumeric() || " -_".contains(*character);
    heading.to_lowercase().chars().filter(kept).collect::<String>().replace(' ', "-")
}

/// The files at or under `path` that have one of the extensions, relative to the repository.
fn files(path: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    match fs::read_dir(repository().join(path)) {
        Ok(entries) => entries
            .flat_map(|entry| files(&path.join(entry.unwrap().file_name()), extensions))
            .collect(),
        Err(_) => {
            let is_wanted = extensions.iter().any(|it| path.extension() == Some(it.as_ref()));
            Vec::from_iter(is_wanted.then(|| path.into()))
        }
    }
}

fn pages_in(places: &[&str]) -> Vec<PathBuf> {
    places.iter().flat_map(|place| files(Path::new(place), &["md"])).collect()
}

/// Whether `printed` holds the quoted words, however they wrap. A line of `...` skips any text.
fn is_quoted(quoted: &str, printed: &str) -> bool {
    let printed = unwrapped(printed);
    let mut parts = quoted.split("\n...\n").map(unwrapped);
    parts.try_fold(printed.as_str(), |rest, part| Some(rest.split_once(&part)?.1)).is_some()
}

/// A page's blocks run in order in one folder, so that a block may use the files of those above.
fn run_page(path: &Path) -> Result<(), String> {
    let scratch = Scratch::new();
    Page::open(path).scripts.iter().try_for_each(|Script { line, commands, quoted }| {
        let Run { code, stdout, .. } = scratch.shell(&format!("exec 2>&1{CARGO}{commands}"));
        let fault = match code {
            0 if is_quoted(quoted, &stdout) => return Ok(()),
            0 => format!("the page quotes\n{quoted}"),
            _ => format!("status {code}\n"),
        };
        Err(format!("{}, line {line}: {fault}{commands}{stdout}", path.display()))
    })
}

#[test]
fn every_sh_block_runs_and_prints_what_is_quoted() {
    let pages = pages_in(&["README.md", "docs", "examples", "crates/kwik-cli/README.md"]);
    assert!(Page::open(&pages[0]).scripts.iter().any(|script| !script.quoted.is_empty()));
    let failures: Vec<_> = pages.par_iter().filter_map(|path| run_page(path).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_relative_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for path in pages_in(&["README.md", "CHANGELOG.md", "docs", "examples", "crates"]) {
        for link in Page::open(&path).links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_anchor = || Page::open(&target).anchors.iter().any(|known| known == anchor);
            if !(repository().join(&target).exists() && (anchor.is_empty() || has_anchor())) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "broken links:\n{}", broken.join("\n"));
}

#[test]
fn every_page_that_the_source_names_exists() {
    let places = ["crates", "python", "benches", "examples", "xtask"].map(Path::new);
    let is_in_path = |character: char| character.is_alphanumeric() || "/.-_".contains(character);
    let mut named = 0;
    for path in places.iter().flat_map(|place| files(place, &["rs", "py", "ipynb", "md"])) {
        let text = fs::read_to_string(repository().join(&path)).unwrap();
        for word in text.split(|character| !is_in_path(character)) {
            let page = word.trim_matches(['.', '/']);
            if page.starts_with("docs/") && Path::new(page).extension() == Some("md".as_ref()) {
                assert!(repository().join(page).exists(), "{} names {page}", path.display());
                named += 1;
            }
        }
    }
    assert!(named > 0);
}

#[test]
fn a_quotation_may_wrap_and_skip_but_not_change_or_reorder() {
    let printed = "It earns 1.5\nin an episode.\n\n  steps  20\n  episodes  4\n";
    assert!(is_quoted("It earns\n1.5 in an episode.\n...\nepisodes 4\n", printed));
    assert!(!is_quoted("It earns 1.6 in an episode.\n", printed));
    assert!(!is_quoted("episodes 4\n...\nsteps 20\n", printed));
}

#[test]
fn a_page_gives_up_its_scripts_links_and_anchors() {
    let page = Page::parse(
        "# The `gym:` bridge, in brief\n\n[a](b.md#c) ![d](e.png)\n\n\
         ```text\nno\n```\n\n- item\n  ```sh\n  kwik demo coin\n  ```\n\n```output\nheads\n```\n\n\
         ```python\nprint(1)\n```\n\n```output\n1\n```\n",
    );
    let scripts: Vec<_> = page.scripts.iter().map(|it| (&*it.commands, &*it.quoted)).collect();
    assert_eq!(scripts, [("kwik demo coin\n", "heads\n")]);
    assert_eq!(page.links, ["b.md#c", "e.png"]);
    assert_eq!(page.anchors, ["the-gym-bridge-in-brief"]);
}

#[test]
fn a_failure_anywhere_in_a_block_fails_it() {
    let scratch = Scratch::new();
    let code = |script: &str| scratch.shell(&format!("{CARGO}{script}")).code;
    assert_eq!(code("cargo xtask test\ncargo run --release -- --version"), 0);
    assert_eq!(code("cargo run --release -- nonsense\ntrue"), 2);
    assert_eq!(code("kwik nonsense | cat"), 2);
    assert_eq!(code("cargo publish"), 1);
}
