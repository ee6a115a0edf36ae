//! `install-check`: what users do, done outside the checkout.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::python;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Each library, and the only siblings that it may pull in, with those that they may.
const LIBRARIES: &[(&str, &[&str])] = &[
    ("kwik-core", &[]),
    ("kwik-compose", &["kwik-core"]),
    ("kwik-mdp", &[]),
    ("kwik-bounds", &["kwik-core"]),
    ("kwik-certify", &["kwik-bounds", "kwik-mdp"]),
    ("kwik-structure", &["kwik-certify", "kwik-compose"]),
    ("kwik-evaluate", &["kwik-certify", "kwik-refute"]),
    ("kwik-refute", &[]),
    ("kwik-race", &["kwik-bounds"]),
    ("kwik-rmax", &["kwik-refute", "kwik-structure"]),
    ("kwik-kernel", &["kwik-compose"]),
    ("kwik-uplift", &["kwik-evaluate"]),
    ("less-boltzmann", &[]),
    ("kwik-irl", &["kwik-mdp", "less-boltzmann"]),
    ("kwik-report", &[]),
    ("kwik-table", &["kwik-report"]),
    ("kwik-runtime", &["kwik-table"]),
    ("kwik-task", &["kwik-kernel", "kwik-mdp", "kwik-runtime"]),
    ("kwik-env", &["kwik-task"]),
    ("kwik-logs", &["kwik-evaluate", "kwik-task"]),
    ("kwik-replicate", &["kwik-env", "kwik-evaluate"]),
    ("kwik-declare", &["kwik-env", "kwik-rmax"]),
    ("kwik-findings", &["kwik-evaluate", "kwik-task"]),
    ("kwik-acting", &["kwik-declare", "kwik-findings", "kwik-logs", "kwik-replicate"]),
    ("kwik-control", &["kwik-acting"]),
    ("kwik-select", &["kwik-findings", "kwik-race", "kwik-replicate"]),
    ("kwik-trials", &["kwik-acting", "kwik-uplift"]),
    ("kwik-learn", &["kwik-compose", "kwik-runtime"]),
    ("kwik-reward", &["kwik-env", "kwik-irl", "kwik-logs"]),
    ("kwik-jobs", &["kwik-control", "kwik-learn", "kwik-reward", "kwik-select", "kwik-trials"]),
];

pub(crate) fn check(sh: &Shell) -> Result<()> {
    let (repository, python) = (sh.current_dir(), python::for_tests(sh)?);
    // Only compiled dependencies are kept between runs. Our own crates get a new path each time.
    sh.set_var("CARGO_TARGET_DIR", crate::target_dir(sh).join("install-check"));
    let scratch = sh.create_temp_dir()?;
    let scratch = scratch.path();
    let packages = scratch.join("packages");
    cmd!(sh, "cargo package --quiet --no-verify --allow-dirty --target-dir {packages}").run()?;
    sh.change_dir(scratch);

    // This installs the last commit, not the working tree.
    let url = format!("file://{}", repository.display());
    cmd!(sh, "cargo install --quiet --debug --git {url} --root from-git kwik-cli").run()?;
    try_binary(sh, &scratch.join("from-git"), &python)?;

    let mut patches = String::from("[patch.crates-io]\n");
    for &(name, _) in LIBRARIES {
        let folder = unpack(sh, &packages, name)?;
        patches += &format!("{name} = {{ path = '{}' }}\n", folder.display());
    }
    sh.write_file("patches.toml", patches)?;
    let cli = unpack(sh, &packages, "kwik-cli")?;
    cmd!(sh, "cargo install --quiet --debug --config patches.toml --path {cli} --root packaged")
        .run()?;
    try_binary(sh, &scratch.join("packaged"), &python)?;

    for &(name, _) in LIBRARIES {
        try_library(sh, name).with_context(|| format!("{name} does not stand alone"))?;
    }
    println!("Both installations work, and each library builds alone.");
    Ok(())
}

fn unpack(sh: &Shell, packages: &Path, name: &str) -> Result<PathBuf> {
    cmd!(sh, "tar -xzf {packages}/package/{name}-{VERSION}.crate").quiet().run()?;
    let folder = sh.current_dir().join(format!("{name}-{VERSION}"));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(name);
    let example = source.join("examples").exists().then_some("examples");
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"].into_iter().chain(example) {
        ensure!(folder.join(file).exists(), "the package {name} lacks {file}");
    }
    Ok(folder)
}

/// Goes through the two things embedded in the binary: the Gymnasium bridge and the report's style.
fn try_binary(sh: &Shell, root: &Path, python: &Path) -> Result<()> {
    let kwik = root.join("bin/kwik");
    let solved =
        cmd!(sh, "{kwik} solve gym:FrozenLake-v1 --gamma 0.95 --python {python} --json").read()?;
    let value = serde_json::from_str::<serde_json::Value>(&solved)?["value"].as_f64();
    let is_right = value.is_some_and(|value| (value - 0.180_471_578).abs() < 1e-5);
    ensure!(is_right, "{} gives a wrong value for FrozenLake: {solved}", kwik.display());
    cmd!(sh, "{kwik} run gym:FrozenLake-v1 --steps 1000 --python {python} --report run.html")
        .ignore_stdout()
        .run()?;
    Ok(())
}

/// Builds a project whose one dependency is the packaged library.
fn try_library(sh: &Shell, name: &str) -> Result<()> {
    let project = format!("uses-{name}");
    let manifest = format!(
        "[package]\nname = '{project}'\nedition = '2024'\n\n[dependencies]\n{name} = '{VERSION}'\n"
    );
    sh.write_file(format!("{project}/Cargo.toml"), manifest)?;
    let source = format!("pub use {};\n", name.replace('-', "_"));
    sh.write_file(format!("{project}/src/lib.rs"), source)?;
    let _inside = sh.push_dir(project);
    cmd!(sh, "cargo build --quiet --config ../patches.toml").run()?;
    let format = "{p} {f}";
    let tree =
        cmd!(sh, "cargo tree --quiet --config ../patches.toml --prefix none --format {format}")
            .read()?;
    if name == "kwik-logs" {
        check_is_light(&tree)?;
    }
    for dependency in tree.lines().filter_map(|line| line.split(' ').next()) {
        let is_sibling =
            dependency != name && LIBRARIES.iter().any(|library| library.0 == dependency);
        let is_unwanted =
            dependency.starts_with("clap") || (is_sibling && !may_use(name, dependency));
        ensure!(!is_unwanted, "it pulls in {dependency}");
    }
    Ok(())
}

fn may_use(library: &str, sibling: &str) -> bool {
    let mut direct = LIBRARIES.iter().filter(|entry| entry.0 == library).flat_map(|entry| entry.1);
    direct.any(|&other| other == sibling || may_use(other, sibling))
}

/// Reading a log needs no child processes, reports or terminal. `tree` has a package on each line,
/// and then its features.
fn check_is_light(tree: &str) -> Result<()> {
    for line in tree.lines() {
        let words: Vec<_> = line.split([' ', ',']).collect();
        let is_heavy = match words[0] {
            "kwik-runtime" => words.contains(&"child") || words.contains(&"reports"),
            package => {
                ["comfy-table", "indicatif", "maud", "plotters", "textwrap"].contains(&package)
            }
        };
        ensure!(!is_heavy, "it pulls in {line}");
    }
    Ok(())
}
