#include "hardware/capture/trace_buffer.hpp"

#include <algorithm>

namespace tracebraid::coresight {

std::uint64_t TraceBuffer::size() const {
  std::uint64_t total = 0;
  for (const InputFile& file : files) {
    total += file.size();
  }
  return total;
}

std::size_t TraceBuffer::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
  std::size_t filled = 0;
  for (const InputFile& file : files) {
    if (filled < into.size()) {
      filled += file.read(offset, into.subspan(filled));
    }
    offset -= std::min(offset, file.size());
  }
  return filled;
}

}  // namespace tracebraid::coresight
