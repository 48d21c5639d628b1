//! A query as a filter editor shows it: groups of conditions, each of which can be switched off.

use super::Query;
use super::tree::Expr;
use super::vocabulary::Joiner;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Groups {
    pub(crate) joiner: Joiner,
    pub(crate) groups: Vec<Group>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Group {
    pub(crate) joiner: Joiner,
    pub(crate) conditions: Vec<Switched>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Switched {
    pub(crate) query: Query,
    pub(crate) on: bool,
}

impl Groups {
    /// A query of one level is one group. Anything below the second level stays one condition.
    pub(crate) fn from_query(query: &Query) -> Self {
        match &query.0 {
            _ if query.is_empty() => Self::default(),
            Expr::Join(joiner, parts) if parts.iter().any(Expr::is_compound) => {
                Self { joiner: *joiner, groups: parts.iter().map(Group::of).collect() }
            }
            flat => Self { joiner: Joiner::And, groups: vec![Group::of(flat)] },
        }
    }

    /// Leaves out the conditions that are switched off, and the groups that this empties.
    pub(crate) fn to_query(&self) -> Query {
        Query(Expr::join(self.joiner, self.groups.iter().filter_map(Group::to_expr)))
    }
}

impl Group {
    fn of(expr: &Expr) -> Self {
        let switched_on = |expr: &Expr| Switched { query: Query(expr.clone()), on: true };
        match expr {
            Expr::Join(joiner, parts) if expr.is_compound() => {
                Self { joiner: *joiner, conditions: parts.iter().map(switched_on).collect() }
            }
            single => Self { joiner: Joiner::And, conditions: vec![switched_on(single)] },
        }
    }

    fn to_expr(&self) -> Option<Expr> {
        let mut on = self.conditions.iter().filter(|it| it.on).map(|it| it.query.0.clone()).peekable();
        on.peek().is_some().then(|| Expr::join(self.joiner, on))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(text: &str) -> Groups {
        Groups::from_query(&Query::parse(text).unwrap())
    }

    #[test]
    fn two_levels_are_shown_and_the_rest_stays_whole() {
        let shown = groups("a And (b Or c) Or d");
        let texts = |group: &Group| group.conditions.iter().map(|it| it.query.to_string()).collect();
        let texts: Vec<Vec<String>> = shown.groups.iter().map(texts).collect();
        assert_eq!((shown.joiner, shown.groups[0].joiner), (Joiner::Or, Joiner::And));
        assert_eq!(texts, [vec!["a", "b Or c"], vec!["d"]]);
        assert_eq!(groups("a Or b").groups.len(), 1);
    }

    #[test]
    fn a_group_that_is_all_off_does_not_match_everything() {
        let mut shown = groups("a And b Or c");
        shown.groups[1].conditions[0].on = false;
        assert_eq!(shown.to_query().to_string(), "a And b");
        shown.groups[0].conditions.iter_mut().for_each(|condition| condition.on = false);
        assert!(shown.to_query().is_empty());
    }
}
