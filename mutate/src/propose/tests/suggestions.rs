//! The mistakes that are suggested for some code.

use crate::mutation::SourcePath;
use crate::patch::parsed::ParsedFile;
use crate::patch::program::Program;
use crate::propose::declarations::DeclarationsByName;
use crate::propose::draft::Draft;
use crate::syntax::with_deep_stack;

/// Each mistake in the function `f` of a file, as its operator and the new code, or else the reason. Each must apply.
fn suggested(path: &str, text: &str) -> Vec<String> {
    with_deep_stack(|| {
        let file = ParsedFile::parse(SourcePath::Project(path.into()), vec!["demo".into()], text.into());
        let program = Program::new(vec![file.expect(text).into()]);
        let scope = program.bodies().scopes().find(|scope| scope.item.path.name() == "f").unwrap();
        let declarations = DeclarationsByName::of(&program);
        let found = scope.file.syntax.mistakes(declarations.body(scope).unwrap());
        let shown = found.iter().map(|mistake| {
            assert!(Draft::new(scope, mistake.nodes, &mistake.new).is_some(), "{} in {text}", mistake.why);
            let new = if mistake.new.is_empty() { mistake.why.split('`').nth(1).unwrap() } else { &mistake.new };
            format!("{}: {new}", mistake.operator.name())
        });
        shown.collect()
    })
}

fn in_rust(body: &str) -> Vec<String> {
    let declarations = "
        use tokio::time::timeout;
        type Score = f64;
        const GRACE: Duration = Duration::from_secs(1);
        struct Node { deadline: Option<Instant>, load: Score, ticks: u32, weights: Vec<f32> }
        impl Node {
            fn oldest_snapshot(&self) {}
            fn ratio<F: Fn() -> u8>(&self, f: F) -> f64 { 0.0 }
            fn reset_timer(&mut self) { self.ticks = 0; }
            fn remember(&mut self) { self.disk.write(self.term); }
            fn step_down(&mut self) { self.reset_timer(); self.step_down(); }
        }";
    suggested("lib.rs", &format!("{declarations} fn f(&mut self, wait: Duration, out: &mut Vec<u8>) {{ {body} }}"))
}

fn in_fallible_rust(body: &str) -> Vec<String> {
    suggested("lib.rs", &format!("async fn f() -> io::Result<()> {{ {body} }}"))
}

fn in_go(body: &str) -> Vec<String> {
    let declarations = "package demo
        const grace = 2 * time.Second
        type node struct { lease, wait time.Duration; load float64 `json:\"load\"`; ticks int }
        func (m *node) resetTimer() { m.ticks = 0 }
        func (m *node) ratio() float64 { return 0 }";
    suggested("a.go", &format!("{declarations}\nfunc (n *node) f(limit float32) {{\n{body}\n}}\n"))
}

