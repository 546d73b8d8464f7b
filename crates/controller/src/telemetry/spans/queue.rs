//! The records that wait to be sent as spans. A record's line takes far less memory than its span.

use std::collections::HashMap;

/// One namespace may fill it, but gives way to others until each has an equal share.
#[derive(Default)]
pub struct Queue {
    by_namespace: HashMap<Box<str>, Vec<Box<str>>>,
    length: usize,
}

impl Queue {
    pub fn length(&self) -> usize {
        self.length
    }

    /// Returns false if the queue was full, so that this line or another was dropped.
    pub fn push(&mut self, namespace: &str, line: &str, capacity: usize) -> bool {
        let had_room = self.length < capacity;
        if had_room || self.make_room_for(namespace) {
            self.by_namespace.entry(namespace.into()).or_default().push(line.into());
            self.length += 1;
        }
        had_room
    }

    /// Drops a line of the namespace that has the most, unless this one has its share already.
    fn make_room_for(&mut self, namespace: &str) -> bool {
        let own = self.by_namespace.get(namespace).map(Vec::len);
        let namespaces = self.by_namespace.len() + usize::from(own.is_none());
        if own.unwrap_or_default() >= self.length / namespaces {
            return false;
        }
        let longest = self.by_namespace.values_mut().max_by_key(|lines| lines.len());
        let has_dropped = longest.and_then(Vec::pop).is_some();
        self.length -= usize::from(has_dropped);
        has_dropped
    }

    pub fn take_all(&mut self) -> Vec<Box<str>> {
        std::mem::take(self).by_namespace.into_values().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_queue_is_shared_equally_and_reports_each_line_that_it_drops() {
        // Each letter is one line of the namespace of that name.
        for (pushed, kept) in [
            ("aab", "aab"),
            ("aaaaaaaa", "aaaaaa"),
            ("aaaaaabaaaa", "aaaaab"),
            ("aaaaaabbbbbb", "aaabbb"),
            ("aaaaaabbbbbbcccc", "aabbcc"),
            ("abcdefgh", "abcdef"),
        ] {
            let mut queue = Queue::default();
            let letters = pushed.chars().map(String::from);
            let dropped = letters.filter(|letter| !queue.push(letter, letter, 6)).count();
            assert_eq!((queue.length(), dropped), (kept.len(), pushed.len() - kept.len()));
            let mut lines = queue.take_all();
            lines.sort();
            assert_eq!((lines.concat().as_str(), queue.length()), (kept, 0), "{pushed}");
        }
    }
}
