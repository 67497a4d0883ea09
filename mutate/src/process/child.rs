//! One child process, and what it prints.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};

use super::interrupt;
use super::meter::{Meter, Time};
use super::supervisor::{Registration, Supervisor};
use crate::error::{Concerning, Error, Result};

/// How often a process is checked for its end, its memory and an interruption.
const TICK: Duration = Duration::from_millis(20);
/// Tests print a few bytes at a time, and waking up for each costs both sides more than the test itself.
const GATHERING: Duration = Duration::from_millis(1);

/// How to start a process.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// A build: no memory cap, and it may leave a daemon such as a compiler cache.
    Build,
    /// A harness that takes requests on its standard input, capped at this many bytes.
    Worker(u64),
    /// A harness that runs once, capped at this many bytes. Its two streams are read as one.
    OneShot(u64),
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(ExitStatus),
    TimedOut,
    OutOfMemory,
    /// At the time limit its memory was climbing fast, so a quicker machine would have taken it to the cap.
    Swelling,
    /// Its result was no longer wanted.
    Cancelled,
}

impl Ending {
    pub(crate) fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }

    pub(crate) fn is_signal(self) -> bool {
        matches!(self, Self::Exited(status) if status.signal().is_some())
    }

    pub(crate) fn is_segfault(self) -> bool {
        matches!(self, Self::Exited(status) if status.signal() == Some(Signal::SEGV.as_raw()))
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(f, "ended with {status}"),
            Self::TimedOut => f.write_str("ran past the time limit"),
            Self::OutOfMemory => f.write_str("passed the memory cap"),
            Self::Swelling => f.write_str("ran past the time limit, and was on its way to the memory cap"),
            Self::Cancelled => f.write_str("was cancelled"),
        }
    }
}

/// Lets another thread follow a process, and end it.
#[derive(Default)]
pub(crate) struct Tether {
    is_cancelled: AtomicBool,
    waited_millis: AtomicU64,
}

impl Tether {
    pub(crate) fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    pub(crate) fn note_wait(&self, time: Duration) {
        self.waited_millis.store(time.as_millis() as u64, Ordering::Relaxed);
    }

    /// How long the process has done nothing but wait.
    pub(crate) fn waited(&self) -> Duration {
        Duration::from_millis(self.waited_millis.load(Ordering::Relaxed))
    }
}

/// What a process did next.
pub(crate) enum Event<'a> {
    Stdout(&'a [u8]),
    Stderr(&'a [u8]),
    /// It ended, and all that it wrote has been read.
    Ended(Ending),
}

/// A running process. Dropping it kills it and all that it started.
pub(crate) struct Process<'a> {
    child: Child,
    registration: Registration<'a>,
    /// Standard output and standard error, each until it closes.
    pipes: [Option<PipeReader>; 2],
    buffer: Box<[u8]>,
    /// Whether the last read brought something, and left nothing.
    is_trickling: bool,
    meter: Meter,
    memory_cap: Option<u64>,
    checked: Instant,
    /// Once it has ended: how, and the bytes then still in each pipe.
    ended: Option<(Ending, [u64; 2])>,
}

impl<'a> Process<'a> {
    pub(crate) fn start(supervisor: &'a Supervisor, mut command: Command, kind: Kind) -> Result<Self> {
        let program = Path::new(command.get_program()).to_owned();
        let mut registration = supervisor.register();
        let mut start = || -> io::Result<_> {
            let (stdout, writer) = io::pipe()?;
            let (stderr, error_writer) = match kind {
                Kind::OneShot(_) => (None, writer.try_clone()?),
                _ => io::pipe().map(|(reader, writer)| (Some(reader), writer))?,
            };
            if !matches!(kind, Kind::Build) {
                registration.mark(&mut command)?;
            }
            let stdin = if matches!(kind, Kind::Worker(_)) { Stdio::piped() } else { Stdio::null() };
            let child = command.stdin(stdin).stdout(writer).stderr(error_writer).process_group(0).spawn()?;
            Ok((child, [Some(stdout), stderr]))
        };
        let (child, pipes) = start().cannot("run", &program)?;
        registration.cover(Pid::from_child(&child));
        let memory_cap = match kind {
            Kind::Build => None,
            Kind::Worker(cap) | Kind::OneShot(cap) => Some(cap),
        };
        Ok(Self {
            meter: Meter::new(Pid::from_child(&child)),
            child,
            registration,
            pipes,
            buffer: vec![0; 1 << 14].into(),
            is_trickling: false,
            memory_cap,
            checked: Instant::now(),
            ended: None,
        })
    }

    /// Writes to a worker. `text` must fit in the pipe, so that a worker that never reads cannot block us.
    pub(crate) fn send(&mut self, text: &str) {
        // A worker that has died shows as such on the next read.
        let _ = self.child.stdin.as_mut().map(|stdin| stdin.write_all(text.as_bytes()));
    }

