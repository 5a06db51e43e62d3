#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "base/bytes.hpp"
#include "base/input_file.hpp"
#include "hardware/code/context.hpp"
#include "program/program.hpp"

namespace tracebraid::coresight {

/// The contexts in which some memory is seen. What is unset does not restrict it.
struct Visibility {
  std::optional<std::uint32_t> vmid;
  std::optional<std::uint32_t> context_id;
  Security security = Security::unknown;
  std::optional<std::uint8_t> exception_level;  ///< 1 stands for 0 too.

  [[nodiscard]] bool includes(const Context& context) const;
};

/// A part of a file that the traced core saw in its memory.
struct Region {
  InputFile file;
  Segment segment;
  Visibility visibility;
};

/// Stands for a function of the user's images.
using FunctionId = std::uint32_t;
inline constexpr FunctionId no_function = 0;

/// All code and symbols that one core may have run. The user's images hide a snapshot's dumps, and
/// an image that is bound to a VMID or a context hides one that is not.
class Memory {
public:
  /// What one context sees, the foremost first. A file of symbols is a program with no region.
  struct View {
    std::vector<std::uint32_t> regions;
    std::vector<std::uint32_t> programs;

    bool operator<(const View& other) const {
      return std::tie(regions, programs) < std::tie(other.regions, other.programs);
    }
  };

  /// An address as a program knows it.
  struct Located {
    const Program* program = nullptr;  ///< Null where only a dump has the code, or nothing has.
    std::uint64_t address = 0;
  };

  Memory() = default;
  Memory(std::vector<std::shared_ptr<const Program>> programs, const std::vector<Region>& dumps);

  [[nodiscard]] View view(const Context& context) const;
  [[nodiscard]] const Region& region(std::uint32_t index) const { return regions_[index]; }

  [[nodiscard]] Located locate(const View& view, std::uint64_t address) const;
  /// Whether any program has source lines.
  [[nodiscard]] bool has_lines() const;

  [[nodiscard]] FunctionId function_at(const View& view, std::uint64_t address) const;
  [[nodiscard]] const Function& function(FunctionId id) const { return *functions_[id]; }
  /// One more than the highest FunctionId.
  [[nodiscard]] std::size_t function_count() const { return functions_.size(); }

private:
  struct Symbols {
    std::shared_ptr<const Program> program;
    Visibility visibility;
    FunctionId first;
  };

  std::vector<Region> regions_;
  std::vector<Symbols> symbols_;
  std::vector<const Function*> functions_{nullptr};
};

/// Reads memory through a few cached pages, so that a dump may be of any size. For one thread.
class MemoryReader {
public:
  explicit MemoryReader(const Memory& memory) : memory_(memory) {}

  /// Some bytes from `address` on, valid until the next call; none if the view has none there.
  [[nodiscard]] Bytes read(const Memory::View& view, std::uint64_t address);

private:
  struct Page {
    std::uint32_t region = 0;
    std::uint64_t number = 0;
    std::string bytes;
  };

  const Memory& memory_;
  std::vector<Page> pages_;
};

}  // namespace tracebraid::coresight
