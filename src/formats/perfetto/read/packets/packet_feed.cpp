#include "formats/perfetto/read/packets/packet_feed.hpp"

#include <utility>

namespace tracebraid::perfetto::reader {
namespace {

constexpr std::size_t load_bytes = std::size_t{256} * 1024;

}  // namespace

PacketFeed::PacketFeed(const InputFile& file, Workers& workers)
    : workers_(workers), cursor_(file, {}, load_bytes) {
  if (workers.size() > 1) {
    job_ = workers.start([this] { fill(loads_[0]); });
  }
}

const PacketFeed::Load* PacketFeed::next_load() {
  if (!job_.started()) {
    return nullptr;
  }
  job_.wait();
  job_ = {};
  const Load& full = loads_[std::exchange(filling_, 1 - filling_)];
  if (full.last_step != Step::end) {
    job_ = workers_.start([this, &load = loads_[filling_]] { fill(load); });
  }
  return &full;
}

void PacketFeed::fill(Load& load) {
  constexpr std::size_t most_packets = 8192;
  load.bytes.clear();
  load.packets.clear();
  while (true) {
    load.last_step = std::exchange(holds_packet_, false) ? Step::packet : cursor_.next();
    if (load.last_step != Step::packet) {
      load.loss_offset = cursor_.packet_offset();
      load.loss = cursor_.loss();
      return;
    }
    const Envelope& envelope = cursor_.envelope();
    const std::size_t size = envelope.bytes.size();
    // The bytes must not move once a packet refers to them.
    if (load.packets.empty()) {
      static_cast<void>(load.bytes.room(std::max(size, load_bytes)));
    } else if (load.bytes.size() + size > load_bytes || load.packets.size() == most_packets) {
      holds_packet_ = true;
      return;
    }
    const char* start = load.bytes.end();
    load.bytes << envelope.bytes;
    Envelope& copy = load.packets.emplace_back(cursor_.packet_offset(), envelope).second;
    copy.bytes = {start, size};
    if (envelope.kind != 0) {
      copy.payload = {start + (envelope.payload.data() - envelope.bytes.data()),
                      envelope.payload.size()};
    }
  }
}

}  // namespace tracebraid::perfetto::reader
