//! Binary searches that wait less for memory.

/// As `partition_point`, in time that grows only with the distance from `guess`.
#[inline]
pub(crate) fn partition_point_near<T>(items: &[T], guess: usize, is_before: impl Fn(&T) -> bool) -> usize {
    let (mut low, mut high, mut step) = (guess, guess, 1);
    while items.get(high).is_some_and(&is_before) {
        (low, high, step) = (high + 1, items.len().min(high + step), step * 2);
    }
    while low == high && low > 0 && !is_before(&items[low - 1]) {
        let earlier = low.saturating_sub(step);
        step *= 2;
        if is_before(&items[earlier]) {
            low = earlier;
        } else {
            (low, high) = (earlier, earlier);
        }
    }
    low + items[low..high].partition_point(is_before)
}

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
            for &guess in &targets {
                let near = |&target: &usize| partition_point_near(&targets[..len], guess, |&at| at < target);
                assert_eq!(targets.iter().map(near).collect::<Vec<_>>(), targets);
            }
        }
    }
}
