#include "formats/pcap/capture.hpp"

#include <fmt/core.h>

#include <cassert>

#include "base/escape.hpp"
#include "formats/pcap/packet_rows.hpp"
#include "model/records.hpp"
#include "reader/text_time.hpp"
#include "reader/whole_chunk_decoder.hpp"

namespace tracebraid::pcap {

Capture::Capture(InputFile file, std::unique_ptr<Container> container, std::size_t payload_bytes,
                 Diagnostics& diagnostics)
    : file_(std::move(file)), container_(std::move(container)), payload_bytes_(payload_bytes) {
  Index index(file_, diagnostics);
  container_->scan(file_, index);
  index.end_stretch();
  if (index.interfaces.empty()) {
    index.add_interface({});  // A gap needs a stream.
  }
  describe(index);
  interfaces_ = std::move(index.interfaces);
  stretches_ = std::move(index.stretches);
}

void Capture::describe(const Index& index) {
  description.format = "pcap";
  description.version = container_->name();
  description.traces = {{std::string(file_.base_name()),
                         {{std::string(records::key), std::string(records::packets)}}}};
  std::uint64_t tick = 0;
  for (const Interface& interface : index.interfaces) {
    description.streams.push_back({interface.name});
    tick = std::max(tick, interface.tick);
  }
  if (!index.first_time) {
    return;
  }
  description.main_clock = capture_clock;
  description.clocks = {
      {.name = "capture",
       .precision = tick,
       .absolute = !index.is_local_time && ticks(*index.first_time) >= earliest_unix_time}};
  index.servers.describe(description);
  if (index.is_local_time) {
    index.report({.code = "pcap.no_zone",
                  .cause = "its dates state no zone, so they are not compared with other clocks",
                  .advice = "Record with candump -l or -ta, or give an --offset"});
  }
}

std::vector<Chunk> Capture::chunks(const Demand& /*demand*/) const {
  std::vector<Chunk> chunks;
  chunks.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) {
    chunks.push_back({chunks.size(), stretch.range.size(), stretch.spans});
  }
  return chunks;
}

std::unique_ptr<Decoder> Capture::open(const Chunk& chunk, const Demand& /*demand*/,
                                       Diagnostics& diagnostics) const {
  return std::make_unique<WholeChunkDecoder>([this, id = chunk.id, &diagnostics](Batch& batch) {
    decode(stretches_[id], batch, diagnostics);
  });
}

const Stretch& Capture::stretch_of(std::uint64_t number) const {
  const auto after = std::ranges::upper_bound(stretches_, number, {}, &Stretch::first_number);
  assert(after != stretches_.begin());
  return after[-1];
}

Frames Capture::read(const Stretch& stretch, Diagnostics& diagnostics) const {
  Frames frames = container_->read(file_, stretch);
  if (frames.list.size() != stretch.frames) {
    diagnostics.report({.severity = Severity::damage,
                        .code = "pcap.changed",
                        .file = file_.name(),
                        .offset = stretch.range.begin,
                        .cause = "the file changed while it was read",
                        .advice = "Stop the capture, or read a copy"});
    frames.list.resize(std::min<std::size_t>(frames.list.size(), stretch.frames));
  }
  return frames;
}

void Capture::decode(const Stretch& stretch, Batch& batch, Diagnostics& diagnostics) const {
  const Frames frames = read(stretch, diagnostics);
  PacketRows rows(classes_, names_, batch, payload_bytes_);
  std::uint64_t number = stretch.first_number;
  for (const Frame& frame : frames.list) {
    rows.add(frame, interfaces_[frame.interface], number++);
  }
  for (const Loss& loss : stretch.losses) {
    add_gap(batch, loss.interface, loss.time ? capture_clock : no_clock,
            loss.time.value_or(Reading{}), loss.gap);
  }
}

void Capture::dump(const TextSink& out, Diagnostics& diagnostics) const {
  out(fmt::format("{}: {}\n", printable(file_.name()), container_->name()));
  for (const Interface& interface : interfaces_) {
    out(fmt::format("interface {}: link type {}, snap length {}, tick {} ns\n",
                    printable(interface.name), static_cast<unsigned>(interface.link),
                    interface.snap_length, interface.tick));
  }
  for (const Stretch& stretch : stretches_) {
    const Frames frames = read(stretch, diagnostics);
    for (std::size_t i = 0; i < frames.list.size(); ++i) {
      const Frame& frame = frames.list[i];
      out(fmt::format("{:>10}  frame {} on {}: {} of {} bytes, {}\n", frames.offsets[i],
                      stretch.first_number + i, printable(interfaces_[frame.interface].name),
                      frame.data.size(), frame.length,
                      frame.time ? fmt::format("at {} ns", ticks(*frame.time)) : "with no time"));
    }
  }
}

}  // namespace tracebraid::pcap
