//! One ray's way through a blob: the twin of the `ordered` kernel.

use crate::frame::{Frame, Scaled};
use bvh_format::records::{PartRecord, PlacementRecord};
use bvh_format::{Blob, Face, Hit, MeshView, Ray, RayQuery, Tree, Work};

pub(crate) type Filter<'a> = dyn Fn(&Hit) -> bool + Send + Sync + 'a;
pub(crate) type Intersector<'a> = dyn Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a;

/// The caller's own functions.
#[derive(Default)]
pub(crate) struct Hooks<'a> {
    pub(crate) filter: Option<Box<Filter<'a>>>,
    pub(crate) intersect: Option<Box<Intersector<'a>>>,
}

pub(crate) struct Walk<'a> {
    hooks: &'a Hooks<'a>,
    query: RayQuery,
    /// Its `t_max` shrinks to each hit.
    ray: Scaled,
    pub(crate) hit: Option<Hit>,
    pub(crate) work: Work,
}

impl<'a> Walk<'a> {
    /// Traces a ray, unless it is one that can hit nothing.
    #[inline]
    pub(crate) fn run(
        blob: &Blob<'_>,
        hooks: &'a Hooks<'a>,
        ray: &Ray,
        query: RayQuery,
    ) -> Option<Self> {
        let ray = Scaled::new(ray)?;
        let mut walk = Self { hooks, query, ray, hit: None, work: Work::default() };
        let placements = &blob.sections().placements;
        match blob.top_level() {
            None => walk.enter(blob, &placements[0], ray),
            Some(top) => walk.descend(top, &Frame::new(&ray), |walk, index| {
                let placement = &placements[index as usize];
                walk.enter(blob, placement, ray.in_mesh(placement));
            }),
        }
        Some(walk)
    }

    fn enter(&mut self, blob: &Blob<'_>, placement: &PlacementRecord, local: Scaled) {
        let visible = placement.mask & self.query.mask != 0;
        let Some(mesh) = blob.mesh(placement.mesh).filter(|_| visible) else { return };
        let frame = Frame::new(&local);
        if mesh.is_custom() {
            return self.descend(mesh.tree(), &frame, |walk, primitive| {
                walk.test_custom(placement, mesh, &local, primitive);
            });
        }
        let (positions, triangles) = (mesh.positions(), mesh.triangles());
        self.descend(mesh.tree(), &frame, |walk, primitive| {
            walk.work.triangles = walk.work.triangles.saturating_add(1);
            let corners = triangles[primitive as usize].map(|vertex| &positions[vertex as usize]);
            if let Some(crossing) = frame.cross(corners) {
                walk.offer(
                    placement,
                    mesh,
                    primitive,
                    crossing.t,
                    crossing.uv,
                    Some(crossing.face),
                );
            }
        });
    }

    /// Calls `visit` with each primitive in each leaf that the ray meets, nearer children first.
    #[inline]
    fn descend(&mut self, tree: Tree<'_>, frame: &Frame, mut visit: impl FnMut(&mut Self, u32)) {
        let nodes = tree.nodes();
        let mut stack = [0; Tree::MAX_DEPTH as usize];
        let (mut level, mut at) = (0, 0);
        while let Some(node) = nodes.get(at as usize) {
            if node.is_leaf() {
                for &primitive in &tree.order()[node.slots()] {
                    visit(self, primitive);
                    if self.query.any_hit && self.hit.is_some() {
                        return;
                    }
                }
            } else {
                self.work.boxes = self.work.boxes.saturating_add(2);
                let [left, right] = [at + 1, node.index].map(|child| {
                    (frame.box_entry(&nodes[child as usize], self.ray.t_min, self.ray.t_max), child)
                });
                let (near, far) = if right.0 < left.0 { (right, left) } else { (left, right) };
                stack[level] = far.1;
                level += usize::from(far.0.is_finite());
                if near.0.is_finite() {
                    at = near.1;
                    continue;
                }
            }
            let Some(below) = level.checked_sub(1) else { return };
            (level, at) = (below, stack[below]);
        }
    }

    /// Hands a custom primitive to the caller's function, in the caller's units.
    fn test_custom(
        &mut self,
        placement: &PlacementRecord,
        mesh: MeshView<'_>,
        local: &Scaled,
        primitive: u32,
    ) {
        self.work.triangles = self.work.triangles.saturating_add(1);
        let Scaled { t_min, t_max, unit, .. } = self.ray;
        let ray = Ray::new(local.origin, local.direction / unit).within(t_min * unit, t_max * unit);
        let part = part_of(mesh, primitive);
        let (instance, number) =
            (placement.instance + part.instance, primitive - part.primitives.first);
        if let Some([t, u, v]) =
            self.hooks.intersect.as_ref().and_then(|test| test(&ray, instance, number))
        {
            self.offer(placement, mesh, primitive, t / unit, [u, v], None);
        }
    }

    /// Keeps a hit, unless it is out of range, culled or filtered out.
    #[inline]
    fn offer(
        &mut self,
        placement: &PlacementRecord,
        mesh: MeshView<'_>,
        primitive: u32,
        t: f32,
        [u, v]: [f32; 2],
        face: Option<Face>,
    ) {
        if !(self.ray.t_min..=self.ray.t_max).contains(&t) {
            return;
        }
        let part = part_of(mesh, primitive);
        let mirrored = part.flags & PartRecord::MIRRORED != 0;
        let culled =
            face.zip(self.query.cull).is_some_and(|(face, cull)| (face == cull) != mirrored);
        let opaque =
            placement.flags & PlacementRecord::OPAQUE != 0 || part.flags & PartRecord::OPAQUE != 0;
        let (triangle, instance) =
            (primitive - part.primitives.first, placement.instance + part.instance);
        let hit = Hit { t: t * self.ray.unit + 0.0, u, v, triangle, instance };
        if !culled && (opaque || self.hooks.filter.as_ref().is_none_or(|filter| filter(&hit))) {
            (self.hit, self.ray.t_max) = (Some(hit), t);
        }
    }
}

#[inline]
fn part_of(mesh: MeshView<'_>, primitive: u32) -> &PartRecord {
    let parts = mesh.parts();
    &parts[parts.partition_point(|part| part.primitives.first <= primitive) - 1]
}
