#include "formats/perf/file/side_band.hpp"

#include "base/digits.hpp"

namespace tracebraid::perf {

std::string build_id_of(Bytes bytes) {
  return written_by([&](TextBuffer& out) { append_hex(out, as_text(bytes)); });
}

std::optional<std::uint64_t> lost_events(const Record& record, StampedRecord stamped) {
  if (record.type == RecordType::lost) {
    stamped.fields.u64();  // id
  } else if (record.type != RecordType::lost_samples || stamped.stamp.time == 0 ||
             record.has(misc::dropped_by_filter)) {
    return std::nullopt;
  }
  return stamped.fields.u64();
}

MmapRecord::MmapRecord(const Record& record, FieldReader& in)
    : pid(in.i32()), tid(in.i32()), address(in.u64()), size(in.u64()), file_offset(in.u64()) {
  if (record.type == RecordType::mmap2) {
    FieldReader identity = in.part(24);  // The device and inode, or the build id.
    in.take(8);                          // prot, flags
    if (record.has(misc::mmap_has_build_id)) {
      const std::uint8_t length = identity.u8();
      identity.take(3);
      build_id = build_id_of(identity.take(length));
    }
  }
  path = in.text();
}

}  // namespace tracebraid::perf
