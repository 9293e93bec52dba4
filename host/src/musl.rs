//! Replaces musl's `memcpy`, `memmove` and `memcmp` on x86-64. Its copies use string instructions
//! even for a few bytes, and nearly all of ours are short. A module's copies end here too.

#![allow(unsafe_code)]

use std::arch::naked_asm;

/// Up to 128 bytes, it loads both ends before it stores either, so they may overlap. It is assembly
/// because a compiler may turn any copy into a call of this very function.
#[unsafe(naked)]
#[cfg_attr(target_env = "musl", unsafe(no_mangle))]
unsafe extern "sysv64" fn memmove(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    naked_asm!(
        "mov rax, rdi",
        "cmp rdx, 16; jae 5f",
        "cmp edx, 8; jae 4f",
        "cmp edx, 4; jae 3f",
        "test edx, edx; jz 2f",
        // 1 to 3 bytes: the first, the last and the middle one.
        "movzx ecx, byte ptr [rsi]; movzx r8d, byte ptr [rsi + rdx - 1]",
        "mov r9d, edx; shr r9d, 1; movzx esi, byte ptr [rsi + r9]",
        "mov [rdi], cl; mov [rdi + rdx - 1], r8b; mov [rdi + r9], sil",
        "2: ret",
        "3: mov ecx, [rsi]; mov esi, [rsi + rdx - 4]",
        "mov [rdi], ecx; mov [rdi + rdx - 4], esi; ret",
        "4: mov rcx, [rsi]; mov rsi, [rsi + rdx - 8]",
        "mov [rdi], rcx; mov [rdi + rdx - 8], rsi; ret",
        "5: cmp rdx, 128; ja 8f",
        "movups xmm0, [rsi]; movups xmm1, [rsi + rdx - 16]",
        "cmp edx, 32; jbe 7f",
        "movups xmm2, [rsi + 16]; movups xmm3, [rsi + rdx - 32]",
        "cmp edx, 64; jbe 6f",
        "movups xmm4, [rsi + 32]; movups xmm5, [rsi + rdx - 48]",
        "movups xmm6, [rsi + 48]; movups xmm7, [rsi + rdx - 64]",
        "movups [rdi + 32], xmm4; movups [rdi + rdx - 48], xmm5",
        "movups [rdi + 48], xmm6; movups [rdi + rdx - 64], xmm7",
        "6: movups [rdi + 16], xmm2; movups [rdi + rdx - 32], xmm3",
        "7: movups [rdi], xmm0; movups [rdi + rdx - 16], xmm1; ret",
        // Longer: backwards if the destination starts inside the source.
        "8: mov rcx, rdi; sub rcx, rsi; cmp rcx, rdx; jb 9f",
        // The string instruction is slow to start, and pays only from 2 KiB on.
        "cmp rdx, 2048; jb 23f",
        "mov rcx, rdx; rep movsb; ret",
        "23: sub edx, 32; xor ecx, ecx",
        "movups xmm0, [rsi + rdx]; movups xmm1, [rsi + rdx + 16]",
        "24: movups xmm2, [rsi + rcx]; movups xmm3, [rsi + rcx + 16]",
        "movups [rdi + rcx], xmm2; movups [rdi + rcx + 16], xmm3",
        "add ecx, 32; cmp ecx, edx; jb 24b",
        "movups [rdi + rdx], xmm0; movups [rdi + rdx + 16], xmm1; ret",
        "9: movups xmm0, [rsi]",
        "22: movups xmm1, [rsi + rdx - 16]; movups [rdi + rdx - 16], xmm1",
        "sub rdx, 16; cmp rdx, 16; ja 22b",
        "movups [rdi], xmm0; ret",
    )
}

#[cfg(target_env = "musl")]
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "sysv64" fn memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    naked_asm!("jmp {}", sym memmove)
}

#[cfg(target_env = "musl")]
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    // SAFETY: C's contract is the same.
    unsafe { slicegate_kit::memcmp::memcmp(left, right, length) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_is_copied_at_every_overlap_and_nothing_else_changes() {
        const FROM: usize = 320;
        let before: Vec<u8> = (0..2800_u32).map(|index| (index % 251) as u8).collect();
        let lengths = (0..=300).chain(2040..=2056);
        for (length, to) in lengths.flat_map(|length| (0..=640).map(move |to| (length, to))) {
            let (mut copied, mut expected) = (before.clone(), before.clone());
            expected[to..to + length].copy_from_slice(&before[FROM..FROM + length]);
            let start = copied.as_mut_ptr();
            // SAFETY: both ranges end within the 2,800 bytes.
            let returned = unsafe { super::memmove(start.add(to), start.add(FROM), length) };
            assert_eq!(returned, start.wrapping_add(to));
            assert!(copied == expected, "{length} bytes from {FROM} to {to}");
        }
    }
}
