//! `boxwood inspect`

use crate::terminal::console;
use crate::terminal::histogram::Leaves;
use crate::terminal::text::counted;
use anyhow::{Context, Result};
use boxwood::format::Description;
use boxwood::format::solid::{Solids, Topology};
use boxwood::{Aabb, Blob};
use indicatif::{DecimalBytes, HumanCount};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The text lists this many objects by name. The JSON lists all.
const NAMES_SHOWN: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Inspect {
    /// A .bxw file
    blob: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also check that every box holds its contents, and that no triangle is missing
    #[arg(long)]
    verify: bool,
}

impl Inspect {
    pub(super) fn run(self) -> Result<()> {
        let in_file = || self.blob.display().to_string();
        let bytes = std::fs::read(&self.blob).with_context(in_file)?;
        let blob = Blob::open(&bytes).with_context(in_file)?;
        if self.verify {
            blob.verify().with_context(in_file)?;
        }
        let report = Report {
            blob: &blob,
            centred: &boxwood::recenter(blob.clone()).with_context(in_file)?,
            leaves: Leaves::of(&blob),
            topology: Solids::new(&blob).ok().map(|solids| solids.topology()),
            description: blob.description().with_context(in_file)?,
            bytes: bytes.len() as u64,
            is_compact: Blob::is_compact(&bytes),
            verified: self.verify,
        };
        match self.json {
            true => console::print(format!("{:#}", report.json())),
            false => console::table(&report.rows()),
        }
    }
}

struct Report<'a> {
    blob: &'a Blob<'a>,
    /// The blob as 64-bit rays see it.
    centred: &'a Blob<'a>,
    leaves: Leaves,
    /// `None` for a blob without its geometry.
    topology: Option<Topology>,
    description: Description<'a>,
    bytes: u64,
    is_compact: bool,
    verified: bool,
}

