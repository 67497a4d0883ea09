//! One self-contained page for reviewers.
//!
//! The page is complete as HTML, and its script only hides and shows parts of it. No text of a user's is ever in a
//! script: all of it passes through [`escaped`].

use std::collections::BTreeSet;

use super::flags::replay_command;
use super::unmutated::headline;
use super::{chart, flags};
use crate::format::{counted, mean, number, percent, visible};
use crate::matrix::{Evidence, Matrix, Results, Row, Unmutated, Verdict};

/// The columns of the grid besides the properties.
const OTHER_COLUMNS: usize = 5;

/// The report as HTML.
pub fn render(results: &Results) -> String {
    render_with(results, &Unmutated::default())
}

/// The same, with the functions that have no mutant.
pub(crate) fn render_with(results: &Results, unmutated: &Unmutated) -> String {
    let matrix = &results.matrix;
    let tags: Vec<&String> = BTreeSet::from_iter(matrix.mutants.iter().flat_map(|row| &row.tags)).into_iter().collect();
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        totals = flags::totals(matrix),
        scope = scope(results),
        concerns = concerns(matrix),
        filters = filters(matrix, &tags),
        grid = grid(results, &tags),
        chart = chart::render(matrix),
        safe_budget = flags::safe_budget(matrix).unwrap_or_default(),
        properties = properties(matrix),
        functions = functions(unmutated),
    )
}

fn escaped(text: &str) -> String {
    html_escape::encode_quoted_attribute(&visible(text)).into_owned()
}

fn scope(results: &Results) -> String {
    let matrix = &results.matrix;
    let mut scope =
        format!("A budget of {} a mutant, from seed {}.", counted(matrix.budget, "seed"), matrix.first_seed);
    if !matrix.skip_seeds.is_empty() {
        scope += &format!(" Skipped seeds: {:?}.", matrix.skip_seeds);
    }
    if matrix.mutants.len() < results.fingerprint.catalogue.len() {
        scope += &format!(" This run covered only part of the {} declared.", results.fingerprint.catalogue.len());
    }
    scope
}

