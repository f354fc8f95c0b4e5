#![expect(unsafe_code, reason = "the choice of allocator")]

use assayist_syntax::tree_sitter::{self, Allocator};
use libmimalloc_sys::{mi_calloc, mi_free, mi_malloc, mi_option_arena_reserve, mi_option_set, mi_realloc};

/// Reports free on one thread what they allocate on another, and take half as long again with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// By default it reserves a gigabyte at once, which a cluster's `ulimit` counts as used. That happens before `main`.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array.00001"))]
static RESERVE_LESS: extern "C" fn() = {
    extern "C" fn set() {
        const KIB: std::ffi::c_long = 32 << 10;
        // SAFETY: it only stores a number, and there is no other thread yet.
        unsafe { mi_option_set(mi_option_arena_reserve, KIB) }
    }
    set
};

fn main() -> std::process::ExitCode {
    let allocator = Allocator { malloc: mi_malloc, calloc: mi_calloc, realloc: mi_realloc, free: mi_free };
    // SAFETY: the four functions are of one family, and neither another thread nor a syntax tree exists yet.
    unsafe { tree_sitter::set_allocator(Some(allocator)) };
    assayist::cli_main()
}
