//! Whether a package, module, member, header or flag exists.
