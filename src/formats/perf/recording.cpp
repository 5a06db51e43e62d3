#include "formats/perf/recording.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/perf/file/unpacker.hpp"

namespace tracebraid::perf {
namespace {

/// In bytes. A block is one batch, since each CPU's buffer is written out in turn, and that batch
/// should stay in the processor's cache.
constexpr std::uint64_t usual_block_size = 256 * 1024;

/// Scans one range of a recording.
class RangeScanner {
public:
  RangeScanner(Recording& recording, std::uint32_t index, bool is_unpacked,
               Diagnostics& diagnostics)
      : recording_(recording),
        range_(recording.ranges[index]),
        is_unpacked_(is_unpacked),
        diagnostics_(diagnostics),
        walker_(range_, recording.header.is_big_endian),
        block_{.range = index, .offset = range_.begin} {}

  /// Returns what its compressed records hold, if it has any.
  std::optional<InputFile> run() {
    using Found = RecordWalker::Found;
    for (Found found = walker_.next(); found != Found::end; found = walker_.next()) {
      if (found == Found::record) [[likely]] {
        take(walker_.record());
      } else if (found == Found::damage) {
        lose("perf.bad_record", "these bytes are no record", walker_.size());
      } else {
        cut_at_ = walker_.offset();
      }
    }
    finish();
    return unpacker_ ? std::optional(unpacker_->finish()) : std::nullopt;
  }

private:
  void take(const Record& record) {
    if (record.is_from_kernel()) [[likely]] {
      take_from_kernel(record);
      block_.size += record.size();
      if (block_.size >= usual_block_size) {
        end_block();
      }
    } else if (const std::uint64_t attached = walker_.size() - record.size();
               take_from_perf(record, attached)) {
      block_.size += record.size();
      if (attached != record.attached_size()) {
        cut_at_ = range_.end;
      }
      if (attached != 0 || record.type == RecordType::header_attr ||
          block_.size >= usual_block_size) {
        end_block();
      }
    }
  }

  void take_from_kernel(const Record& record) {
    StampedRecord stamped = recording_.header.attributes.read_stamp(record);
    const Stamp& stamp = stamped.stamp;
    block_.attributes = recording_.samples.size();
    if (stamped.attribute == nullptr || stamp.time == 0) [[unlikely]] {
      block_.has_initial = true;
    } else if (stamp.time) {
      block_.times.add(*stamp.time);
    } else {
      block_.has_untimed = true;
    }
    if (stamp.cpu != last_cpu_) [[unlikely]] {
      recording_.cpus.insert(last_cpu_ = stamp.cpu);
    }
    if (stamped.attribute == nullptr) {
      return;  // It is reported when it is decoded.
    }
    if (record.type == RecordType::sample) [[likely]] {
      ++recording_.samples[stamped.attribute->index];
    } else if (const std::optional<std::uint64_t> lost = lost_events(record, stamped)) {
      (record.type == RecordType::lost ? recording_.lost_records : dropped_samples_) += *lost;
    } else if (record.type == RecordType::task_switch) {
      recording_.has_switches_without_cpu |= stamp.cpu == Stamp::unknown;
    } else {
      recording_.process_log.add(record, stamped.fields, instant_of(stamp, 0));
      recording_.aux.add(record.type, stamped, instant_of(stamp, Processes::never));
    }
  }

  /// Returns false if the record is lost.
  bool take_from_perf(const Record& record, std::uint64_t attached_size) {
    if (record.type == RecordType::compressed || record.type == RecordType::compressed2) {
      return unpack(record);
    }
    const std::uint64_t attached_offset = walker_.offset() + record.size();
    const std::string attached =
        record.type == RecordType::header_tracing_data
            ? range_.file.read(attached_offset, std::min(attached_size, largest_section))
            : "";
    const bool is_whole = recording_.header.add(record, as_bytes(attached));
    recording_.take_new_attributes();
    if (!is_whole) {
      lose("perf.bad_record", fmt::format("a record of type {} is malformed", name_of(record.type)),
           walker_.size());
      return false;
    }
    recording_.aux.add(record, attached_offset, block_.range == 0 ? attached_size : 0);
    return true;
  }

  bool unpack(const Record& record) {
    if (!unpacker_ && !is_unpacked_) {
      const TemporaryFolder& folder =
          recording_.scratch ? *recording_.scratch : recording_.scratch.emplace();
      unpacker_.emplace(range_.file, fmt::format("{}/{}", folder.path(), block_.range));
    }
    const std::optional<std::string> fault =
        is_unpacked_ ? "it lies in another" : unpacker_->add(record);
    if (fault) {
      lose("perf.bad_compression", "a compressed record cannot be unpacked: " + *fault,
           record.size());
    }
    return !fault;
  }

