#pragma once

#include <cstdint>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/bytes.hpp"
#include "formats/ctf/decode/program.hpp"
#include "model/batch.hpp"

namespace tracebraid::ctf {

/// The unsigned number that begins at bit `shift` (0 to 7) of `at`. It may read nine bytes.
[[nodiscard]] inline std::uint64_t read_bits(const std::uint8_t* at, unsigned shift, unsigned bits,
                                             bool big_endian) {
  const bool has_ninth_byte = shift + bits > 64;
  if (big_endian) {
    std::uint64_t word = load_big<std::uint64_t>(at) << shift;
    if (has_ninth_byte) [[unlikely]] {
      word |= std::uint64_t{at[8]} >> (8 - shift);
    }
    return word >> (64 - bits);
  }
  std::uint64_t word = load_little<std::uint64_t>(at) >> shift;
  if (has_ninth_byte) [[unlikely]] {
    word |= std::uint64_t{at[8]} << (64 - shift);
  }
  return word & (~std::uint64_t{0} >> (64 - bits));
}

/// The slot for the bits of a field that is anything but a plain integer.
[[nodiscard]] Slot convert_bits(std::uint64_t bits, Scalar scalar);

[[nodiscard]] inline Slot read_scalar(const std::uint8_t* at, unsigned shift, Scalar scalar) {
  const std::uint64_t bits = read_bits(at, shift, scalar.bits, scalar.big_endian);
  if (scalar.shape != Shape::integer || scalar.reversed_bits) {
    return convert_bits(bits, scalar);
  }
  return scalar.is_signed ? static_cast<Slot>(sign_extend(bits, scalar.bits)) : bits;
}

[[nodiscard]] inline Slot load_integer(const std::uint8_t* at, std::uint64_t mask,
                                       std::uint64_t sign) {
  return ((load_little<std::uint64_t>(at) & mask) ^ sign) - sign;
}

/// How far past the end of short text `store_until_nul` may read.
inline constexpr std::size_t short_text_bytes = 32;

/// The place of the first NUL in `short_text_bytes` bytes, or their number.
[[nodiscard, gnu::always_inline]] inline std::size_t find_near_nul(const std::uint8_t* text) {
#ifdef __SSE2__
  const auto nuls = [text](std::size_t at) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(text + at));
    return static_cast<std::uint32_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, __m128i{}))) << at;
  };
  return std::countr_zero(nuls(0) | nuls(16) | std::uint64_t{1} << short_text_bytes);
#else
  return ::strnlen(reinterpret_cast<const char*>(text), short_text_bytes);
#endif
}

/// The number of bytes before the first NUL of `size` bytes.
[[nodiscard, gnu::always_inline]] inline std::size_t length_until_nul(const std::uint8_t* text,
                                                                      std::size_t size) {
  const std::size_t length = std::min(find_near_nul(text), size);
  return length < short_text_bytes ? length : ::strnlen(reinterpret_cast<const char*>(text), size);
}

/// Keeps the UTF-8 text before the first NUL of `size` bytes, and returns its slot. Most text is
/// short, so it is searched and copied blindly, with no branch on its length.
[[nodiscard, gnu::always_inline]] inline Slot store_until_nul(Batch& batch,
                                                              const std::uint8_t* text,
                                                              std::size_t size) {
  if (const std::size_t length = std::min(find_near_nul(text), size); length < short_text_bytes)
      [[likely]] {
    const std::size_t start = batch.bytes.size();
    char* const out = batch.bytes.room(short_text_bytes);
    batch.bytes.commit(out + length);
    std::memcpy(out, text, short_text_bytes);
    return pack(start, length);
  }
  const auto* const characters = reinterpret_cast<const char*>(text);
  return batch.store({characters, ::strnlen(characters, size)});
}

[[nodiscard]] constexpr std::size_t code_unit_size(Encoding encoding) {
  return encoding == Encoding::utf8 ? 1 : encoding <= Encoding::utf16be ? 2 : 4;
}

/// The bytes before the first NUL code unit; all whole code units if there is none.
[[nodiscard]] std::size_t wide_text_length(Bytes bytes, Encoding encoding);

/// Keeps UTF-16 or UTF-32 text as UTF-8. What is malformed becomes U+FFFD.
[[nodiscard]] Slot store_wide_text(Batch& batch, Bytes bytes, Encoding encoding);

}  // namespace tracebraid::ctf