fn concerns(matrix: &Matrix) -> String {
    let mutant = |(row, concern): (&Row, String)| {
        format!("<li><a href=\"#grid\"><code>{}</code></a> {concern}.</li>\n", escaped(&row.name))
    };
    let unfalsified = matrix.properties.iter().filter(|property| matrix.falsifiers(property).next().is_none());
    let properties =
        unfalsified.map(|property| format!("<li>No mutant falsifies <code>{}</code>.</li>\n", escaped(&property.name)));
    match flags::concerns(matrix).into_iter().map(mutant).chain(properties).collect::<String>() {
        items if items.is_empty() => items,
        items => format!(r#"<section class="concerns"><h2>Needs attention</h2><ul>{items}</ul></section>"#),
    }
}

fn filters(matrix: &Matrix, tags: &[&String]) -> String {
    let verdict = |verdict| format!(r#"<option value="{verdict}">{verdict} ({})</option>"#, matrix.count(verdict));
    let tag = |(index, tag): (usize, &&String)| format!(r#"<option value="{index}">{}</option>"#, escaped(tag));
    let select = |name: &str, options: String| {
        format!(r#"<label>{name} <select id="{name}"><option value="">all</option>{options}</select></label>"#)
    };
    select("verdict", Verdict::ALL.map(verdict).concat()) + &select("tag", tags.iter().enumerate().map(tag).collect())
}

fn grid(results: &Results, tags: &[&String]) -> String {
    let matrix = &results.matrix;
    let mut grid = String::from(
        r#"<thead><tr><th>mutant</th><th>verdict</th><th class="number">catch rate<br><small>95% interval</small></th>
<th class="number">crashes</th>"#,
    );
    for property in &matrix.properties {
        let (name, claim) = (escaped(&property.name), escaped(&property.claim));
        grid += &format!(r#"<th class="property" title="{name}: {claim}"><span>{name}</span></th>"#);
    }
    grid += "<th class=\"rest\"></th></tr></thead>\n";
    let columns = OTHER_COLUMNS + matrix.properties.len();
    let (areas, no_evidence) = (matrix.areas(), Evidence::default());
    for (area, rows) in &areas {
        if area.is_some() || areas.len() > 1 {
            let area = escaped(area.unwrap_or("untagged"));
            grid += &format!("<tbody class=\"area\"><tr><th colspan=\"{columns}\">{area}</th></tr></tbody>\n");
        }
        for row in rows {
            let indices = row.tags.iter().filter_map(|tag| tags.binary_search(&tag).ok());
            grid += &format!(
                "<tbody class=\"mutant\" data-verdict=\"{}\" data-tags=\"{}\">\n<tr class=\"line\">{}</tr>\n\
                 <tr class=\"story\"><td colspan=\"{columns}\"><dl>{}</dl></td></tr></tbody>\n",
                row.verdict,
                indices.map(|index| index.to_string()).collect::<Vec<_>>().join(" "),
                line(matrix, row),
                story(matrix, row, results.evidence.get(&row.name).unwrap_or(&no_evidence)),
            );
        }
    }
    grid
}

fn line(matrix: &Matrix, row: &Row) -> String {
    let flags = flags::flags(matrix, row).join("; ");
    let flag =
        if flags.is_empty() { flags } else { format!(r#" <span class="flag" title="{}">⚠</span>"#, escaped(&flags)) };
    let note = if row.is_accepted() { Some("accepted".to_owned()) } else { row.cause.map(|cause| cause.to_string()) };
    let rate = row.kill_rate().map(|rate| {
        let (low, high) = rate.interval();
        format!("{} <small>{} to {}</small>", percent(rate.share()), percent(low), percent(high))
    });
    let mut line = format!(
        r#"<th scope="row"><button aria-expanded="false">{name}</button>{flag}</th>
<td><span class="verdict {verdict}{accepted}">{verdict}</span> <small>{note}</small></td>
<td class="number">{rate}</td><td class="number">{crashes}</td>"#,
        name = escaped(&row.name),
        verdict = row.verdict,
        accepted = if row.is_accepted() { " accepted" } else { "" },
        note = note.unwrap_or_default(),
        rate = rate.unwrap_or_default(),
        crashes = if row.crashes == 0 { String::new() } else { number(row.crashes) },
    );
    for property in &matrix.properties {
        let class = if row.property.as_ref() == Some(&property.name) { "cell first" } else { "cell hit" };
        line += &match row.properties.get(&property.name) {
            Some(count) => format!(r#"<td class="{class}" title="{}">{count}</td>"#, escaped(&property.name)),
            None => r#"<td class="cell"></td>"#.to_owned(),
        };
    }
    line + "<td></td>"
}

fn story(matrix: &Matrix, row: &Row, evidence: &Evidence) -> String {
    let block = |text: &str| format!("<pre>{}</pre>", escaped(text));
    let rate = row.kill_rate().map(|rate| {
        let each = mean(rate.seeds_per_catch());
        format!("{} in {}, or {each} seeds per catch", counted(row.kills, "kill"), counted(row.runs, "run"))
    });
    let detail_heading = match row.verdict {
        Verdict::Killed => "first violation",
        Verdict::Crashed => "first crash",
        Verdict::Survived | Verdict::Invalid => "detail",
    };
    let facts = [
        ("reason", Some(escaped(&row.why))),
        ("origin", row.origin.as_deref().map(escaped)),
        ("tags", Some(escaped(&row.tags.join(", ")))),
        ("verdict", Some(escaped(&flags::status(row)))),
        ("expected", row.expect.as_deref().map(escaped)),
        ("flags", Some(escaped(&flags::flags(matrix, row).join("; ")))),
        ("catch rate", rate),
        (detail_heading, evidence.detail.as_deref().map(block)),
        ("diff", (!evidence.diff.is_empty()).then(|| diff(&evidence.diff))),
        ("replay", (row.verdict != Verdict::Invalid).then(|| block(&replay_command(row, row.seed)))),
        ("explain", (row.verdict == Verdict::Survived).then(|| block(&flags::explain_command(row)))),
    ];
    let fact = |(heading, html): (&str, Option<String>)| {
        html.filter(|html| !html.is_empty()).map(|html| format!("<dt>{heading}</dt><dd>{html}</dd>\n"))
    };
    facts.into_iter().filter_map(fact).collect()
}

fn diff(text: &str) -> String {
    let line = |line: &str| {
        let class = match line.as_bytes() {
            [b'@', ..] | [b'-', b'-', b'-', b' ', b'a', b'/', ..] | [b'+', b'+', b'+', b' ', b'b', b'/', ..] => "place",
            [b'-', ..] => "removed",
            [b'+', ..] => "added",
            _ => "context",
        };
        format!("<span class=\"{class}\">{}\n</span>", escaped(line))
    };
    format!(r#"<pre class="diff">{}</pre>"#, text.lines().map(line).collect::<String>())
}

fn properties(matrix: &Matrix) -> String {
    let row = |property| {
        let count = matrix.falsifiers(property).count();
        let count = if count == 0 { r#"<span class="flag">⚠ none</span>"#.to_owned() } else { count.to_string() };
        let (name, claim) = (escaped(&property.name), escaped(&property.claim));
        format!("<tr><td><code>{name}</code></td><td>{claim}</td><td class=\"number\">{count}</td></tr>\n")
    };
    matrix.properties.iter().map(row).collect()
}

fn functions(unmutated: &Unmutated) -> String {
    let Some(headline) = headline(unmutated) else { return String::new() };
    let row = |(file, names): (&String, &Vec<String>)| {
        let names: Vec<_> = names.iter().map(|name| format!("<code>{}</code>", escaped(name))).collect();
        format!("<tr><th scope=\"row\"><code>{}</code></th><td>{}</td></tr>\n", escaped(file), names.join(", "))
    };
    let rows: String = unmutated.files.iter().map(row).collect();
    format!(
        "<section>\n<h2>Functions without a mutant</h2>\n<p>{headline}</p>\n<table id=\"functions\">\n{rows}</table>\n</section>\n"
    )
}
