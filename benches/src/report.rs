//! The figures of a run, as tables and as JSON.

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// One figure.
#[derive(Clone, Debug)]
struct Row {
    scene: String,
    workload: String,
    contender: String,
    value: f64,
}

/// A suite's figures in one unit.
#[derive(Debug)]
pub struct Table {
    suite: &'static str,
    unit: &'static str,
    device: Option<String>,
    rows: Vec<Row>,
}

impl Table {
    /// An empty table.
    pub fn new(suite: &'static str, unit: &'static str) -> Self {
        Self { suite, unit, device: None, rows: Vec::new() }
    }

    /// Names the GPU that is measured.
    #[must_use]
    pub fn on(self, device: &str) -> Self {
        Self { device: Some(device.into()), ..self }
    }

    /// One suite's figures from the text of [`Report::to_json`], and the device that they name.
    pub fn from_json(text: &str, suite: &'static str) -> Result<(Self, String)> {
        let mut table = Self::new(suite, "");
        let mut device = "an unnamed device".into();
        for row in
            serde_json::from_str::<Vec<Value>>(text)?.iter().filter(|row| row["suite"] == suite)
        {
            let field = |name| row[name].as_str().with_context(|| format!("a row has no {name}"));
            let value = row["value"].as_f64().context("a row has no value")?;
            table.add(field("scene")?, field("workload")?, field("contender")?, value);
            device = field("device").map_or(device, String::from);
        }
        Ok((table, device))
    }

    /// Adds a figure.
    pub fn add(&mut self, scene: &str, workload: &str, contender: &str, value: f64) {
        let scene = scene.into();
        let workload = workload.into();
        let contender = contender.into();
        self.rows.push(Row { scene, workload, contender, value });
    }

    /// The figure of a workload and a contender on a scene.
    pub fn get(&self, scene: &str, (workload, contender): (&str, &str)) -> Option<f64> {
        let is_it = |row: &&Row| {
            row.scene == scene && row.workload == workload && row.contender == contender
        };
        self.rows.iter().find(is_it).map(|row| row.value)
    }

    /// Every scene that has a figure.
    pub fn scenes(&self) -> Vec<&str> {
        self.distinct(|row| row.scene.as_str())
    }

    /// Every contender that has a figure.
    pub fn contenders(&self) -> Vec<&str> {
        self.distinct(|row| row.contender.as_str())
    }

    /// The distinct values of a column, in order of appearance.
    fn distinct<'a, T: PartialEq>(&'a self, column: impl Fn(&'a Row) -> T) -> Vec<T> {
        self.rows.iter().map(column).fold(Vec::new(), |mut seen, value| {
            if !seen.contains(&value) {
                seen.push(value);
            }
            seen
        })
    }

    /// The geometric mean over the scenes of one line's figures over another's.
    /// A line is a workload and a contender.
    pub fn ratio(&self, line: (&str, &str), base: (&str, &str)) -> Option<f64> {
        self.mean_of(|scene| Some(self.get(scene, line)? / self.get(scene, base)?))
    }

    /// The geometric mean over the scenes of one line's figures.
    pub fn mean(&self, line: (&str, &str)) -> Option<f64> {
        self.mean_of(|scene| self.get(scene, line))
    }

    fn mean_of(&self, value: impl Fn(&str) -> Option<f64>) -> Option<f64> {
        let logs: Vec<_> = self.scenes().into_iter().filter_map(value).map(f64::ln).collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }

    /// [`Self::ratio`] of two contenders, over primary and bounce rays together.
    pub fn ratio_over_rays(&self, contender: &str, base: &str) -> Option<f64> {
        let ratio = |rays| self.ratio((rays, contender), (rays, base));
        Some((ratio("primary")? * ratio("bounce")?).sqrt())
    }

    /// Prints a line for each workload and contender, with its ratio to the line that `base` names
    /// for that workload.
    pub fn print<'a>(&'a self, ratio_title: &str, base: impl Fn(&'a str) -> (&'a str, &'a str)) {
        let scenes = self.distinct(|row| &row.scene);
        let print = |title: String, cells: Vec<String>, last: String| {
            let cells: String = cells.iter().map(|cell| format!(" {cell:>9}")).collect();
            println!("{title:<38}{cells}  {last}");
        };
        println!();
        let titles = scenes.iter().map(|scene| scene.escape_debug().to_string()).collect();
        print(format!("{}, {}", self.suite, self.unit), titles, ratio_title.into());
        for line in self.distinct(|row| (row.workload.as_str(), row.contender.as_str())) {
            let cells = scenes.iter().map(|scene| figure(self.get(scene, line))).collect();
            print(
                format!("{:<18}{}", line.0, line.1),
                cells,
                figure(self.ratio(line, base(line.0))),
            );
        }
    }
}

/// Formats a value with at least three significant digits, or `None` as a dash.
pub fn figure(value: Option<f64>) -> String {
    let decimals = |value: f64| (2.0 - value.abs().log10().floor()).clamp(0.0, 4.0) as usize;
    value.map_or("-".into(), |value| format!("{value:.*}", decimals(value)))
}

/// Every table of a run.
#[derive(Debug, Default)]
pub struct Report(Vec<Table>);

impl Report {
    /// Keeps a finished table.
    pub fn add(&mut self, table: Table) {
        self.0.push(table);
    }

    /// A list with an object for each figure.
    pub fn to_json(&self) -> String {
        let rows = self.0.iter().flat_map(|Table { suite, unit, device, rows }| {
            rows.iter().map(move |Row { scene, workload, contender, value }| {
                let mut row = json!({
                    "suite": suite, "scene": scene, "workload": workload,
                    "contender": contender, "value": value, "unit": unit,
                });
                if let Some(device) = device {
                    row["device"] = json!(device);
                }
                row
            })
        });
        format!("{:#}\n", Value::from_iter(rows))
    }
}
