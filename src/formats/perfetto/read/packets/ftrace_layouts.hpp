#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracebraid::perfetto::reader {

/// The numbers of the ftrace payloads that code refers to.
namespace ftrace_kind {
inline constexpr std::uint32_t print = 3;
inline constexpr std::uint32_t sched_switch = 4;
inline constexpr std::uint32_t sched_waking = 20;
inline constexpr std::uint32_t binder_transaction = 50;
inline constexpr std::uint32_t binder_transaction_received = 51;
inline constexpr std::uint32_t generic = 327;
inline constexpr std::uint32_t zero = 331;
}  // namespace ftrace_kind

struct FtraceField {
  /// Their letters are those of the table of layouts.
  enum class Meaning : char {
    unknown = '-',
    unsigned_integer = 'u',
    signed_integer = 'i',
    text = 's',
    address = 'x',
    symbol = 'k',  ///< An interned kernel symbol, or else an address.
    list = 'l',    ///< Repeated integers.
  };

  std::string name;
  Meaning meaning = Meaning::unknown;
};

struct FtraceLayout {
  std::string name;
  std::vector<FtraceField> fields;  ///< By their number.
};

/// Null if even the name of this kind of event is unknown.
[[nodiscard]] const FtraceLayout* known_ftrace_layout(std::uint32_t kind);

/// From a serialised DescriptorProto, by which a trace describes an event itself.
[[nodiscard]] FtraceLayout described_ftrace_layout(std::string_view descriptor);

}  // namespace tracebraid::perfetto::reader
