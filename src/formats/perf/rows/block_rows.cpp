#include "formats/perf/rows/block_rows.hpp"

#include <fmt/core.h>

#include "formats/perf/rows/sample_rows.hpp"
#include "formats/perf/rows/side_band_rows.hpp"
#include "model/gap.hpp"
#include "reader/spans.hpp"

namespace tracebraid::perf {

class BlockRows::Writer {
public:
  Writer(const BlockRows& rows, const RecordBlock& block, const Demand& demand, Batch& batch,
         Diagnostics& diagnostics)
      : rows_(rows),
        recording_(rows.recording_),
        block_(block),
        batch_(batch),
        diagnostics_(diagnostics),
        samples_(rows.sample_classes_, *recording_.processes, rows.symbols_, demand.values, batch),
        side_band_(rows.classes_, rows.names_, *recording_.processes, batch),
        time_(block.times.empty() ? rows.start()
                                  : RowTime{rows.clock_, Reading{block.times.first}}) {}

  void add(const Record& record, std::uint64_t offset) {
    const StampedRecord stamped = recording_.header.attributes.read_stamp(record);
    const Stamp& stamp = stamped.stamp;
    const auto cpu = static_cast<std::uint32_t>(stamp.cpu);
    const std::uint32_t stream = cpu < rows_.stream_of_cpu_.size() ? rows_.stream_of_cpu_[cpu] : 0;
    if (stamped.attribute == nullptr || stamped.attribute->index >= block_.attributes)
        [[unlikely]] {
      lose(record, offset, stream);
      return;
    }
    time_ = !stamp.time        ? RowTime()
            : *stamp.time == 0 ? rows_.start()
                               : RowTime{rows_.clock_, Reading{*stamp.time}};
    const Processes::Instant instant =
        recording_.instant_of(stamp, block_.range, offset, Processes::never);
    const bool is_whole = record.type == RecordType::sample
                              ? samples_.add(record, stamped, instant, stream, time_)
                              : add_loss(record, stamped, stream) ||
                                    side_band_.add(record, stamped, instant, stream, time_);
    if (!is_whole) [[unlikely]] {
      lose(record, offset, stream);
    }
  }

private:
  /// Returns false if the record tells of no loss at its own time.
  bool add_loss(const Record& record, StampedRecord stamped, std::uint32_t stream) {
    const std::optional<std::uint64_t> count = lost_events(record, stamped);
    if (count) {
      add_gap(batch_, stream, time_.clock, time_.reading,
              {.reason = record.type == RecordType::lost ? "the kernel's buffer overflowed"
                                                         : "the hardware dropped samples",
               .lost_events = *count});
    }
    return count.has_value();
  }

  void lose(const Record& record, std::uint64_t offset, std::uint32_t stream) {
    diagnostics_.report(
        {.severity = Severity::damage,
         .code = "perf.bad_record",
         .file = recording_.ranges[block_.range].file.name(),
         .offset = offset,
         .lost_bytes = record.size(),
         .cause = fmt::format("a record of type {} is too short, or of an event that the file does "
                              "not describe",
                              name_of(record.type)),
         .advice = "Check that the file was copied whole and unchanged"});
    add_gap(batch_, stream, time_.clock, time_.reading,
            {.reason = "a malformed record", .lost_events = 1, .lost_bytes = record.size()});
  }

  const BlockRows& rows_;
  const Recording& recording_;
  const RecordBlock& block_;
  Batch& batch_;
  Diagnostics& diagnostics_;
  SampleRows samples_;
  SideBandRows side_band_;
  RowTime time_;  ///< Of the last record that could be read.
};

BlockRows::BlockRows(const Recording& recording, const Symbols& symbols, ClockIndex clock,
                     SourceDescription& description, Diagnostics& diagnostics)
    : recording_(recording),
      symbols_(symbols),
      clock_(clock),
      sample_classes_(recording, symbols, diagnostics) {
  description.streams.push_back({"events"});
  for (const std::int32_t cpu : recording.cpus) {
    if (cpu != Stamp::unknown) {
      stream_of_cpu_.resize(static_cast<std::size_t>(cpu) + 1);
      stream_of_cpu_.back() = static_cast<std::uint32_t>(description.streams.size());
      description.streams.push_back({fmt::format("cpu{}", cpu)});
    }
  }
}

RowTime BlockRows::start() const {
  return recording_.times.empty() ? RowTime() : RowTime{clock_, Reading{recording_.times.first}};
}

RowTime BlockRows::time_of_loss(const RecordBlock& block) const {
  const std::uint64_t time = block.times.empty() ? block.time_before : block.times.last;
  return time == 0 ? start() : RowTime{clock_, Reading{time}};
}

std::vector<ReadingSpan> BlockRows::spans_of(const RecordBlock& block) const {
  Spans spans;
  const auto add_if = [&spans](bool is_there, RowTime time) {
    if (is_there) {
      spans.add(time.clock, time.reading);
    }
  };
  add_if(!block.times.empty(), {clock_, Reading{block.times.first}});
  add_if(!block.times.empty(), {clock_, Reading{block.times.last}});
  add_if(block.has_initial || (block.has_untimed && block.times.empty()), start());
  add_if(block.has_untimed, {});
  add_if(!block.loss.empty(), time_of_loss(block));
  return spans.take();
}

void BlockRows::decode(const RecordBlock& block, const Demand& demand, Batch& batch,
                       Diagnostics& diagnostics) const {
  Buffer<std::uint8_t> content;
  std::uint8_t* const room = content.room(block.size);
  Bytes bytes(room, recording_.ranges[block.range].file.read(block.offset, {room, block.size}));
  Writer writer(*this, block, demand, batch, diagnostics);
  while (const auto record = Record::parse(bytes, recording_.header.is_big_endian)) {
    if (record->is_from_kernel()) [[likely]] {
      writer.add(*record, block.offset + static_cast<std::uint64_t>(bytes.data() - room));
    }
    bytes = bytes.subspan(record->size());
  }
  if (!block.loss.empty()) {
    const RowTime time = time_of_loss(block);
    add_gap(batch, 0, time.clock, time.reading,
            {.reason = block.loss, .lost_bytes = block.lost_bytes});
  }
}

}  // namespace tracebraid::perf
