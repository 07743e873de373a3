//! All that the router knows of each live skill, and what is amiss between them.

use std::collections::{BTreeMap, HashMap};

use petgraph::graphmap::DiGraphMap;
use serde::Serialize;

use crate::catalog::{Catalog, CatalogHit};
use crate::error::Result;
use crate::model::State;
use crate::observe::{self, Snapshot};
use crate::skill::Traits;
use crate::time::Time;

#[derive(Debug, Default, Serialize)]
pub struct Registry {
    /// By name, or by path where names collide.
    pub skills: BTreeMap<String, Registered>,
    pub shared_domains: BTreeMap<String, Vec<String>>,
    pub missing_dependencies: Vec<MissingDependency>,
    pub dependency_cycles: Vec<Vec<String>>,
}

#[derive(Debug, Serialize)]
pub struct Registered {
    name: String,
    library: String,
    path: String,
    state: State,
    description: String,
    /// With the usage store's counts added to the frontmatter's.
    #[serde(flatten)]
    traits: Traits,
    last_used: Option<Time>,
}

#[derive(Debug, Serialize)]
pub struct MissingDependency {
    pub skill: String,
    pub dependency: String,
    pub state: State,
    pub restore: String,
}

impl Registry {
    pub fn of(catalog: &Catalog, snapshots: &[Snapshot]) -> Result<Self> {
        let (live, mut registry) = (catalog.live()?, Self::default());
        let labels = labels(&live);
        let mut needs = DiGraphMap::<&str, ()>::new();
        for skill in &live {
            let label = &labels[&skill.doc];
            registry.skills.insert(label.clone(), Registered::of(*skill, snapshots)?);
            for domain in skill.indexed.traits.domain.iter().flat_map(|domains| domains.split([',', '，'])) {
                registry.shared_domains.entry(domain.trim().to_lowercase()).or_default().push(label.clone());
            }
            for name in &skill.indexed.traits.dependencies {
                match catalog.dependency(name)? {
                    // A skill that wraps a package is often named after it.
                    Some(needed) if needed.doc == skill.doc => {}
                    Some(needed) if needed.is_live() => _ = needs.add_edge(label, &labels[&needed.doc], ()),
                    Some(gone) => registry.missing_dependencies.push(MissingDependency {
                        skill: label.clone(),
                        dependency: name.clone(),
                        state: gone.indexed.record.state,
                        restore: gone.restore_command(),
                    }),
                    None => {}
                }
            }
        }
        registry.shared_domains.retain(|_, skills| skills.len() > 1);
        for mut cycle in petgraph::algo::kosaraju_scc(&needs).into_iter().filter(|cycle| cycle.len() > 1) {
            cycle.sort_unstable();
            registry.dependency_cycles.push(cycle.into_iter().map(str::to_owned).collect());
        }
        registry.dependency_cycles.sort();
        Ok(registry)
    }
}

impl Registered {
    fn of(listed: CatalogHit, snapshots: &[Snapshot]) -> Result<Self> {
        let (mut traits, mut last_used) = (listed.indexed.traits.clone(), None);
        if let Some(snapshot) = snapshots.iter().find(|snapshot| snapshot.library.name == listed.library.name)
            && let Some(skill) = snapshot.skill(&listed.indexed.key)
        {
            traits.usage_count = traits.usage_count.saturating_add(skill.activity.uses);
            traits.success_count = traits.success_count.saturating_add(skill.activity.successes);
            if skill.activity.failures > 0 {
                traits.last_error = observe::last_error(snapshot, skill)?.or(traits.last_error);
            }
            last_used = skill.activity.last_used;
        }
        Ok(Self {
            name: listed.name().to_owned(),
            library: listed.library.name.clone(),
            path: listed.path().to_owned(),
            state: listed.indexed.record.state,
            description: listed.indexed.description.clone(),
            traits,
            last_used,
        })
    }
}

fn labels(skills: &[CatalogHit]) -> HashMap<u32, String> {
    let mut claims: HashMap<&str, usize> = HashMap::new();
    for skill in skills {
        *claims.entry(skill.name()).or_default() += 1;
        *claims.entry(skill.path()).or_default() += usize::from(skill.path() != skill.name());
    }
    let mut taken = std::collections::HashSet::new();
    let mut label = |skill: &CatalogHit| {
        let plain = if claims[skill.name()] == 1 { skill.name() } else { skill.path() }.to_owned();
        if taken.insert(plain.clone()) { plain } else { format!("{}:{plain}", skill.library.name) }
    };
    skills.iter().map(|skill| (skill.doc, label(skill))).collect()
}
