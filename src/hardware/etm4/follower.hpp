#pragma once

#include <cstdint>
#include <optional>

#include "hardware/etm4/parser.hpp"

namespace tracebraid::coresight::etm4 {

/// Tells a Flow what the elements mean that speculation has let through.
class Follower {
public:
  Follower(const Config& config, Flow& flow)
      : config_(config), flow_(flow), has_context_(config.is_m_profile) {}

  void follow(const Packet& element);
  /// Tracing stopped, for a reason that the trace on packet after it would not tell.
  void interrupt(Break reason, const std::uint8_t* at);
  /// Some trace was lost, and the context may have changed in it.
  void forget();
  void finish();

  /// Whether atoms may go straight to the Flow, and addresses straight to `go_to`.
  [[nodiscard]] bool is_plain() const {
    return has_context_ && !open_q_ && !is_interrupted_ && !awaits_handler_;
  }
  void go_to(Address address) {
    target_ = address;
    flow_->go_to(place_of(address));
  }

  bool operator==(const Follower&) const = default;

private:
  [[nodiscard]] Place place_of(Address address) const {
    if (is_64_bit_) {
      return {address & ~Address{1}, Isa::a64};
    }
    return {address & 0xFFFFFFFEU, (address & 1U) != 0 ? Isa::t32 : Isa::a32};
  }

  void begin_p0();
  void arrive(const Packet& element);
  void change_context(const ContextUpdate& update);
  void take_exception(const Packet& element);
  void run_through(Place source);
  void run_q(std::uint32_t instructions, Place next);
  void record(const Packet& element);

  Config config_;
  FlowRef flow_;
  Address target_ = 0;  ///< The last address at which the program went on.
  /// The count of a Q element whose address is yet to come.
  std::optional<std::uint32_t> open_q_;
  bool is_64_bit_ = false;
  bool has_context_;           ///< Without one, no address can be followed.
  bool target_waits_ = false;  ///< For the first context; no instruction has run since.
  bool is_interrupted_ = false;
  bool awaits_handler_ = false;  ///< No address has come since an exception.
};

}  // namespace tracebraid::coresight::etm4
