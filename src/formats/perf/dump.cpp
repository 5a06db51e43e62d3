#include "formats/perf/dump.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"

namespace tracebraid::perf {
namespace {

std::string describe_record(const Record& record, const Attributes& attributes) {
  std::string text = name_of(record.type);
  if (!record.is_from_kernel()) {
    return text;
  }
  const StampedRecord stamped = attributes.read_stamp(record);
  const Stamp& stamp = stamped.stamp;
  if (stamped.attribute == nullptr) {
    return text + " (malformed)";
  }
  text += stamp.time ? fmt::format(" time={}", *stamp.time) : "";
  text += stamp.cpu != Stamp::unknown ? fmt::format(" cpu={}", stamp.cpu) : "";
  text += stamp.tid != Stamp::unknown ? fmt::format(" pid={} tid={}", stamp.pid, stamp.tid) : "";
  return record.type == RecordType::sample ? text + " event=" + printable(stamped.attribute->name)
                                           : text;
}

}  // namespace

void dump_records(const Recording& recording, const TextSink& out) {
  using Found = RecordWalker::Found;
  for (const RecordRange& range : recording.ranges) {
    out(fmt::format("{}: {} bytes of records\n", printable(range.file.name()),
                    range.end - range.begin));
    RecordWalker walker(range, recording.header.is_big_endian);
    for (Found found = walker.next(); found != Found::end; found = walker.next()) {
      out(fmt::format("{:>10} {:>8}  {}\n", walker.offset(), walker.size(),
                      found == Found::record
                          ? describe_record(walker.record(), recording.header.attributes)
                          : "(no record)"));
    }
  }
}

}  // namespace tracebraid::perf
