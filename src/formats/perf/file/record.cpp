#include "formats/perf/file/record.hpp"

#include <fmt/core.h>

#include <vector>

#include "base/text.hpp"

namespace tracebraid::perf {
namespace {

/// So many good headers in a row do not happen by chance, nor inside a sample's payload.
constexpr unsigned convincing_records = 3;
/// In bytes. A size has 16 bits, so this holds as many whole records.
constexpr std::size_t look_ahead = convincing_records << 16U;
constexpr std::size_t read_size = 512 * 1024;

}  // namespace

std::string name_of(RecordType type) {
  static const std::vector<std::string_view> of_kernel = split(
      "mmap lost comm exit throttle unthrottle fork read sample mmap2 aux itrace_start "
      "lost_samples switch switch_cpu_wide namespaces ksymbol bpf_event cgroup text_poke "
      "aux_output_hw_id callchain_deferred",
      ' ');
  static const std::vector<std::string_view> of_perf = split(
      "attr event_type tracing_data build_id finished_round id_index auxtrace_info auxtrace "
      "auxtrace_error thread_map cpu_map stat_config stat stat_round event_update time_conv "
      "feature compressed finished_init compressed2",
      ' ');
  const auto number = static_cast<std::uint32_t>(type);
  const std::uint32_t in_perf = number - static_cast<std::uint32_t>(RecordType::header_attr);
  return number - 1 < of_kernel.size() ? std::string(of_kernel[number - 1])
         : in_perf < of_perf.size()    ? std::string(of_perf[in_perf])
                                       : fmt::format("type_{}", number);
}

/// At least `look_ahead` bytes, or all that are left.
inline Bytes RecordWalker::bytes_at(std::uint64_t offset) {
  const std::uint64_t held_end = start_ + bytes_.size();
  if (offset + look_ahead > held_end && held_end < range_.end) [[unlikely]] {
    const std::size_t kept = held_end - std::min(offset, held_end);
    std::copy(bytes_.end() - kept, bytes_.end(), bytes_.begin());
    bytes_.truncate(kept);
    start_ = offset;
    const std::size_t wanted = std::min<std::uint64_t>(read_size, range_.end - offset - kept);
    std::uint8_t* room = bytes_.room(wanted);
    bytes_.commit(room + range_.file.read(offset + kept, {room, wanted}));
  }
  return Bytes(bytes_.data(), bytes_.size()).subspan(std::min(offset - start_, bytes_.size()));
}

RecordWalker::Found RecordWalker::next() {
  offset_ = next_;
  if (offset_ >= range_.end) {
    return Found::end;
  }
  const std::optional<Record> record = Record::parse(bytes_at(offset_), is_big_endian_);
  if (!record) [[unlikely]] {
    return skip_damage();
  }
  record_ = *record;
  next_ += record->size();
  next_ += std::min(record->attached_size(), range_.end - next_);
  return Found::record;
}

bool RecordWalker::is_convincing(Bytes bytes) const {
  for (unsigned count = 0; count < convincing_records; ++count) {
    const std::optional<Record> record = Record::parse(bytes, is_big_endian_);
    if (!record ||
        (record->is_from_kernel() && (record->body.empty() || record->size() % 8 != 0))) {
      return false;
    }
    bytes = bytes.subspan(record->size());
    if (bytes.empty() || (count != 0 && record->attached_size() != 0)) {
      break;
    }
  }
  return true;
}

RecordWalker::Found RecordWalker::skip_damage() {
  while (++next_ < range_.end) {
    const Bytes bytes = bytes_at(next_);
    if (bytes.empty()) {
      next_ = range_.end - 1;  // The file has shrunk.
    } else if (is_convincing(bytes)) {
      return Found::damage;
    }
  }
  return Found::cut;
}

}  // namespace tracebraid::perf
