//! C's `memcmp`, eight bytes at a time. The ones that come with Wasm and with musl take one at a
//! time, and every lookup in a map of labels calls them on keys with long common prefixes.

#![allow(unsafe_code)]

/// # Safety
///
/// Both pointers must be valid for reads of `length` bytes.
#[inline]
pub unsafe fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    let mut at = 0;
    // SAFETY: every read ends at or before `length`.
    unsafe {
        while length - at >= 8 {
            let left = left.add(at).cast::<u64>().read_unaligned().to_le();
            let right = right.add(at).cast::<u64>().read_unaligned().to_le();
            if left != right {
                let shift = (left ^ right).trailing_zeros() & !7;
                return i32::from((left >> shift) as u8) - i32::from((right >> shift) as u8);
            }
            at += 8;
        }
        while at < length {
            let (left, right) = (*left.add(at), *right.add(at));
            if left != right {
                return i32::from(left) - i32::from(right);
            }
            at += 1;
        }
    }
    0
}

#[cfg(all(feature = "wapc", target_arch = "wasm32"))]
#[unsafe(export_name = "memcmp")]
unsafe extern "C" fn in_a_module(left: *const u8, right: *const u8, length: usize) -> i32 {
    // SAFETY: C's contract is the same.
    unsafe { memcmp(left, right, length) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_byte_that_differs_decides_at_every_length_and_place() {
        for (length, place) in (0..40).flat_map(|length| (0..40).map(move |at| (length, at))) {
            let (mut low, mut high) = ([7_u8; 41], [7_u8; 41]);
            (high[place], low[place + 1]) = (200, 255);
            // SAFETY: both arrays are longer than `length`.
            let sign =
                |a: &[u8], b: &[u8]| unsafe { super::memcmp(a.as_ptr(), b.as_ptr(), length) };
            let expected = i32::from(place < length);
            assert_eq!(sign(&high, &low).signum(), expected, "{length} {place}");
            assert_eq!(sign(&low, &high).signum(), -expected, "{length} {place}");
        }
    }
}