  [[nodiscard]] Processes::Instant instant_of(const Stamp& stamp,
                                              Processes::Instant fallback) const {
    return recording_.instant_of(stamp, block_.range, walker_.offset(), fallback);
  }

  void lose(std::string code, std::string cause, std::uint64_t size) {
    diagnostics_.report({.severity = Severity::damage,
                         .code = std::move(code),
                         .file = range_.file.name(),
                         .offset = walker_.offset(),
                         .lost_bytes = size,
                         .cause = std::move(cause),
                         .advice = "Check that the file was copied whole and unchanged"});
    block_.loss = "damaged records";
    block_.lost_bytes = size;
    end_block();
  }

  /// The next begins after what the walker has found.
  void end_block() {
    const std::uint64_t latest = block_.times.empty() ? block_.time_before : block_.times.last;
    if (!block_.times.empty()) {
      recording_.times.add(block_.times.first);
      recording_.times.add(block_.times.last);
    }
    if (!block_.times.empty() || block_.has_initial || block_.has_untimed || !block_.loss.empty()) {
      recording_.blocks.push_back(block_);
    }
    block_ = {
        .range = block_.range, .offset = walker_.offset() + walker_.size(), .time_before = latest};
  }

  void finish() {
    const Header& header = recording_.header;
    const bool is_main = block_.range == 0;
    const bool is_killed = is_main && header.is_unfinished;
    if (is_killed || cut_at_ || (is_main && header.data_end > range_.end)) {
      block_.loss = "the recording is cut";
      block_.lost_bytes = range_.end - cut_at_.value_or(range_.end);
      diagnostics_.report(
          {.severity = Severity::damage,
           .code = is_killed ? "perf.unfinished" : "perf.cut",
           .file = range_.file.name(),
           .offset = cut_at_.value_or(range_.end),
           .lost_bytes = block_.lost_bytes,
           .cause = is_killed ? "perf did not finish this file, so its last records, its build ids "
                                "and the fields of its tracepoints are missing"
                              : "the file ends before its records do",
           .advice = is_killed ? "Stop perf record with SIGINT or SIGTERM, and not with SIGKILL"
                               : "Check that the file was copied whole"});
    }
    end_block();
    if (dropped_samples_ != 0) {
      diagnostics_.report(
          {.code = "perf.lost_samples",
           .file = range_.file.name(),
           .cause = fmt::format("the hardware dropped {}", counted(dropped_samples_, "sample")),
           .advice = "Record with a longer period, or with fewer precise events"});
    }
  }

  Recording& recording_;
  RecordRange range_;
  bool is_unpacked_;
  Diagnostics& diagnostics_;
  RecordWalker walker_;
  RecordBlock block_;
  std::optional<Unpacker> unpacker_;
  std::optional<std::uint64_t> cut_at_;
  std::int32_t last_cpu_ = Stamp::unknown;
  std::uint64_t dropped_samples_ = 0;
};

}  // namespace

void Recording::take_new_attributes() {
  const std::deque<Attribute>& attributes = header.attributes.all();
  for (std::size_t index = samples.size(); index < attributes.size(); ++index) {
    samples.push_back(0);
    has_timed_events = has_timed_events || attributes[index].samples(Sampled::time);
  }
}

Recording::Recording(const std::vector<InputFile>& files, Diagnostics& diagnostics)
    : header(files.front(), diagnostics) {
  take_new_attributes();
  for (const InputFile& file : files) {
    const bool is_main = ranges.empty();
    const std::uint64_t end = is_main ? std::min(header.data_end, file.size()) : file.size();
    ranges.push_back({file, is_main ? std::min(header.data_begin, end) : 0, end});
  }
  for (std::uint32_t index = 0; index < ranges.size(); ++index) {
    if (const auto unpacked =
            RangeScanner(*this, index, index >= files.size(), diagnostics).run()) {
      ranges.push_back({*unpacked, 0, unpacked->size()});
    }
  }
  if (header.attributes.all().empty()) {
    refuse({.file = files.front().name(),
            .cause = "this perf.data stream does not say which events it holds, and no record can "
                     "be read without that",
            .advice = "Keep all that perf record writes, from its first byte"});
  }
  if (lost_records != 0) {
    diagnostics.report(
        {.code = "perf.lost_records",
         .file = files.front().name(),
         .cause = fmt::format("the kernel's buffer overflowed and lost {}",
                              counted(lost_records, "record")),
         .advice = "Record with a larger buffer (perf record -m 64M), or at a lower rate"});
  }
  processes = std::make_shared<const Processes>(process_log.replay());
}

}  // namespace tracebraid::perf
