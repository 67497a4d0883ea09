//! What the project as a whole says about which of its code can be woven.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use regex::Regex;

use crate::language::folders::Folders;
use crate::syntax::with_deep_stack;

/// Well-known macros that declare nothing which lasts beyond their call, or that do no harm when declared twice.
const PLAIN_MACROS: &str = "addr_of addr_of_mut anyhow assert assert_eq assert_matches assert_ne bail cfg column \
    compile_error concat counter crit dbg debug debug_assert debug_assert_eq debug_assert_ne debug_span enabled ensure \
    env eprint eprintln error error_span event eyre fail_point file format format_args format_err gauge histogram \
    info info_span join json line log log_enabled matches module_path o offset_of option_env panic pin pin_mut print \
    println quote ready select select_biased smallvec span stringify thread_local todo trace trace_span try try_join \
    unimplemented unreachable vec warn warn_span write writeln";

/// Methods of the standard library that only look.
const PURE_METHODS: &str = "abs as_ref as_slice as_str clone cloned contains contains_key copied ends_with first get \
    is_empty is_err is_none is_ok is_some is_zero last len max min saturating_add saturating_sub starts_with unwrap_or";

/// The facts about a project that a weaver needs.
pub(crate) struct Context {
    pub folders: Folders,
    /// Whether the compiler knows `unsafe extern`, which the 2024 edition demands.
    pub knows_unsafe_extern: bool,
    /// The project's own macros, each with whether it is plain.
    macros: HashMap<String, bool>,
    /// The project's own methods, each with whether all of that name only look at their arguments.
    methods: HashMap<String, bool>,
    /// The texts that `include_str!` and `include_bytes!` plainly name, and the arguments of their other calls.
    included_texts: HashSet<Vec<u8>>,
    included: Vec<String>,
    /// The words in the values of constants and statics.
    in_constants: HashSet<String>,
}

impl Context {
    /// `texts` are the project's Rust files, and `minor` is the compiler's version after `1.`.
    pub fn new<'p>(texts: impl Iterator<Item = (&'p Path, String)>, folders: Folders, minor: u32) -> Self {
        let regex = |pattern| Regex::new(pattern).expect("the pattern is valid");
        let (including, method) =
            (regex(r"include_(?:str|bytes)!(\(\x22[^\x22]*\x22\)|[^;]*)"), regex(r"fn ([a-z_0-9]+)[^(]*\(([^)]*)"));
        let (mut rules, mut methods, mut included) = (Vec::new(), HashMap::new(), Vec::new());
        let (constant, mut in_constants) = (regex(r"(?:const|static) +(?:mut +)?\w+ *:[^=]*=([^;]*)"), HashSet::new());
        let (source, mut included_texts) = (regex(r#"^\("([^"\\]+\.rs)"\)"#), HashSet::new());
        for (file, text) in texts {
            in_constants.extend(
                constant
                    .captures_iter(&text)
                    .filter_map(|it| it.get(1))
                    .flat_map(|value| words(value.as_str()))
                    .map(String::from),
            );
            for call in including.captures_iter(&text) {
                // Within a macro, a path starts at the file that calls the macro.
                let named = source.captures(&call[1]).filter(|_| !text.contains("macro_rules!"));
                match named.and_then(|path| fs::read(file.with_file_name("").join(&path[1])).ok()) {
                    Some(text) => _ = included_texts.insert(text),
                    None => included.push(call[1].to_owned()),
                }
            }
            for method in method.captures_iter(&text) {
                let (parameters, is_well_known) = (method[2].trim_start(), is_pure_in_std(&method[1]));
                let is_shared = parameters.starts_with("&self") || is_well_known && parameters.starts_with("self");
                let only_looks = is_shared && !parameters.contains("&mut");
                *methods.entry(method[1].to_owned()).or_insert(true) &= only_looks;
            }
            if text.contains("macro_rules!") {
                with_deep_stack(|| find_rules(text.parse().unwrap_or_default(), &mut rules));
            }
        }
        let macros = rules.iter().map(|(name, _)| (name.clone(), true)).collect();
        let mut context =
            Self { folders, knows_unsafe_extern: minor >= 82, macros, methods, included_texts, included, in_constants };
        while let Some((name, _)) =
            rules.iter().find(|(name, uses)| context.is_plain_macro(name) && !context.is_plain(uses))
        {
            context.macros.insert(name.clone(), false);
        }
        context
    }

    /// Whether code with these `uses` can be compiled twice without a second registration, `impl` or symbol.
    pub(super) fn is_plain(&self, uses: &Uses) -> bool {
        !uses.declares && uses.macros.iter().all(|name| self.is_plain_macro(name))
    }

    fn is_plain_macro(&self, name: &str) -> bool {
        self.macros.get(name).copied().unwrap_or_else(|| PLAIN_MACROS.split(' ').any(|plain| plain == name))
    }

    /// Whether calling a method of this name once more is unlikely to change anything.
    pub fn is_pure_method(&self, name: &str) -> bool {
        self.methods.get(name).copied().unwrap_or_else(|| is_pure_in_std(name))
    }

    /// Whether the value of a constant or a static may call a function of this name.
    pub fn is_in_constant(&self, name: &str) -> bool {
        self.in_constants.contains(name)
    }

    /// Whether the `text` of the source file at `path` may be compiled into a program as data.
    pub fn is_included(&self, path: &Path, text: &str) -> bool {
        let name = format!("{}\"", path.file_name().unwrap_or_default().display());
        self.included_texts.contains(text.as_bytes())
            || self.included.iter().any(|arguments| arguments.contains(&name) || arguments.contains("file!"))
    }
}

fn is_pure_in_std(method: &str) -> bool {
    PURE_METHODS.split(' ').any(|pure| pure == method)
}

/// The distinct words of some code.
pub(super) fn words(code: &str) -> HashSet<&str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').collect()
}

