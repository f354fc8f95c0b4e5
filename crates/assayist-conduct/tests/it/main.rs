mod changes;
mod claims;
