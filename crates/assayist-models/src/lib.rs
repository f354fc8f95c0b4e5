//! HTTP providers, batch APIs, recorded replies and coding agents.
