//! The run folder and its SQLite database.
