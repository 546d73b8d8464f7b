//! Finds the examples in a page of Markdown.

#[derive(Debug, PartialEq, Eq)]
pub enum Example {
    Yaml(String),
    Command { line: String, output: Vec<String> },
    Expectation(String),
}

pub fn examples(page: &str) -> Vec<Example> {
    let (mut found, mut lines) = (Vec::new(), page.lines());
    while let Some(line) = lines.next() {
        if let Some(comment) = line.strip_prefix("<!-- test: ") {
            found.push(Example::Expectation(comment.strip_suffix(" -->").unwrap().to_owned()));
        } else if let Some(language) = line.strip_prefix("```") {
            let block = Vec::from_iter(lines.by_ref().take_while(|line| *line != "```")).join("\n");
            match language {
                "yaml" => found.push(Example::Yaml(block + "\n")),
                "console" => found.extend(commands(&block)),
                _ => {}
            }
        }
    }
    found
}

fn commands(block: &str) -> Vec<Example> {
    let joined = block.replace("\\\n", "");
    let all = joined.strip_prefix("$ ").unwrap().split("\n$ ");
    Vec::from_iter(all.map(|text| {
        let mut lines = text.lines().map(str::to_owned);
        Example::Command { line: lines.next().unwrap(), output: lines.collect() }
    }))
}

/// Whether the output has the lines that the page shows, in their order. A page may leave lines
/// out, and `...` stands for any text. Runs of spaces count as one, since columns vary in width.
pub fn has_lines(output: &str, shown: &[String]) -> bool {
    let words = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    let mut lines = output.lines().map(words);
    shown.iter().filter(|line| *line != "...").all(|it| lines.any(|line| fits(&words(it), &line)))
}

fn fits(shown: &str, line: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == line };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len()).any(|at| line.get(at..).is_some_and(|tail| fits(rest, tail)))
    })
}

#[test]
fn output_that_differs_from_the_page_is_noticed() {
    let output =
        "HTTP/1.1 308 Permanent Redirect\r\nServer:   hawser\r\nLocation: https://a.test/\r\n";
    for (shown, is_right) in [
        (&["HTTP/1.1 308 ...", "...", "Location: https://.../"][..], true),
        (&["Server: hawser"], true),
        (&["HTTP/1.1 308"], false),
        (&["HTTP/1.1 200 ..."], false),
        (&["Location: ...", "Server: hawser"], false),
    ] {
        let shown = Vec::from_iter(shown.iter().map(ToString::to_string));
        assert_eq!(has_lines(output, &shown), is_right, "{shown:?}");
    }
}
