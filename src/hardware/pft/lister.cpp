#include <fmt/core.h>

#include "hardware/bits.hpp"
#include "hardware/isa/exceptions.hpp"
#include "hardware/pft/packet.hpp"
#include "hardware/pft/pft.hpp"

namespace tracebraid::coresight::pft {
namespace {

class PftLister final : public PacketReader {
public:
  PftLister(const TraceUnit& unit, Listing& listing) : config_(unit), listing_(listing) {}

  std::size_t read(Bytes bytes) override {
    Bytes rest = bytes;
    while (!rest.empty()) {
      if (!is_aligned_) {
        const SyncSearch search = find_sync(rest, sync_zeros);
        listing_.skipped(rest.first(search.skipped));
        rest = rest.subspan(search.skipped);
        is_aligned_ = search.found;
        if (!is_aligned_) {
          break;
        }
      }
      const Packet packet = parse(rest, config_);
      if (packet.kind == Packet::Kind::incomplete) {
        break;
      }
      if (packet.kind == Packet::Kind::reserved || packet.kind == Packet::Kind::broken_sync) {
        listing_.damage(rest.first(packet.size), fault_of(packet, rest[0]));
        history_ = {};
        is_aligned_ = false;
      } else {
        const std::string cycles = packet.cycles ? fmt::format(", {} cycles", *packet.cycles) : "";
        listing_.packet(rest.first(packet.size), meaning(packet) + cycles);
      }
      rest = rest.subspan(packet.size);
    }
    return bytes.size() - rest.size();
  }

private:
  std::string meaning(const Packet& packet) {
    switch (packet.kind) {
      case Packet::Kind::padding: return "padding";
      case Packet::Kind::a_sync: return "A-sync";
      case Packet::Kind::i_sync: return i_sync(packet);
      case Packet::Kind::atoms:
        return "atoms " + atom_letters(packet.atoms.taken, packet.atoms.count);
      case Packet::Kind::branch: return branch(packet);
      case Packet::Kind::waypoint_update: return "waypoint update " + address(packet);
      case Packet::Kind::context_id: return fmt::format("context ID {:#x}", packet.context_id);
      case Packet::Kind::vmid: return fmt::format("VMID {}", packet.value);
      case Packet::Kind::timestamp: return timestamp(packet);
      case Packet::Kind::trigger: return "trigger";
      case Packet::Kind::exception_return: return "exception return";
      default: return "ignore";
    }
  }

  std::string address(const Packet& packet) {
    const std::optional<Place> place = history_.place(packet);
    std::string text = place ? fmt::format("{:#010x} {}", place->address, name_of(place->isa))
                             : "(high bits unknown)";
    if (packet.state) {
      text += packet.state->is_non_secure ? ", non-secure" : ", secure";
      text += packet.state->is_hyp ? ", Hyp" : "";
    }
    return text;
  }

  std::string i_sync(const Packet& packet) {
    constexpr std::string_view reasons[] = {"periodic", "trace on", "overflow", "debug exit"};
    std::string text = fmt::format("I-sync ({}) {}", reasons[static_cast<unsigned>(packet.reason)],
                                   address(packet));
    if (config_.context_id_bytes != 0) {
      text += fmt::format(", context ID {:#x}", packet.context_id);
    }
    return text;
  }

  std::string branch(const Packet& packet) {
    std::string text = "branch " + address(packet);
    if (packet.exception != 0) {
      text +=
          fmt::format(", exception {} ({})", packet.exception, v7_exception_name(packet.exception));
    }
    return text;
  }

  std::string timestamp(const Packet& packet) {
    const std::uint64_t value = history_.timestamp(packet, config_);
    return fmt::format(
        "timestamp {}{}{}",
        history_.has_timestamp() ? fmt::format("{:#x}", value) : "(high bits unknown)",
        packet.value_bits == config_.timestamp_bits ? " (T-sync)" : "",
        packet.clock_changed ? ", clock changed" : "");
  }

  Config config_;
  Listing& listing_;
  History history_;
  bool is_aligned_ = false;
};

}  // namespace

std::unique_ptr<PacketReader> make_lister(const TraceUnit& unit, Listing& listing) {
  return std::make_unique<PftLister>(unit, listing);
}

}  // namespace tracebraid::coresight::pft
