//! Task loaders and the bundled suites.
