// Writes the .glb files here with the formats' own encoders: meshoptimizer 1.3 and draco3dgltf 1.5.7
// from npm. mod.rs has the same formulas.
import { writeFileSync } from 'node:fs';
import { MeshoptEncoder as meshopt } from 'meshoptimizer';
import draco3d from 'draco3dgltf';

const SIDE = 18, COUNT = SIDE * SIDE;
const unit = (v) => v.map((part) => part / Math.hypot(...v));
const grid = (f) => Array.from({ length: COUNT }, (_, at) => f(at % SIDE, (at / SIDE) | 0)).flat();
const positions = new Float32Array(grid((x, y) => [x, y, ((x * x + 3 * y) % 7) / 4]));
const normal = (x, y) => unit([x - 8.5, y - 8.5, ((x + y) % 5) * 4 - 8]);
const uvs = new Uint16Array(grid((x, y) => [x * 3000, y * y * 200]));
const cell = (at) => [at, at + 1, at + SIDE, at + 1, at + SIDE + 1, at + SIDE];
const cells = grid((x, y) => (x < SIDE - 1 && y < SIDE - 1 ? cell(y * SIDE + x) : []));
const strays = Array.from({ length: 60 }, (_, at) => (at * at * 7 + at) % COUNT);
const rotations = [[4, 1, 2, 0], [1, -4, 0, 2], [0, 2, 4, 1], [2, 0, -1, 4]].flatMap(unit);
const bytes = (array) => new Uint8Array(array.buffer);

function save(name, extension, document, data) {
  const json = {
    asset: { version: '2.0' }, extensionsRequired: [extension], nodes: [{ mesh: 0 }], ...document,
    buffers: [{ byteLength: data.length }, { byteLength: 1 << 16 }],
  };
  const word = (value) => bytes(new Uint32Array([value]));
  const chunk = (kind, body, padding) => {
    const padded = Buffer.concat([body, Buffer.alloc(-body.length & 3, padding)]);
    return Buffer.concat([word(padded.length), Buffer.from(kind), padded]);
  };
  const chunks = Buffer.concat([chunk('JSON', Buffer.from(JSON.stringify(json)), 32), chunk('BIN\0', data, 0)]);
  writeFileSync(name, Buffer.concat([Buffer.from('glTF'), word(2), word(12 + chunks.length), chunks]));
}

function saveMeshopt(name, extension, version) {
  const accessors = [], bufferViews = [];
  let data = Buffer.alloc(0);
  const add = (array, byteStride, type, componentType, mode, filter) => {
    const count = array.byteLength / byteStride, isAttribute = mode == 'ATTRIBUTES';
    const packed = isAttribute
      ? meshopt.encodeVertexBufferLevel(bytes(array), count, byteStride, 3, version)
      : meshopt.encodeGltfBuffer(bytes(array), count, byteStride, mode);
    const source = { buffer: 0, byteOffset: data.length, byteLength: packed.length, byteStride, count, mode, filter };
    data = Buffer.concat([data, packed]);
    const view = { buffer: 1, byteLength: array.byteLength, extensions: { [extension]: source } };
    const bufferView = bufferViews.push(isAttribute ? { ...view, byteStride } : view) - 1;
    return accessors.push({ bufferView, type, componentType, count, normalized: isAttribute && componentType != 5126 }) - 1;
  };
  const normals = new Float32Array(grid((x, y) => [...normal(x, y), 0]));
  const colors = new Float32Array(grid((x, y) => [(x * 3000) / 65535, (y * y * 200) / 65535, 0.5, 1]));
  const attributes = version == 0 ? {
    POSITION: add(meshopt.encodeFilterExp(positions, COUNT, 12, 15), 12, 'VEC3', 5126, 'ATTRIBUTES', 'EXPONENTIAL'),
    NORMAL: add(meshopt.encodeFilterOct(normals, COUNT, 4, 8), 4, 'VEC3', 5120, 'ATTRIBUTES', 'OCTAHEDRAL'),
    TEXCOORD_0: add(uvs, 4, 'VEC2', 5123, 'ATTRIBUTES'),
  } : {
    POSITION: add(positions, 12, 'VEC3', 5126, 'ATTRIBUTES', 'NONE'),
    NORMAL: add(meshopt.encodeFilterOct(normals, COUNT, 8, 12), 8, 'VEC3', 5122, 'ATTRIBUTES', 'OCTAHEDRAL'),
    TEXCOORD_0: add(meshopt.encodeFilterColor(colors, COUNT, 8, 14), 8, 'VEC2', 5123, 'ATTRIBUTES', 'COLOR'),
  };
  const Indices = version == 0 ? Uint16Array : Uint32Array, [size, code] = version == 0 ? [2, 5123] : [4, 5125];
  const primitives = ['TRIANGLES', 'INDICES'].map((mode) => (
    { attributes, indices: add(new Indices([...cells, ...strays]), size, 'SCALAR', code, mode) }
  ));
  const ROTATION = add(meshopt.encodeFilterQuat(new Float32Array(rotations), 4, 8, 14), 8, 'VEC4', 5122, 'ATTRIBUTES', 'QUATERNION');
  const nodes = [{ mesh: 0, extensions: { EXT_mesh_gpu_instancing: { attributes: { ROTATION } } } }];
  save(name, extension, { nodes, meshes: [{ primitives }], accessors, bufferViews }, data);
}

function saveDraco(draco, name, speed) {
  const [builder, mesh, encoder] = [new draco.MeshBuilder(), new draco.Mesh(), new draco.Encoder()];
  builder.AddFacesToMesh(mesh, cells.length / 3, new Uint32Array(cells));
  const ids = {
    TEXCOORD_0: builder.AddUInt16Attribute(mesh, draco.TEX_COORD, COUNT, 2, uvs),
    POSITION: builder.AddFloatAttribute(mesh, draco.POSITION, COUNT, 3, positions),
    NORMAL: builder.AddFloatAttribute(mesh, draco.NORMAL, COUNT, 3, new Float32Array(grid(normal))),
  };
  encoder.SetSpeedOptions(speed, speed);
  encoder.SetAttributeQuantization(draco.POSITION, 14);
  encoder.SetAttributeQuantization(draco.NORMAL, 8);
  const output = new draco.DracoInt8Array();
  const length = encoder.EncodeMeshToDracoBuffer(mesh, output);
  const data = Buffer.from(Array.from({ length }, (_, at) => output.GetValue(at)));
  const vectors = { type: 'VEC3', componentType: 5126, count: COUNT };
  const accessors = [vectors, vectors, { type: 'VEC2', componentType: 5123, count: COUNT, normalized: true }];
  accessors.push({ type: 'SCALAR', componentType: 5123, count: cells.length });
  const extensions = { KHR_draco_mesh_compression: { bufferView: 0, attributes: ids } };
  const primitives = [{ attributes: { POSITION: 0, NORMAL: 1, TEXCOORD_0: 2 }, indices: 3, extensions }];
  const bufferViews = [{ buffer: 0, byteLength: length }];
  save(name, 'KHR_draco_mesh_compression', { meshes: [{ primitives }], accessors, bufferViews }, data);
}

await meshopt.ready;
saveMeshopt('meshopt_ext.glb', 'EXT_meshopt_compression', 0);
saveMeshopt('meshopt_khr.glb', 'KHR_meshopt_compression', 1);
const draco = await draco3d.createEncoderModule();
for (const speed of [0, 5, 10]) saveDraco(draco, `draco_speed_${speed}.glb`, speed);
