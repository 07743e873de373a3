//! Running a review on the whole screen, and leaving the terminal as it was.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ratatui::crossterm::event::{self, Event};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::review::{End, Review};
use super::screen::Screen;
use crate::error::{Error, Result};
use crate::model::Proposal;
use crate::tidy::{Choice, Overview};

/// How soon a signal is noticed.
const TICK: Duration = Duration::from_millis(200);

/// `None` if the owner left without confirming.
pub fn review<'r>(overview: &'r Overview) -> Result<Option<Vec<(&'r Proposal, Choice)>>> {
    let mut review = Review::new(overview);
    let is_over = Arc::new(AtomicBool::new(false));
    let end = interact(&mut review, &is_over);
    drop(ratatui::try_restore());
    is_over.store(true, Ordering::Relaxed);
    match end {
        Ok(End::Apply) => Ok(Some(review.choices())),
        Ok(End::Quit) => Ok(None),
        Err(cause) => Err(Error::new(format!("cannot use the terminal: {cause}"))
            .with_hint("pass `--all` for a plain list")),
    }
}

/// Once `is_over` is set, signals end the program again.
fn interact(review: &mut Review, is_over: &Arc<AtomicBool>) -> io::Result<End> {
    // A hang-up has to end the program at once: reading keys from a closed terminal never returns.
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, is_over.clone())?;
        signal_hook::flag::register(signal, is_over.clone())?;
    }
    let mut terminal = ratatui::try_init()?;
    let mut screen = Screen::new(review);
    loop {
        terminal.draw(|frame| screen.draw(frame, review))?;
        while !event::poll(TICK)? {
            if is_over.load(Ordering::Relaxed) {
                return Ok(End::Quit);
            }
        }
        if let Event::Key(key) = event::read()?
            && let Some(end) = review.press(key)
        {
            return Ok(end);
        }
    }
}
