//! Looking skills up through the search index, which is far quicker than observing their library.

mod indexed_skill;
mod listing;
mod lookup;
mod refresh;

pub use indexed_skill::IndexedSkill;
pub use lookup::{Catalog, CatalogHit, Freshness};
