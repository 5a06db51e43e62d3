#pragma once

#include <map>
#include <memory>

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

inline constexpr std::uint64_t whole_packet = ~std::uint64_t{0};

struct StreamFile {
  InputFile file;
  const Schema* schema;
  /// By its offset, a packet whose events another file gives: those that end by this position in
  /// bits, or those of the `whole_packet`.
  std::map<std::uint64_t, std::uint64_t> repeated_packets;
};

}  // namespace tracebraid::ctf
