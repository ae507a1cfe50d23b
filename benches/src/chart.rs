//! A bar chart of the `trace` suite's ratios, as SVG.

use crate::report::Table;
use anyhow::{Context, Result};
use std::fmt::Write;

const RAYS: [(&str, &str); 3] =
    [("primary", "#2f6b3f"), ("bounce", "#7fb069"), ("shadow", "#d9a441")];
const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 330.0;
/// The edges of the plot.
const LEFT: f64 = 44.0;
const TOP: f64 = 92.0;
const BOTTOM: f64 = HEIGHT - 32.0;

/// Draws `boxwood` over `driver` from a run's JSON, with `note` after the name of the GPU.
pub fn draw(json: &str, note: &str) -> Result<String> {
    let (table, device) = Table::from_json(json, "trace")?;
    let of_scene = |scene| {
        let ratio =
            |rays| Some(table.get(scene, (rays, "boxwood"))? / table.get(scene, (rays, "driver"))?);
        (scene, RAYS.map(|(rays, _)| ratio(rays)))
    };
    let mean = RAYS.map(|(rays, _)| table.ratio((rays, "boxwood"), (rays, "driver")));
    let groups: Vec<_> = table.scenes().into_iter().map(of_scene).chain([("mean", mean)]).collect();
    let highest = groups.iter().flat_map(|group| group.1).flatten().reduce(f64::max);
    let highest = highest.context("the figures have no `trace` rows of `boxwood` and `driver`")?;
    let y = |ratio: f64| BOTTOM - (BOTTOM - TOP) * ratio / highest.max(1.0);

    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" font-family="sans-serif" fill="#222">
<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>
"##
    );
    svg +=
        &text([LEFT, 26.0], 16, "start", "Rays a second, as a multiple of the driver's own tracer");
    svg += &text([LEFT, 46.0], 12, "start", &format!("{device}. {note}"));
    for (index, (name, color)) in RAYS.iter().enumerate() {
        let x = LEFT + 90.0 * index as f64;
        svg += &bar([x, 57.0], [11.0, 11.0], color);
        svg += &text([x + 16.0, 67.0], 12, "start", name);
    }
    let pitch = (WIDTH - LEFT - 10.0) / groups.len() as f64;
    for (group, (name, ratios)) in groups.iter().enumerate() {
        let middle = LEFT + pitch * (group as f64 + 0.5);
        svg += &text([middle, BOTTOM + 18.0], 12, "middle", name);
        for (index, ratio) in
            ratios.iter().enumerate().filter_map(|(at, ratio)| Some((at, (*ratio)?)))
        {
            let x = middle + pitch * 0.27 * (index as f64 - 1.0);
            let width = pitch * 0.25;
            svg += &bar([x - width / 2.0, y(ratio)], [width, BOTTOM - y(ratio)], RAYS[index].1);
            svg += &text([x, y(ratio) - 4.0], 11, "middle", &format!("{ratio:.1}"));
        }
    }
    let level = y(1.0);
    let right = WIDTH - 10.0;
    writeln!(
        svg,
        r##"<path d="M{LEFT} {level:.1}H{right}" stroke="#222" stroke-dasharray="4 3"/>"##
    )?;
    Ok(svg + &text([LEFT - 4.0, level + 4.0], 11, "end", "driver") + "</svg>\n")
}

fn bar([x, y]: [f64; 2], [width, height]: [f64; 2], color: &str) -> String {
    format!(
        "<rect x='{x:.1}' y='{y:.1}' width='{width:.1}' height='{height:.1}' fill='{color}'/>\n"
    )
}

fn text([x, y]: [f64; 2], size: u32, anchor: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let words = words.replace(char::is_control, " ");
    format!(
        "<text x='{x:.1}' y='{y:.1}' font-size='{size}' text-anchor='{anchor}'>{words}</text>\n"
    )
}

#[cfg(test)]
mod tests {
    use crate::report::{Report, Table};

    #[test]
    fn bars_are_labelled_with_ratios_and_names_stay_text() {
        let mut table = Table::new("trace", "Mrays/s").on("A & B");
        let mut report = Report::default();
        table.add("<hall>", "bounce", "boxwood", 500.0);
        table.add("<hall>", "bounce", "driver", 200.0);
        report.add(table);
        let svg = super::draw(&report.to_json(), "Noted.").unwrap();
        assert_eq!(svg.matches(">2.5<").count(), 2);
        assert!(svg.contains(">&lt;hall&gt;<") && svg.contains("A &amp; B. Noted."));
        assert!(super::draw("[]", "").is_err());
    }
}