/// What some code declares and calls.
#[derive(Debug, Default)]
pub(super) struct Uses {
    /// It has an item that has an effect without being named, such as an `impl` or an exported function.
    declares: bool,
    macros: HashSet<String>,
}

impl Uses {
    pub fn of(code: TokenStream) -> Self {
        let mut uses = Self::default();
        uses.add(code);
        uses
    }

    fn add(&mut self, code: TokenStream) {
        const DECLARING: [&str; 8] =
            ["impl", "mod", "static", "no_mangle", "export_name", "macro_export", "ctor", "macro_rules"];
        const KEYWORDS: [&str; 8] = ["if", "while", "match", "return", "in", "else", "break", "mut"];
        let trees: Vec<_> = code.into_iter().collect();
        let is_punct = |at: usize, c| matches!(trees.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == c);
        for (at, tree) in trees.iter().enumerate() {
            match tree {
                TokenTree::Group(group) => self.add(group.stream()),
                TokenTree::Ident(_) if is_punct(at.wrapping_sub(1), '\'') => {}
                TokenTree::Ident(word) if DECLARING.iter().any(|declaring| word == declaring) => self.declares = true,
                TokenTree::Ident(word) if KEYWORDS.iter().any(|keyword| word == keyword) => {}
                TokenTree::Ident(word)
                    if is_punct(at + 1, '!') && matches!(trees.get(at + 2), Some(TokenTree::Group(_))) =>
                {
                    self.macros.insert(word.to_string().trim_start_matches("r#").to_owned());
                }
                _ => {}
            }
        }
    }
}

/// Adds the name and the uses of each `macro_rules!` in `code`.
fn find_rules(code: TokenStream, rules: &mut Vec<(String, Uses)>) {
    let trees: Vec<_> = code.into_iter().collect();
    for (at, tree) in trees.iter().enumerate() {
        match (&trees[at.saturating_sub(3)..at], tree) {
            ([TokenTree::Ident(keyword), _, TokenTree::Ident(name)], TokenTree::Group(body))
                if keyword == "macro_rules" =>
            {
                rules.push((name.to_string(), Uses::of(body.stream())));
            }
            (_, TokenTree::Group(group)) => find_rules(group.stream(), rules),
            _ => {}
        }
    }
}
