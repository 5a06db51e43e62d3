#include "formats/perf/rows/frame_names.hpp"

#include "base/digits.hpp"
#include "base/text.hpp"

namespace tracebraid::perf {

FrameNames::Names FrameNames::look_up(CpuMode mode, Processes::Layout layout,
                                      std::uint64_t address) {
  const Symbols::Place place = symbols_.find(mode, layout, address);
  const Slot image = place.file == nullptr ? 0 : store(place.file->path);
  if (place.function != nullptr) {
    return {store(*place.function), image};
  }
  TextBuffer& out = batch_.bytes;
  const std::size_t start = out.size();
  const bool is_in_file = place.file != nullptr && (place.file->kind == MappedFile::Kind::program ||
                                                    place.file->kind == MappedFile::Kind::module);
  if (is_in_file) {
    out << last_part(place.file->path) << '+';
  }
  append_in_base(out << "0x", is_in_file ? place.file_offset : address, 4);
  return {pack(start, out.size() - start), image};
}

}  // namespace tracebraid::perf
