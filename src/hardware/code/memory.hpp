#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "base/bytes.hpp"
#include "base/input_file.hpp"
#include "hardware/code/context.hpp"
#include "hardware/code/host.hpp"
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

/// All code and symbols that one core may have run. The user's images hide a snapshot's dumps and
/// the files that a host mapped, and an image that is bound to a VMID or a context hides one that
/// is not.
class Memory {
public:
  /// What one context sees, the foremost first. A file of symbols is a program with no region.
  struct View {
    std::vector<std::uint32_t> regions;
    std::vector<std::uint32_t> programs;
    Processes::Layout layout;

    bool operator<(const View& other) const {
      return std::tie(regions, programs, layout) <
             std::tie(other.regions, other.programs, other.layout);
    }
  };

  /// An address as a program knows it.
  struct Located {
    const Program* program = nullptr;  ///< Null where only a dump has the code, or nothing has.
    std::uint64_t address = 0;
  };

  struct Named {
    FunctionId function = no_function;
    std::uint64_t entry = 0;  ///< Where the function starts in this view.
  };

  /// An address as a place in a file that the host had mapped.
  struct Mapped {
    const Host::File* file = nullptr;  ///< Null if there is none.
    std::uint32_t number = 0;          ///< Of the file.
    std::uint64_t offset = 0;
    std::uint64_t size = 0;  ///< From there to the end of the mapping.
  };

  Memory() = default;
  Memory(std::vector<std::shared_ptr<const Program>> programs, const std::vector<Region>& dumps,
         std::shared_ptr<const Host> host = nullptr);

  [[nodiscard]] View view(const Context& context) const;
  [[nodiscard]] const Region& region(std::uint32_t index) const { return regions_[index]; }

  [[nodiscard]] Mapped mapped_at(const View& view, std::uint64_t address) const;
  [[nodiscard]] Located locate(const View& view, std::uint64_t address) const;
  /// Whether any program has source lines.
  [[nodiscard]] bool has_lines() const;

  [[nodiscard]] Named named_at(const View& view, std::uint64_t address) const;
  [[nodiscard]] const Function& function(FunctionId id) const { return *(*functions_)[id]; }
  /// One more than the highest FunctionId.
  [[nodiscard]] std::size_t function_count() const { return functions_->size(); }

private:
  struct Symbols {
    std::shared_ptr<const Program> program;
    Visibility visibility;
    FunctionId first;
  };

  std::vector<Region> regions_;
  std::vector<Symbols> symbols_;
  std::shared_ptr<const Host> host_;
  std::vector<FunctionId> first_of_file_;
  /// Shared by copies, since a host's files can have a million for each of a hundred cores.
  std::shared_ptr<const std::vector<const Function*>> functions_;
};

/// Reads memory through a few cached pages, so that a dump may be of any size. For one thread.
class MemoryReader {
public:
  explicit MemoryReader(const Memory& memory) : memory_(memory) {}

  /// Some bytes from `address` on, valid until the next call; none if the view has none there.
  [[nodiscard]] Bytes read(const Memory::View& view, std::uint64_t address);

private:
  struct Page {
    std::uint64_t key = 0;
    std::uint64_t number = 0;
    std::string bytes;
  };

  /// From `offset` in a segment to the end of its page. `key` stands for the file and the segment.
  [[nodiscard]] Bytes read_page(std::uint64_t key, const InputFile& file, const Segment& segment,
                                std::uint64_t offset);

  const Memory& memory_;
  std::vector<Page> pages_;
};

}  // namespace tracebraid::coresight