impl Report<'_> {
    fn json(&self) -> Value {
        let blob = self.blob;
        let app_section = |(tag, bytes)| json!({ "tag": tag, "bytes": bytes });
        json!({
            "format_version": blob.format_version(),
            "bytes": self.bytes,
            "compact": self.is_compact,
            "triangles": blob.triangle_count(),
            "unhittable": blob.unhittable_count(),
            "closed": self.topology.map(|own| own.is_closed()),
            "open_objects": self.topology.map(|own| own.open_objects),
            "open_edges": self.topology.map(|own| own.open_edges),
            "seam_edges": self.topology.map(|own| own.seam_edges),
            "repeated_faces": self.topology.map(|own| own.repeated_faces),
            "flipped_faces": self.topology.map(|own| own.flipped_faces),
            "bounds": self.world_bounds(),
            "origin": blob.origin(),
            "local_bounds": blob.bounds().map(|bounds| [bounds.min, bounds.max]),
            "resolution": self.centred.resolution(),
            "local_resolution": blob.resolution(),
            "meshes": blob.meshes().len(),
            "instances": blob.instances().len(),
            "nodes": blob.sections().nodes.len(),
            "max_depth": blob.max_depth(),
            "max_leaf": blob.max_leaf(),
            "sah_cost": blob.sah_cost(),
            "leaves_by_depth": self.leaves.by_depth.counts(),
            "leaves_by_size": self.leaves.by_size.counts(),
            "sections": Value::from_iter(blob.section_bytes().map(|(tag, bytes)| (tag, bytes.len()))),
            "app_sections": Value::from_iter(self.app_sections().map(app_section)),
            "geometry": blob.has_geometry(),
            "settings": Value::from_iter(self.description.settings.iter().copied()),
            "names": self.description.names,
            "verified": self.verified,
        })
    }

    fn rows(&self) -> Vec<(&'static str, String)> {
        let blob = self.blob;
        let count = |count: usize| HumanCount(count as u64).to_string();
        let mut rows = vec![
            ("format version", blob.format_version().to_string()),
            (
                "form",
                if self.is_compact {
                    "compact; the sections' sizes are as unpacked"
                } else {
                    "plain"
                }
                .into(),
            ),
            ("size", self.size()),
            ("triangles", HumanCount(blob.triangle_count()).to_string()),
            ("unhittable", HumanCount(blob.unhittable_count()).to_string()),
        ];
        rows.extend(self.topology.into_iter().flat_map(topology_rows));
        rows.extend(self.places());
        rows.extend([
            ("resolution", self.resolution()),
            ("meshes", count(blob.meshes().len())),
            ("instances", count(blob.instances().len())),
            ("nodes", count(blob.sections().nodes.len())),
            ("max depth", blob.max_depth().to_string()),
            ("max leaf", blob.max_leaf().to_string()),
            ("SAH cost", format!("{:.2}", blob.sah_cost())),
            ("geometry", if blob.has_geometry() { "included" } else { "left out" }.into()),
        ]);
        rows.extend(list("leaves by depth", self.leaves.by_depth.bars()));
        rows.extend(list("leaves by size", self.leaves.by_size.bars()));
        let section = |tag: &str, bytes: usize| format!("{tag} {:>13} bytes", count(bytes));
        rows.extend(list("sections", blob.section_bytes().map(|(tag, it)| section(tag, it.len()))));
        rows.extend(list("app sections", self.app_sections().map(|(tag, it)| section(&tag, it))));
        let settings = self.description.settings.iter();
        rows.extend(list("settings", settings.map(|(key, value)| format!("{key} = {value}"))));
        rows.extend(list("names", self.names()));
        if self.verified {
            rows.push(("verified", "yes".into()));
        }
        rows
    }

    /// Each one's tag, with any byte that is not printable spelt out, and its length.
    fn app_sections(&self) -> impl Iterator<Item = (String, usize)> {
        self.blob.app_sections().map(|(tag, bytes)| (tag.escape_ascii().to_string(), bytes.len()))
    }

    fn world_bounds(&self) -> Option<[[f64; 3]; 2]> {
        let Aabb { min, max } = self.centred.bounds()?;
        Some([min, max].map(|corner| self.centred.to_world(corner)))
    }

    fn places(&self) -> Vec<(&'static str, String)> {
        let corners = |Aabb { min, max }| format!("{min:?} to {max:?}");
        let local = self.blob.bounds().map_or("none".into(), corners);
        let origin = self.blob.origin();
        if origin == [0.0; 3] {
            return vec![("bounds", local)];
        }
        let corners = |[min, max]: [_; 2]| format!("{min:?} to {max:?} in the world");
        vec![
            ("bounds", self.world_bounds().map_or("none".into(), corners)),
            ("origin", format!("{origin:?}")),
            ("local bounds", local),
        ]
    }

    fn resolution(&self) -> String {
        let finest = self.centred.resolution();
        let as_stored = self.blob.resolution();
        match finest < as_stored {
            true => format!("{finest:.1e} for 64-bit rays, {as_stored:.1e} for 32-bit ones"),
            false => format!("{finest:.1e}"),
        }
    }

    fn size(&self) -> String {
        let size = DecimalBytes(self.bytes);
        match self.blob.triangle_count() {
            0 => size.to_string(),
            count => format!("{size}, {:.1} bytes a triangle", self.bytes as f64 / count as f64),
        }
    }

    fn names(&self) -> impl Iterator<Item = String> {
        let objects = self.blob.instances().zip(&self.description.names);
        let mut named = objects.filter(|(_, name)| !name.is_empty());
        let shown = named.by_ref().take(NAMES_SHOWN);
        let shown: Vec<_> = shown.map(|(at, name)| format!("{}: {name}", at.number())).collect();
        let more = named.count() as u64;
        shown.into_iter().chain((more > 0).then(|| format!("and {} more", HumanCount(more))))
    }
}

fn topology_rows(topology: Topology) -> [(&'static str, String); 5] {
    let closed = match topology.open_objects {
        0 => "yes".into(),
        count => format!("no; holes in {}", counted(count, "object")),
    };
    [
        ("closed", closed),
        ("open edges", HumanCount(topology.open_edges).to_string()),
        ("seam edges", HumanCount(topology.seam_edges).to_string()),
        ("repeated faces", HumanCount(topology.repeated_faces).to_string()),
        ("flipped faces", HumanCount(topology.flipped_faces).to_string()),
    ]
}

/// Rows of which only the first has the label.
fn list(
    label: &'static str,
    values: impl Iterator<Item = String>,
) -> impl Iterator<Item = (&'static str, String)> {
    std::iter::once(label).chain(std::iter::repeat("")).zip(values)
}
