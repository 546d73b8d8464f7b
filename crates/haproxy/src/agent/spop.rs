//! The frames of HAProxy's SPOP 2.0 that an agent needs.

use std::net::{Ipv4Addr, Ipv6Addr};

/// Above the largest buffer that HAProxy is given.
pub const MAX_FRAME_BYTES: usize = 1 << 20;

const AGENT_HELLO: u8 = 101;
const ACK: u8 = 103;
const UINT32: u8 = 3;
const STRING: u8 = 8;
const BINARY: u8 = 9;

pub enum Frame {
    /// With the largest frame that HAProxy takes.
    Hello(usize),
    Notify(ReplyTo, Message),
}

#[derive(Clone, Copy)]
pub struct ReplyTo {
    stream: u64,
    frame: u64,
}

/// Numbers, addresses and booleans are held as text.
pub struct Message {
    pub name: String,
    arguments: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Message {
    /// Empty when HAProxy had no value.
    pub fn argument(&self, name: &str) -> &[u8] {
        self.arguments.iter().find(|(it, _)| it == name.as_bytes()).map_or(&[], |(_, value)| value)
    }
}

impl Frame {
    /// From what follows the length. `None` means that the connection is to be closed.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut reader = Reader(bytes);
        let [kind, _, _, _, _] = reader.array()?;
        let reply_to = ReplyTo { stream: reader.number()?, frame: reader.number()? };
        let name = match kind {
            1 => String::new(),
            3 => (String::from_utf8_lossy(reader.bytes()?).into_owned(), reader.array::<1>()?).0,
            _ => return None,
        };
        let mut message = Message { name, arguments: Vec::new() };
        while !reader.0.is_empty() {
            message.arguments.push((reader.bytes()?.to_vec(), reader.value()?));
        }
        Some(match kind {
            1 => Self::Hello(MAX_FRAME_BYTES.min(message.text("max-frame-size").parse().ok()?)),
            _ => Self::Notify(reply_to, message),
        })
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
    /// Sets `txn.fx.SCOPE.NAME` for each variable.
    pub fn acknowledge(self, scope: &str, variables: &[(&str, Vec<u8>)]) -> Vec<u8> {
        const SET_VARIABLE_OF_TRANSACTION: [u8; 3] = [1, 3, 2];
        let mut payload = Vec::new();
        for (name, value) in variables {
            payload.extend(SET_VARIABLE_OF_TRANSACTION);
            put_bytes(&mut payload, format!("{scope}.{name}").as_bytes());
            payload.push(BINARY);
            put_bytes(&mut payload, value);
        }
        self.frame(ACK, &payload)
    }

    fn frame(self, kind: u8, payload: &[u8]) -> Vec<u8> {
        let mut head = vec![kind, 0, 0, 0, 1];
        put_number(&mut head, self.stream);
        put_number(&mut head, self.frame);
        [&((head.len() + payload.len()) as u32).to_be_bytes(), head.as_slice(), payload].concat()
    }
}

pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn number(&mut self) -> Option<u64> {
        let [first] = self.array()?;
        let (mut number, mut shift, mut goes_on) = (u64::from(first), 4, first >= 240);
        while goes_on {
            let [next] = self.array()?;
            number = number.wrapping_add(u64::from(next).checked_shl(shift)?);
            (shift, goes_on) = (shift + 7, next >= 128);
        }
        Some(number)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        self.0.split_off(..length)
    }

    fn value(&mut self) -> Option<Vec<u8>> {
        let [kind] = self.array()?;
        Some(match kind & 0x0f {
            0 => Vec::new(),
            1 => (kind >> 4).to_string().into(),
            2..=5 => self.number()?.to_string().into(),
            6 => Ipv4Addr::from(self.array::<4>()?).to_string().into(),
            7 => Ipv6Addr::from(self.array::<16>()?).to_canonical().to_string().into(),
            STRING | BINARY => self.bytes()?.to_vec(),
            _ => return None,
        })
    }
}

fn put_number(out: &mut Vec<u8>, mut number: u64) {
    if number >= 240 {
        out.push(number as u8 | 240);
        number = (number - 240) >> 4;
        while number >= 128 {
            out.push(number as u8 | 128);
            number = (number - 128) >> 7;
        }
    }
    out.push(number as u8);
}

pub(super) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend(bytes);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_lengths_of_the_specification_and_read_back() {
        for (number, length) in
            [(0, 1), (239, 1), (240, 2), (2287, 2), (2288, 3), (264_432, 4), (u64::MAX, 10)]
        {
            let mut bytes = Vec::new();
            put_number(&mut bytes, number);
            assert_eq!((bytes.len(), Reader(&bytes).number()), (length, Some(number)));
        }
    }
}