    /// Tells a worker that no more will come.
    pub(crate) fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// The time that it has used since this was last asked. Its limit starts anew.
    pub(crate) fn lap(&mut self) -> Time {
        mem::take(&mut self.meter.time)
    }

    /// Waits for output, and tells whether none came in so long.
    pub(crate) fn is_silent_for(&self, time: Duration) -> Result<bool> {
        let until = Instant::now() + time;
        while self.ended.is_none() && self.readable().is_none() && Instant::now() < until {
            interrupt::check()?;
        }
        Ok(Instant::now() >= until)
    }

    /// Waits for output or for the end, which the `limit` or the `tether` may bring about.
    pub(crate) fn next(&mut self, limit: Time, tether: &Tether) -> Result<Event<'_>> {
        let mut nap = Duration::from_micros(20);
        loop {
            interrupt::check()?;
            let stream = match self.ended {
                Some((ending, unread)) => match unread.iter().position(|&bytes| bytes > 0) {
                    None => return Ok(Event::Ended(ending)),
                    stream => stream,
                },
                // With its pipes closed, a process is most likely a moment from its end.
                None if self.pipes.iter().all(Option::is_none) => {
                    thread::sleep(nap);
                    nap = TICK.min(nap * 2);
                    None
                }
                None => {
                    if self.child.stdin.is_none() && self.is_trickling {
                        thread::sleep(GATHERING);
                    }
                    self.readable()
                }
            };
            let count = stream.map_or(0, |stream| self.read(stream));
            self.is_trickling = (1..self.buffer.len()).contains(&count);
            if self.ended.is_none() && (count == 0 || self.checked.elapsed() >= TICK) {
                self.check(limit, tether)?;
            }
            match stream {
                Some(0) if count > 0 => return Ok(Event::Stdout(&self.buffer[..count])),
                Some(_) if count > 0 => return Ok(Event::Stderr(&self.buffer[..count])),
                _ => {}
            }
        }
    }

    /// A stream that has output or has closed, within one tick. Noise comes first, as it was most likely written first.
    fn readable(&self) -> Option<usize> {
        let open = || self.pipes.iter().enumerate().filter_map(|(stream, pipe)| Some((stream, pipe.as_ref()?)));
        let mut polled: Vec<_> = open().map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN)).collect();
        poll(&mut polled, Timespec::try_from(TICK).ok().as_ref()).ok()?;
        open().zip(&polled).filter(|(_, polled)| !polled.revents().is_empty()).map(|((stream, _), _)| stream).last()
    }

    /// How many bytes wait in each pipe.
    fn unread(&self) -> [u64; 2] {
        let unread = |pipe: &Option<PipeReader>| pipe.as_ref().and_then(|pipe| rustix::io::ioctl_fionread(pipe).ok());
        self.pipes.each_ref().map(|pipe| unread(pipe).unwrap_or(0))
    }

    /// Takes output only when all earlier noise has been read, so that no answer overtakes its noise.
    fn read(&mut self, stream: usize) -> usize {
        let unread = self.unread();
        if stream == 0 && unread[1] > 0 && self.ended.is_none() {
            return 0;
        }
        let most = (unread[stream] as usize).clamp(1, self.buffer.len());
        let count = self.pipes[stream].as_mut().and_then(|pipe| pipe.read(&mut self.buffer[..most]).ok()).unwrap_or(0);
        if count == 0 {
            self.pipes[stream] = None;
        }
        if let Some((_, unread)) = &mut self.ended {
            unread[stream] = if count == 0 { 0 } else { unread[stream].saturating_sub(count as u64) };
        }
        count
    }

    /// Ends the process if it has exited or must be stopped.
    fn check(&mut self, limit: Time, tether: &Tether) -> Result<()> {
        self.checked = Instant::now();
        self.meter.update();
        tether.note_wait(self.meter.time.waiting);
        let stopped = if self.has_exited() {
            None
        } else if tether.is_cancelled() {
            Some(Ending::Cancelled)
        } else if self.memory_cap.is_some_and(|cap| self.meter.size > cap) {
            Some(Ending::OutOfMemory)
        } else if self.meter.time.exceeds(limit) {
            Some(if self.memory_cap.is_some() && self.meter.is_growing() { Ending::Swelling } else { Ending::TimedOut })
        } else {
            return Ok(());
        };
        // It gets no signal that it could catch, since what a test does on such a signal is not the mutant's doing.
        let status = self.finish().map_err(|cause| Error::usage(format_args!("cannot wait for a process: {cause}")))?;
        // Only what is there now is read: a descendant that escaped may hold the pipes open for ever.
        self.ended = Some((stopped.unwrap_or(Ending::Exited(status)), self.unread()));
        Ok(())
    }

    /// Leaves the process unreaped, so that the id of its group cannot be given to a stranger before the sweep.
    fn has_exited(&self) -> bool {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), options), Ok(None))
    }

    fn finish(&mut self) -> io::Result<ExitStatus> {
        self.registration.sweep();
        // It may have left its own group.
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}
