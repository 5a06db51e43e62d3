#pragma once

#include <memory>
#include <set>

#include "base/input_file.hpp"
#include "formats/ctf/decode/program.hpp"
#include "formats/ctf/metadata/metadata.hpp"

namespace tracebraid::ctf {

/// One metadata text, parsed and compiled.
struct Schema {
  Metadata metadata;
  TraceProgram program;
};

/// Throws MetadataError.
[[nodiscard]] inline std::shared_ptr<const Schema> make_schema(Metadata metadata) {
  TraceProgram program = compile(metadata);
  return std::make_shared<const Schema>(Schema{std::move(metadata), std::move(program)});
}

struct StreamFile {
  InputFile file;
  const Schema* schema;
  /// The offsets of the packets whose events another file gives.
  std::set<std::uint64_t> repeated_packets;
};

}  // namespace tracebraid::ctf
