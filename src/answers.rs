//! The answers that the command line, hooks and MCP all give, so that they give them alike.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::duplicate::{Check, Draft, Level, Match, Nearest, Verdict};
use crate::host::HostKind;
use crate::model::{Action, Proposal, State, Step};
use crate::observe::Library;
use crate::route::{Candidate, Route};
use crate::secret::Secret;
use crate::skill::LONGEST_DESCRIPTION;
use crate::time::Time;
use crate::words::{one_line, rounded, shorten};

#[derive(Serialize)]
struct CheckAnswer<'a> {
    verdict: Verdict,
    matches: Vec<MatchAnswer<'a>>,
    nearest: Vec<NearestAnswer<'a>>,
    umbrella_over: Vec<&'a str>,
    fold: Option<String>,
    allowed: &'a [String],
    secrets: &'a [Secret],
}

#[derive(Serialize)]
struct MatchAnswer<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    state: State,
    level: Level,
    same_name: bool,
    score: f64,
    reasons: &'a [String],
    blocks: bool,
    adds: &'a [String],
    covered_in: Option<&'a str>,
    retired_at: Option<Time>,
    retired_because: Option<&'a str>,
    absorbed_into: Option<&'a str>,
    restore: Option<String>,
    advice: Option<String>,
}

#[derive(Serialize)]
struct NearestAnswer<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    state: State,
    description: String,
    score: f64,
    restore: Option<String>,
}

#[derive(Serialize)]
struct RouteAnswer<'a> {
    query: &'a str,
    uncertain: bool,
    primary: Option<CandidateAnswer<'a>>,
    support: Vec<CandidateAnswer<'a>>,
    rivals: Vec<CandidateAnswer<'a>>,
    candidates: Vec<CandidateAnswer<'a>>,
    archived: Vec<CandidateAnswer<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<Vec<CandidateAnswer<'a>>>,
}

#[derive(Serialize)]
struct CandidateAnswer<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    score: f64,
    probability: f64,
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    restore: Option<String>,
    #[serde(flatten)]
    explanation: Option<Explanation<'a>>,
}

#[derive(Serialize)]
struct Explanation<'a> {
    ruling: &'a str,
    terms: Value,
    signals: Map<String, Value>,
}

#[derive(Serialize)]
struct ProposalAnswer<'a> {
    id: &'a str,
    kind: &'a str,
    library: &'a str,
    skills: Vec<&'a str>,
    summary: String,
    evidence: &'a [String],
}

#[derive(Serialize)]
pub struct StepAnswer<'a> {
    library: &'a str,
    name: &'a str,
    path: &'a str,
    state: State,
    from: &'a str,
    action: Action,
    reason: &'a str,
}

#[derive(Serialize)]
pub struct LibraryAnswer<'a> {
    name: &'a str,
    root: Cow<'a, str>,
    host: HostKind,
}

/// The fields of `item`, and then the name of its library.
#[derive(Serialize)]
pub struct InLibrary<'a, T> {
    #[serde(flatten)]
    pub item: &'a T,
    pub library: &'a str,
}

/// The answer of a command that has an entry for each library, and nothing else.
#[derive(Serialize)]
pub struct Libraries<T> {
    pub libraries: Vec<T>,
}

/// An answer holds its paths as text, so this cannot fail.
pub fn as_json(answer: impl Serialize) -> Value {
    serde_json::to_value(answer).unwrap_or_default()
}

/// `allowed` are the skills that the draft has just been allowed beside.
pub fn check(draft: &Draft, check: &Check, allowed: &[String]) -> Value {
    as_json(CheckAnswer {
        verdict: check.verdict,
        matches: check.matches.iter().map(match_answer).collect(),
        nearest: check.nearest.iter().map(nearest_answer).collect(),
        umbrella_over: check.umbrella_over.iter().map(|skill| skill.path()).collect(),
        fold: check.fold_command(draft),
        allowed,
        secrets: &check.secrets,
    })
}

fn match_answer<'a>(found: &'a Match) -> MatchAnswer<'a> {
    let record = &found.skill.indexed.record;
    MatchAnswer {
        library: &found.skill.library.name,
        name: &record.name,
        path: found.skill.path(),
        state: record.state,
        level: found.judgement.level,
        same_name: found.same_name,
        score: found.judgement.score,
        reasons: &found.judgement.reasons,
        blocks: found.blocks,
        adds: &found.adds,
        covered_in: found.covered_in.as_deref(),
        retired_at: record.retired_at,
        retired_because: record.retired_because.as_deref(),
        absorbed_into: found.keeper.map(|keeper| keeper.name()),
        restore: found.restore_command(),
        advice: found.advice(),
    }
}

