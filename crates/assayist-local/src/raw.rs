//! All of this crate's `unsafe`: mapping a file, seeing its bytes as quantised blocks, and a hint to the processor.

#![expect(unsafe_code, reason = "weights are used where they lie in a mapped file")]

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use candle_core::quantized::GgmlType;
use memmap2::Mmap;

pub const CACHE_LINE: usize = 64;

pub fn map(path: &Path) -> Result<Mmap> {
    // SAFETY: the map is only read, and any bytes are valid weights. Downloads appear whole, under their final name.
    // Nothing can stop a user from rewriting a model that is in use; the manual says not to.
    let map = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
    map.with_context(|| format!("cannot read {}", path.display()))
}

/// `bytes` must be whole blocks at an aligned address.
pub fn blocks<Block: GgmlType>(bytes: &[u8]) -> &[Block] {
    // SAFETY: candle's blocks are `repr(C)` structs of plain numbers, so any bytes are a valid block.
    let (before, blocks, after) = unsafe { bytes.align_to() };
    assert!(before.is_empty() && after.is_empty(), "alignment is checked as the weights are read");
    blocks
}

/// Asks for the memory at `address` to be brought near, without waiting for it.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction. It reads nothing, and no address makes it fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    let _ = address;
}
