//! Replaces text in a body as it streams past.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use bytes::{Buf, Bytes, BytesMut};
use hawser_model::script::Substitution;
use hyper::body::{Body, Frame};

/// A short text may be replaced by a long one, so the output is cut into frames of about this size.
const FRAME_BYTES: usize = 32 << 10;

pub struct Substituted<B> {
    body: Option<B>,
    replacer: Replacer,
}

struct Replacer {
    finder: AhoCorasick,
    substitution: Substitution,
    is_spent: Vec<bool>,
    input: BytesMut,
}

impl<B> Substituted<B> {
    pub fn new(body: B, substitution: Substitution) -> Option<Self> {
        Some(Self { body: Some(body), replacer: Replacer::new(substitution)? })
    }
}

impl Replacer {
    fn new(substitution: Substitution) -> Option<Self> {
        let mut builder = AhoCorasick::builder();
        // The texts may hold variables, so this is built for each response, as the kind that is quickest to build.
        builder
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostFirst)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA));
        let finder = builder.build(substitution.pairs.iter().map(|(from, _)| from)).ok()?;
        Some(Self {
            finder,
            is_spent: vec![false; substitution.pairs.len()],
            substitution,
            input: BytesMut::new(),
        })
    }

    /// The next part of the output. It is empty if more input is needed, or if none is left.
    fn output(&mut self, is_last: bool) -> Vec<u8> {
        // A match that starts after this might go on in the next frame.
        let mut settled = if is_last {
            self.input.len()
        } else {
            self.input.len().saturating_sub(self.finder.max_pattern_len() - 1)
        };
        let (mut out, mut done) = (Vec::new(), 0);
        for found in self.finder.find_iter(&self.input[..]) {
            if found.start() >= settled {
                break;
            }
            let at = found.pattern().as_usize();
            let (Some(is_spent @ false), Some((_, to))) =
                (self.is_spent.get_mut(at), self.substitution.pairs.get(at))
            else {
                continue;
            };
            *is_spent = !self.substitution.everywhere;
            out.extend(self.input.get(done..found.start()).unwrap_or_default());
            out.extend(to);
            done = found.end();
            if out.len() > FRAME_BYTES {
                settled = done;
            }
        }
        out.extend(self.input.get(done..settled).unwrap_or_default());
        self.input.advance(done.max(settled));
        out
    }
}

impl<B: Body<Data = Bytes> + Unpin> Body for Substituted<B> {
    type Data = Bytes;
    type Error = B::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, B::Error>>> {
        let Self { body, replacer } = self.get_mut();
        loop {
            let out = replacer.output(body.is_none());
            if !out.is_empty() {
                return Poll::Ready(Some(Ok(Frame::data(out.into()))));
            }
            let Some(source) = body else { return Poll::Ready(None) };
            match ready!(Pin::new(source).poll_frame(context)).transpose()? {
                Some(frame) => replacer.input.extend(frame.into_data()),
                None => *body = None,
            }
        }
    }
}

#[test]
fn the_result_is_the_same_wherever_the_body_is_cut() {
    let (body, pairs) =
        (b"a Pod, a pod and two pods.", [("pods", "crates"), ("pod", "X"), ("and", "")]);
    for (everywhere, wanted) in
        [(true, "a X, a X  two crates."), (false, "a X, a pod  two crates.")]
    {
        for size in 1..=body.len() {
            let pairs = pairs.map(|(from, to)| (from.into(), to.into())).into();
            let (mut replacer, mut out) =
                (Replacer::new(Substitution { pairs, everywhere }).unwrap(), Vec::new());
            for frame in body.chunks(size) {
                replacer.input.extend(frame);
                out.extend(replacer.output(false));
            }
            out.extend(replacer.output(true));
            assert_eq!(String::from_utf8(out).unwrap(), wanted, "in frames of {size}");
        }
    }
}
