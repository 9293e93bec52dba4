//! The allocator of a module. An instance serves one request and makes thousands of small
//! allocations, so it never splits or joins blocks: a freed one waits for another of its size.
//!
//! tpu-pod runs more instructions with Rust's own allocator and with talc, and both must grow the
//! memory. docs/performance.md has the figures and the method.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::arch::wasm32::{memory_grow, memory_size};
use std::cell::Cell;
use std::ptr::null_mut;

const PAGE: usize = 64 << 10;
/// Every block is aligned to this, and small ones are a multiple of it.
const GRAIN: usize = 16;
/// Larger blocks are a power of two.
const LARGEST_SMALL: usize = 1024;
const SMALL_CLASSES: usize = LARGEST_SMALL / GRAIN;
const CLASSES: usize = SMALL_CLASSES + usize::BITS as usize + 1;

unsafe extern "C" {
    /// The linker puts this after the stack and the data.
    static mut __heap_base: u8;
}

#[global_allocator]
static HEAP: Heap = Heap {
    free: [const { Cell::new(null_mut()) }; CLASSES],
    next: Cell::new(0),
    end: Cell::new(0),
};

struct Heap {
    /// The first free block of each class. Each holds the address of the next.
    free: [Cell<*mut u8>; CLASSES],
    /// Where memory that was never used starts and ends.
    next: Cell<usize>,
    end: Cell<usize>,
}

// SAFETY: a module has one thread.
unsafe impl Sync for Heap {}

/// The class that serves `size` bytes, and the size of its blocks.
#[inline(always)]
fn class_of(size: usize) -> (usize, usize) {
    if size <= LARGEST_SMALL {
        let class = size.div_ceil(GRAIN);
        return (class, class * GRAIN);
    }
    // A layout's size is at most isize::MAX, so this cannot overflow.
    let block = size.next_power_of_two();
    (SMALL_CLASSES + block.ilog2() as usize, block)
}

impl Heap {
    #[inline(always)]
    fn carve(&self, block: usize, align: usize) -> Option<*mut u8> {
        if self.next.get() == 0 {
            self.next.set((&raw mut __heap_base) as usize);
            self.end.set(memory_size(0) * PAGE);
        }
        let start = self.next.get().checked_add(align - 1)? & !(align - 1);
        let next = start.checked_add(block)?;
        if next > self.end.get() {
            let end = next.checked_next_multiple_of(PAGE)?;
            if memory_grow(0, (end - self.end.get()) / PAGE) == usize::MAX {
                return None;
            }
            self.end.set(end);
        }
        self.next.set(next);
        Some(start as *mut u8)
    }
}

// These are not inlined: a copy at every call would add tens of KiB to a module.
//
// SAFETY: each block is carved once, at least as large and as aligned as asked, and it is on a free
// list only between `dealloc` and the `alloc` that takes it off.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (class, block) = class_of(layout.size());
        let first = self.free[class].get();
        if first.is_null() || layout.align() > GRAIN {
            return self.carve(block, layout.align().max(GRAIN)).unwrap_or(null_mut());
        }
        // SAFETY: `dealloc` wrote the next address into this block.
        self.free[class].set(unsafe { first.cast::<*mut u8>().read() });
        first
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let next = self.free[class_of(layout.size()).0].replace(block);
        // SAFETY: the block is ours again, and is large and aligned enough for an address.
        unsafe { block.cast::<*mut u8>().write(next) };
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if class_of(size) == class_of(layout.size()) {
            return block;
        }
        // SAFETY: the caller vouches for the block, its layout and the new size.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
