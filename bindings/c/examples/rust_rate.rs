//! Rust's side of `python/benches/rates.py`. Given a blob and a file of rays, it reads lines that each name a
//! call, and prints the seconds that the call took.

use boxwood::{CpuTracer, Ray, RayQuery};
use std::time::Instant;
use std::{env, fs, hint, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let blob = boxwood::load_blob(env::args().nth(1).ok_or("give a blob")?)?;
    let bytes = fs::read(env::args().nth(2).ok_or("give a file of rays")?)?;
    let rays: Vec<Ray> = bytemuck::pod_collect_to_vec(&bytes);
    let tracer = CpuTracer::new(&blob)?.prepared();
    let mut hits = Vec::new();
    for call in io::stdin().lines() {
        let start = Instant::now();
        match &*call? {
            "trace" => drop(hint::black_box(tracer.trace(&rays, RayQuery::CLOSEST))),
            _ => tracer.trace_into(&rays, RayQuery::CLOSEST, &mut hits),
        }
        println!("{}", start.elapsed().as_secs_f64());
    }
    Ok(())
}
