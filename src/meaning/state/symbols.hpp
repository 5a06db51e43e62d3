#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "meaning/state/output.hpp"
#include "model/braid.hpp"
#include "program/program.hpp"

namespace tracebraid::meaning {

/// Names addresses in traced processes, from the user's images and from where the trace says that
/// files were loaded. It never opens a path from the trace: on this machine that may be another
/// build, and its names would be wrong.
class Symbols {
public:
  /// The machine and the pid, which is 0 where events carry none.
  using Process = std::pair<std::uint32_t, std::int64_t>;

  Symbols(const Braid& braid, Output& output) : braid_(braid), output_(output) {}

  void load(Process process, std::uint64_t base, std::uint64_t size, std::string_view path);
  void unload(Process process, std::uint64_t base);

  /// The function's name, or else "FILE+0xOFFSET", or else the address.
  NameId name(Process process, std::uint64_t address);

  void keep(Keeper& keeper) { keeper(spaces_); }

private:
  struct Mapping {
    std::uint64_t size = 0;
    std::string file;  // Without its folder.
  };
  struct Space {
    std::map<std::uint64_t, Mapping> mappings;
    std::unordered_map<std::uint64_t, NameId> known;
  };

  std::string look_up(const Space& space, std::uint64_t address);

  const Braid& braid_;
  Output& output_;
  std::vector<Program> programs_;  // Read when the first name is asked for.
  std::map<Process, Space> spaces_;
};

}  // namespace tracebraid::meaning
