#include <fmt/core.h>

#include "hardware/etm4/parser.hpp"
#include "hardware/isa/exceptions.hpp"

namespace tracebraid::coresight::etm4 {
namespace {

std::string atoms_text(Atoms atoms) { return "atoms " + atom_letters(atoms.taken, atoms.count); }

std::string context_text(const ContextUpdate& update) {
  const Context& context = update.context;
  std::string text = fmt::format(" AArch{} EL{} {}", update.is_64_bit ? 64 : 32,
                                 *context.exception_level, name_of(context.security));
  if (context.vmid) {
    text += fmt::format(" vmid={:#x}", *context.vmid);
  }
  if (context.context_id) {
    text += fmt::format(" context_id={:#x}", *context.context_id);
  }
  return text;
}

std::string cancel_text(const Packet& packet) {
  std::string text = packet.atoms.count == 0 ? "" : atoms_text(packet.atoms) + ", ";
  if (packet.count != 0 || !packet.flag) {
    text += fmt::format("cancel {}{}", packet.count, packet.flag ? ", " : "");
  }
  return packet.flag ? text + "mispredict" : text;
}

std::string kind_text(const Config& config, const Packet& packet) {
  using enum Packet::Kind;
  const auto if_flag = [&](const std::string& text) { return packet.flag ? text : ""; };
  switch (packet.kind) {
    case sync: return "A-sync";
    case padding: return "padding";
    case ignore: return "ignore";
    case trace_info:
      return fmt::format("trace info speculation={}", packet.count) +
             if_flag(fmt::format(" cycle_threshold={}", packet.value));
    case trace_on: return "trace on";
    case discard: return "discard";
    case overflow: return "overflow";
    case atoms: return atoms_text(packet.atoms);
    case address: return packet.address ? "address" : "context";
    case source_address: return "source address";
    case q: return "Q" + if_flag(fmt::format(" instructions={}", packet.count));
    case exception:
      return fmt::format("exception {} ({}){}", packet.count, exception_name(config, packet.count),
                         if_flag(" at the branch target"));
    case exception_return: return "exception return";
    case function_return: return "function return";
    case commit: return fmt::format("commit {}", packet.count);
    case cancel: return cancel_text(packet);
    case cycle_count:
      return "cycle count " + (packet.flag ? std::to_string(packet.value) : "unknown") +
             (packet.count == 0 ? "" : fmt::format(", commit {}", packet.count));
    case timestamp:
      return fmt::format("timestamp {:#x}", packet.value) +
             if_flag(fmt::format(" cycles={}", packet.count));
    case timestamp_marker: return "timestamp marker";
    case event: return fmt::format("events {:#06b}", packet.count);
    case instrumentation:
      return fmt::format("instrumentation EL{} {:#x}", packet.count, packet.value);
    case transaction_start: return "transaction start";
    case transaction_commit: return "transaction commit";
    case transaction_failure: return "transaction failure";
    case condition: return "conditional instruction or result";
    case data_marker: return "data synchronisation marker";
    case branch_future_flush: return "branch future flush";
    case unseen: break;
  }
  return {};
}

}  // namespace

std::string exception_name(const Config& config, std::uint32_t type) {
  constexpr std::string_view a_profile[] = {
      "reset",     "debug halt",        "call",       "trap",     "system error",
      "reserved",  "instruction debug", "data debug", "reserved", "reserved",
      "alignment", "instruction fault", "data fault", "reserved", "IRQ",
      "FIQ"};
  constexpr std::string_view m_profile_from_24[] = {"debug halt", "lazy FP push", "lockup"};
  if (!config.is_m_profile) {
    return std::string(type < 16 ? a_profile[type] : "implementation defined");
  }
  if (type >= 0x208) {
    return m_exception_name(type - 0x200 + 16);
  }
  if (type >= 1 && type < 24) {
    return m_exception_name(type);
  }
  return std::string(type >= 24 && type <= 26 ? m_profile_from_24[type - 24] : "reserved");
}

std::string Parser::describe(const Packet& packet) const {
  std::string text = kind_text(config_, packet);
  if (packet.address) {
    text += fmt::format(" {:#x}{}", *packet.address & ~Address{1},
                        (*packet.address & 1U) != 0 ? " T32" : "");
  }
  if (packet.context) {
    text += context_text(*packet.context);
  }
  return text;
}

}  // namespace tracebraid::coresight::etm4
