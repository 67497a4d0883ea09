//! The kinds of event that a traced run counts.

use harness::kernel::trace::{Event, EventKind, Trace};
use harness::{Address, ClientId, NodeId};

const NODE: Address = Address::Node(NodeId(0));
const CLIENT: Address = Address::Client(ClientId(0));

fn kinds<T: ToString>(from: Address, to: Address, texts: impl IntoIterator<Item = T>) -> Vec<(String, u64)> {
    let kind = EventKind::Delivered { from, sent_at: 0 };
    let event = |text: T| Event { at: 0, lane: Some(to), kind, text: text.to_string(), state: None, effects: vec![] };
    Trace { events: texts.into_iter().map(event).collect(), ..Trace::default() }.kinds().into_iter().collect()
}

#[test]
fn a_kind_has_the_words_of_a_message_and_none_of_its_data() {
    for (from, to, text, kind) in [
        (NODE, NODE, "t3 append prev=4@2 [put x] commit=4", "message: append"),
        (NODE, NODE, "t3 pre-vote granted", "message: pre-vote granted"),
        (NODE, NODE, "AppendReply { term: 3, success: false }", "message: AppendReply false"),
        (CLIENT, NODE, r#"#7 put r0 "a \"quoted\" text\\" twice"#, "request: put twice"),
        (NODE, CLIENT, "Reply { id: 7, result: Err(Expired) }", "answer: Reply Err Expired"),
        (NODE, CLIENT, r#"#7 "some value""#, "answer: (data)"),
        (NODE, CLIENT, "only the first four words count", "answer: only the first four"),
    ] {
        assert_eq!(kinds(from, to, [text, text]), [(kind.to_owned(), 2)]);
    }
}

#[test]
fn messages_that_are_all_different_have_a_bounded_number_of_kinds() {
    let kinds = kinds(NODE, NODE, (1..=1000).map(|length| "x".repeat(length)));
    assert_eq!(kinds.len(), 129);
    assert_eq!(kinds[0], ("message: (other)".to_owned(), 1000 - 128));
}
