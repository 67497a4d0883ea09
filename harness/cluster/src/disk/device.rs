//! A disk that can lose its power.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use harness::Random;

use super::content::Loss;
use super::tree::{Number, Tree};
use crate::sync::lock;

/// What a power cut can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    Write,
    Sync,
    Rename,
}

/// What happens then.
type Strike = Arc<dyn Fn() + Send + Sync>;

#[derive(Clone)]
pub struct Disk {
    state: Arc<Mutex<State>>,
    sync_time: Duration,
}

struct State {
    tree: Tree,
    /// What the disk held when its power was cut. The node goes on using `tree` until it is dead.
    remains: Option<Tree>,
    aimed: Option<(Aim, Strike)>,
    random: Random,
}

impl Disk {
    pub fn new(random: Random, sync_time: Duration) -> Self {
        Self { state: Arc::new(Mutex::new(State { tree: Tree::new(), remains: None, aimed: None, random })), sync_time }
    }

    /// Has `strike` called when the node next does `aim`, before the node learns the result. `None` takes that back.
    pub fn aim(&self, aimed: Option<(Aim, Strike)>) {
        lock(&self.state).aimed = aimed;
    }

    /// Nothing that the node does after this reaches the disk.
    pub fn cut_power(&self, loss: Loss) {
        let State { tree, remains, random, .. } = &mut *lock(&self.state);
        remains.get_or_insert_with(|| tree.after_power_cut(loss, random));
    }

    /// The node must be dead.
    pub fn restore_power(&self) {
        let mut state = lock(&self.state);
        if let Some(remains) = state.remains.take() {
            state.tree = remains;
        }
    }

    pub fn sync_all(&self) {
        self.with(Tree::sync_all);
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Tree) -> T) -> T {
        work(&mut lock(&self.state).tree)
    }

    pub(super) fn sync(&self, file: Number) {
        thread::sleep(self.sync_time);
        self.reach(Aim::Sync);
        self.with(|tree| tree.sync(file));
    }

    /// Notes that the node does `aim`.
    pub(super) fn reach(&self, aim: Aim) {
        let due = lock(&self.state).aimed.take_if(|(awaited, _)| *awaited == aim);
        due.iter().for_each(|(_, strike)| strike());
    }
}
