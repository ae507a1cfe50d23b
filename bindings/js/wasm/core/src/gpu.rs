//! The buffers, the WGSL and the updates of the `wide` kernel, for `src/tracer.js`.

use crate::abi::{Message, Result, attempt};
use boxwood::format::gpu::dynamic::{Plan, Planner, Room};
use boxwood::format::gpu::{Layout, Limits, Packed, Shape};
use boxwood::shaders::{DYNAMIC, Kernel, Shader};
use boxwood::{Blob, World};
use bytemuck::{bytes_of, cast_slice};

/// What JavaScript's `Tracer` keeps here.
struct Upload {
    shape: Shape,
    /// For a scene that changes.
    planner: Option<Planner>,
    /// The origin, the uniform, and the storage buffers, until they are taken.
    contents: Option<Box<Message>>,
}

fn limits(binding_bytes: f64, storage_buffers: u32) -> Limits {
    let mut limits = Limits::default();
    limits.binding_bytes = binding_bytes as u64;
    limits.storage_buffers = storage_buffers;
    limits
}

fn upload(packed: &Packed<'_>, origin: [f64; 3], planner: Option<Planner>) -> Box<Upload> {
    let mut contents = Message::of(&[bytes_of(&origin), packed.uniform()]);
    for buffer in packed.buffers() {
        let part = contents.push(buffer.size as usize);
        for (offset, bytes) in buffer.writes {
            part[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
    Box::new(Upload { shape: packed.shape(), planner, contents: Some(contents) })
}

fn pack(blob: &Blob<'_>, limits: Limits, solids: bool) -> Result<Box<Upload>> {
    let packed = if solids {
        Packed::with_solids(blob, limits)?
    } else {
        Packed::new(blob, Layout::Wide, limits)?
    };
    Ok(upload(&packed, blob.origin(), None))
}

#[unsafe(no_mangle)]
extern "C" fn pack_blob(
    request: Box<Message>,
    bytes: f64,
    buffers: u32,
    solids: bool,
) -> Option<Box<Upload>> {
    attempt(|| pack(&Blob::open(request.parts()[0])?, limits(bytes, buffers), solids))
}

#[unsafe(no_mangle)]
extern "C" fn pack_scene(
    world: &World,
    bytes: f64,
    buffers: u32,
    solids: bool,
) -> Option<Box<Upload>> {
    attempt(|| pack(&boxwood::recenter(world.blob()?)?, limits(bytes, buffers), solids))
}

#[unsafe(no_mangle)]
extern "C" fn pack_dynamic(world: &World, bytes: f64) -> Option<Box<Upload>> {
    attempt(|| {
        let room = Room::default().with_fixed_shader();
        let (planner, packed) = Planner::new(world.contents().clone(), room, limits(bytes, 2))?;
        Ok(upload(&packed, world.origin(), Some(planner)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn take_contents(upload: &mut Upload) -> Option<Box<Message>> {
    upload.contents.take()
}

#[unsafe(no_mangle)]
extern "C" fn free_upload(_: Box<Upload>) {}

/// `kind` indexes `MODULES` in JavaScript.
#[unsafe(no_mangle)]
extern "C" fn wgsl(
    upload: &Upload,
    kind: u32,
    group: u32,
    first_binding: u32,
    filter: bool,
) -> Option<Box<Message>> {
    attempt(|| {
        let shader = Shader::new(Kernel::Wide, upload.shape)?
            .with_group(group)
            .with_first_binding(first_binding);
        let text = match kind {
            0 if filter => shader.with_filter().library(),
            0 => shader.library(),
            1 => shader.batch(),
            2 => shader.point_batch()?,
            _ => DYNAMIC.into(),
        };
        Ok(Message::of(&[text.as_bytes()]))
    })
}

/// Plans the passes that bring the GPU up to date. The upload keeps its origin, wherever the scene's has gone.
///
/// Gives the scratch sizes; any new uniform; the new sizes, and four numbers for each move; the plan's bytes;
/// and for each dispatch its entry point, and its offset and workgroups.
#[unsafe(no_mangle)]
extern "C" fn plan(upload: &mut Upload, world: &World) -> Option<Box<Message>> {
    let planner = upload.planner.as_mut()?;
    attempt(|| {
        let mut contents = world.contents().clone();
        contents.set_origin(planner.objects().origin())?;
        *planner.objects_mut() = contents;
        let Plan::<()> { rebinding, bytes, dispatches, .. } = planner.plan(&[], |()| 0)?;
        let moves = rebinding
            .iter()
            .flat_map(|own| &own.moves)
            .flat_map(|own| [own.buffer as u64, own.from, own.to, own.size]);
        let growth = Vec::from_iter(
            rebinding.iter().flat_map(|own| own.sizes).chain(moves).map(|number| number as f64),
        );
        let scratch = planner.scratch_bytes().map(|size| size as f64);
        let uniform = rebinding.as_ref().map_or(&[][..], |own| &own.uniform);
        let mut reply = Message::of(&[bytes_of(&scratch), uniform, cast_slice(&growth), &bytes]);
        for dispatch in dispatches {
            reply.push(dispatch.entry_point.len()).copy_from_slice(dispatch.entry_point.as_bytes());
            reply.push(12).copy_from_slice(bytes_of(&[
                dispatch.offset,
                dispatch.workgroups[0],
                dispatch.workgroups[1],
            ]));
        }
        Ok(reply)
    })
}
