//! Average-link clustering of sparse vectors. Each is compared with a bounded number of others, so the cost
//! grows in line with their number.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeSet, BinaryHeap};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Of each vector, only so many of the heaviest terms are looked up, each among so many vectors.
const KEY_TERMS: usize = 24;
const HOLDERS_OF_A_TERM: usize = 32;
const NEIGHBOURS: usize = 12;

/// The id of each term, and its weight. In order of id.
pub type Vector = Vec<(u32, f32)>;

pub struct Item {
    /// Of length 1.
    pub vector: Vector,
    /// How much of a cluster's room it takes.
    pub size: usize,
}

#[derive(Default)]
struct Cluster {
    members: Vec<usize>,
    size: usize,
    /// Of its members' vectors, so that one product gives the mean likeness of two clusters' members.
    sum: Vector,
    neighbours: BTreeSet<usize>,
}

/// Joins the two most alike clusters for as long as they are `least_likeness` alike and fit in `room`.
/// A cluster is the positions of its items.
pub fn clusters(items: Vec<Item>, least_likeness: f32, room: usize) -> Vec<Vec<usize>> {
    let nearest = nearest(&items);
    let single = |(position, item): (usize, Item)| Cluster {
        members: vec![position],
        size: item.size,
        sum: item.vector,
        neighbours: BTreeSet::new(),
    };
    let mut clusters: Vec<_> = items.into_iter().enumerate().map(single).collect();
    let link = |clusters: &[Cluster], a: usize, b: usize| {
        let pairs = clusters[a].members.len() * clusters[b].members.len();
        let likeness = product(&clusters[a].sum, &clusters[b].sum) / pairs as f32;
        let fits = clusters[a].size + clusters[b].size <= room;
        // The bits of positive numbers are in the order of the numbers.
        (fits && likeness >= least_likeness).then_some((likeness.to_bits(), Reverse([a.min(b), a.max(b)])))
    };
    let links_of = |(a, others): (usize, &Vec<usize>)| {
        Vec::from_iter(others.iter().filter_map(|b| link(&clusters, a, *b)))
    };
    let mut links =
        BinaryHeap::from(nearest.par_iter().enumerate().flat_map_iter(links_of).collect::<Vec<_>>());
    for (_, Reverse([a, b])) in &links {
        clusters[*a].neighbours.insert(*b);
        clusters[*b].neighbours.insert(*a);
    }

    while let Some((_, Reverse([a, b]))) = links.pop() {
        if clusters[a].members.is_empty() || clusters[b].members.is_empty() {
            continue;
        }
        let joined = clusters.len();
        let [a, b] = [a, b].map(|position| std::mem::take(&mut clusters[position]));
        clusters.push(Cluster {
            members: [a.members, b.members].concat(),
            size: a.size + b.size,
            sum: sum(a.sum, b.sum),
            neighbours: BTreeSet::new(),
        });
        for &other in a.neighbours.union(&b.neighbours) {
            if !clusters[other].members.is_empty()
                && let Some(link) = link(&clusters, joined, other)
            {
                links.push(link);
                clusters[joined].neighbours.insert(other);
                clusters[other].neighbours.insert(joined);
            }
        }
    }
    clusters.into_iter().map(|cluster| cluster.members).filter(|members| !members.is_empty()).collect()
}

/// For each item, those that share the most of its heaviest terms.
fn nearest(items: &[Item]) -> Vec<Vec<usize>> {
    let keys: Vec<Vector> = items.par_iter().map(|item| heaviest(item.vector.clone(), KEY_TERMS)).collect();
    let mut holders = FxHashMap::<u32, Vec<(usize, f32)>>::default();
    for (position, terms) in keys.iter().enumerate() {
        for (term, weight) in terms {
            holders.entry(*term).or_default().push((position, *weight));
        }
    }
    for holders in holders.values_mut() {
        *holders = heaviest(std::mem::take(holders), HOLDERS_OF_A_TERM);
    }
    let nearest_to = |(position, terms): (usize, &Vector)| {
        let mut shared = FxHashMap::<usize, f32>::default();
        for (term, weight) in terms {
            for (other, of_other) in &holders[term] {
                *shared.entry(*other).or_default() += weight * of_other;
            }
        }
        shared.remove(&position);
        heaviest(shared.into_iter().collect(), NEIGHBOURS).into_iter().map(|(other, _)| other).collect()
    };
    keys.par_iter().enumerate().map(nearest_to).collect()
}

fn heaviest<T: Ord>(mut weighted: Vec<(T, f32)>, most: usize) -> Vec<(T, f32)> {
    if weighted.len() > most {
        weighted.select_nth_unstable_by(most, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        weighted.truncate(most);
    }
    weighted
}

fn product(mut a: &[(u32, f32)], mut b: &[(u32, f32)]) -> f32 {
    let mut total = 0.0;
    while let ([(term, weight), rest_of_a @ ..], [(other, of_other), rest_of_b @ ..]) = (a, b) {
        match term.cmp(other) {
            Ordering::Less => a = rest_of_a,
            Ordering::Greater => b = rest_of_b,
            Ordering::Equal => {
                total += weight * of_other;
                a = rest_of_a;
            }
        }
    }
    total
}

fn sum(mut all: Vector, other: Vector) -> Vector {
    all.extend(other);
    all.sort_by_key(|(term, _)| *term);
    let total = |same: &[(u32, f32)]| (same[0].0, same.iter().map(|(_, weight)| weight).sum());
    all.chunk_by(|a, b| a.0 == b.0).map(total).collect()
}