fn nearest_answer<'a>(&Nearest { skill, score }: &Nearest<'a>) -> NearestAnswer<'a> {
    NearestAnswer {
        library: &skill.library.name,
        name: skill.name(),
        path: skill.path(),
        state: skill.indexed.record.state,
        description: shorten(&skill.indexed.description, LONGEST_DESCRIPTION),
        score,
        restore: (!skill.is_live()).then(|| skill.restore_command()),
    }
}

pub fn route(route: &Route, explain: bool) -> Value {
    as_json(RouteAnswer {
        query: &route.query,
        uncertain: route.is_uncertain(),
        primary: route.primary.as_ref().map(|primary| candidate_answer(primary, explain)),
        support: candidate_answers(&route.support, explain),
        rivals: candidate_answers(&route.rivals, explain),
        candidates: candidate_answers(&route.candidates, explain),
        archived: candidate_answers(&route.archived, explain),
        dropped: explain.then(|| candidate_answers(&route.dropped, explain)),
    })
}

fn candidate_answers<'a>(candidates: &'a [Candidate], explain: bool) -> Vec<CandidateAnswer<'a>> {
    candidates.iter().map(|candidate| candidate_answer(candidate, explain)).collect()
}

fn candidate_answer<'a>(candidate: &'a Candidate, explain: bool) -> CandidateAnswer<'a> {
    let skill = candidate.skill;
    let signals =
        candidate.signals.0.iter().map(|(signal, value)| (signal.to_string(), rounded(*value).into()));
    CandidateAnswer {
        library: &skill.library.name,
        name: skill.name(),
        path: skill.path(),
        score: rounded(candidate.score),
        probability: rounded(candidate.probability),
        summary: candidate.line(),
        restore: (!skill.is_live()).then(|| skill.restore_command()),
        explanation: explain.then(|| Explanation {
            ruling: &candidate.ruling,
            terms: as_json(&candidate.terms),
            signals: signals.collect(),
        }),
    }
}

/// A line for each chosen skill that is wanted, and one for a better one in the archive. None if nothing fits.
pub fn route_lines(route: &Route, is_wanted: impl Fn(&Candidate) -> bool) -> Vec<String> {
    let rivals: Vec<_> = route.rivals.iter().map(|rival| rival.skill.name()).collect();
    let primary_role = if !rivals.is_empty() {
        format!("primary; uncertain, could be {}", rivals.join(" or "))
    } else if route.is_unlikely {
        "primary; uncertain".to_owned()
    } else {
        "primary".to_owned()
    };
    let mut lines = Vec::new();
    for (chosen, role) in route.chosen().zip([primary_role.as_str(), "support", "support"]) {
        if !is_wanted(chosen) {
            continue;
        }
        let skill = chosen.skill;
        let has_namesake = route.candidates.iter().any(|other| {
            other.skill.name() == skill.name() && other.skill.library.name != skill.library.name
        });
        let place = if has_namesake { format!(", in {}", skill.library.name) } else { String::new() };
        lines.push(format!("{} ({role}{place}): {}", skill.name(), chosen.line()));
    }
    if let Some(archived) = route.archived.first()
        && is_wanted(archived)
    {
        let skill = archived.skill;
        let fits = if route.primary.is_some() { "fits better" } else { "fits" };
        let state = skill.indexed.record.state;
        lines.push(format!("{} {fits}, but is {state}: {}", skill.name(), skill.restore_command()));
    }
    lines.iter().map(|line| one_line(line)).collect()
}

pub fn proposal(library: &Library, proposal: &Proposal) -> Value {
    as_json(ProposalAnswer {
        id: &proposal.id,
        kind: proposal.change.kind(),
        library: &library.name,
        skills: proposal.subjects.iter().map(|subject| subject.name.as_str()).collect(),
        summary: proposal.line(),
        evidence: &proposal.evidence,
    })
}

pub fn step<'a>(library: &'a Library, step: &'a Step) -> StepAnswer<'a> {
    let record = &step.after().record;
    StepAnswer {
        library: &library.name,
        name: &record.name,
        path: record.shown_path(),
        state: record.state,
        from: step.before().record.shown_path(),
        action: step.note().action,
        reason: &step.note().reason,
    }
}

pub fn library(library: &Library) -> LibraryAnswer<'_> {
    LibraryAnswer { name: &library.name, root: library.root.to_string_lossy(), host: library.host }
}
