//! A skill reduced to what sameness is judged by. Nothing here depends on the rest of the library,
//! so a judgement is the same among five skills as among thousands.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::actions::kind_of;
use super::distinct::DistinctFrom;
use super::proper_nouns::ProperNouns;
use crate::catalog::{Catalog, CatalogHit};
use crate::search::meaning::Vector;
use crate::search::{Background, each_term, fold, is_cjk, key_terms, term_id, terms};
use crate::skill::{Document, ParsedDescription, plain_name};

/// A word of the description counts as this many of the body.
const DESCRIPTION_WEIGHT: u8 = 3;
/// A skill with fewer terms in its body is judged as a name and a description.
const SHORTEST_BODY: usize = 12;
const RARITY_STEP: f32 = 1.0 / 32.0;

/// How many skills the model adds to the look-alikes that words find.
pub const NEAREST_IN_MEANING: usize = 8;

const AGENTS: [&str; 9] =
    ["agent", "ai", "assistant", "claude", "codebuddy", "codex", "hermes", "openclaw", "workbuddy"];

type Terms = LazyLock<FxHashSet<String>>;

/// Words that every skill has, whatever it is about.
static GENERIC: Terms = Terms::new(|| terms(include_str!("words/generic.txt")).into_iter().collect());
/// Words that only decorate a name.
static DECORATION: Terms = Terms::new(|| terms(include_str!("words/decoration.txt")).into_iter().collect());

#[derive(Debug, Default)]
pub struct Profile {
    pub name: String,
    /// Those of the name, less decoration.
    pub name_words: Vec<Word>,
    /// Those of the name and the description that say what the skill is about, each once.
    pub heading: Vec<Word>,
    /// The first word of its description.
    pub opening: Option<Word>,
    /// The kind of each word of its name and description, less what is only said to have been done.
    pub actions: Vec<u32>,
    /// Of its body, in terms.
    pub length: f32,
    /// In order of id, as are `phrases`, `mentions` and `contrasts`.
    pub terms: Vec<Term>,
    /// Every three topical terms in a row.
    pub phrases: Vec<u32>,
    /// Whatever is written like the name of another skill.
    pub mentions: Vec<u32>,
    /// Those of them that are in the description.
    contrasts: Vec<u32>,
    /// Unless it is an agent, which does forget what it wrote.
    pub author: Option<String>,
    pub distinct_from: DistinctFrom,
    pub is_cjk: bool,
    pub is_brief: bool,
    /// Of its name and description, if there is a model.
    pub vector: Option<Vector>,
    /// The squared lengths of its vector, as in [`Term::products`]: of the Latin terms, and of the CJK ones.
    pub squares: [[f32; 2]; 2],
    commonest: f32,
}

#[derive(Debug, Clone)]
pub struct Word {
    pub id: u32,
    /// As it was written, in lower case.
    pub text: Box<str>,
    /// How often it is in the description, with twice that for the name.
    pub count: f32,
    /// From 0 to 1: how surely it is the name of a product, language, platform or place.
    pub properness: f32,
}

/// Small, since a survey holds every term of every skill.
#[derive(Debug, Clone, Copy, Default)]
pub struct Term {
    pub id: u32,
    pub uses: u8,
    pub is_cjk: bool,
    /// Its uses, with those in the description weighted.
    count: u8,
    /// Its part in the skill's vector; zero unless it is topical.
    pub value: f32,
    /// In steps of `RARITY_STEP`.
    rarity: u8,
}

