//! The sizes of one side's trades, in a few classes. Rules pick the class, and a real size is borrowed from it.

use crate::fit::round;

const CLASSES: usize = 6;
/// A profile keeps this many sizes of a class, evenly spaced among them.
const KEPT: usize = 20;
/// For a model that never made such a trade.
const USUAL_PCT: f64 = 10.0;

#[derive(Clone, Debug)]
pub(crate) struct SizeClasses {
    /// Each class's sizes under all prompts, in percent and in order.
    classes: Vec<Vec<f64>>,
}

impl SizeClasses {
    /// With about as many trades in each class. Equal sizes are never parted, and a common one has a class of its own.
    pub fn of(mut sizes: Vec<f64>) -> Self {
        sizes.sort_by(f64::total_cmp);
        let share = sizes.len().div_ceil(CLASSES);
        let mut classes: Vec<Vec<f64>> = Vec::new();
        let mut is_open = false;
        for equal in sizes.chunk_by(|a, b| a == b) {
            let is_common = 2 * equal.len() >= share && equal.len() > 1;
            match classes.last_mut().filter(|class| is_open && !is_common && class.len() < share) {
                Some(class) => class.extend(equal),
                None => classes.push(equal.to_vec()),
            }
            is_open = !is_common;
        }
        classes.extend(classes.is_empty().then(|| vec![USUAL_PCT]));
        Self { classes }
    }

    pub fn len(&self) -> usize {
        self.classes.len()
    }

    pub fn class_of(&self, size: f64) -> usize {
        self.classes.partition_point(|class| class[0] <= size).saturating_sub(1)
    }

    /// The smallest size of a class, and the largest.
    pub fn ends(&self, class: usize) -> [f64; 2] {
        [self.classes[class][0], self.classes[class][self.classes[class].len() - 1]]
    }

    pub fn mean(&self, class: usize) -> f64 {
        self.classes[class].iter().sum::<f64>() / self.classes[class].len() as f64
    }

    /// For a profile, from one prompt's own sizes, each as often as it is in the sample. A class that has none of
    /// those keeps all prompts' sizes.
    pub fn borrowed(&self, own: impl Iterator<Item = f64>) -> Vec<Vec<[f64; 2]>> {
        let mut classes = vec![Vec::new(); self.len()];
        own.for_each(|size| classes[self.class_of(size)].push(size));
        let thinned = |(mut own, all): (Vec<f64>, &Vec<f64>)| {
            if own.is_empty() {
                own.clone_from(all);
            }
            own.sort_by(f64::total_cmp);
            let kept = own.len().min(KEPT);
            let sizes = Vec::from_iter((0..kept).map(|at| own[(2 * at + 1) * own.len() / (2 * kept)]));
            sizes
                .chunk_by(|a, b| a == b)
                .map(|equal| [round(equal[0]).max(1e-4), equal.len() as f64])
                .collect()
        };
        classes.into_iter().zip(&self.classes).map(thinned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_sizes_stand_alone_and_a_prompt_borrows_its_own() {
        let sizes = [vec![10.0; 30], vec![12.0, 15.0, 17.0], vec![50.0; 20], vec![100.0; 7]].concat();
        let classes = SizeClasses::of(sizes);
        assert_eq!(
            [0, 1, 2, 3].map(|class| classes.ends(class)),
            [[10.0; 2], [12.0, 17.0], [50.0; 2], [100.0; 2]]
        );
        let borrowed = classes.borrowed([15.0, 12.0, 15.0].into_iter());
        assert_eq!((&borrowed[0], &borrowed[1]), (&vec![[10.0, 20.0]], &vec![[12.0, 1.0], [15.0, 2.0]]));
    }
}
