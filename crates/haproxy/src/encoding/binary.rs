//! HAProxy's binary encoding of numbers and strings, which SPOP frames and header blocks share.
//!
//! A number below 240 is one byte. In a larger one, the first byte holds four bits, and each further
//! byte holds seven and has its top bit set unless it is the last.

const ONE_BYTE_LIMIT: u8 = 240;
const MORE_FOLLOWS: u8 = 128;

pub fn put_number(out: &mut Vec<u8>, mut number: u64) {
    if number >= ONE_BYTE_LIMIT.into() {
        out.push(number as u8 | ONE_BYTE_LIMIT);
        number = (number - u64::from(ONE_BYTE_LIMIT)) >> 4;
        while number >= MORE_FOLLOWS.into() {
            out.push(number as u8 | MORE_FOLLOWS);
            number = (number - u64::from(MORE_FOLLOWS)) >> 7;
        }
    }
    out.push(number as u8);
}

/// Writes the length, and then the bytes.
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend(bytes);
}

/// Headers in the form that `set-headers-bin` takes.
pub fn header_list<'a>(headers: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut list = Vec::new();
    for (name, value) in headers {
        put_bytes(&mut list, name.as_bytes());
        put_bytes(&mut list, value);
    }
    // An empty name and an empty value end the list.
    list.extend([0, 0]);
    list
}

/// Names in the form that `del-headers-bin` takes.
pub fn name_list<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let mut list = Vec::new();
    names.into_iter().for_each(|name| put_bytes(&mut list, name.as_bytes()));
    // An empty name ends the list.
    list.push(0);
    list
}

/// Holds what has not been read yet. Each method returns `None` if that is too short.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    pub fn number(&mut self) -> Option<u64> {
        let [first] = self.array()?;
        let (mut number, mut shift) = (u64::from(first), 4);
        let mut more_follows = first >= ONE_BYTE_LIMIT;
        while more_follows {
            let [next] = self.array()?;
            number = number.wrapping_add(u64::from(next).checked_shl(shift)?);
            shift += 7;
            more_follows = next >= MORE_FOLLOWS;
        }
        Some(number)
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?.try_into().ok()?;
        self.0.split_off(..length)
    }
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
