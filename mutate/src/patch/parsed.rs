//! Source files as items and trees.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use super::files::SourceFile;
use crate::diagnostic::{Diagnostic, Place, line_at};
use crate::language::syntaxes;
use crate::mutation::SourcePath;
use crate::syntax::{Dialect, Item, ItemPath, Kind, Node, Outline, Segment, Source, Syntax, SyntaxError};

/// A file that edits can change.
#[derive(Debug)]
pub(crate) struct ParsedFile {
    pub path: SourcePath,
    pub text: Arc<str>,
    pub syntax: &'static dyn Syntax,
    /// The package, and each module down to this file.
    pub module: Vec<String>,
    /// With whole paths, and without test code.
    pub items: Vec<Item>,
    /// Where a name is declared, in order.
    pub names: Vec<Range<usize>>,
    /// Where the test code is.
    pub tests: Vec<Range<usize>>,
}

impl ParsedFile {
    /// Reads `text` as the file at `path`, which is `module`, if it has a syntax and parses.
    pub fn parse(path: SourcePath, module: Vec<String>, text: Arc<str>) -> Option<Self> {
        let syntax = syntaxes::of(path.relative())?;
        Some(Self::new(syntax, syntax.outline(&text).ok()?, path, module, text))
    }

    fn new(
        syntax: &'static dyn Syntax,
        outline: Outline,
        path: SourcePath,
        module: Vec<String>,
        text: Arc<str>,
    ) -> Self {
        let Outline { mut items, names, tests } = outline;
        for item in &mut items {
            item.path.0.splice(..0, module.iter().map(Segment::named));
        }
        Self { path, text, syntax, module, items, names, tests }
    }

    /// The same file with other `text`, if that parses.
    pub fn with_text(&self, text: &str) -> Option<Self> {
        Self::parse(self.path.clone(), self.module.clone(), text.into())
    }

    /// The bodies of its functions and constants.
    pub fn bodies(&self) -> impl Iterator<Item = Scope<'_>> {
        self.scopes().filter(|scope| !scope.item.is_declaration())
    }

    /// Its bodies and declarations.
    pub fn scopes(&self) -> impl Iterator<Item = Scope<'_>> {
        self.items.iter().map(|item| Scope { file: self, item })
    }
}

/// An item, and the file it is in.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'s> {
    pub file: &'s ParsedFile,
    pub item: &'s Item,
}

impl<'s> Scope<'s> {
    pub fn is(&self, other: Scope) -> bool {
        ptr::eq(self.item, other.item)
    }

    pub fn body(&self) -> &'s str {
        &self.file.text[self.item.body.clone()]
    }

    /// The body, parsed on first use.
    pub fn tree(&self) -> &'s Node {
        let Self { file, item } = self;
        item.tree.get_or_init(|| {
            let nodes = file.syntax.parse(&file.text, item.body.clone(), Dialect::Code, item.grammar());
            // The file has parsed, so this fails only on syntax that its outline skips over; nothing in that matches.
            nodes.ok().and_then(|mut nodes| nodes.pop()).unwrap_or_else(|| Node::leaf(Kind::Path, item.body.clone()))
        })
    }

    /// `path:line` of a byte of the file.
    pub fn locate(&self, offset: usize) -> String {
        format!("{}:{}", self.file.path, line_at(&self.file.text, offset))
    }

    /// The ways to name the item in an `in`, from the plainest that a reader can place to the most exact.
    pub fn spellings(&self) -> impl Iterator<Item = ItemPath> + use<> {
        let syntax = self.file.syntax;
        // `&Log::iter` is no path, and the folder of a package may have a name that no package could.
        let reads_back =
            move |path: &ItemPath| syntax.parse_path(&syntax.write_path(path)).is_ok_and(|read| read == *path);
        self.item.path.spellings().into_iter().filter(reads_back)
    }

    /// The item's path within its file.
    pub fn local_name(&self) -> String {
        self.file.syntax.write_path(&ItemPath(self.item.path.0[self.file.module.len()..].to_vec()))
    }

    /// The plainest name of the item.
    pub fn short_name(&self) -> String {
        self.file.syntax.write_path(self.spellings().next().as_ref().unwrap_or(&self.item.path))
    }
}

/// What became of the sources that have a syntax.
#[derive(Debug, Default)]
pub(super) struct Parsing {
    /// Without those that only tests use.
    pub files: Vec<Arc<ParsedFile>>,
    pub test_only: BTreeSet<SourcePath>,
    /// The first file that the build uses and that does not parse.
    pub broken: Option<Diagnostic>,
    /// Why each file that does not parse was left out.
    pub skipped: Vec<String>,
}

impl Parsing {
    pub fn of(sources: &BTreeMap<SourcePath, SourceFile>) -> Self {
        let mut parsing = Self::default();
        for syntax in syntaxes::all() {
            let is_own =
                |path: &SourcePath| syntaxes::of(path.relative()).is_some_and(|own| own.name() == syntax.name());
            let own = sources.iter().filter(|(path, _)| is_own(path));
            parsing.read(syntax, &own.collect::<Vec<_>>());
        }
        parsing
    }

    fn read(&mut self, syntax: &'static dyn Syntax, files: &[(&SourcePath, &SourceFile)]) {
        let texts: Vec<_> = files.iter().map(|(_, file)| file.text()).collect();
        let sources = files.iter().zip(&texts).map(|((_, file), text)| Source {
            location: &file.location,
            top: &file.top,
            text: text.as_deref().unwrap_or_default(),
        });
        for (((path, _), text), (module, outline)) in
            files.iter().zip(&texts).zip(syntax.modules(&sources.collect::<Vec<_>>()))
        {
            let text = text.clone().map_err(|cause| Diagnostic::new(format!("cannot read {path}")).at(None, cause));
            let parsed = text.and_then(|text| Ok((outline.map_err(|error| unparsed(path, &text, error))?, text)));
            match parsed {
                _ if module.is_test_only => _ = self.test_only.insert((*path).clone()),
                Ok((outline, text)) => {
                    self.files.push(ParsedFile::new(syntax, outline, (*path).clone(), module.names, text).into())
                }
                Err(fault) => {
                    self.skipped.push(format!("{path} was not searched: {}", fault.label()));
                    self.broken = self.broken.take().or((!module.is_unused).then_some(fault));
                }
            }
        }
    }
}

fn unparsed(path: &SourcePath, text: &Arc<str>, error: SyntaxError) -> Diagnostic {
    Place::file(&path.to_string(), text.clone()).at(error.range).error(format!("{path} does not parse"), error.message)
}
