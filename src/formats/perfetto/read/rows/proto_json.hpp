#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"
#include "formats/perfetto/read/state/walker.hpp"

namespace tracebraid::perfetto::reader {

/// What nests deeper is shown as hexadecimal digits.
inline constexpr int nesting_limit = 64;

/// Without a schema, a varint is taken as signed only where it is unlikely to be an address.
[[nodiscard]] constexpr bool is_small_negative(std::uint64_t value) {
  return value >= 0xFFFF'FFFF'8000'0000U;
}

/// Whether bytes of unknown meaning are text that a person could read.
[[nodiscard]] bool is_plain_text(std::string_view bytes);

/// Bytes of unknown meaning as JSON: a string, an object with numbers for keys, or else hex digits.
void append_unknown_bytes(TextBuffer& out, std::string_view bytes, int depth = 0);

/// A DebugAnnotation, taken apart.
struct Annotation {
  Annotation(std::string_view annotation, const Packet& packet);

  std::string_view bytes;
  std::string_view name;
  Name interned_name = nullptr;  ///< The same, if it was interned.
  Tag tag = 0;                   ///< Of its value, which an interned string has as `text`.
  std::uint64_t number = 0;
  std::string_view text;
  bool malformed = false;
};

/// The value of an annotation as JSON.
void append_annotation(TextBuffer& out, const Annotation& annotation, const Packet& packet,
                       int depth = 0);

}  // namespace tracebraid::perfetto::reader
