//! The gate shows what weakens later runs.

use crate::fixture::*;

#[test]
fn a_changed_setting_warns_and_fails_when_strict() {
    let project = branched(&[stale_vote()]);
    let cases = [
        ("budget = 12", "budget = 5", "- budget = 12\n  + budget = 5"),
        ("kills = 3", "kills = 2", "+ kills = 2"),
        ("budget = 12", "budget = 12\nskip_seeds = [8]", "+ skip_seeds = [8]"),
        ("['src']", "['src/lib.rs']", "+ sources = [\"src/lib.rs\"]"),
        ("[harness]", "[harness]\nenv.QUICK = '1'", "+ [harness] env.QUICK = \"1\""),
        ("[a-z-]+", "[a-z0-9-]+", "- [harness] violation ="),
        ("why =", "budget = 6\nwhy =", "Its own budget changed from none to 6."),
    ];
    for (old, new, shown) in cases {
        project.edit("mutants.toml", old, new);
        gate(&project, &[]).exits(0).says("### Warnings").says(shown).never_says("Nothing changed");
        gate(&project, &["--strict"]).exits(1);
        project.git(&["restore", "mutants.toml"]);
    }
}

#[test]
fn another_spelling_of_the_same_settings_is_no_change() {
    let project = branched(&[stale_vote()]);
    project.edit("mutants.toml", "['src']", "[\n  \"src\", # All of it.\n]\nskip_seeds = []");
    project.write("mutants.toml", format!("\u{feff}{}", project.read("mutants.toml").replace('\n', "\r\n")));
    gate(&project, &["--strict"]).exits(0).says("Nothing changed.");
}

#[test]
fn a_change_that_leaves_no_matrix_warns() {
    let project = branched(&[stale_vote()]);
    project.git(&["rm", "--quiet", "-r", "reports"]);
    gate(&project, &[]).exits(0).says("leaves no matrix in `reports/matrix.json`");
    gate(&project, &["--strict"]).exits(1);
}
