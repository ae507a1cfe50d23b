//! Reads one batch and writes another while a third is answered.

use super::ArrayWriter;
use crate::terminal::progress::Progress;
use anyhow::Result;
use bytemuck::Pod;
use std::io::Write;
use std::sync::mpsc::sync_channel;
use std::thread;

/// Writes the answers to all `batches`, which hold `total` rays or points.
pub(crate) fn stream<Q: Send, A: Pod + Send>(
    mut batches: impl Iterator<Item = Result<Vec<Q>>> + Send,
    (progress, total): (Progress, u64),
    mut answer: impl FnMut(Vec<Q>) -> Result<Vec<A>>,
    mut writer: ArrayWriter<A, impl Write + Send>,
) -> Result<()> {
    // A stage that fails drops its ends of the channels, and that stops the others.
    thread::scope(|scope| {
        let (send_queries, queries) = sync_channel(0);
        let (send_answers, answers) = sync_channel::<Vec<A>>(0);
        scope.spawn(move || batches.try_for_each(|batch| send_queries.send(batch).ok()));
        let writing =
            scope.spawn(move || answers.into_iter().try_for_each(|batch| writer.write(&batch)));

        let mut done = 0;
        for batch in queries {
            let answers = answer(batch?)?;
            done += answers.len();
            if send_answers.send(answers).is_err() {
                break;
            }
            progress.set(done as f64 / total as f64);
        }
        drop(send_answers);
        Ok(writing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
    })
}
