#include "hardware/etm4/decoder.hpp"

#include "hardware/etm4/follower.hpp"
#include "hardware/etm4/speculation.hpp"

namespace tracebraid::coresight::etm4 {
namespace {

/// Passes packets through the queue of speculative elements to the Follower.
class Sink {
public:
  Sink(const Config& config, Flow& flow)
      : config_(config), flow_(flow), speculation_(config), follower_(config, flow) {}

  /// Nearly all of a trace is atoms and addresses. With nothing to wait for, they skip the queue.
  const std::uint8_t* skim(Parser& parser, const std::uint8_t* at, const std::uint8_t* end) {
    if (!has_info_ || config_.max_speculation != 0 || lag_ != 0 || !speculation_.is_empty() ||
        !follower_.is_plain()) {
      return at;
    }
    constexpr std::ptrdiff_t longest_address = 9;
    Flow& flow = *flow_;
    while (end - at >= longest_address) {
      const unsigned header = *at;
      if (header >= first_atom_header) {
        const Atoms atoms = atom_headers[header - first_atom_header];
        flow.atoms(atoms.taken, atoms.count);
        ++at;
      } else if (header >> 4U == 0x9 && address_headers[header & 0xFU]) {
        Cursor cursor(at + 1, end);
        const Address address = parser.read_address(*address_headers[header & 0xFU], cursor);
        parser.remember(address);
        follower_.go_to(address);
        at = cursor.at();
      } else {
        break;
      }
    }
    return at;
  }

  const char* packet(const Packet& packet, Bytes bytes) {
    has_info_ = has_info_ || packet.kind == Packet::Kind::trace_info;
    if (!has_info_ && packet.kind != Packet::Kind::overflow) {
      return nullptr;
    }
    if (!queue(packet, bytes)) {
      return "a packet that resolves more speculation than there is; check TRCIDR8 and TRCIDR0";
    }
    release(lag_);
    if (packet.kind == Packet::Kind::cycle_count) {
      flow_->add_cycles(packet.value);
    }
    return speculation_.is_full() ? "too many packets wait for a commit" : nullptr;
  }

  void damage(Bytes bytes, std::string_view cause) {
    finish();
    follower_.forget();
    has_info_ = false;
    flow_->skip_damage(bytes, cause);
  }
  void skipped(Bytes bytes) { flow_->skipped(bytes); }

  void finish() {
    speculation_.abandon();
    release(0);
    follower_.finish();
  }

  bool operator==(const Sink&) const = default;

private:
  bool queue(const Packet& packet, Bytes bytes) {
    using enum Packet::Kind;
    switch (packet.kind) {
      case sync:
      case padding:
      case ignore:
      case condition:
      case data_marker:
      case branch_future_flush: return true;
      case trace_info:
        lag_ = packet.flag ? 1 : 0;
        speculation_.add(packet);
        return speculation_.set_depth(packet.count);
      case commit: return speculation_.commit(packet.count);
      case cycle_count: return config_.max_speculation == 0 || speculation_.commit(packet.count);
      case cancel:
        speculation_.add({.kind = atoms, .atoms = packet.atoms});
        return speculation_.cancel(packet.count) && (!packet.flag || speculation_.mispredict());
      case discard:
      case overflow:
        finish();
        follower_.interrupt(packet.kind == overflow ? Break::overflow : Break::trace_off,
                            bytes.data());
        return true;
      default: speculation_.add(packet); return true;
    }
  }

  void release(std::uint32_t lag) {
    while (const std::optional<Packet> element = speculation_.take(lag)) {
      follower_.follow(*element);
    }
  }

  Config config_;
  FlowRef flow_;
  Speculation speculation_;
  Follower follower_;
  /// Addresses mean nothing before a trace info packet has reset their compression.
  bool has_info_ = false;
  /// 1 while cycles are counted: a count comes after the element that it leads up to.
  std::uint32_t lag_ = 0;
};

}  // namespace

std::unique_ptr<PacketReader> decoder(const Config& config, Flow& flow) {
  return read_into(Parser(config), Sink(config, flow));
}

}  // namespace tracebraid::coresight::etm4
