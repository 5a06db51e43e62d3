#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.hpp"
#include "formats/perf/file/attribute.hpp"

namespace tracebraid::perf {

/// The descriptions of tracepoints, which perf copies from tracefs.
struct TracingData {
  unsigned long_size = 8;
  std::vector<std::string> formats;
  std::string printk_formats;
};

/// perf's clock and the wall clock, read together as recording began.
struct WallReference {
  std::uint64_t wall_time = 0;
  std::uint64_t time = 0;
};

/// What a recording says of itself. A file has it in sections, and a pipe in records.
struct Header {
  bool is_big_endian = false;
  bool is_pipe = false;
  /// Its size and its sections are missing, as after a kill.
  bool is_unfinished = false;
  std::uint64_t data_begin = 0;
  std::uint64_t data_end = 0;  ///< As stated: a cut file ends before it.

  Attributes attributes;
  std::map<std::string, std::string> environment;  ///< "hostname", "kernel_release" and so on.
  std::map<std::string, std::string, std::less<>> build_ids;  ///< By path.
  TracingData tracing;
  std::string kallsyms;
  std::optional<WallReference> wall_reference;

  /// Throws Error if the file does not even say which events it holds.
  Header(const InputFile& file, Diagnostics& diagnostics);

  /// Takes what a record of perf's own says of the recording. Returns false if it is malformed.
  bool add(const Record& record, Bytes attached);

private:
  void read_attributes(const InputFile& file, FieldReader& in);
  void read_sections(const InputFile& file, FieldReader bits, Diagnostics& diagnostics);
  void read_feature(std::uint64_t number, FieldReader& in);
  void read_build_id(const Record& record);
  void read_event_names(FieldReader& in);
  void read_simpleperf_notes(FieldReader& in);
  void read_tracing_data(FieldReader& in);

  std::string split_record_;  ///< simpleperf writes a long record in pieces.
};

/// In bytes, for a part of the header that is held in memory. All of a kernel's tracepoints or
/// symbols take a tenth of it.
inline constexpr std::uint64_t largest_section = std::uint64_t{256} << 20U;

[[nodiscard]] bool has_signature(std::string_view head);
/// Whether its records go on in the files beside it.
[[nodiscard]] bool is_head_of_folder(const InputFile& file);

}  // namespace tracebraid::perf