impl Profile {
    pub fn new(name: &str, document: &Document) -> Self {
        let (description, body) = (document.description(), without_title(document.body()));
        // What it is not for is what its siblings are for.
        let offer = ParsedDescription::of(&description).offer;
        let mut counted: FxHashMap<u32, Term> = FxHashMap::default();
        let mut sequence = Vec::new();
        let mut count = |text: &str, weight: u8| {
            let mut length = 0;
            each_term(text, |text, _| {
                let id = term_id(text);
                let term = counted.entry(id).or_insert_with(|| Term::new(id, text));
                (term.uses, term.count) = (term.uses.saturating_add(1), term.count.saturating_add(weight));
                sequence.extend((term.value > 0.0).then_some(id));
                length += 1;
            });
            length
        };
        count(&offer, DESCRIPTION_WEIGHT);
        let length = count(body, 1);
        let proper = ProperNouns::of(&offer);

        let mut terms: Vec<Term> = counted.into_values().collect();
        terms.sort_unstable_by_key(|term| term.id);
        terms.iter_mut().for_each(|term| term.value *= term.weight().powf(0.75));
        let topical = || terms.iter().filter(|term| term.value > 0.0);
        let in_cjk: f32 = topical().filter(|term| term.is_cjk).map(Term::weight).sum();
        let mut squares = [[0.0; 2]; 2];
        for term in topical() {
            let (sums, [plain, rare]) = (&mut squares[usize::from(term.is_cjk)], term.products(term));
            *sums = [sums[0] + plain, sums[1] + rare];
        }
        Self {
            squares,
            name: plain_name(name),
            name_words: name_words(name, &proper),
            heading: words(&format!("{name} {name} {offer}"), &proper, is_topical),
            opening: words(offer.split_whitespace().next().unwrap_or_default(), &proper, |_| true)
                .into_iter()
                .next(),
            actions: actions(&format!("{name} {offer}")),
            length: length as f32,
            phrases: sorted(
                sequence
                    .windows(3)
                    .map(|three| three[0] ^ three[1].rotate_left(11) ^ three[2].rotate_left(22))
                    .collect(),
            ),
            mentions: sorted([&description, body].into_iter().flat_map(mentions).collect()),
            contrasts: sorted(mentions(&description)),
            is_cjk: in_cjk > 0.3 * topical().map(Term::weight).sum::<f32>(),
            commonest: topical().map(Term::weight).fold(1.0, f32::max),
            author: author(document),
            distinct_from: DistinctFrom::of(document),
            is_brief: length < SHORTEST_BODY,
            vector: None,
            terms,
        }
    }

    /// With the skill's vector, so `catalog.vectors()` has to be ready before a parallel loop calls this.
    pub fn of(catalog: &Catalog, skill: CatalogHit, document: &Document) -> Self {
        Self {
            vector: catalog.vectors().map(|all| all[skill.doc as usize].clone()),
            ..Self::new(skill.name(), document)
        }
    }

    pub fn with_vector(self, vector: Option<Vector>) -> Self {
        Self { vector, ..self }
    }

    /// What to look its likely duplicates up by.
    pub fn keys(&self, document: &Document) -> Vec<u32> {
        let counts = self.terms.iter().map(|term| (term.id, term.uses.into()));
        key_terms(&format!("{} {}", self.name, document.description()), counts)
    }

    pub fn term(&self, id: u32) -> Term {
        self.terms.binary_search_by_key(&id, |term| term.id).map(|at| self.terms[at]).unwrap_or_default()
    }

    /// From 0 for a word that the skill lacks to 1 for its commonest.
    pub fn centrality(&self, id: u32) -> f32 {
        (self.term(id).weight() / self.commonest).min(1.0).sqrt()
    }

    pub fn names(&self, other: &Self) -> bool {
        // A single word of its own name is its subject, whether or not a skill has that name.
        let is_own = self.name == other.name || !other.name.contains('-') && self.name.contains(&other.name);
        !is_own && self.mentions.binary_search(&term_id(&other.name)).is_ok()
    }

    /// A description names another skill to say when that one is the better choice.
    pub fn names_in_description(&self, other: &Self) -> bool {
        self.names(other) && self.contrasts.binary_search(&term_id(&other.name)).is_ok()
    }

    pub fn is_family_of(&self, other: &Self) -> bool {
        !self.name.is_empty() && self.name.split('-').next() == other.name.split('-').next()
    }

