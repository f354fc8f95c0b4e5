use assayist_syntax::tree_sitter::{self, Allocator};
use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_realloc};

/// Parsing and reports make many small allocations, and free them on other threads. The library leaves this to its user.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    let allocator = Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: the four are of one family, and neither another thread nor a tree exists yet.
    #[expect(unsafe_code)]
    unsafe {
        tree_sitter::set_allocator(Some(allocator));
    }
    assayist::cli_main()
}
