// Turns loaded vec4s into the records of `contract.wgsl`, a word to each field in order.

fn bxw_unpack_mesh(a: vec4u, b: vec4u, c: vec4u, d: vec4u) -> BxwMeshRecord {
    let tree = BxwTreeRecord(BxwSpan(a.x, a.y), BxwSpan(a.z, a.w), b.x, b.y);
    return BxwMeshRecord(tree, BxwSpan(b.z, b.w), BxwSpan(c.x, c.y), BxwSpan(c.z, c.w), d.x, d.y, d.z, d.w);
}

fn bxw_unpack_placement(words: vec4u) -> BxwPlacement {
    return BxwPlacement(words.x, words.y, words.z, words.w);
}

// A transform is stored as twelve floats, by columns.
fn bxw_unpack_transform(a: vec4f, b: vec4f, c: vec4f) -> mat4x3f {
    return mat4x3f(a.xyz, vec3f(a.w, b.xy), vec3f(b.zw, c.x), c.yzw);
}
