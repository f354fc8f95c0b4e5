//! Reading users' files, writing whole files, and HTTP downloads.
