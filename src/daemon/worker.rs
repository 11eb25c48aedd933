//! A thread that does one slow job at a time for the poll loop.

use std::{
    sync::mpsc::{self, Receiver, SyncSender, TryRecvError},
    thread,
};

use anyhow::bail;

/// With one question open at most, no queue can grow. The thread ends when this is dropped.
pub struct Worker<Question, Answer> {
    name: &'static str,
    questions: SyncSender<Question>,
    answers: Receiver<Answer>,
    is_busy: bool,
}

impl<Question: Send + 'static, Answer: Send + 'static> Worker<Question, Answer> {
    pub fn spawn(
        name: &'static str,
        mut work: impl FnMut(Question) -> Answer + Send + 'static,
    ) -> anyhow::Result<Self> {
        let (questions, asked) = mpsc::sync_channel(1);
        let (answer, answers) = mpsc::sync_channel(1);
        thread::Builder::new()
            .name(name.into())
            .spawn(move || asked.iter().all(|question| answer.send(work(question)).is_ok()))?;
        Ok(Self { name, questions, answers, is_busy: false })
    }

    /// True from a question until its answer has been taken.
    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn ask(&mut self, question: Question) {
        debug_assert!(!self.is_busy);
        // If the thread is gone, `answer` says so.
        self.is_busy = self.questions.try_send(question).is_ok();
    }

    pub fn answer(&mut self) -> anyhow::Result<Option<Answer>> {
        match self.answers.try_recv() {
            Ok(answer) => {
                self.is_busy = false;
                Ok(Some(answer))
            }
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => {
                bail!("the {} thread crashed; please report the lines above", self.name)
            }
        }
    }
}
