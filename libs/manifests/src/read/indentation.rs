//! The first key of a block sets its indentation. If that is wrong, a parser blames the next one.

/// What stands before a line's key or value.
pub(super) fn indentation(line: &str) -> &str {
    let mut rest = line.trim_start_matches([' ', '\t']);
    while let Some(item) = rest.strip_prefix('-').filter(|item| item.starts_with([' ', '\t'])) {
        rest = item.trim_start_matches([' ', '\t']);
    }
    &line[..line.len() - rest.len()]
}

/// Where the lines start, among those `above` a line that does not fit them, that may be the
/// wrong ones: each is the only one so far at its level.
pub(super) fn other_suspects(above: &str, line: &str) -> Vec<usize> {
    let depth = |line: &str| line.len() - line.trim_start().len();
    let mut end = above.len();
    let upwards = above.split_inclusive('\n').rev().map(|line| {
        end -= line.len();
        (end, line)
    });
    let mut upwards =
        upwards.filter(|(_, line)| !matches!(line.trim_start().bytes().next(), None | Some(b'#')));
    // The least indented of the deeper lines above, and how many share that depth.
    let (mut first, mut peers) = (None, 0);
    let parent = upwards.find(|&(start, other)| {
        if indentation(other).len() <= depth(line) || depth(other) < depth(line) {
            return true;
        }
        match first {
            Some((_, least)) if depth(other) > least => {}
            Some((_, least)) if depth(other) == least => peers += 1,
            _ => (first, peers) = (Some((start, depth(other))), 1),
        }
        false
    });
    let is_alone = |(_, own): &(usize, &str)| {
        let next = upwards.find(|(_, other)| depth(other) <= depth(own));
        let is_block = own.trim_end().ends_with(':');
        indentation(own).len() != depth(line)
            && (!is_block || next.is_some_and(|(_, next)| depth(next) < depth(own)))
    };
    let (parent, first) = (parent.filter(is_alone), first.filter(|_| peers == 1));
    parent.map(|(start, _)| start).into_iter().chain(first.map(|(start, _)| start)).collect()
}
