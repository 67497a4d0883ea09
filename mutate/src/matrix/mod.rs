//! Verdicts and catch rates.
