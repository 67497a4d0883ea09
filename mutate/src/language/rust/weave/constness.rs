//! Finds the `const fn`s that must lose the word when one that they call does.

use std::collections::HashMap;

use super::context::{Context, words};
use super::functions::{Constness, Function};
use crate::mutation::SourcePath;

/// A `const fn` in some file.
#[derive(Clone, Debug)]
pub(super) struct ConstFn<'a> {
    pub file: &'a SourcePath,
    pub constness: Constness,
}

/// The `const fn`s of some files, by each word of their bodies.
#[derive(Default)]
pub(super) struct Callers<'a>(HashMap<&'a str, Vec<ConstFn<'a>>>);

impl<'a> Callers<'a> {
    pub fn add(&mut self, file: &'a SourcePath, text: &'a str, functions: &[Function]) {
        for (body, constness) in
            functions.iter().filter_map(|it| Some((&text[it.body.clone()], it.constness.as_ref()?)))
        {
            for word in words(body) {
                self.0.entry(word).or_default().push(ConstFn { file, constness: constness.clone() });
            }
        }
    }

    /// All that may call a function of this `name`, directly or not. Names can be shared, so if a constant mentions any
    /// of them, there are none, and the compiler decides whether the function can do without them.
    pub fn of(&self, name: &str, context: &Context) -> Vec<ConstFn<'a>> {
        let (mut names, mut callers, mut next) = (vec![name], Vec::new(), 0);
        while let Some(&name) = names.get(next) {
            if context.is_in_constant(name) {
                return Vec::new();
            }
            for caller in self.0.get(name).into_iter().flatten() {
                names.extend((!names.contains(&&*caller.constness.name)).then_some(&*caller.constness.name));
                callers.push(caller.clone());
            }
            next += 1;
        }
        callers
    }
}
