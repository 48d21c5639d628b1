//! Many binary searches at once.

/// For each target, how many of the items `0..len` are before it. The searches go down level by
/// level together, so that their waits for memory overlap.
pub(crate) fn partition_points<T>(
    len: usize,
    targets: &[T],
    is_before: impl Fn(usize, &T) -> bool,
) -> Vec<usize> {
    let (mut points, mut left) = (vec![0; targets.len()], len);
    while left > 0 {
        let half = left.div_ceil(2);
        for (point, target) in points.iter_mut().zip(targets) {
            *point += half * usize::from(is_before(*point + half - 1, target));
        }
        left -= half;
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_is_found_at_every_length() {
        for len in 0..70 {
            let targets: Vec<usize> = (0..=len).collect();
            assert_eq!(partition_points(len, &targets, |at, &target| at < target), targets);
        }
    }
}
