//! What the project as a whole says about which of its code can be woven.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proc_macro2::{TokenStream, TokenTree};
use regex::Regex;

use super::is_among;
use super::package::Package;
use crate::language::folders::Folders;
use crate::language::rust::packaging::package_of;
use crate::syntax::with_deep_stack;
use crate::weave::Source;

/// Well-known macros that declare nothing which lasts beyond their call, or that do no harm when declared twice.
const PLAIN_MACROS: &str = "addr_of addr_of_mut anyhow assert assert_eq assert_matches assert_ne bail cfg column \
    compile_error concat counter crit dbg debug debug_assert debug_assert_eq debug_assert_ne debug_span enabled ensure \
    env eprint eprintln error error_span event eyre fail_point file format format_args format_err gauge histogram \
    info info_span join json line log log_enabled matches module_path o offset_of option_env panic pin pin_mut print \
    println quote ready select select_biased smallvec span stringify thread_local todo trace trace_span try try_join \
    unimplemented unreachable vec warn warn_span write writeln";

/// Captures the value of a constant or a static.
const CONSTANT: &str = r"(?:const|static) +(?:mut +)?\w+ *:[^=]*=([^;]*)";

static LINE: LazyLock<Regex> = LazyLock::new(|| regex(r"\bline!"));

/// The facts about a project that weaving needs.
pub(crate) struct Context {
    pub(super) folders: Folders,
    /// Whether the compiler knows `unsafe extern`, which the 2024 edition demands.
    pub(super) knows_unsafe_extern: bool,
    /// By their folders.
    packages: BTreeMap<PathBuf, Package>,
    /// The project's own macros, with what each of that name uses.
    macros: HashMap<String, Uses>,
    /// The texts that `include_str!` and `include_bytes!` plainly name, and the arguments of their other calls.
    included_texts: HashSet<Vec<u8>>,
    included: Vec<String>,
    /// The words in the values of constants and statics.
    in_constants: HashSet<String>,
    /// Those of them that are in doc comments.
    in_doc_constants: HashSet<String>,
    /// The functions that may ask from which line they were called.
    tracking: HashSet<String>,
}

pub(super) fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

impl Context {
    /// `texts` are the project's Rust files, and `minor` is the compiler's version after `1.`.
    pub fn new<'p>(texts: impl Iterator<Item = (&'p Path, String)>, folders: Folders, minor: u32) -> Self {
        let texts: Vec<_> = texts.collect();
        let captured = |pattern: &str| {
            let (pattern, texts) = (regex(pattern), texts.iter().map(|(_, text)| text));
            texts.flat_map(|text| pattern.captures_iter(text)).map(|it| it[1].to_owned()).collect::<Vec<_>>()
        };
        let captured_words =
            |pattern: &str| captured(pattern).iter().flat_map(|it| words(it)).map(String::from).collect();
        let mut tracking = HashSet::new();
        if !captured(r"(Location::caller)\(\)").is_empty() {
            tracking.extend(captured(r"#\[track_caller\][^{;]*?fn (\w+)").into_iter().chain(["Location".into()]));
        }
        let mut context = Self {
            folders,
            knows_unsafe_extern: minor >= 82,
            packages: BTreeMap::new(),
            macros: HashMap::new(),
            included_texts: HashSet::new(),
            included: Vec::new(),
            in_constants: captured_words(CONSTANT),
            in_doc_constants: captured_words(&format!("//[/!].*{CONSTANT}")),
            tracking,
        };
        let including = regex(r"include_(?:str|bytes)!(\(\x22([^\x22\\]+\.rs)\x22\)|\(\x22[^\x22]*\x22\)|[^;]*)");
        for (file, text) in texts {
            let has_macros = text.contains("macro_rules!");
            // An escaped quote shows that the call is only part of a string.
            for call in including.captures_iter(&text).filter(|call| !call[1].starts_with("(\\")) {
                // Within a macro, a path starts at the file that calls the macro.
                let named = if has_macros { None } else { call.get(2) };
                match named.and_then(|path| fs::read(file.with_file_name(path.as_str())).ok()) {
                    Some(text) => _ = context.included_texts.insert(text),
                    None => context.included.push(call[1].to_owned()),
                }
            }
            if has_macros {
                with_deep_stack(|| find_macros(text.parse().unwrap_or_default(), &mut context.macros));
            }
            context.packages.entry(folder_of(file)).or_default().add(file, text);
        }
        context
    }

    /// The package of the file at `location`.
    pub(super) fn package(&self, location: &Path) -> Option<&Package> {
        self.packages.range(..=location.to_owned()).rfind(|(folder, _)| location.starts_with(folder)).map(|it| it.1)
    }

    pub(super) fn packages(&self) -> impl Iterator<Item = &Package> {
        self.packages.values()
    }

    /// Whether `test` holds for `uses`, or for those of any macro of the project that they lead to.
    fn leads_to(&self, uses: &Uses, test: impl Fn(&Uses) -> bool) -> bool {
        let (mut seen, mut todo) = (HashSet::new(), vec![uses]);
        while let Some(uses) = todo.pop() {
            if test(uses) {
                return true;
            }
            todo.extend(uses.macros.iter().filter(|name| seen.insert(*name)).filter_map(|name| self.macros.get(name)));
        }
        false
    }

    /// Whether code with these `uses` may have an effect by being compiled, as an `impl` or a registration has.
    pub(super) fn may_declare(&self, uses: &Uses) -> bool {
        const DECLARING: &str = "impl mod no_mangle export_name macro_export ctor macro_rules";
        let is_unknown = |name: &String| !self.macros.contains_key(name) && !is_among(name, PLAIN_MACROS);
        // Only an attribute makes a static show outside its block, as one for the linker does.
        let has_static = self.leads_to(uses, |uses| uses.has_word("static"));
        self.leads_to(uses, |uses| {
            uses.has_word(DECLARING) || uses.macros.iter().any(is_unknown) || has_static && uses.has_attribute
        })
    }

    /// Whether a call of the macro `name` may have one of these `words` in its code.
    pub(super) fn may_expand_to(&self, name: &str, words: &str) -> bool {
        match self.macros.get(name) {
            Some(uses) => self.may_declare(uses) || self.leads_to(uses, |uses| uses.has_word(words)),
            None => !is_among(name, PLAIN_MACROS),
        }
    }

    /// Whether code with these `uses` may ask on which line it stands.
    pub(super) fn minds_lines(&self, uses: &Uses) -> bool {
        let asks = |uses: &Uses| uses.macros.contains("line") || uses.macros.contains("column");
        self.leads_to(uses, |uses| asks(uses) || !uses.words.is_disjoint(&self.tracking))
    }

    /// Whether the code of `source` from `offset` on could notice that it has moved to other lines.
    pub(super) fn minds_moving(&self, source: &Source, offset: usize) -> bool {
        let code = &source.text[offset..];
        let is_asking = |(name, uses): (&String, &Uses)| self.minds_lines(uses) && code.contains(name);
        self.reads_panic_lines(source)
            || LINE.is_match(code)
            || !self.tracking.is_empty() && words(code).iter().any(|word| self.tracking.contains(*word))
            || self.macros.iter().any(is_asking)
    }

    /// Whether the package of `source` looks at the line of a panic.
    pub(super) fn reads_panic_lines(&self, source: &Source) -> bool {
        self.package(&source.location).is_some_and(Package::reads_panic_lines)
    }

    /// Whether the value of a constant or a static may call a function of this name.
    pub(super) fn is_in_constant(&self, name: &str) -> bool {
        self.in_constants.contains(name)
    }

    /// The same for a doc test, whose errors do not stop a build.
    pub(super) fn is_in_doc_constant(&self, name: &str) -> bool {
        self.in_doc_constants.contains(name)
    }

    /// Whether the `text` of the source file at `path` may be compiled into a program as data.
    pub(super) fn is_included(&self, path: &Path, text: &str) -> bool {
        let name = format!("{}\"", path.file_name().unwrap_or_default().display());
        self.included_texts.contains(text.as_bytes())
            || self.included.iter().any(|arguments| arguments.contains(&name) || arguments.contains("file!"))
    }
}

