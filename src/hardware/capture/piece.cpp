#include "hardware/capture/piece.hpp"

#include <algorithm>
#include <bit>

namespace tracebraid::coresight {

const Piece::Origin* Piece::origin_of(std::uint64_t byte_position) const {
  const Origin* after = std::ranges::upper_bound(origins, byte_position, {}, &Origin::position);
  return after == origins.begin() ? after : after - 1;
}

std::uint64_t Piece::file_offset_of(const std::uint8_t* byte) const {
  if (origins.empty()) {
    return 0;
  }
  const Origin& origin = *origin_of(position_of(byte));
  std::uint64_t before = position_of(byte) - origin.position;
  if (origin.frame_bytes == 0) {
    return origin.file_offset + before;
  }
  std::uint16_t ours = origin.frame_bytes;
  for (; before != 0 && ours != 0; --before) {
    ours &= static_cast<std::uint16_t>(ours - 1);
  }
  return origin.file_offset + std::countr_zero(ours);
}

}  // namespace tracebraid::coresight
