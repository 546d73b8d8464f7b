//! The frames of HAProxy's SPOP 2.0 that an agent needs. The numbers are from HAProxy's `SPOE.txt`.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::messages::{Message, Question};
use crate::encoding::binary::{Reader, put_bytes, put_number};
use crate::encoding::contract::EffectVariable;

/// This is above the largest buffer that HAProxy is given.
pub const MAX_FRAME_BYTES: usize = 1 << 20;

// The types of frames.
const HAPROXY_HELLO: u8 = 1;
const NOTIFY: u8 = 3;
const AGENT_HELLO: u8 = 101;
const ACK: u8 = 103;

// The types of values.
const NULL: u8 = 0;
const BOOLEAN: u8 = 1;
const INT32: u8 = 2;
const UINT32: u8 = 3;
const UINT64: u8 = 5;
const IPV4: u8 = 6;
const IPV6: u8 = 7;
const STRING: u8 = 8;
const BINARY: u8 = 9;

/// The flags of a frame that is not fragmented.
const FINAL: [u8; 4] = [0, 0, 0, 1];
/// The action "set a variable", its number of arguments, and the scope "transaction".
const SET_TRANSACTION_VARIABLE: [u8; 3] = [1, 3, 2];

pub enum Frame {
    /// Holds the size of the largest frame that HAProxy takes.
    Hello(usize),
    Notify(ReplyTo, Message),
}

#[derive(Clone, Copy)]
pub struct ReplyTo {
    stream: u64,
    frame: u64,
}

impl Frame {
    /// Parses what follows a frame's length. `None` means that the connection is to be closed.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let [kind] = reader.array()?;
        let _flags: [u8; 4] = reader.array()?;
        let reply_to = ReplyTo { stream: reader.number()?, frame: reader.number()? };
        match kind {
            HAPROXY_HELLO => {
                let pairs = pairs(reader)?;
                let (_, size) = pairs.iter().find(|(name, _)| name == b"max-frame-size")?;
                Some(Self::Hello(MAX_FRAME_BYTES.min(str::from_utf8(size).ok()?.parse().ok()?)))
            }
            NOTIFY => {
                let name = reader.bytes()?;
                let question =
                    *Question::ALL.iter().find(|known| known.name().as_bytes() == name)?;
                // Each of our groups has one message, so its arguments run to the frame's end.
                let [_argument_count] = reader.array()?;
                Some(Self::Notify(reply_to, Message { question, arguments: pairs(reader)? }))
            }
            _ => None,
        }
    }
}

pub fn hello(max_frame: usize) -> Vec<u8> {
    let mut payload = Vec::new();
    for (name, value) in [("version", "2.0"), ("capabilities", "pipelining")] {
        put_bytes(&mut payload, name.as_bytes());
        payload.push(STRING);
        put_bytes(&mut payload, value.as_bytes());
    }
    put_bytes(&mut payload, b"max-frame-size");
    payload.push(UINT32);
    put_number(&mut payload, max_frame as u64);
    ReplyTo { stream: 0, frame: 0 }.frame(AGENT_HELLO, &payload)
}

impl ReplyTo {
    /// The frame that sets `txn.fx.QUESTION.NAME` for each variable.
    pub fn acknowledge(
        self,
        question: Question,
        variables: &[(EffectVariable, Vec<u8>)],
    ) -> Vec<u8> {
        let mut payload = Vec::new();
        for (variable, value) in variables {
            payload.extend(SET_TRANSACTION_VARIABLE);
            put_bytes(
                &mut payload,
                format!("{}.{}", question.scope().name(), variable.name()).as_bytes(),
            );
            payload.push(BINARY);
            put_bytes(&mut payload, value);
        }
        self.frame(ACK, &payload)
    }

    fn frame(self, kind: u8, payload: &[u8]) -> Vec<u8> {
        let mut head = vec![kind];
        head.extend(FINAL);
        put_number(&mut head, self.stream);
        put_number(&mut head, self.frame);
        let length = (head.len() + payload.len()) as u32;
        [&length.to_be_bytes(), head.as_slice(), payload].concat()
    }
}

/// Reads names and values up to the frame's end.
fn pairs(mut reader: Reader) -> Option<Vec<(Vec<u8>, Vec<u8>)>> {
    let mut pairs = Vec::new();
    while !reader.0.is_empty() {
        pairs.push((reader.bytes()?.to_vec(), value(&mut reader)?));
    }
    Some(pairs)
}

/// The first byte has the type in its low four bits, and a boolean's value above them.
fn value(reader: &mut Reader) -> Option<Vec<u8>> {
    let [first] = reader.array()?;
    Some(match first & 0x0f {
        NULL => Vec::new(),
        BOOLEAN => (first >> 4).to_string().into(),
        INT32..=UINT64 => reader.number()?.to_string().into(),
        IPV4 => Ipv4Addr::from(reader.array::<4>()?).to_string().into(),
        IPV6 => Ipv6Addr::from(reader.array::<16>()?).to_canonical().to_string().into(),
        STRING | BINARY => reader.bytes()?.to_vec(),
        _ => return None,
    })
}
