#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "formats/ctf/metadata/metadata.hpp"

// A field class can be used in many places, and what it means depends on the place. The layout has
// a node for each use, with its roles known and its length or selector traced to a register that
// the earlier field is saved in.

namespace tracebraid::ctf {

/// Each role has the register of its own number; the second half of a UUID has the next free one.
inline constexpr std::uint32_t uuid_tail_register = role_count;
inline constexpr std::uint32_t first_free_register = role_count + 1;
inline constexpr std::uint32_t no_register = ~std::uint32_t{0};

/// Selector values from `first` to `last`, in wrapping order, choose `arm`.
struct Choice {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint32_t arm = 0;
};

struct FieldNode {
  const FieldClass* type = nullptr;
  const MemberClass* member = nullptr;  ///< Null for roots and elements.
  std::vector<FieldNode> children;
  std::vector<Role> roles;
  std::vector<std::uint32_t> saved_in;  ///< The registers through which later fields see this one.
  std::uint32_t source = no_register;   ///< Holds the length or the selector.
  std::uint64_t length = 0;             ///< Where there is no `source`.
  std::vector<Choice> choices;
  bool is_complete = false;
  bool is_time_field = false;

  /// Fields with a role are the reader's business, but for one that the tracer meant to be seen.
  [[nodiscard]] bool is_shown() const { return roles.empty() || is_time_field; }
};

/// Null where the metadata declares no such structure.
using RootNode = std::unique_ptr<FieldNode>;

struct EventLayout {
  RootNode context;
  RootNode payload;
};

/// For each role, the width of its widest field; 0 if no field has it.
class RoleWidths {
public:
  [[nodiscard]] unsigned operator[](Role role) const {
    return bits_[static_cast<std::size_t>(role)];
  }
  void widen(Role role, unsigned bits) {
    unsigned& known = bits_[static_cast<std::size_t>(role)];
    known = std::max(known, bits);
  }

private:
  std::array<unsigned, role_count> bits_{};
};

struct StreamLayout {
  RootNode packet_context;
  RootNode event_header;
  RootNode event_context;
  RoleWidths widths;  ///< The packet header's roles included.
  std::optional<Clock> clock;
  bool has_time_field = false;
  std::map<std::uint64_t, EventLayout> events;
};

struct TraceLayout {
  RootNode packet_header;
  RoleWidths widths;
  std::map<std::uint64_t, StreamLayout> streams;
  std::uint32_t registers = first_free_register;
};

/// The result points into `metadata`. Throws MetadataError.
[[nodiscard]] TraceLayout lay_out(const Metadata& metadata);

}  // namespace tracebraid::ctf
