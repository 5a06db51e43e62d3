#pragma once

#include <array>
#include <vector>

#include "base/workers.hpp"
#include "formats/perfetto/read/packets/packet_cursor.hpp"

namespace tracebraid::perfetto::reader {

/// The steps of a cursor over a whole file. The scan follows state from packet to packet and so has
/// one thread; another, if there is one, meanwhile reads, inflates and unwraps the next packets.
class PacketFeed {
public:
  PacketFeed(const InputFile& file, Workers& workers);

  /// Calls `on_packet(at, envelope)` and `on_loss(at, loss)` in the order of the file.
  template <typename OnPacket, typename OnLoss>
  void run(OnPacket&& on_packet, OnLoss&& on_loss) {
    if (workers_.size() == 1) {
      for (Step step = cursor_.next(); step != Step::end; step = cursor_.next()) {
        step == Step::packet ? on_packet(cursor_.packet_offset(), cursor_.envelope())
                             : on_loss(cursor_.packet_offset(), cursor_.loss());
      }
      return;
    }
    while (const Load* load = next_load()) {
      for (const auto& [at, envelope] : load->packets) {
        on_packet(at, envelope);
      }
      if (load->last_step == Step::loss) {
        on_loss(load->loss_offset, load->loss);
      }
    }
  }

private:
  using Step = PacketCursor::Step;

  struct alignas(64) Load {
    TextBuffer bytes;
    std::vector<std::pair<PacketOffset, Envelope>> packets;
    Step last_step = Step::packet;
    PacketOffset loss_offset;
    Loss loss;
  };

  /// Null after the last. It holds until the next call.
  const Load* next_load();
  void fill(Load& load);

  Workers& workers_;
  PacketCursor cursor_;
  bool holds_packet_ = false;  // The cursor is at one that the last load had no room for.
  std::array<Load, 2> loads_;
  std::size_t filling_ = 0;
  Job job_;  // Last, so that it ends before what it uses.
};

}  // namespace tracebraid::perfetto::reader
