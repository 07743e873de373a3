//! One skill that is installed more than once: under one name, or with one text.

use std::collections::{BTreeMap, HashMap};

use petgraph::unionfind::UnionFind;

use crate::catalog::CatalogHit;
use crate::observe::Library;
use crate::skill::{FILE_NAME, plain_name};
use crate::time::Time;

pub struct Copies<'c> {
    /// The newest first.
    pub skills: Vec<CatalogHit<'c>>,
    /// How the first is known to be the newest; `None` if their files are the same.
    pub newer_by: Option<String>,
}

/// Links to one folder are one skill, unless the host lists each of them.
pub fn copies<'c>(skills: &[CatalogHit<'c>], repeats_links: bool) -> Vec<Copies<'c>> {
    let mut sets = UnionFind::<usize>::new(skills.len());
    let (mut names, mut texts) = (HashMap::new(), HashMap::new());
    for (at, skill) in skills.iter().enumerate() {
        sets.union(at, *names.entry(plain_name(skill.name())).or_insert(at));
        if let Some(text) = skill.indexed.text_hash {
            sets.union(at, *texts.entry(text).or_insert(at));
        }
    }
    let mut grouped: BTreeMap<usize, Vec<CatalogHit>> = BTreeMap::new();
    for (at, skill) in skills.iter().enumerate() {
        grouped.entry(sets.find_mut(at)).or_default().push(*skill);
    }
    let folder = |skill: &CatalogHit| skill.dir().as_deref().map(crate::files::real);
    let are_several =
        |it: &Vec<CatalogHit>| it[1..].iter().any(|other| repeats_links || folder(other) != folder(&it[0]));
    let mut copies: Vec<_> = grouped.into_values().filter(are_several).map(Copies::of).collect();
    copies.sort_by_key(|it| it.skills[0].order());
    copies
}

impl<'c> Copies<'c> {
    fn of(mut skills: Vec<CatalogHit<'c>>) -> Self {
        skills.sort_by_key(CatalogHit::order);
        let age =
            |it: &CatalogHit| Age { version: it.indexed.traits.version.clone(), modified: modified(it) };
        let (skills, because) = newest_first(skills, age);
        let differ = skills.iter().any(|skill| skill.indexed.content != skills[0].indexed.content);
        Self { skills, newer_by: differ.then_some(because) }
    }

    /// Relative to `library`, or whole for a copy that lies in another.
    pub fn paths(&self, library: &Library) -> Vec<String> {
        let whole = |it: &CatalogHit| it.library.root.join(it.path()).display().to_string();
        self.skills
            .iter()
            .map(|it| if it.library.name == library.name { it.path().to_owned() } else { whole(it) })
            .collect()
    }

    pub fn verdict(&self, library: &Library) -> String {
        match &self.newer_by {
            Some(because) => format!("{} is newer: it {because}", self.paths(library)[0]),
            None => "their files are identical".to_owned(),
        }
    }
}

/// What tells the newer of two copies.
pub struct Age {
    pub version: Option<String>,
    pub modified: Option<Time>,
}

/// Also says how the first is known to be the newest. Versions decide if every copy has one.
pub fn newest_first<T>(copies: Vec<T>, age: impl Fn(&T) -> Age) -> (Vec<T>, String) {
    let mut copies: Vec<_> = copies.into_iter().map(|copy| (age(&copy), copy)).collect();
    let all_versioned = copies.iter().all(|(age, _)| age.version.is_some());
    let version = |age: &Age| age.version.as_deref().filter(|_| all_versioned).map(numbers);
    copies.sort_by_cached_key(|(age, _)| std::cmp::Reverse((version(age), age.modified)));
    let because = match &copies[..] {
        [(newest @ Age { version: Some(highest), .. }, _), (next, _), ..]
            if version(newest) > version(next) =>
        {
            format!("has version {highest}")
        }
        _ => "was modified last".to_owned(),
    };
    (copies.into_iter().map(|(_, copy)| copy).collect(), because)
}

/// So that 1.10 comes after 1.9.
fn numbers(version: &str) -> Vec<u64> {
    version.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
}

fn modified(skill: &CatalogHit) -> Option<Time> {
    skill.dir()?.join(FILE_NAME).metadata().ok()?.modified().ok().map(Time::from)
}
