//! Opens, builds, edits and saves a scene.

use crate::abi::{Message, Result, attempt, builder};
use boxwood::build::{Merge, Object};
use boxwood::format::Description;
use boxwood::{Aabb, Blob, Geometry, World};
use bytemuck::{bytes_of, cast_slice};

/// Checks a blob. Gives its origin and bounds; whether it has geometry, is flat, and has custom primitives; and its
/// plain bytes if it was compact.
#[unsafe(no_mangle)]
extern "C" fn inspect(request: Box<Message>) -> Option<Box<Message>> {
    attempt(|| {
        let bytes = request.parts()[0];
        let blob = Blob::open(bytes)?;
        let Aabb { min, max } = blob.sections().scene.bounds;
        let points = [blob.origin(), min.map(f64::from), max.map(f64::from)];
        let facts = [
            blob.has_geometry(),
            blob.sections().is_flat(),
            blob.meshes().any(|mesh| mesh.is_custom()),
        ];
        let plain = if Blob::is_compact(bytes) { blob.to_bytes() } else { Vec::new() };
        Ok(Message::of(&[bytes_of(&points), &facts.map(u8::from), &plain]))
    })
}

#[unsafe(no_mangle)]
extern "C" fn open(request: Box<Message>) -> Option<Box<World>> {
    attempt(|| {
        let blob = Blob::open(request.parts()[0])?.into_owned();
        drop(request);
        Ok(Box::new(World::new(blob)?))
    })
}

/// The request has the quality; for each object its mesh and 16 numbers; the names, each ended by a zero;
/// and for each mesh whether it is of `f64`, its positions, and its indices.
fn build_blob(request: &Message) -> Result<Blob<'static>> {
    let parts = request.parts();
    let meshes = parts[3..].as_chunks().0.iter().map(|&[is_double, positions, indices]| {
        let indices: &[u32] = cast_slice(indices);
        Ok(match is_double {
            [0] => Geometry::indexed(cast_slice(positions), indices)?,
            _ => Geometry::precise(cast_slice(positions), indices)?,
        })
    });
    let objects = cast_slice::<_, f64>(parts[1])
        .chunks(17)
        .map(|own| Object::precise(own[0] as usize, columns(&own[1..])));
    let blob = builder(parts[0][0], Merge::None)
        .build_scene(&meshes.collect::<Result<Vec<_>>>()?, &Vec::from_iter(objects))?;
    let names = String::from_utf8_lossy(parts[2]);
    Ok(blob.with_description(&Description {
        names: names.split_terminator('\0').collect(),
        settings: Vec::new(),
    }))
}

fn columns(matrix: &[f64]) -> [[f64; 3]; 4] {
    [0, 4, 8, 12].map(|at| [matrix[at], matrix[at + 1], matrix[at + 2]])
}

#[unsafe(no_mangle)]
extern "C" fn build(request: Box<Message>) -> Option<Box<World>> {
    attempt(|| {
        let blob = build_blob(&request)?;
        drop(request);
        Ok(Box::new(World::new(blob)?))
    })
}

/// As [`build`], for a worker, which can hand back only bytes.
#[unsafe(no_mangle)]
extern "C" fn bake(request: Box<Message>) -> Option<Box<Message>> {
    attempt(|| Ok(Message::of(&[&build_blob(&request)?.to_bytes()])))
}

#[unsafe(no_mangle)]
extern "C" fn free(_: Box<World>) {}

#[unsafe(no_mangle)]
extern "C" fn to_bytes(world: &World, compact: bool) -> Option<Box<Message>> {
    attempt(|| {
        let blob = world.blob()?;
        Ok(Message::of(&[&if compact { blob.to_compact_bytes() } else { blob.to_bytes() }]))
    })
}

/// The objects' numbers, and then each one's name.
#[unsafe(no_mangle)]
extern "C" fn names(world: &World) -> Option<Box<Message>> {
    attempt(|| {
        let (numbers, names): (Vec<u32>, Vec<&str>) = world.names()?.into_iter().unzip();
        Ok(Message::of(&Vec::from_iter(
            [cast_slice(&numbers)].into_iter().chain(names.iter().map(|name| name.as_bytes())),
        )))
    })
}

#[unsafe(no_mangle)]
extern "C" fn bounds(world: &World) -> Option<Box<Message>> {
    attempt(|| {
        let empty = [[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]];
        Ok(Message::of(&[bytes_of(&world.bounds()?.unwrap_or(empty))]))
    })
}

/// An object's own positions, as `f64`, and its indices.
#[unsafe(no_mangle)]
extern "C" fn geometry(world: &World, instance: u32) -> Option<Box<Message>> {
    attempt(|| {
        let mesh = world.mesh(instance)?;
        Ok(Message::of(&[cast_slice(&mesh.positions), cast_slice(&mesh.triangles)]))
    })
}

/// An object's three axes and its translation.
#[unsafe(no_mangle)]
extern "C" fn transform(world: &World, instance: u32) -> Option<Box<Message>> {
    attempt(|| Ok(Message::of(&[bytes_of(&world.transform(instance)?.0)])))
}

#[unsafe(no_mangle)]
extern "C" fn set_transform(request: Box<Message>, world: &mut World, instance: u32) -> bool {
    attempt(|| Ok(world.set_transform(instance, columns(cast_slice(request.parts()[0])))?))
        .is_some()
}

#[unsafe(no_mangle)]
extern "C" fn set_mask(world: &mut World, instance: u32, mask: u32) -> bool {
    attempt(|| Ok(world.set_mask(instance, mask)?)).is_some()
}
