//! `map` and `geo`.

use std::cmp::Reverse;

use hawser_model::script::{Definition, Key, Text, Variable};
use hawser_model::{Case, Pattern};

use super::compiler::Compiler;
use super::syntax::Directive;
use crate::quoted;
use crate::values::lists::network;

const LOST: &str = "the table is left out, so routes that read its variable answer 503, and it is empty in this snippet's headers";

impl Compiler {
    /// A table protects nothing by itself, so one that cannot be translated costs only its variables.
    pub(super) fn table(
        &mut self,
        directive: &Directive,
        arguments: &[&str],
        rows: &[Directive],
    ) -> Option<Definition> {
        let known = self.own.len();
        let table = if directive.name == "map" {
            self.map(arguments, rows)
        } else {
            self.geo(arguments, rows)
        };
        if let Err(remedy) = &table {
            // The groups of its patterns go with it.
            self.lost.extend(self.own.split_off(known));
            self.lost.extend(arguments.last().map(|name| name.trim_start_matches('$').to_owned()));
            let place = format!("line {}: {}", directive.line, quoted(&directive.name));
            self.warnings.push(format!("{place}: {LOST}: {remedy}"));
        }
        table.ok()
    }

    /// Leaves out the tables that read a lost variable too, as they would give their default for everyone.
    pub(super) fn forget_lost_tables(&mut self, tables: &mut Vec<Definition>) {
        while let Some(at) = tables.iter().position(|table| self.depends_on_lost(table)) {
            let name = tables.remove(at).name;
            self.warnings.push(format!("{}: {LOST}: mend the table that it reads", quoted(&name)));
            self.lost.push(name.into());
        }
        self.own.retain(|name| !self.lost.contains(name));
    }

    fn depends_on_lost(&self, table: &Definition) -> bool {
        let is_lost = |name: &str| self.lost.iter().any(|it| it == name);
        let is_own_group = |name: &str| {
            table.rows.iter().any(|(key, _)| {
                matches!(key, Key::Pattern(it) if it.group_names().iter().any(|(_, it)| it == name))
            })
        };
        let mut read = table.texts().flat_map(Text::variables);
        is_lost(&table.name)
            || read
                .any(|it| matches!(it, Variable::Own(name) if is_lost(name) && !is_own_group(name)))
    }

    fn map(&mut self, arguments: &[&str], rows: &[Directive]) -> Result<Definition, String> {
        let [subject, name] = arguments else {
            return Err("write map SOURCE $variable { ... }".into());
        };
        let mut table = empty(name, self.text(subject)?)?;
        let has_hostnames =
            rows.iter().any(|row| row.name == "hostnames" && row.arguments.is_empty());
        // nginx tries whole values, then the longest wildcard, and then patterns in their order.
        let mut ranked = Vec::new();
        for row in rows {
            let at_line = |remedy: String| format!("in line {}, {remedy}", row.line);
            match (row.name.as_str(), row.arguments.as_slice()) {
                ("hostnames" | "volatile", []) => {}
                ("default", [value]) => table.default = self.text(value).map_err(at_line)?,
                (key, [value]) if key != "include" => {
                    let (rank, key) = self.map_key(key, has_hostnames).map_err(at_line)?;
                    ranked.push((rank, key, self.text(value).map_err(at_line)?));
                }
                _ => return Err(at_line("write a key and a value".into())),
            }
        }
        ranked.sort_by_key(|(rank, _, _)| *rank);
        table.rows = ranked.into_iter().map(|(_, key, value)| (key, value)).collect();
        Ok(table)
    }

    fn map_key(
        &mut self,
        key: &str,
        has_hostnames: bool,
    ) -> Result<((u8, Reverse<usize>), Key), String> {
        let escaped = |text: &str| Pattern::starting_with(text, Case::Ignored).source().to_owned();
        let (class, source) =
            match (key.strip_prefix("*."), key.strip_prefix('.'), key.strip_suffix(".*")) {
                _ if let Some(pattern) = self.marked_pattern(key)? => {
                    return Ok(((3, Reverse(0)), Key::Pattern(pattern)));
                }
                (Some(parent), _, _) if has_hostnames => (1, format!("\\.{}$", escaped(parent))),
                (_, Some(parent), _) if has_hostnames => {
                    (1, format!("(?:^|\\.){}$", escaped(parent)))
                }
                (_, _, Some(start)) if has_hostnames => (2, format!("^{}\\.", escaped(start))),
                _ => {
                    return Ok((
                        (0, Reverse(0)),
                        Key::Equal(key.strip_prefix('\\').unwrap_or(key).into()),
                    ));
                }
            };
        Ok(((class, Reverse(key.len())), Key::Pattern(self.pattern(&source, Case::Ignored)?)))
    }

    fn geo(&mut self, arguments: &[&str], rows: &[Directive]) -> Result<Definition, String> {
        let mut table = match arguments {
            [name] => empty(name, Variable::Client.into())?,
            [address, name] => empty(name, self.text(address)?)?,
            _ => return Err("write geo $variable { ... }".into()),
        };
        let mut networks = Vec::new();
        // Of two rows for one network, the later counts.
        for row in rows.iter().rev() {
            match (row.name.as_str(), row.arguments.as_slice()) {
                ("default", [value]) => table.default = Text::literal(value),
                (key, [value]) if let Ok(network) = network(key) => {
                    networks.push((network, Text::literal(value)))
                }
                _ => {
                    return Err(format!(
                        "in line {}, write a network such as 10.0.0.0/8 and a value",
                        row.line
                    ));
                }
            }
        }
        networks.sort_by_key(|(network, _)| Reverse(network.prefix_len()));
        table.rows =
            networks.into_iter().map(|(network, value)| (Key::Network(network), value)).collect();
        Ok(table)
    }
}

fn empty(name: &str, subject: Text) -> Result<Definition, String> {
    let name = name.strip_prefix('$').ok_or("name the variable with a $")?;
    Ok(Definition { name: name.into(), subject, rows: Vec::new(), default: Text::default() })
}