#[track_caller]
fn assert_suggests(suggest: fn(&str) -> Vec<String>, cases: &[(&str, &[&str])]) {
    let wrong = cases.iter().filter(|(body, expected)| suggest(body) != *expected);
    let wrong: Vec<_> = wrong.map(|(body, _)| format!("`{body}` gave {:?}", suggest(body))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Asserts that `operator` is suggested for each of `with`, and for none of `without`.
#[track_caller]
fn assert_only_for(suggest: fn(&str) -> Vec<String>, operator: &str, with: &[&str], without: &[&str]) {
    let has_it = |body: &str| suggest(body).iter().any(|mistake| mistake.starts_with(operator));
    let wrong = with.iter().filter(|body| !has_it(body)).chain(without.iter().filter(|body| has_it(body)));
    assert_eq!(wrong.collect::<Vec<_>>(), [&""; 0]);
}

#[test]
fn each_kind_of_mistake_is_suggested() {
    let cases: &[(&str, &[&str])] = &[
        ("a && b && c", &["drop_clause: a && b", "drop_clause: a", "drop_clause: b"]),
        ("if let A = a && b {}", &["drop_clause: let A = a"]),
        ("if stale { return; }", &["drop_return: stale"]),
        ("if stale { reject(); return; }", &["drop_return: stale", "drop_return: stale", "drop_call: reject()"]),
        ("s.vote = None; s.term += 1;", &["drop_update: s.vote = None", "drop_update: s.term += 1"]),
        ("sync(); send();", &["drop_call: sync()", "drop_call: send()", "swap_effects: send();\nsync();"]),
        ("(a <= b, c - 1, 0..n)", &["off_by_one: a < b", "off_by_one: c", "off_by_one: 0..=n"]),
        ("(a.min(b + c), cmp::max(d, e))", &["one_side: a", "one_side: b + c", "one_side: d", "one_side: e"]),
        ("(v.last(), s.newest_snapshot(), s.last_term())", &["other_end: v.first()", "other_end: s.oldest_snapshot()"]),
    ];
    assert_suggests(|body| in_rust(&format!("\n{body}")), cases);
}

#[test]
fn logging_metrics_assertions_and_tests_are_left_alone() {
    let body = r#"log::debug!("{}", a + 1); debug_assert!(a < b && c); self.metrics.sent += 1; self.stats.bump(a.min(b));
        self.logger.info(n - 1); self.check_invariants(); if a > b { warn!("late"); } if a >= b { panic!("no") }
        if cfg!(debug_assertions) { verify(); } #[cfg(test)] hook(a < b); let _ = self.metrics.flush();
        if let Err(e) = self.check_invariants() { panic!("{e}") } let _entered = span.enter();
        if let Some(x) = all.get(0) { info!("{x}") } if let Ok(x) = from_utf8(b) { info!("{x}") }
        let n = all.len(); debug!("{n}");"#;
    assert_eq!(in_rust(body), [""; 0]);
}

#[test]
fn a_call_is_left_out_however_its_result_is_ignored() {
    let bodies = [
        "let _ = go().await;",
        "let _: Result<(), E> = go().await;",
        "_ = go().await;",
        "let _unused = go().await;",
        "go().await",
        "if let Err(e) = go().await { warn!(\"{e}\"); }",
        "if up { if let Err(_) = go().await {} }",
        "if go().await.is_err() { warn!(\"lost\") } else { debug!(\"sent\") }",
        "if !go().await { warn!(\"lost\") }",
        "match go().await { Ok(()) => (), Err(e) => error!(\"{e}\") }",
        "let sent = go().await; if let Err(e) = sent { warn!(\"{e}\"); }",
        "let sent = go().await; debug!(\"{sent:?}\");",
        "let x = match due { Some(_) => go().await, None => {} };",
        "loop { match due { Some(_) => go().await, None => break } }",
        "if up { go().await } else { return }",
    ];
    assert_suggests(in_rust, &bodies.map(|body| (body, &["drop_call: go().await"][..])));
}

#[test]
fn a_call_whose_result_is_used_stays() {
    let bodies = [
        "let x = match due { Some(_) => go().await, None => { return; } };",
        "let x = if up { go() } else { stay() };",
        "let _kept = go(); let x = _kept;",
        "let sent = go().await; debug!(\"{sent:?}\"); let x = sent;",
        "let x = || go();",
        "fn inner() -> u8 { go() }",
    ];
    assert_suggests(in_rust, &bodies.map(|body| (body, &[][..])));
}

#[test]
fn an_error_is_swallowed() {
    let give_up = "drop_error: match go() { Ok(value) => value, Err(_) => return Ok(()) }";
    let cases: &[(&str, &[&str])] = &[
        ("go().await?; Ok(())", &["drop_call: go().await?", "drop_error: let _ = go().await;"]),
        ("match m { A => go()?, B => {} } Ok(())", &["drop_call: go()?", "drop_error: let _ = go();"]),
        ("let _ = go()?; Ok(())", &["drop_call: go()?", "drop_error: go()"]),
        ("let x = go()?; Ok(())", &[give_up]),
        ("let later = async { let x = go()?; Ok(x) }; Ok(())", &[]),
        ("if let Err(e) = go() { return Err(e); } Ok(())", &["drop_call: go()", "drop_error: go()"]),
        ("loop { match r { Ok(_) => {} Err(_) => break } } Ok(())", &["drop_error: Err(_)"]),
        ("match m { A => go().await, B => Err(e) }", &["drop_call: Ok(())"]),
        ("return go();", &["drop_call: Ok(())"]),
    ];
    assert_suggests(in_fallible_rust, cases);
}

#[test]
fn a_timeout_is_removed() {
    let forever = "std::time::Duration::from_secs(1 << 30)";
    let cases: &[(&str, &[&str])] = &[
        (
            "let x = timeout(d, rx.recv()).await;",
            &["drop_timeout: Ok::<_, tokio::time::error::Elapsed>(rx.recv().await)"],
        ),
        (
            "let x = async_std::future::timeout(d, &mut rx).await;",
            &["drop_timeout: Ok::<_, async_std::future::TimeoutError>((&mut rx).await)"],
        ),
        ("let x = timeout(d, rx);", &[&format!("drop_timeout: timeout({forever}, rx)")]),
        ("let x = rx.recv_timeout(d);", &[&format!("drop_timeout: rx.recv_timeout({forever})")]),
        ("let x = get().timeout(wait);", &[&format!("drop_timeout: get().timeout({forever})")]),
        ("let x = get().timeout(5);", &[]),
    ];
    assert_suggests(in_rust, cases);
}

#[test]
fn each_branch_of_a_select_is_left_out() {
    let select = "loop { select! { biased; Some(m) = rx.recv() => on(m), _ = sleep(d) => {} else => break } }";
    let expected = ["drop_branch: Some(m) = rx.recv()", "drop_timeout: _ = sleep(d)", "drop_call: on(m)"];
    assert_suggests(in_rust, &[(select, &expected), ("select! { _ = tick() => {} }", &[])]);
}

#[test]
fn effects_are_swapped_only_if_their_order_can_matter() {
    let dependent = [
        "s.t = t; s.seen = s.t;",
        "self.log.push(e); self.log.clear();",
        "self.term = t; self.remember();",
        "self.remember(); let _ = tx.send(m);",
        "if let Err(e) = file.sync() { warn!(\"{e}\") } self.reply(m);",
        "self.step_down(); self.ticks += 1;",
        "self.check(e)?; self.last = e;",
        "a.encode(out); b.encode(out);",
        "fill(&mut batch); self.peers.give(batch);",
        "self.waiting.lock().insert(id); tx.send(id);",
        "all[i].term = t; i += 1;",
        "self.unknown(); self.votes.clear();",
    ];
    let independent = [
        "s.vote = None; s.term += 1;",
        "self.votes.clear(); self.peers.clear();",
        "self.a.insert(id); self.b.insert(id);",
        "self.step_down(); self.votes.clear();",
        "self.a.set(self.log.len()); self.b.set(self.log.len());",
        "let _ = a.send(m); let _ = b.send(m);",
        "all[i].term = t; all[i].index = i;",
        "state.stopped = true; drop(state);",
        "self.sent += 1; self.tx.send(m).await;",
    ];
    assert_only_for(in_rust, "swap_effects", &dependent, &independent);
}

#[test]
fn floats_and_clocks_have_no_bound_to_be_off_by_one() {
    let counted =
        ["self.ticks >= n", "self.weights.len() < n", "let wait = 1usize; wait < n", "(self.load * 2.0) as u8 > n"];
    let continuous = [
        "x < 0.5",
        "x as f64 <= y",
        "self.load > y",
        "self.weights[0] > y",
        "self.ratio(g) > y",
        "Instant::now() >= x",
        "now < x",
        "x.elapsed().as_millis() as u64 > y",
        "x - y < wait",
        "x < 2 * GRACE",
        "x > Duration::ZERO",
        "let left = wait.saturating_sub(x); left > y",
        "if let Some(end) = self.deadline { x < end; }",
    ];
    assert_only_for(in_rust, "off_by_one", &counted, &continuous);
}

#[test]
fn go_has_the_same_mistakes() {
    let cases: &[(&str, &[&str])] = &[
        ("_ = send(m)", &["drop_call: _ = send(m)"]),
        ("if err := send(m); err != nil { log.Errorf(\"%v\", err) }", &["drop_call: send(m)"]),
        ("if up { if send(m) != nil { log.Print(1) } }", &["drop_call: send(m)"]),
        ("if err := file.Sync(); err != nil { log.Print(err) }", &["drop_sync: file.Sync()"]),
        ("_, err := send(m)\nif err != nil { log.Print(err) }", &["drop_call: err := error(nil)"]),
        ("x, err := read()\nif err != nil { log.Print(err) }", &[]),
        ("c, stop := context.WithTimeout(c, d)", &["drop_timeout: context.WithCancel(c)"]),
        (
            "select {\ncase m := <-in:\ncase <-time.After(d):\n}",
            &["drop_branch: m := <-in", "drop_timeout: <-time.After(d)"],
        ),
        ("select {\ncase out <- m:\ndefault:\n}", &["drop_branch: out <- m", "drop_branch: default"]),
        ("switch {\ncase a:\ndefault:\n}", &[]),
    ];
    assert_suggests(in_go, cases);

    let dependent =
        ["n.mu.Lock(); n.x = 1", "n.x = 1; close(done)", "n.resetTimer(); n.ticks++", "w.Save(e); t.Send(m)"];
    let independent = ["n.resetTimer(); n.x = 1", "delete(n.a, id); delete(n.b, id)", "n.a.Reset(); n.b.Reset()"];
    assert_only_for(in_go, "swap_effects", &dependent, &independent);

    let continuous = [
        "x := time.Since(t) > d",
        "x := n.lease < d",
        "x := n.load < y",
        "x := n.ratio() < y",
        "x := y < limit",
        "x := y <= grace",
        "y := float64(a) / b; x := y < z",
        "var y float64; x := y < z",
        "x := t.UnixNano() < z",
    ];
    assert_only_for(in_go, "off_by_one", &["x := n.ticks >= y", "limit := 3; x := y < limit"], &continuous);
}

#[test]
fn const_functions_and_opaque_results_are_searched() {
    assert_eq!(suggested("lib.rs", "const fn f() -> bool { a < b }"), ["off_by_one: a <= b"]);
    assert_eq!(suggested("lib.rs", "fn f() -> impl Iterator { a..b }"), ["off_by_one: a..=b"]);
}
