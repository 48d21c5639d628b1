//! The stacks against a plain search. The Chrome reader's tests cover the rules from end to end.

use proptest::prelude::*;

use super::open_begins::OpenBegins;
use crate::support::interner::StringInterner;
use crate::support::testing::seeded;

proptest! {
    #![proptest_config(seeded(300))]
    #[test]
    fn an_end_closes_the_innermost_of_its_name_or_else_the_innermost(
        steps in prop::collection::vec((any::<bool>(), 0usize..2, 0usize..4), 0..60),
    ) {
        let (mut open, mut strings) = (OpenBegins::new(), StringInterner::default());
        let mut plain: [Vec<(&str, usize)>; 2] = Default::default();
        for (step, (begins, stack, name)) in steps.into_iter().enumerate() {
            let (name, plain) = (["", "a", "b", "c"][name], &mut plain[stack]);
            if begins {
                open.open(stack, strings.intern(name), step);
                plain.push((name, step));
            } else {
                let namesake = plain.iter().rposition(|it| !name.is_empty() && it.0 == name);
                let closed = namesake.or(plain.len().checked_sub(1)).map(|at| plain.remove(at).1);
                prop_assert_eq!(open.close(stack, strings.intern(name)), closed);
            }
            prop_assert_eq!(open.is_empty(stack), plain.is_empty());
        }
        let left = plain.iter().flat_map(|stack| stack.iter().rev().map(|it| it.1));
        prop_assert!(open.values().eq(left));
    }
}