/// The folder of a file's package. All files outside any package count as one.
fn folder_of(file: &Path) -> PathBuf {
    package_of(file).unwrap_or(Path::new("/")).to_owned()
}

/// The distinct words of some code.
pub(super) fn words(code: &str) -> HashSet<&str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').collect()
}

/// The words of some code, and the macros that it calls.
#[derive(Debug, Default)]
pub(super) struct Uses {
    words: HashSet<String>,
    macros: HashSet<String>,
    has_attribute: bool,
}

impl Uses {
    pub fn of(code: &str) -> Self {
        let mut uses = Self::default();
        uses.add(code.parse().unwrap_or_default());
        uses
    }

    fn has_word(&self, list: &str) -> bool {
        list.split(' ').any(|word| self.words.contains(word))
    }

    fn add(&mut self, code: TokenStream) {
        /// These may stand before a negation.
        const KEYWORDS: &str = "if while match return in else break mut";
        let trees: Vec<_> = code.into_iter().collect();
        let is_punct = |at: usize, c| matches!(trees.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == c);
        for (at, tree) in trees.iter().enumerate() {
            match tree {
                TokenTree::Group(group) => self.add(group.stream()),
                TokenTree::Ident(word) if !is_punct(at.wrapping_sub(1), '\'') => {
                    let word = word.to_string().trim_start_matches("r#").to_owned();
                    let is_call = is_punct(at + 1, '!') && matches!(trees.get(at + 2), Some(TokenTree::Group(_)));
                    if is_call && !is_among(&word, KEYWORDS) {
                        self.macros.insert(word.clone());
                    }
                    self.words.insert(word);
                }
                TokenTree::Punct(punct) if punct.as_char() == '#' => self.has_attribute = true,
                _ => {}
            }
        }
    }
}

/// Adds the uses of each `macro_rules!` in `code`.
fn find_macros(code: TokenStream, macros: &mut HashMap<String, Uses>) {
    let trees: Vec<_> = code.into_iter().collect();
    for (at, tree) in trees.iter().enumerate() {
        match (&trees[at.saturating_sub(3)..at], tree) {
            ([TokenTree::Ident(keyword), _, TokenTree::Ident(name)], TokenTree::Group(body))
                if keyword == "macro_rules" =>
            {
                macros.entry(name.to_string()).or_default().add(body.stream());
            }
            (_, TokenTree::Group(group)) => find_macros(group.stream(), macros),
            _ => {}
        }
    }
}