    /// Whether more than a quarter of the wording differs. A corrected typo or a new line is less.
    pub fn differs_materially(&self, other: &Self) -> bool {
        let total = |profile: &Self| profile.terms.iter().map(|term| u32::from(term.uses)).sum::<u32>();
        let shared: u32 =
            self.terms.iter().map(|term| u32::from(term.uses.min(other.term(term.id).uses))).sum();
        let larger = total(self).max(total(other));
        larger - shared > (larger / 4).max(4)
    }
}

impl Term {
    /// Among skills at large.
    pub fn rarity(&self) -> f32 {
        f32::from(self.rarity) * RARITY_STEP
    }

    /// Its part in a dot product with the same term of another skill: plain, and weighted by rarity.
    pub fn products(&self, other: &Self) -> [f32; 2] {
        let product = self.value * other.value;
        [product, product * self.rarity() * self.rarity()]
    }

    fn weight(&self) -> f32 {
        self.count.into()
    }

    fn new(id: u32, text: &str) -> Self {
        let (is_cjk, value) = (is_cjk(text), f32::from(is_topical(text)));
        Self {
            id,
            is_cjk,
            value,
            rarity: (Background::of_id(id, is_cjk).rarity / RARITY_STEP) as u8,
            ..Self::default()
        }
    }
}

pub fn is_topical(term: &str) -> bool {
    !GENERIC.contains(term) && !term.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_decoration(term: &str) -> bool {
    DECORATION.contains(term)
}

fn author(document: &Document) -> Option<String> {
    let author = fold(&["author", "skill_author", "maintainer"].iter().find_map(|key| document.scalar(key))?);
    let is_agent = author.split(|c: char| !c.is_alphanumeric()).any(|word| AGENTS.contains(&word));
    (!is_agent).then_some(author)
}

/// The title only repeats the name, which a rebuilt skill changes.
fn without_title(body: &str) -> &str {
    match body.trim_start().strip_prefix("# ") {
        Some(titled) => titled.split_once(['\n', '\r']).map_or("", |(_, rest)| rest),
        None => body,
    }
}

fn name_words(name: &str, proper: &ProperNouns) -> Vec<Word> {
    let plain = words(name, proper, |term| !is_decoration(term));
    if plain.is_empty() { words(name, proper, |_| true) } else { plain }
}

/// "Send the ranked items" does not rank them.
fn actions(text: &str) -> Vec<u32> {
    let mut kinds = Vec::new();
    each_term(text, |term, word| kinds.extend((!word.ends_with("ed")).then(|| kind_of(term_id(term)))));
    sorted(kinds)
}

fn words(text: &str, proper: &ProperNouns, keep: impl Fn(&str) -> bool) -> Vec<Word> {
    let (mut words, mut positions) = (Vec::<Word>::new(), FxHashMap::default());
    each_term(text, |term, word| {
        if keep(term) {
            let at = *positions.entry(term_id(term)).or_insert(words.len());
            if at == words.len() {
                words.push(Word {
                    id: term_id(term),
                    text: word.into(),
                    count: 0.0,
                    properness: proper.properness(term),
                });
            }
            words[at].count += 1.0;
        }
    });
    words
}

/// Hyphenated words, and single ones that are set off as code or bold, or follow "see".
fn mentions(text: &str) -> Vec<u32> {
    let (mut found, mut start) = (Vec::new(), 0);
    for word in text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'-') {
        let (before, after) = (&text.as_bytes()[..start], text.as_bytes().get(start + word.len()));
        let is_set_off = || {
            ["`", "**", "see ", "See "].iter().any(|opener| before.ends_with(opener.as_bytes()))
                && after.is_some_and(|byte| b"`*., ".contains(byte))
        };
        if word.len() > 1 && (word.contains(&b'-') || is_set_off()) {
            found.push(term_id(&String::from_utf8_lossy(word).to_ascii_lowercase()));
        }
        start += word.len() + 1;
    }
    found
}

fn sorted(mut ids: Vec<u32>) -> Vec<u32> {
    ids.sort_unstable();
    ids.dedup();
    ids.shrink_to_fit();
    ids
}
