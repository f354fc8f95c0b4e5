//! Parsing, and finding the code in a reply.
