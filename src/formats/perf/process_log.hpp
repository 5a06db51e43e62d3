#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/perf/file/attribute.hpp"
#include "program/kallsyms.hpp"
#include "program/processes.hpp"
#include "reader/names.hpp"

namespace tracebraid::perf {

/// What a mapping shows. `Mapping::file` is its place in `ProcessLog::files`.
struct MappedFile {
  enum class Kind : std::uint8_t {
    program,
    anonymous,
    kernel,
    module,
    function,  ///< Code that the kernel made. `path` is its name.
  };

  Kind kind = Kind::program;
  std::string path;
  std::string build_id;  ///< Only if the mapping's own record has it.

  auto operator<=>(const MappedFile&) const = default;
};

/// Collects what records tell of threads and their memory. They come in no order, since each CPU
/// has a buffer of its own.
class ProcessLog {
public:
  static constexpr std::string_view kernel_path = "[kernel.kallsyms]";

  void add(const Record& record, FieldReader fields, Processes::Instant instant);
  /// Empties the log.
  [[nodiscard]] Processes replay();

  std::vector<MappedFile> files;
  std::optional<Kallsyms::Landmark> kernel_landmark;

private:
  struct Entry {
    enum class Kind : std::uint8_t { map, name, exec, fork, existing };

    Processes::Instant instant = 0;
    Kind kind = Kind::map;
    Processes::Id pid = 0;
    Processes::Id tid = 0;
    Processes::Id parent_pid = 0;
    Processes::Id parent_tid = 0;
    Name name = nullptr;
    Mapping mapping;
  };

  void add_mmap(const Record& record, FieldReader& fields, Processes::Instant instant);
  [[nodiscard]] std::uint32_t number_of(MappedFile file);

  std::vector<Entry> entries_;
  std::map<MappedFile, std::uint32_t> numbers_;
  NamePool names_;
};

}  // namespace tracebraid::perf
