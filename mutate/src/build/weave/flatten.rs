//! Puts code on one line.

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use syn::Lit;

/// `code` without comments or line breaks. Tokens that touched still do, so `stringify!` gives what it gave.
pub(super) fn one_line(code: &str) -> String {
    // The compiler does the same before it reads a string.
    let code = code.replace("\r\n", "\n");
    let mut line = Line { code: &code, text: String::new(), end: 0 };
    line.push_all(code.parse().unwrap_or_default());
    line.text
}

struct Line<'a> {
    code: &'a str,
    text: String,
    /// Where in `code` the last token ended.
    end: usize,
}

impl Line<'_> {
    fn push_all(&mut self, tokens: TokenStream) {
        for token in tokens {
            let source = &self.code[token.span().byte_range()];
            match token {
                // A doc comment arrives as an attribute, each token of which spans the whole comment.
                _ if source.starts_with("//") || source.starts_with("/*") => {}
                TokenTree::Group(group) => {
                    self.push(group.span_open(), &source[..1]);
                    self.push_all(group.stream());
                    self.push(group.span_close(), &source[source.len() - 1..]);
                }
                TokenTree::Literal(literal) if source.contains('\n') => self.push(literal.span(), &escaped(literal)),
                TokenTree::Punct(punct) => self.push(punct.span(), punct.as_char().encode_utf8(&mut [0; 4])),
                token => self.push(token.span(), source),
            }
        }
    }

    fn push(&mut self, span: Span, text: &str) {
        if span.byte_range().start > self.end {
            self.text.push(' ');
        }
        self.text.push_str(text);
        self.end = span.byte_range().end;
    }
}

fn escaped(literal: Literal) -> String {
    match Lit::new(literal.clone()) {
        Lit::Str(text) => Literal::string(&text.value()),
        Lit::ByteStr(bytes) => Literal::byte_string(&bytes.value()),
        Lit::CStr(text) => Literal::c_string(&text.value()),
        _ => literal,
    }
    .to_string()
}

#[cfg(test)]
mod tests {
    use super::one_line;

    #[test]
    fn comments_and_line_breaks_go_and_strings_keep_their_value() {
        let code = "{\r\n /// é\r\n let é: &'a str = \"a\r\n// b\\\r\n   c\"; // d\r\n x/**/-1 >= r#\"\n\"\"#.len() }";
        assert_eq!(one_line(code), r#"{ let é: &'a str = "a\n// bc"; x -1 >= "\n\"".len() }"#);
    }
}
