#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.hpp"

namespace tracebraid::perfetto::reader {

/// The most that one compressed packet may hold. Perfetto's own hold a few MB at most.
inline constexpr std::size_t inflated_limit = std::size_t{64} << 20U;

enum class Inflated : std::uint8_t { whole, cut_short, broken, too_large };

/// Replaces `out` by the content of a payload of this `kind`. A stream that is cut short leaves
/// what it held up to the cut. What a broken one leaves cannot be trusted.
[[nodiscard]] Inflated inflate_payload(std::uint32_t kind, std::string_view payload,
                                       TextBuffer& out);

}  // namespace tracebraid::perfetto::reader
